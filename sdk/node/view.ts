/** Quick ways to read many small things from one chunk. */

/** Asking a chunk what lies behind it is a call into the engine, so the answer is kept until the next chunk. */
class Behind {
  private chunk: Uint8Array = new Uint8Array(0);
  memory = this.chunk.buffer;
  offset = 0;
  words = new DataView(this.memory);

  of(chunk: Uint8Array): this {
    if (chunk === this.chunk) return this;
    this.chunk = chunk;
    this.memory = chunk.buffer;
    this.offset = chunk.byteOffset;
    this.words = new DataView(this.memory, this.offset, chunk.length);
    return this;
  }
}

const behind = new Behind();

/** As `subarray`, but a plain view, which is quicker to make than a Buffer. */
export function viewOf(chunk: Uint8Array, start: number, end: number): Uint8Array {
  const { memory, offset } = behind.of(chunk);
  return new Uint8Array(memory, offset + start, end - start);
}

/** Bytes that are likely to come again. They are compared four at a time, which beats both a loop over bytes and a native call. */
export class KnownBytes {
  readonly length: number;
  /** The whole words, and then the bytes that are left over. */
  private readonly parts: number[] = [];

  constructor(chunk: Uint8Array, start: number, end: number) {
    const { words } = behind.of(chunk);
    let at = start;
    for (; at + 4 <= end; at += 4) this.parts.push(words.getInt32(at, true));
    for (; at < end; at++) this.parts.push(chunk[at]!);
    this.length = end - start;
  }

  areAt(chunk: Uint8Array, start: number): boolean {
    const { parts } = this;
    const end = start + this.length;
    if (end > chunk.length) return false;
    const { words } = behind.of(chunk);
    let at = start;
    let i = 0;
    for (; at + 4 <= end; at += 4) if (parts[i++] !== words.getInt32(at, true)) return false;
    for (; at < end; at++) if (parts[i++] !== chunk[at]) return false;
    return true;
  }
}
