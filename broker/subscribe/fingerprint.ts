import { stringifyJson, type PatternNode } from '../sdk/index.ts';

function meaningOf(node: PatternNode, withAliases: boolean): unknown {
  const { id: _id, index: _index, element, children, ...meaning } = node;
  const settings = node.kind === 'operator' ? { ...node.settings, as: undefined } : undefined;
  const own = { ...meaning, settings, alias: withAliases ? element.attributes.as : undefined };
  return [own, children.map((child) => meaningOf(child, withAliases))];
}

/** Equal for two nodes that mean the same, however they were spelt. An alias does not change what a node does. */
export function fingerprint(node: PatternNode, withAliases = true): string {
  return stringifyJson(meaningOf(node, withAliases));
}
