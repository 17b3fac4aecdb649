/**
 * Users' regular expressions, in time that no text can blow up. RE2 promises that, but in JavaScript it is some twenty
 * times slower than the built-in engine. So an expression that leaves the built-in engine nothing to guess runs there.
 */
import { RE2JS } from 're2js';

const MAX_LENGTH = 4096;
/** An expression with no `^` is tried from each character, which can cost the square of the text's length. */
const MAX_UNANCHORED_TEXT = 256;

/** By number, from 0 for the whole find. Undefined for a group that took no part. */
export type Groups = readonly (string | undefined)[];

export interface Regex {
  readonly groupCount: number;
  readonly namedGroups: Readonly<Record<string, number>>;
  test(text: string): boolean;
  /** The first find. */
  find(text: string): Groups | undefined;
}

const SPACE = String.raw`\t\n\f\r `;
const ESCAPED = String.raw`\\[dw.*+?()[\]{}|^$\\/]`;
const PLAIN_CLASS = String.raw`\[\^?(?:${ESCAPED}|\\s|[a-z]-[a-z]|[A-Z]-[A-Z]|\d-\d|(?![-\\[\]])[ -~])+-?\]`;
const CHARACTER = String.raw`${ESCAPED}|\\[sSDW]|${PLAIN_CLASS}|(?![\\*+?()[\]{}|^$])[ -~]`;
const COUNT = String.raw`[*+?]|\{[1-9]\d?(?:,(?:[1-9]\d?)?)?\}`;
/** A group's bracket, or one character with its count. There are no alternatives, and no counts on groups. */
const PIECE = new RegExp(String.raw`(\((?:\?:|\?P?<\w+>)?|\))|(${CHARACTER})(${COUNT})?`, 'y');
/** A piece tells no two characters past ASCII apart, so one stands for them all. */
const ALPHABET = Array.from({ length: 129 }, (_, code) => String.fromCharCode(code));

/** The two engines differ on what a space is, and on what ends a line. */
function respell(character: string): string {
  if (character[0] === '[') return character.replace(/\\./g, (escape) => (escape === '\\s' ? SPACE : escape));
  return character === '.'
    ? '[^\\n]'
    : character === '\\s'
      ? `[${SPACE}]`
      : character === '\\S'
        ? `[^${SPACE}]`
        : character;
}

/**
 * The same expression for the built-in engine, if it is a plain row of pieces in which no piece of varying length can take a
 * character that what follows it could begin with. Going back into such a piece then fails at once, so one try is linear.
 */
export function toBuiltIn(source: string): RegExp | undefined {
  let written = source.startsWith('^') ? '^' : '';
  /** The characters of the pieces that could still be taking more. */
  let open: string[] = [];
  for (let at = written.length; at < source.length; at = PIECE.lastIndex) {
    if (at === source.length - 1 && source[at] === '$') return new RegExp(`${written}$`, 'u');
    PIECE.lastIndex = at;
    const [piece, bracket, character, count = ''] = PIECE.exec(source) ?? [];
    if (piece === undefined) return undefined;
    if (bracket) {
      written += bracket.endsWith('>') ? '(' : bracket;
      continue;
    }
    const spelt = respell(character!);
    const expression = new RegExp(spelt, 'u');
    const takes = ALPHABET.filter((each) => expression.test(each));
    if (takes.some((each) => open.includes(each))) return undefined;
    open = count === '*' || count === '?' ? [...open, ...takes] : /[+,]/.test(count) ? takes : [];
    written += spelt + count;
  }
  return new RegExp(written, 'u');
}

/** Throws if it is no RE2 expression. */
export function compileRegex(source: string): Regex {
  if (source.length > MAX_LENGTH) throw new Error(`it has more than ${MAX_LENGTH} characters`);
  const linear = RE2JS.compile(source);
  const builtIn = toBuiltIn(source);
  const longest = source.startsWith('^') ? Infinity : MAX_UNANCHORED_TEXT;
  const groupCount = linear.groupCount();
  return {
    groupCount,
    namedGroups: linear.namedGroups(),
    test: (text) => (builtIn && text.length <= longest ? builtIn.test(text) : linear.matcher(text).find()),
    find(text) {
      if (builtIn && text.length <= longest) return builtIn.exec(text) ?? undefined;
      const matcher = linear.matcher(text);
      if (!matcher.find()) return undefined;
      return Array.from({ length: groupCount + 1 }, (_, group) => matcher.group(group) ?? undefined);
    },
  };
}
