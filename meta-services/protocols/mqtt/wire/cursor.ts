import { isUtf8 } from 'node:buffer';
import { viewOf } from '../../../../sdk/node/internal.ts';
import { malformed, protocolError } from './codes.ts';

export function decodeText(bytes: Buffer): string {
  // [MQTT-1.5.4-1], [MQTT-1.5.4-2]. A byte-order mark stays: [MQTT-1.5.4-3].
  if (!isUtf8(bytes) || bytes.includes(0)) throw malformed('A string is not UTF-8, or holds a NUL character.');
  return bytes.toString();
}

/**
 * Reads the data types of section 1.5 from one packet, and never past its end. The parser of `mqtt-packet` will not do
 * for a server: it lets bad UTF-8 and misplaced or repeated properties through, and loses the order of user properties.
 */
export class Cursor {
  constructor(
    readonly buffer: Buffer,
    public at: number,
    readonly end: number,
  ) {}

  get isAtEnd(): boolean {
    return this.at === this.end;
  }

  /** Moves past so many bytes, and gives where they begin. */
  skip(length: number): number {
    const { at } = this;
    if (at + length > this.end) throw malformed('The packet ends in the middle of a field.');
    this.at = at + length;
    return at;
  }

  byte(): number {
    return this.buffer[this.skip(1)]!;
  }

  uint16(): number {
    const at = this.skip(2);
    return (this.buffer[at]! << 8) | this.buffer[at + 1]!;
  }

  uint32(): number {
    return this.buffer.readUInt32BE(this.skip(4));
  }

  varint(): number {
    for (let shift = 0, value = 0; shift < 28; shift += 7) {
      const byte = this.byte();
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    throw malformed('A variable-length number takes more than four bytes.');
  }

  packetId(): number {
    const id = this.uint16();
    // [MQTT-2.2.1-3]
    if (!id) throw protocolError('The packet identifier is 0. Use one from 1 to 65535.');
    return id;
  }

  binary(): Buffer {
    return this.buffer.subarray(this.skip(this.uint16()), this.at);
  }

  text(): string {
    return decodeText(this.binary());
  }

  rest(): Uint8Array {
    return viewOf(this.buffer, this.at, this.end);
  }

  finish(): void {
    if (!this.isAtEnd) throw malformed('The packet goes on after its last field.');
  }
}
