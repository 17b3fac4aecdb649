import { malformed, tooLarge } from './codes.ts';

const LONGEST_HEADER = 5;
/** Of a packet that is too large. It holds the topic, the properties, and as much of the payload as a rejected event keeps. */
const HEAD = 2 ** 17 + 2 ** 13;

export interface PacketSink {
  /** Its contents are the bytes from `start` to `end`, which nothing overwrites later. */
  packet(firstByte: number, buffer: Buffer, start: number, end: number): void;
  /** Asked of a packet past the limit. Unless it is to be read past, the stream is refused. */
  passesOver?(firstByte: number, size: number): boolean;
  /** The start of one that is read past, and how many bytes follow that. */
  head?(firstByte: number, buffer: Buffer, start: number, end: number, rest: number): void;
}

/** Cuts a stream into packets (section 2.1). Only a packet that spans two chunks is copied. */
export class Framer {
  /** The beginning of a packet. It grows with what arrives, never with what was merely declared. */
  private partial: Buffer | undefined;
  private filled = 0;
  /** Of the packet last measured. */
  private headerLength = 0;
  /** How much is left of a packet that is being read past. */
  private surplus = 0;
  private held: Buffer[] | undefined;

  constructor(
    private readonly sink: PacketSink,
    private readonly maxPacketBytes: number,
  ) {}

  get hasHeld(): boolean {
    return Boolean(this.held?.length);
  }

  push(chunk: Buffer): void {
    let at = 0;
    while (at < chunk.length) {
      if (this.held) return void this.held.push(chunk.subarray(at));
      if (this.surplus) {
        const passed = Math.min(this.surplus, chunk.length - at);
        this.surplus -= passed;
        at += passed;
        continue;
      }
      const size = this.partial ? 0 : this.measure(chunk, at, chunk.length);
      if (size && at + size <= chunk.length && size <= this.maxPacketBytes) {
        this.sink.packet(chunk[at]!, chunk, at + this.headerLength, at + size);
        at += size;
      } else at = this.gather(chunk, at);
    }
  }

  /** Hands on no more packets until {@link resume}. The caller stops reading, which bounds what is held. */
  hold(): void {
    this.held ??= [];
  }

  resume(): void {
    const { held = [] } = this;
    this.held = undefined;
    for (const chunk of held) this.push(chunk);
  }

  /** The size of the whole packet that begins at `start`, or 0 if its header goes on past `end`. */
  private measure(buffer: Buffer, start: number, end: number): number {
    let length = 0;
    for (let i = 1; i < LONGEST_HEADER; i++) {
      if (start + i >= end) return 0;
      const byte = buffer[start + i]!;
      length |= (byte & 0x7f) << (7 * (i - 1));
      if (byte & 0x80) continue;
      const size = (this.headerLength = i + 1) + length;
      if (size <= this.maxPacketBytes || this.sink.passesOver?.(buffer[start]!, size)) return size;
      // [MQTT-3.2.2-15]
      throw tooLarge(size, this.maxPacketBytes);
    }
    throw malformed("The packet's length takes more than four bytes.");
  }

  /** Adds to the partial packet, and gives the place in the chunk after what it took. */
  private gather(chunk: Buffer, from: number): number {
    let partial = (this.partial ??= Buffer.allocUnsafe(LONGEST_HEADER));
    let at = from;
    let size: number;
    while (!(size = this.measure(partial, 0, this.filled))) {
      if (at === chunk.length) return at;
      partial[this.filled++] = chunk[at++]!;
    }
    const whole = size;
    if (whole > this.maxPacketBytes) size = Math.min(whole, HEAD);
    const end = Math.min(chunk.length, at + size - this.filled);
    const needed = this.filled + end - at;
    if (needed > partial.length) {
      const larger = Buffer.allocUnsafe(Math.min(size, Math.max(2 * needed, 1024)));
      partial.copy(larger, 0, 0, this.filled);
      this.partial = partial = larger;
    }
    this.filled += chunk.copy(partial, this.filled, at, end);
    if (this.filled < size) return end;
    this.partial = undefined;
    this.filled = 0;
    this.surplus = whole - size;
    if (whole > this.maxPacketBytes) this.sink.head!(partial[0]!, partial, this.headerLength, size, this.surplus);
    else this.sink.packet(partial[0]!, partial, this.headerLength, size);
    return end;
  }
}
