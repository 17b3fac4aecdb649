import { Inflate } from 'pako';
import { InputError, plural } from '../../../sdk/internal.ts';
import { joinBytes } from './binary.ts';

export function isGzip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b && bytes[2] === 8;
}

export function gunzip(bytes: Uint8Array, limit: number): Uint8Array {
  const parts: Uint8Array[] = [];
  let size = 0;
  const stream = new Inflate({ chunkSize: 16_384 });
  stream.onData = (part) => {
    if ((size += part.length) > limit)
      throw new InputError(
        `Once inflated, the body is over the limit of ${plural(limit, 'byte')}. Send smaller parts.`,
      );
    parts.push(part);
  };
  if (stream.push(bytes, true)) return joinBytes(parts);
  throw new InputError(`The body begins as gzip, but cannot be inflated: it is damaged or cut short (${stream.msg}).`);
}
