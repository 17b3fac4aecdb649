import { escapeValue, headerLine, type Version } from './frame.ts';

const ROOM = 1024;
const [LF, SPACE, ZERO, COLON, BACKSLASH, LAST_ASCII] = [0x0a, 0x20, 0x30, 0x3a, 0x5c, 0x7e];
const BILLION = 1e9;

/**
 * Puts header lines together as bytes. For the short ASCII that nearly all of them are, that is several times quicker than
 * joining strings and encoding the result.
 */
export class Head {
  private readonly usual = Buffer.allocUnsafeSlow(ROOM);
  /** Of the usual buffer, by their length, since making a view costs as much as writing a line. */
  private readonly views = new Array<Uint8Array | undefined>(ROOM + 1);
  private buffer = this.usual;
  private length = 0;

  constructor(private readonly version: Version) {}

  /** Text that needs no escapes. */
  text(text: string): this {
    // No character takes more than three bytes for each of its code units.
    const buffer = this.makeRoom(3 * text.length);
    const { length } = this;
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code > LAST_ASCII) return this.grown(buffer.write(text, length));
      buffer[length + i] = code;
    }
    return this.grown(text.length);
  }

  /** Ends a line with it. */
  value(value: string): this {
    return this.plain(value, LF) ? this : this.text(`${escapeValue(value, this.version)}\n`);
  }

  line(name: string, value: string): this {
    return this.plain(name, COLON) ? this.value(value) : this.text(headerLine(name, value, this.version));
  }

  /** Ends a line with a whole number. */
  number(value: number): this {
    if (!(value >= 0 && value <= Number.MAX_SAFE_INTEGER)) return this.text(`${value}\n`);
    // In two parts, which both fit the processor's quick integers.
    const billions = Math.floor(value / BILLION);
    if (billions) this.digits(billions | 0, 1);
    this.digits((value - billions * BILLION) | 0, billions ? 9 : 1);
    this.makeRoom(1)[this.length++] = LF;
    return this;
  }

  /** All that was written, which holds until the next write. */
  take(): Uint8Array {
    const { buffer, usual, length } = this;
    this.buffer = usual;
    this.length = 0;
    return buffer === usual ? (this.views[length] ??= usual.subarray(0, length)) : buffer.subarray(0, length);
  }

  /** Writes the text and then `last`, unless some character needs an escape or more than a byte. */
  private plain(text: string, last: number): boolean {
    const buffer = this.makeRoom(text.length + 1);
    const { length } = this;
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code < SPACE || code > LAST_ASCII || code === COLON || code === BACKSLASH) return false;
      buffer[length + i] = code;
    }
    buffer[length + text.length] = last;
    this.length += text.length + 1;
    return true;
  }

  private digits(value: number, atLeast: number): void {
    let count = 1;
    for (let limit = 10; limit <= value || count < atLeast; limit *= 10) count++;
    const buffer = this.makeRoom(count);
    for (let i = count - 1, left = value; i >= 0; i--, left = (left / 10) | 0)
      buffer[this.length + i] = ZERO + (left % 10);
    this.length += count;
  }

  private grown(by: number): this {
    this.length += by;
    return this;
  }

  private makeRoom(more: number): Buffer {
    const { buffer, length } = this;
    if (length + more <= buffer.length) return buffer;
    this.buffer = Buffer.allocUnsafe(2 * (length + more));
    buffer.copy(this.buffer, 0, 0, length);
    return this.buffer;
  }
}
