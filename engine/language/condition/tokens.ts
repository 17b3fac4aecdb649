import { TextError, type Span } from '../problem.ts';
import { quote } from '../words.ts';

export const KEYWORDS = new Set('AND OR NOT BETWEEN IN LIKE ESCAPE IS NULL TRUE FALSE'.split(' '));
/** Keywords only where they stand, since JMS allows them as names of fields. */
export const SOFT_KEYWORDS = new Set('CASE WHEN THEN ELSE END ILIKE DISTINCT WHERE'.split(' '));

export interface Token extends Span {
  kind: 'number' | 'text' | 'name' | 'quoted-name' | 'symbol' | 'end';
  /** Without quotes. */
  text: string;
}

const NAME = String.raw`[\p{L}_$][\p{L}\p{M}\p{N}_$]*`;
export const PLAIN_NAME = new RegExp(`^${NAME}$`, 'u');

const PATTERNS: [Token['kind'], RegExp][] = [
  ['number', /(?:0[xX][\da-fA-F]+|(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?)[lLfFdD]?(?![\p{L}\p{N}_])/uy],
  ['name', new RegExp(NAME, 'uy')],
  ['symbol', /<>|<=|>=|!=|==|[=<>+\-*/%(),.[\]]/y],
];

const ADVICE: Record<string, string> = {
  '&': 'Write AND.',
  '|': 'Write OR.',
  '!': 'Write NOT, or != for "differs from".',
  '‘': "Put text between straight quotes: 'text'.",
  '’': "Put text between straight quotes: 'text'.",
  '“': "Put text between straight quotes: 'text'.",
};

/** The end of the quoted text that opens at `start`, or -1. A doubled quote stands for itself. */
export function endOfQuoted(source: string, start: number): number {
  const mark = source[start]!;
  let close = source.indexOf(mark, start + 1);
  while (close >= 0 && source[close + 1] === mark) close = source.indexOf(mark, close + 2);
  return close < 0 ? -1 : close + 1;
}

function quotedToken(source: string, start: number): Token {
  const mark = source[start]!;
  const end = endOfQuoted(source, start);
  if (end < 0) throw new TextError(`This quote is never closed. Add ${mark} where it ends.`, start, source.length);
  const text = source.slice(start + 1, end - 1).replaceAll(mark + mark, mark);
  return { kind: mark === "'" ? 'text' : 'quoted-name', text, start, end };
}

function tokenAt(source: string, start: number): Token {
  if (source[start] === "'" || source[start] === '"') return quotedToken(source, start);
  for (const [kind, pattern] of PATTERNS) {
    pattern.lastIndex = start;
    const text = pattern.exec(source)?.[0];
    if (text !== undefined) return { kind, text, start, end: start + text.length };
  }
  const [word] = /^\d[\p{L}\p{N}_.]*|^./su.exec(source.slice(start, start + 80))!;
  const advice = ADVICE[word] ?? 'Put text in \'single quotes\', and an unusual name in "double quotes".';
  throw new TextError(`${quote(word)} has no meaning here. ${advice}`, start, start + word.length);
}

export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; at < source.length;) {
    if (/\s/.test(source[at]!)) at++;
    else {
      const token = tokenAt(source, at);
      tokens.push(token);
      at = token.end;
    }
  }
  tokens.push({ kind: 'end', text: '', start: source.length, end: source.length });
  return tokens;
}
