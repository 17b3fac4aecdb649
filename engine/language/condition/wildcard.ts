/** Patterns as a shell writes them: `*`, `?` and `[set]`. A backslash is itself, so that paths read as they are. */
import { quote } from '../words.ts';
import type { Literal } from './expression.ts';
import { foldCase, matchRuns } from './like.ts';

/** The built-in engine refuses an expression of some tens of thousands of characters. */
const LONGEST_WITH_SETS = 4096;
const PIECE = /\[([^\]]+)\]|[^]/gu;

const spell = (text: string): string =>
  Array.from(text, (character) => `\\u{${character.codePointAt(0)!.toString(16)}}`).join('');

export function wildcardFault(pattern: Literal | undefined): string | undefined {
  if (typeof pattern !== 'string') return "Write each pattern out, in quotes, as in wildcard(path, '*.exe').";
  if (pattern.length > LONGEST_WITH_SETS && /[?[]/.test(pattern))
    return `A pattern with ? or [ can have ${LONGEST_WITH_SETS} characters at most.`;
  for (const [piece, set] of pattern.matchAll(PIECE)) {
    if (piece === '[') return `In ${quote(pattern)}, a [ is not closed. Write [[] for that character.`;
    if (set && /^[!^]|.-./su.test(set))
      return `${quote(piece)} may only list characters, with any - first. For a range or a negation, use matches().`;
  }
  return undefined;
}

/** The texts between its wildcards. */
export const wildcardRuns = (pattern: string): string[] => pattern.split(/\[[^\]]+\]|[*?]/u);

/** Tests text whose case is folded. What lies between two stars has one length, so its first find is as good as any. */
export function compileWildcard(written: string): (folded: string) => boolean {
  const pattern = foldCase(written);
  if (!/[?[]/.test(pattern)) return matchRuns(pattern.split('*'));
  const sources = [''];
  for (const [piece, set] of pattern.matchAll(PIECE)) {
    if (piece === '*') sources.push('');
    else sources[sources.length - 1] += set ? `[${spell(set)}]` : piece === '?' ? '.' : spell(piece);
  }
  const runs = sources.flatMap((source, at) =>
    source ? new RegExp(at === sources.length - 1 ? `${source}$` : source, at ? 'gsu' : 'ysu') : [],
  );
  return (text) => {
    let at = 0;
    for (const run of runs) {
      run.lastIndex = at;
      if (!run.test(text)) return false;
      at = run.lastIndex;
    }
    return true;
  };
}
