/** The one place where bytes become text. */
import { getBOMEncoding, normalizeEncoding } from '@exodus/bytes/encoding-lite.js';
import { InputError, quote } from '../../engine/contracts/index.ts';
import { CodePageDecoder } from './code-page.ts';

export interface Decoder {
  decode(bytes: Uint8Array, options?: { stream: boolean }): string;
}

/** Throws an `InputError` for an unknown name. If `fatal`, the decoder throws at bytes that mean nothing. */
export function decoderFor(encoding: string, fatal = true): Decoder {
  try {
    return new (encoding === 'utf-8' ? TextDecoder : CodePageDecoder)(encoding, { fatal });
  } catch {
    throw new InputError(`The encoding ${quote(encoding)} is unknown. Use one such as utf-8 or windows-1252.`);
  }
}

/** The standard name of a declared encoding, or of the one that a byte-order mark at the `start` shows. */
export function encodingOf(declared: string, start: Uint8Array = new Uint8Array()): string {
  return getBOMEncoding(start) ?? normalizeEncoding(declared) ?? declared;
}

const OPEN_BRACE = 0x7b;
const utf8 = decoderFor('utf-8');
const lenient = decoderFor('utf-8', false);

export function charsetOf(contentType = ''): string | undefined {
  return /;\s*charset\s*=\s*"?([\w.:-]+)/i.exec(contentType)?.[1];
}

/** The encoding that an XML declaration names. One that was read a byte at a time is not in UTF-16, whatever it says. */
export function declaredEncoding(start: string): string | undefined {
  return /^\s*<\?xml[^>]*?\sencoding\s*=\s*["'](?!utf-?(?:16|32))([\w.:-]+)/i.exec(start)?.[1]?.toLowerCase();
}

/** XML begins with an ASCII character, as do most files. In UTF-16 its zero gives the order of bytes, as a mark would. */
export function wideEncoding(start: Uint8Array): string | undefined {
  return start[0] === 0 ? 'utf-16be' : start[1] === 0 ? 'utf-16le' : undefined;
}

/** A body as text: in the encoding that its byte-order mark shows, else the one declared, else UTF-8. */
export function decodeBody(body: Uint8Array, declared = 'utf-8'): string {
  // Nearly every event is UTF-8 with no mark, which needs no library to be loaded.
  const encoding = declared === 'utf-8' && (body[0] ?? 0) < 0xef ? declared : encodingOf(declared, body);
  // A stray byte in one string of a JSON object must not hide its other fields.
  const decoder = encoding !== 'utf-8' ? decoderFor(encoding) : body[0] === OPEN_BRACE ? lenient : utf8;
  try {
    return decoder.decode(body);
  } catch {
    throw new InputError(
      `The body is not valid ${encoding.toUpperCase()}. Declare the encoding that it is in, as its charset.`,
    );
  }
}

/** XML as text, in the order of RFC 7303: by its byte-order mark, else its `charset`, else its declaration, else as UTF-8. */
export function decodeXml(body: Uint8Array, contentType?: string): string {
  const declared =
    wideEncoding(body) ?? charsetOf(contentType) ?? declaredEncoding(lenient.decode(body.subarray(0, 200)));
  // In a stream, the line end of one document comes before the mark of the next.
  return decodeBody(body, declared).replace(/^([\t\n\r ]*)\uFEFF/, '$1');
}
