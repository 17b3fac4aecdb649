import { decode } from '@msgpack/msgpack';
import { InputError, messageOf, type Data } from '../../../sdk/internal.ts';
import { fromBinary } from './binary.ts';

/** For each first byte from 0xc4 to 0xdf: how many bytes give its length, and how many follow whatever that is. */
const LENGTH_BYTES = [1, 2, 4, 1, 2, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 4, 2, 4, 2, 4];
const FIXED_BYTES = [0, 0, 0, 1, 1, 1, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8, 2, 3, 5, 9, 17, 0, 0, 0, 0, 0, 0, 0];

/** The decoder makes room for each array as soon as it is announced, so a few bytes could claim gigabytes. */
function refuseEmptyPromises(bytes: Uint8Array): void {
  let at = 0;
  for (let owed = 1; owed > 0; owed--) {
    if (owed > bytes.length - at) throw new Error('it ends before the values that it announces');
    const first = bytes[at++]!;
    if (first >= 0x80 && first < 0xa0) owed += (first & 0xf) * (first < 0x90 ? 2 : 1);
    else if (first >= 0xa0 && first < 0xc0) at += first & 0x1f;
    else if (first >= 0xc4 && first < 0xe0) {
      let length = 0;
      for (let left = LENGTH_BYTES[first - 0xc4]!; left > 0; left--) length = length * 256 + (bytes[at++] ?? 0);
      if (first >= 0xdc) owed += length * (first >= 0xde ? 2 : 1);
      else at += length + FIXED_BYTES[first - 0xc4]!;
    }
  }
}

export function readMessagePack(bytes: Uint8Array): Data {
  let value: unknown;
  try {
    refuseEmptyPromises(bytes);
    value = decode(bytes, { useBigInt64: true });
  } catch (error) {
    throw new InputError(`The body is not valid MessagePack: ${messageOf(error)}.`);
  }
  return fromBinary(value);
}
