import { InputError, quote } from '../../../sdk/internal.ts';

export const VERSIONS = ['1.2', '1.1', '1.0'] as const;
export type Version = (typeof VERSIONS)[number];

export interface Frame {
  readonly command: string;
  /** Of a header that is repeated, the first. */
  readonly headers: ReadonlyMap<string, string>;
  readonly body: Uint8Array;
  /** In bytes, with the headers. */
  readonly size: number;
}

const [SPACE, ZERO, COLON, BACKSLASH] = [0x20, 0x30, 0x3a, 0x5c];
const ESCAPES: Record<string, string> = { '\\': '\\\\', '\n': '\\n', '\r': '\\r', ':': '\\c', '\0': '\uFFFD' };
const UNESCAPES: Record<string, string> = { '\\': '\\', n: '\n', r: '\r', c: ':' };
/** 1.0 has no escapes and no version has one for NUL, yet no text may end its line or its frame early. */
const SPECIAL: Record<Version, RegExp> = { '1.0': /[\n\r\0]/g, '1.1': /[\\\n:\0]/g, '1.2': /[\\\n\r:\0]/g };

export function escapeValue(text: string, version: Version): string {
  // Nearly all text needs none, and for short text this loop is quicker than a regular expression.
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code < SPACE || code === COLON || code === BACKSLASH)
      return text.replace(SPECIAL[version], (character) => ESCAPES[character]!);
  }
  return text;
}

export function unescape(text: string): string {
  return text.replace(/\\(.?)/gs, (escape, letter: string) => {
    const character = UNESCAPES[letter];
    if (character !== undefined) return character;
    throw new InputError(
      `The header text ${quote(text)} holds ${escape}, which is no escape. Write a backslash as \\\\.`,
    );
  });
}

export function headerLine(name: string, value: string, version: Version): string {
  const escaped = escapeValue(name, version);
  return `${version === '1.0' ? escaped.replaceAll(':', '\\c') : escaped}:${escapeValue(value, version)}\n`;
}

/** For the frames that are rare. MESSAGE has a writer of its own. */
export function encodeFrame(
  command: string,
  headers: Record<string, string | undefined>,
  version: Version,
  body = '',
): Buffer {
  const lines = Object.entries(headers).map(([name, value]) =>
    value === undefined ? '' : headerLine(name, value, version),
  );
  const length = body && `content-length:${Buffer.byteLength(body)}\n`;
  return Buffer.from(`${command}\n${lines.join('')}${length}\n${body}\0`);
}

export function requiredHeader({ command, headers }: Frame, name: string): string {
  const value = headers.get(name);
  if (value) return value;
  throw new InputError(`${command} has no ${name} header. Add one.`);
}

export function wholeHeader(headers: Frame['headers'], name: string): number | undefined {
  const text = headers.get(name);
  if (text === undefined) return undefined;
  const digits = text.trim();
  let number = digits && digits.length <= 16 ? 0 : NaN;
  for (let at = 0; at < digits.length; at++) {
    const digit = digits.charCodeAt(at) - ZERO;
    number = digit >= 0 && digit <= 9 ? 10 * number + digit : NaN;
  }
  if (number >= 0) return number;
  throw new InputError(`The ${name} header is ${quote(text)}. Give a whole number, 0 or more.`);
}

/** Python writes True. */
export function flagHeader(headers: Frame['headers'], name: string): boolean {
  const text = headers.get(name);
  if (text === undefined) return false;
  const word = text.trim().toLowerCase();
  if (word === 'true' || word === 'false') return word === 'true';
  throw new InputError(`The ${name} header is ${quote(text)}. Give true or false.`);
}
