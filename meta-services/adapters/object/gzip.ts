import { Gunzip } from 'fflate';
import { InputError, messageOf, plural } from '../../../broker/sdk/index.ts';

/** Deflate shrinks by about a thousand times at most, so one step overshoots the bound by 4 MiB at most. */
const STEP = 4096;

export function isGzip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b && bytes[2] === 8;
}

export function gunzip(bytes: Uint8Array, limit: number): Uint8Array {
  const parts: Uint8Array[] = [];
  let size = 0;
  const stream = new Gunzip((part) => {
    parts.push(part);
    size += part.length;
  });
  try {
    for (let at = 0; at < bytes.length && size <= limit; at += STEP) {
      stream.push(bytes.subarray(at, at + STEP), at + STEP >= bytes.length);
    }
  } catch (error) {
    throw new InputError(`The body begins as gzip, but cannot be inflated: ${messageOf(error)}.`);
  }
  if (size > limit) {
    throw new InputError(`Once inflated, the body is over the limit of ${plural(limit, 'byte')}. Send smaller parts.`);
  }
  const whole = new Uint8Array(size);
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}
