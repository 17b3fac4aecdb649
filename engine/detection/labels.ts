import type { PatternNode } from '../contracts/index.ts';

/** A node in a few words, for a sentence about it. */
export function labelOf(node: PatternNode): string {
  return node.kind === 'event' ? node.topic : `<${node.tag}>`;
}
