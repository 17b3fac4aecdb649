const NOTHING: Buffer = Buffer.alloc(0);

/** Holds the start of something that spans chunks. Its room doubles, so bytes that trickle in cost linear time. */
export class GrowingBuffer {
  length = 0;
  private buffer = NOTHING;

  add(bytes: Uint8Array): void {
    const length = this.length + bytes.length;
    if (length > this.buffer.length) {
      const larger = Buffer.allocUnsafe(Math.max(length, 2 * this.length));
      this.buffer.copy(larger, 0, 0, this.length);
      this.buffer = larger;
    }
    this.buffer.set(bytes, this.length);
    this.length = length;
  }

  /** All that it holds and then `last`, which is not copied if it is the whole. It is empty afterwards. */
  take<Bytes extends Uint8Array>(last: Bytes): Bytes | Buffer {
    if (!this.length) return last;
    this.add(last);
    const whole = this.buffer.subarray(0, this.length);
    this.buffer = NOTHING;
    this.length = 0;
    return whole;
  }
}
