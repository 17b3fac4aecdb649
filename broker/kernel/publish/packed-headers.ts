import type { Headers } from '../../../sdk/internal.ts';

const ROOM = 1024;
const BYTE = 0xff;

/**
 * Headers as bytes: each name and each value is its length and then its characters. Kept as objects, those of thousands of
 * events would have to be moved by every collection of young garbage. Only short text of one-byte characters is packed.
 */
export class HeaderPacker {
  private readonly bytes = new Uint8Array(ROOM);
  private length = 0;

  /** How many bytes they take, which is less than they count for in an event's size; or 0 if they cannot be packed. */
  pack(headers: Headers): number {
    this.length = 0;
    for (const name in headers) {
      const value = headers[name];
      if (typeof value !== 'string' || !this.put(name) || !this.put(value)) return 0;
    }
    return this.length;
  }

  /** What was packed last. */
  copyTo(target: Uint8Array, at: number): void {
    const { bytes, length } = this;
    for (let i = 0; i < length; i++) target[at + i] = bytes[i]!;
  }

  private put(text: string): boolean {
    const { bytes, length } = this;
    if (text.length > BYTE || length + 1 + text.length > ROOM) return false;
    bytes[length] = text.length;
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code > BYTE) return false;
      bytes[length + 1 + i] = code;
    }
    this.length += 1 + text.length;
    return true;
  }
}

export function unpackHeaders(bytes: Uint8Array): Headers {
  let at = 0;
  const next = (): string => String.fromCharCode(...bytes.subarray(at + 1, (at += 1 + bytes[at]!)));
  const entries: [string, string][] = [];
  while (at < bytes.length) entries.push([next(), next()]);
  return Object.fromEntries(entries);
}
