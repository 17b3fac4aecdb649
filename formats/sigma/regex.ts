/** Sigma's regular expressions are PCRE's, and the language's are RE2's. Most are spelt alike. */
import { compileRegex } from '../../engine/language/index.ts';
import type { Part } from './part.ts';

const TOKEN = /\\[^]|\[\^?\]?(?:\[:\^?\w+:\]|\\[^]|[^\]\\])*\]|\{,\d+\}|[^]/gu;
/** RE2 takes these, but as something else. */
const UNLIKE = /^(?:\\[1-9vQ]|\{,)/;

/** Whether nothing more is to be matched after this token. */
function endsAt(tokens: string[], from: number): boolean {
  let skipping = 0;
  for (const token of tokens.slice(from + 1)) {
    if (skipping) skipping += token === '(' ? 1 : token === ')' ? -1 : 0;
    else if (token === '|') skipping = 1;
    else if (token !== ')' && token !== '?') return false;
  }
  return true;
}

export function toRe2(value: Part, flags: string): string {
  const tokens = value.text().match(TOKEN) ?? [];
  const refuse = (cause: string): Error =>
    value.refuse(`This regular expression cannot be run with its exact meaning: ${cause}.`);
  function respell(token: string, isInClass: boolean): string {
    if (UNLIKE.test(token)) throw refuse(`RE2 has no ${token} as PCRE has`);
    // Only PCRE counts a vertical tab as a space.
    if (token === '\\s') return isInClass ? '\\s\\v' : '[\\s\\v]';
    if (token === '\\S') return isInClass ? '[:^space:]' : '[^\\s\\v]';
    return token;
  }
  const pieces = tokens.map((token, at) => {
    if (token.startsWith('[')) return token.replace(/\\[^]/gu, (escape) => respell(escape, true));
    if (token !== '$' || flags.includes('m')) return respell(token, false);
    // PCRE's $ also holds before a last line break.
    if (endsAt(tokens, at)) return '\\n?$';
    throw refuse('more follows a $. Write \\$ for a dollar sign');
  });
  const source = (flags && `(?${flags})`) + pieces.join('');
  try {
    compileRegex(source);
  } catch (error) {
    const cause = (error as Error).message.replace('error parsing regexp: ', '').slice(0, 200);
    throw refuse(`${cause}. There is no look-around or back-reference`);
  }
  return source;
}
