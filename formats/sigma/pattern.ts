/** A Sigma string with its wildcards, and what the modifiers make of it. */
import { quote } from '../../engine/language/index.ts';
import type { Part } from './part.ts';

export const ANY_RUN = Symbol('*');
const ANY_ONE = Symbol('?');
const ANY_DASH = Symbol('-');
const DASHES = ['-', '/', '–', '—', '―'];
const MOST_SPELLINGS = 5 ** 5;

/** Each string in it is one character. */
export type Pattern = (string | typeof ANY_RUN | typeof ANY_ONE | typeof ANY_DASH)[];

/** A backslash escapes only a wildcard or another backslash. */
export function readPattern(text: string): Pattern {
  return Array.from(text.matchAll(/\\([*?\\])|[^]/gu), ([piece, escaped]) =>
    escaped ? escaped : piece === '*' ? ANY_RUN : piece === '?' ? ANY_ONE : piece,
  );
}

export function withStars(pattern: Pattern, before: boolean, after: boolean): Pattern {
  const begun: Pattern = before && pattern[0] !== ANY_RUN ? [ANY_RUN, ...pattern] : pattern;
  return after && begun.at(-1) !== ANY_RUN ? [...begun, ANY_RUN] : begun;
}

/** As in pySigma, only the - or / that begins a flag may be any dash, and not one inside a word. */
export function withAnyDash(pattern: Pattern): Pattern {
  const isWord = (at: number): boolean => typeof pattern[at] === 'string' && /[\p{L}\p{N}_]/u.test(pattern[at]);
  return pattern.map((piece, at) =>
    (piece === '-' || piece === '/') && !isWord(at - 1) && isWord(at + 1) ? ANY_DASH : piece,
  );
}

/** Each way to put one choice in each place. */
function combinations(places: Pattern[][], value: Part): Pattern[] {
  if (places.reduce((count, choices) => count * choices.length, 1) > MOST_SPELLINGS)
    throw value.refuse(`This value would have over ${MOST_SPELLINGS} spellings. Split it.`);
  let made: Pattern[] = [[]];
  for (const choices of places) {
    if (choices.length === 1) for (const start of made) start.push(...choices[0]!);
    else made = made.flatMap((start) => choices.map((choice) => [...start, ...choice]));
  }
  return made;
}

export function spellDashes(pattern: Pattern, value: Part): Pattern[] {
  return combinations(
    pattern.map((piece) => (piece === ANY_DASH ? DASHES.map((dash) => [dash]) : [[piece]])),
    value,
  );
}

export function expand(pattern: Pattern, placeholders: ReadonlyMap<string, Part>, value: Part): Pattern[] {
  const places: Pattern[][] = [];
  for (let at = 0; at < pattern.length; at++) {
    const end = pattern[at] === '%' ? pattern.indexOf('%', at + 1) : -1;
    const inside = end < 0 ? [] : pattern.slice(at + 1, end);
    if (inside.length && inside.every((piece) => typeof piece === 'string')) {
      const name = inside.join('');
      const values = placeholders.get(name)?.texts();
      if (!values?.length)
        throw value.refuse(`The placeholder ${quote(name)} has no values. List them under placeholders in a mapping.`);
      places.push(values.map(readPattern));
      at = end;
    } else places.push([[pattern[at] === '\\' && pattern[at + 1] === '%' ? pattern[++at]! : pattern[at]!]]);
  }
  return combinations(places, value);
}

export type Encoding = 'utf8' | 'utf16' | 'utf16le' | 'utf16be';

function bytesOf(text: string, encoding: Encoding): number[] {
  if (encoding === 'utf8') return [...new TextEncoder().encode(text)];
  const units = (encoding === 'utf16' ? `\uFEFF${text}` : text).split('').map((unit) => unit.charCodeAt(0));
  return units.flatMap((unit) => (encoding === 'utf16be' ? [unit >> 8, unit & 255] : [unit & 255, unit >> 8]));
}

const base64Of = (bytes: number[]): string => btoa(bytes.map((byte) => String.fromCharCode(byte)).join(''));

/** @param anywhere Gives, for each of three offsets, the characters that no neighbouring byte has a share in. */
export function toBase64(pattern: Pattern, encoding: Encoding, anywhere: boolean, value: Part): Pattern[] {
  return spellDashes(pattern, value).flatMap((spelling) => {
    if (!spelling.every((piece) => typeof piece === 'string'))
      throw value.refuse('A wildcard cannot be encoded as Base64. Escape it, or put contains after the encoding.');
    const bytes = bytesOf(spelling.join(''), encoding);
    if (!anywhere) return [Array.from(base64Of(bytes))];
    return [0, 1, 2].map((offset) => {
      const whole = base64Of([...Array<number>(offset).fill(0), ...bytes]);
      return Array.from(whole.slice(Math.ceil((offset * 8) / 6), Math.floor(((offset + bytes.length) * 8) / 6)));
    });
  });
}

/** For the function `wildcard`. */
export function printWildcard(pattern: Pattern): string {
  return pattern
    .map((piece) => {
      if (typeof piece === 'string') return '*?['.includes(piece) ? `[${piece}]` : piece;
      return piece === ANY_DASH ? `[${DASHES.join('')}]` : piece.description;
    })
    .join('');
}

/** For LIKE, once its dashes are spelt out. */
export function printLike(pattern: Pattern): { pattern: string; escape?: string } {
  const escape = pattern.includes('%') || pattern.includes('_') ? '!' : undefined;
  const pieces = pattern.map((piece) => {
    if (typeof piece !== 'string') return piece === ANY_RUN ? '%' : '_';
    return escape && '%_!'.includes(piece) ? escape + piece : piece;
  });
  return { pattern: pieces.join(''), escape };
}
