import { InputError } from '../api/index.ts';
import { TextError, parseJson, problemAt, quote, type Data } from '../language/index.ts';

const utf8 = new TextDecoder('utf-8', { fatal: true });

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

/** A body as text: in the encoding that its byte-order mark shows, else the one declared, else UTF-8. */
export function decodeBody(body: Uint8Array, declared = 'utf-8'): string {
  const encoding = (body[0] ?? 0) < 0xef ? declared : (markedEncoding(body) ?? declared);
  try {
    return (encoding === 'utf-8' ? utf8 : new TextDecoder(encoding, { fatal: true })).decode(body);
  } catch (error) {
    if (error instanceof RangeError) throw new InputError(`The encoding ${quote(encoding)} is unknown. Send UTF-8.`);
    throw new InputError(`The body is not valid ${encoding.toUpperCase()}. Declare the encoding that it is in.`);
  }
}

export function isJsonType(mediaType: string): boolean {
  return mediaType === 'application/json' || mediaType === 'text/json' || mediaType.endsWith('+json');
}

/** Reads JSON that a client sent, or throws an `InputError` with the place. `text` begins on line `firstLine` of the body. */
export function readJsonBody(text: string, firstLine = 1, maxDepth?: number): Data {
  try {
    return parseJson(text, maxDepth);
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
