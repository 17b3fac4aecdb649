import { InputError } from '../api/index.ts';
import { TextError, parsePayload, problemAt, quote, type Data } from '../language/index.ts';
import { decodeKorean } from './korean.ts';

const utf8 = new TextDecoder('utf-8', { fatal: true });
const ascii = new TextDecoder();
/** Names that Java and Python write, and `TextDecoder` does not know. */
const ALIASES = new Map([
  ['cp949', 'euc-kr'],
  ['ms949', 'euc-kr'],
  ['cp936', 'gbk'],
  ['ms936', 'gbk'],
  ['cp932', 'shift_jis'],
]);

/** The text, or undefined if the bytes are not UTF-8. */
export function tryUtf8(bytes: Uint8Array): string | undefined {
  try {
    return utf8.decode(bytes);
  } catch {
    return undefined;
  }
}

export function charsetOf(contentType = ''): string | undefined {
  return /;\s*charset\s*=\s*"?([\w.:-]+)/i.exec(contentType)?.[1];
}

function markedEncoding([first, second, third]: Uint8Array): string | undefined {
  if (first === 0xef && second === 0xbb && third === 0xbf) return 'utf-8';
  return first === 0xff && second === 0xfe ? 'utf-16le' : first === 0xfe && second === 0xff ? 'utf-16be' : undefined;
}

function decodeAs(label: string, bytes: Uint8Array): string {
  const decoder = new TextDecoder(ALIASES.get(label.toLowerCase()) ?? label, { fatal: true });
  if (decoder.encoding === 'euc-kr') return decodeKorean(bytes, decoder);
  // Node 20 takes a short cut that reads windows-1252 as Latin-1, and so loses € and curly quotes, unless it streams.
  return decoder.decode(bytes, { stream: decoder.encoding === 'windows-1252' });
}

/** A body as text: in the encoding that its byte-order mark shows, else the one declared, else UTF-8. */
export function decodeBody(body: Uint8Array, declared = 'utf-8'): string {
  const encoding = (body[0] ?? 0) < 0xef ? declared : (markedEncoding(body) ?? declared);
  try {
    return encoding === 'utf-8' ? utf8.decode(body) : decodeAs(encoding, body);
  } catch (error) {
    if (error instanceof RangeError) throw new InputError(`The encoding ${quote(encoding)} is unknown. Send UTF-8.`);
    throw new InputError(`The body is not valid ${encoding.toUpperCase()}. Declare the encoding that it is in.`);
  }
}

/** The encoding that an XML declaration names. One that was read a byte at a time is not in UTF-16, whatever it says. */
export function declaredEncoding(start: string): string | undefined {
  return /^\s*<\?xml[^>]*?\sencoding\s*=\s*["'](?!utf-?16)([\w.:-]+)/i.exec(start)?.[1]?.toLowerCase();
}

/** XML as text: by its byte-order mark, else its `charset`, else its declaration, else as UTF-8. */
export function decodeXml(body: Uint8Array, contentType?: string): string {
  if (body[0] === 0 || body[1] === 0) return decodeBody(body, body[0] === 0 ? 'utf-16be' : 'utf-16le');
  const charset = charsetOf(contentType)?.toLowerCase();
  // Many clients say UTF-8 of whatever they send, so that is believed only if it is true.
  const said = charset === 'utf-8' ? tryUtf8(body) : charset && decodeBody(body, charset);
  return said ?? decodeBody(body, declaredEncoding(ascii.decode(body.subarray(0, 200))));
}

export function isJsonType(mediaType: string): boolean {
  return mediaType === 'application/json' || mediaType === 'text/json' || mediaType.endsWith('+json');
}

/** Reads JSON that a client sent, or throws an `InputError` with the place. `text` begins on line `firstLine` of the body. */
export function readJsonBody(text: string, firstLine = 1, maxDepth?: number): Data {
  try {
    return parsePayload(text, maxDepth);
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    const { line: own, column } = problemAt(text, error.span, error.message);
    const line = firstLine + own - 1;
    throw new InputError(`The JSON cannot be read at line ${line}, column ${column}: ${error.message}.`, {
      line,
      column,
    });
  }
}

/** Text of at most `most` UTF-16 units, with no character cut in two. It ends in `mark` if anything was left out. */
export function shorten(text: string, most: number, mark = '…'): string {
  return text.length <= most ? text : text.slice(0, most - mark.length).replace(/[\ud800-\udbff]$/, '') + mark;
}

export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
}
