import { parse, stringify } from 'lossless-json';
import { TextError } from './problem.ts';
import { readNumber, type Data } from './value.ts';

export const MAX_JSON_DEPTH = 64;

/** Only a number of sixteen digits can lose any, so other text takes the engine's much faster parser. */
const LONG_INTEGER = /(?:^|[:,[\s-])\d{16}/;
const STRING_OR_BRACKET = /"[^"\\]*(?:\\.[^"\\]*)*"?|[[\]{}]/gs;

function parseExactly(text: string): Data {
  try {
    return parse(text, null, {
      parseNumber: (digits) => readNumber(digits) ?? Number(digits),
      onDuplicateKey: ({ newValue }) => newValue,
    }) as Data;
  } catch (error) {
    const [, what, position] = /^(.*?)(?: at position (\d+))?$/s.exec((error as Error).message)!;
    throw new TextError(what!.slice(0, 200), Number(position ?? 0));
  }
}

function hasMoreOpeningsThan(text: string, limit: number): boolean {
  let count = 0;
  for (const bracket of '[{') {
    for (let at = text.indexOf(bracket); at >= 0; at = text.indexOf(bracket, at + 1)) if (++count > limit) return true;
  }
  return false;
}

function refuseDeepNesting(text: string, maxDepth: number): void {
  if (!hasMoreOpeningsThan(text, maxDepth)) return;
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(STRING_OR_BRACKET)) {
    if (token === ']' || token === '}') depth--;
    else if (token[0] !== '"' && ++depth > maxDepth) throw new TextError(`Nested more than ${maxDepth} deep`, index);
  }
}

/** Like `JSON.parse`, but 64-bit integers keep every digit, depth is bounded, and an error has a position. */
export function parseJson(text: string, maxDepth = MAX_JSON_DEPTH): Data {
  refuseDeepNesting(text, maxDepth);
  if (LONG_INTEGER.test(text)) return parseExactly(text);
  try {
    return JSON.parse(text) as Data;
  } catch {
    // The engine's wording varies by version and often gives no position.
    return parseExactly(text);
  }
}

/** How C, Python, JavaScript and Arduino print a number that is none. */
const NOT_FINITE = String.raw`[+-]?(?:nan(?:\(\w*\))?|inf(?:inity)?|ovf)`;
const ONLY_NOT_FINITE = new RegExp(`^${NOT_FINITE}$`, 'i');
const STRING_OR_SLIP = new RegExp(
  String.raw`("[^"\\]*(?:\\.[^"\\]*)*"?)|\/\/[^\r\n]*|,(?=\s*[\]}])|(?<![\w.])(${NOT_FINITE})(?![\w.])`,
  'gis',
);

export const isNotFinite = (text: string): boolean => ONLY_NOT_FINITE.test(text);

/** Without the spaces at its end, or the NULs of a C string that was sent whole. */
export function trimPadding(text: string): string {
  let end = text.length;
  while (end > 0 && (text.charCodeAt(end - 1) === 0 || (text.charCodeAt(end - 1) <= 0x20 && !text[end - 1]!.trim())))
    end--;
  return end === text.length ? text : text.slice(0, end);
}

/**
 * JSON as devices and people write it. A number that is not finite is NULL. Padding at the end, a comma after the last
 * item and `//` comments are ignored. Every way in reads payloads with this, so that the same bytes give the same fields.
 */
export function parsePayload(padded: string, maxDepth = MAX_JSON_DEPTH): Data {
  const text = trimPadding(padded);
  try {
    return parseJson(text, maxDepth);
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
  }
  // Each mend keeps its length, so that an error still points at the right place. Only `nan` and its like grow, by one.
  const grownAt: number[] = [];
  const mended = text.replace(STRING_OR_SLIP, (slip, string?: string, number?: string, at: number = 0) => {
    if (number?.length === 3) grownAt.push(at + grownAt.length);
    return string ?? (number ? 'null' : '').padEnd(slip.length);
  });
  try {
    return parseJson(mended, maxDepth);
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    const { start } = error.span;
    throw new TextError(error.message, start - grownAt.filter((at) => at < start).length);
  }
}

/** Like `JSON.stringify`, but it writes 64-bit integers too. */
export function stringifyJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, undefined, indent) ?? 'null';
  } catch {
    return stringify(value, undefined, indent) ?? 'null';
  }
}
