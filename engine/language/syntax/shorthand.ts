/** What the reader and the printer of shorthand must agree on. */
import { endOfQuoted } from '../condition/tokens.ts';

/** The infix nodes, from the one that binds least tightly. */
export const INFIX = [
  { symbol: '|', tag: 'or' },
  { symbol: '&', tag: 'and' },
  { symbol: ';', tag: 'seq' },
] as const;

/** A topic or a tag that needs no quotes. */
export const WORD = /[\p{L}\p{M}\p{N}_\-./+#$:@]+/uy;

/** The `]` that ends an attribute's value, skipping quoted text and the brackets of paths; or -1. */
export function endOfValue(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === "'" || character === '"') {
      at = endOfQuoted(text, at) - 1;
      if (at < 0) return -1;
    } else if (character === '[') depth++;
    else if (character === ']' && depth-- === 0) return at;
  }
  return -1;
}
