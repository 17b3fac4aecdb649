/** What a value means, which only its datatype says: Sparkplug carries -1 and 4294967295 alike. */
import { InputError, type Data } from '../../../sdk/internal.ts';
import type { Carried } from './payload.ts';

/** The bits of Int8, Int16, Int32 and Int64, whose datatypes are 1 to 4. */
const SIGNED = [undefined, 8, 16, 32, 64];
const [BOOLEAN_ARRAY, STRING_ARRAY] = [32, 33];

const exact = (whole: bigint): Data => (Number.isSafeInteger(Number(whole)) ? Number(whole) : whole);

/** JSON has no NaN and no infinity. The one is null, and the other the largest number, which compares as it would. */
const finite = (number: number): Data =>
  Number.isNaN(number) ? null : Math.max(-Number.MAX_VALUE, Math.min(number, Number.MAX_VALUE));

/** The shortest that gives the same 32 bits, so that a sensor's 21.3 is not above a limit of 21.3, or below it. */
function float(number: number): Data {
  for (let digits = 6; digits < 10; digits++) {
    const short = Number(number.toPrecision(digits));
    if (Math.fround(short) === number) return finite(short);
  }
  return finite(number);
}

/** By datatype: the bytes of one item, and how to read it. */
const ARRAYS: Record<number, [number, (bytes: Buffer) => Data]> = {
  22: [1, (bytes) => bytes.readInt8()],
  23: [2, (bytes) => bytes.readInt16LE()],
  24: [4, (bytes) => bytes.readInt32LE()],
  25: [8, (bytes) => exact(bytes.readBigInt64LE())],
  26: [1, (bytes) => bytes.readUInt8()],
  27: [2, (bytes) => bytes.readUInt16LE()],
  28: [4, (bytes) => bytes.readUInt32LE()],
  29: [8, (bytes) => exact(bytes.readBigUInt64LE())],
  30: [4, (bytes) => float(bytes.readFloatLE())],
  31: [8, (bytes) => finite(bytes.readDoubleLE())],
  34: [8, (bytes) => exact(bytes.readBigInt64LE())],
};

function unpack(bytes: Buffer, datatype: number): Data {
  if (datatype === STRING_ARRAY) return bytes.length ? bytes.toString().replace(/\0$/, '').split('\0') : [];
  if (datatype === BOOLEAN_ARRAY) {
    if (bytes.length < 4 || bytes.readUInt32LE() > (bytes.length - 4) * 8)
      throw new InputError('its array is cut short');
    return Array.from({ length: bytes.readUInt32LE() }, (_, at) => (bytes[4 + (at >> 3)]! & (0x80 >> (at & 7))) !== 0);
  }
  const [size, read] = ARRAYS[datatype] ?? [];
  if (!size) return bytes.toString('base64');
  if (bytes.length % size) throw new InputError('its array is cut short');
  return Array.from({ length: bytes.length / size }, (_, at) => read!(bytes.subarray(at * size)));
}

/** Throws an `InputError` with the rest of a sentence about the metric. */
export function valueOf(carried: Carried, datatype = carried.datatype): Data {
  const { intValue, longValue, floatValue, doubleValue, bytesValue, datasetValue } = carried;
  if (carried.isNull) return null;
  if (floatValue !== undefined) return float(floatValue);
  if (doubleValue !== undefined) return finite(doubleValue);
  if (datasetValue) {
    const { columns, types, rows } = datasetValue;
    return rows.map(({ elements }) =>
      Object.fromEntries(elements.slice(0, columns.length).map((cell, at) => [columns[at]!, valueOf(cell, types[at])])),
    );
  }
  const whole = intValue ?? longValue;
  if (whole === undefined && !bytesValue) return carried.booleanValue ?? carried.stringValue ?? null;
  if (!datatype) throw new InputError('no birth has told its datatype');
  if (bytesValue) return unpack(bytesValue, datatype);
  const bits = SIGNED[datatype];
  return exact(bits ? BigInt.asIntN(bits, BigInt(whole!)) : BigInt(whole!));
}
