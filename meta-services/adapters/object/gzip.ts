import { Gunzip } from 'fflate';
import { InputError, messageOf, plural } from '../../../broker/sdk/index.ts';
import { joinBytes } from './binary.ts';

/** Deflate shrinks by about a thousand times at most, so one step overshoots the bound by 4 MiB at most. */
const STEP = 4096;
const SHORTEST = 20;

function damaged(cause: string): InputError {
  return new InputError(`The body begins as gzip, but cannot be inflated: ${cause}.`);
}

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
  let lastMemberStart = 0;
  stream.onmember = () => (lastMemberStart = size);
  try {
    for (let at = 0; at < bytes.length && size <= limit; at += STEP) {
      stream.push(bytes.subarray(at, at + STEP), at + STEP >= bytes.length);
    }
  } catch (error) {
    throw damaged(messageOf(error));
  }
  if (size > limit) {
    throw new InputError(`Once inflated, the body is over the limit of ${plural(limit, 'byte')}. Send smaller parts.`);
  }
  // The library takes a body that is cut short in its header or trailer. The last four bytes give the last member's size.
  const statedSize = bytes.subarray(-4).reduceRight((sum, byte) => sum * 256 + byte, 0);
  if (bytes.length < SHORTEST || statedSize !== size - lastMemberStart) throw damaged('it is cut short');
  return joinBytes(parts);
}
