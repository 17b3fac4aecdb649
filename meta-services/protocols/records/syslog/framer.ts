import { GrowingBuffer } from '../../../../sdk/node/internal.ts';

const NOTHING: Buffer = Buffer.alloc(0);
/** The longest count, its space, and the `<` of a priority, which tells a count from a line that begins with a number. */
const HEAD = 11;
const COUNT = /^([1-9]\d{0,8}) </;
const PART_OF_A_COUNT = /^[1-9]\d{0,8} ?$/;
/** Enough of a refused message to tell whose it is. */
const SAMPLE = 1024;

/** Most end a message with a line feed, and Python's handler with a NUL. */
const isEnd = (byte: number): boolean => byte === 0x0a || byte === 0;

export interface Frame {
  body: Buffer;
  /** Why it is only the start of a message. */
  fault?: string;
}

/** RFC 6587: each message has its length before it, or else ends with its line. A sender may change between the two. */
export class Framer {
  private readonly held = new GrowingBuffer();
  /** The start of a message whose framing cannot be told yet. */
  private head = NOTHING;
  /** The bytes that a counted message still lacks. */
  private left: number | 'line' | undefined;
  private isSkipping = false;

  constructor(private readonly maxBytes: number) {}

  *read(chunk: Buffer): Generator<Frame> {
    let rest = this.head.length ? Buffer.concat([this.head, chunk]) : chunk;
    this.head = NOTHING;
    while (rest.length) {
      if (this.left === undefined) {
        const head = rest.toString('latin1', 0, HEAD);
        if (PART_OF_A_COUNT.test(head)) return void (this.head = Buffer.from(rest));
        const count = COUNT.exec(head)?.[1];
        this.left = count ? Number(count) : 'line';
        if (count) rest = rest.subarray(count.length + 1);
      }
      const end = this.left === 'line' ? rest.findIndex(isEnd) : this.left <= rest.length ? this.left : -1;
      const part = end < 0 ? rest : rest.subarray(0, end);
      rest = rest.subarray(part.length + (this.left === 'line' ? 1 : 0));
      if (this.left !== 'line') this.left -= part.length;
      if (!this.isSkipping && this.held.length + part.length > this.maxBytes) {
        this.isSkipping = true;
        const fault = `The message is longer than ${this.maxBytes} bytes. Send a smaller one.`;
        yield { body: this.held.take(part).subarray(0, SAMPLE), fault };
      }
      if (!this.isSkipping && end < 0) this.held.add(part);
      else if (!this.isSkipping) yield { body: this.held.take(part) };
      if (end >= 0) [this.left, this.isSkipping] = [undefined, false];
    }
  }

  /** What is left when the connection closes. A last line needs no line feed. */
  finish(): Frame {
    const body = this.held.take(this.head);
    if (typeof this.left !== 'number' || this.isSkipping) return { body };
    return { body, fault: 'The connection closed in the middle of a message.' };
  }
}
