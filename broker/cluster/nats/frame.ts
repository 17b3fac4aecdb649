/** How everything in the cluster travels: a JSON head, and then bytes that need no encoding. */
import { parseJson, stringifyJson } from '../../../sdk/internal.ts';

/** A head wraps data that may itself be as deep as any event's. */
const MAX_DEPTH = 1000;
const LENGTH_BYTES = 4;

export interface Frame<Head = unknown> {
  readonly head: Head;
  readonly bytes: Buffer;
}

export function writeFrame(head: unknown, ...parts: Uint8Array[]): Buffer {
  return joinFrame(head, parts);
}

/** For more parts than a call can take as arguments. */
export function joinFrame(head: unknown, parts: readonly Uint8Array[]): Buffer {
  const text = Buffer.from(stringifyJson(head));
  const length = Buffer.allocUnsafe(LENGTH_BYTES);
  length.writeUInt32BE(text.length);
  return Buffer.concat([length, text, ...parts]);
}

export function readFrame<Head>(data: Uint8Array): Frame<Head> {
  const buffer = Buffer.from(data.buffer, data.byteOffset, data.length);
  const end = LENGTH_BYTES + buffer.readUInt32BE();
  return {
    head: parseJson(buffer.toString('utf8', LENGTH_BYTES, end), MAX_DEPTH) as Head,
    bytes: buffer.subarray(end),
  };
}
