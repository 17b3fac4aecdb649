/** Reading a body whose content type says nothing useful. */
import {
  DataContent,
  InputError,
  TextError,
  UnreadableContent,
  decodeBody,
  isRecord,
  isNotFinite,
  readJsonBody,
  readNumber,
  trimPadding,
  type Content,
  type Data,
} from '../../../sdk/internal.ts';
import { readCbor } from './cbor.ts';
import { readMessagePack } from './message-pack.ts';

const JSON_START = /^(?:[{["\d-]|true$|false$|null$)/;
const CONTROL_CHARACTER = /[^\P{Cc}\s]/u;
const PLAIN_NAME = /^[\p{L}_$@][\p{L}\p{N}_$@ .:/-]*$/u;

const notText = (): InputError => new InputError('The body is not text. Declare its content type.');

/** What `read` gives, or undefined if it finds that the body is not in its format. */
export function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError || error instanceof TextError) return undefined;
    throw error;
  }
}

/** No UTF-8 text begins as these maps do, and stray bytes hardly ever decode to their very end with plain names as keys. */
function binaryByLook(bytes: Uint8Array): Data | undefined {
  const [first = 0, second, third] = bytes;
  const isMarkedCbor = first === 0xd9 && second === 0xd9 && third === 0xf7;
  if (isMarkedCbor) return attempt(() => readCbor(bytes));
  const isCborMap = first > 0xa0 && first <= 0xbf;
  if (!isCborMap && !(first > 0x80 && first < 0x90) && first !== 0xde && first !== 0xdf) return undefined;
  const data = attempt(() => (isCborMap ? readCbor(bytes) : readMessagePack(bytes)));
  const names = isRecord(data) ? Object.keys(data) : [];
  return names.length > 0 && names.every((name) => PLAIN_NAME.test(name)) ? data : undefined;
}

export function readByLook(bytes: Uint8Array, charset: string | undefined): Content {
  const binary = charset === undefined ? binaryByLook(bytes) : undefined;
  if (binary !== undefined) return new DataContent(binary);
  const decoded = decodeBody(bytes, charset);
  // Bytes that only begin like UTF-16 can decode to nothing.
  if (bytes.length && !decoded) throw notText();
  return readTextByLook(decoded);
}

export function readTextByLook(decoded: string): Content {
  const text = trimPadding(decoded).trim();
  if (isNotFinite(text)) return new DataContent(null);
  try {
    if (JSON_START.test(text)) return new DataContent(readJsonBody(text));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // Much plain text begins with a bracket or a digit, but what begins like this was meant as JSON.
    if (/^\{\s*["']/.test(text)) return new UnreadableContent(error.message, text);
  }
  if (CONTROL_CHARACTER.test(text)) throw notText();
  // 007 and +5 are no JSON. They are numbers beside a number, and keep their spelling.
  return new DataContent(text === '' ? null : text, readNumber(text) !== undefined);
}
