/** What a body or a header can hold. An integer too large for a double is a bigint. */
export type Data = null | boolean | number | bigint | string | Data[] | { [name: string]: Data };

/** What an expression gives. `null` is NULL: a missing field, or an unknown truth. */
export type Value = Data | UntypedText | Value[];

export type Numeric = number | bigint;

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;
const LONG_INTEGER = /^[+-]?\d{16,40}$/;

/** Keeps one form for each integer, so that equal numbers are equal keys of a Map. */
export function narrow(integer: bigint): Numeric {
  const near = Number(integer);
  return Number.isSafeInteger(near) ? near : integer;
}

/** The commonest kind of number, without a regular expression. A double holds fifteen digits exactly. */
export function readDigits(text: string): number | undefined {
  if (!text || text.length > 15) return undefined;
  let number = 0;
  for (let i = 0; i < text.length; i++) {
    const digit = text.charCodeAt(i) - 0x30;
    if (digit < 0 || digit > 9) return undefined;
    number = number * 10 + digit;
  }
  return number;
}

export function readNumber(text: string): Numeric | undefined {
  // Most text is a word, and no number begins with anything between the digits and the end of ASCII.
  const first = text.charCodeAt(0);
  if (first > 0x39 && first < 0x80) return undefined;
  const plain = readDigits(text);
  if (plain !== undefined) return plain;
  const digits = text.trim();
  if (!DECIMAL.test(digits)) return undefined;
  if (LONG_INTEGER.test(digits)) return narrow(BigInt(digits));
  const number = Number(digits);
  return Number.isFinite(number) ? number : undefined;
}

/** Text that came with no type, such as a CSV cell or a STOMP header. What it is used with decides what it is. */
export class UntypedText {
  constructor(readonly text: string) {}

  get number(): Numeric | undefined {
    return readNumber(this.text);
  }

  get boolean(): boolean | undefined {
    const { text } = this;
    const initial = text.charCodeAt(0) | 0x20;
    // A filter asks this of all untyped text, and little of it begins with t or f.
    if (initial !== 0x74 && initial !== 0x66) return undefined;
    const word = text.length <= 5 ? text.toLowerCase() : '';
    return word === 'true' ? true : word === 'false' ? false : undefined;
  }
}

export function isRecord(value: unknown): value is { [name: string]: Data } {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof UntypedText);
}

export function asNumber(value: Value): Numeric | undefined {
  if (typeof value === 'number' || typeof value === 'bigint') return value;
  return value instanceof UntypedText ? value.number : undefined;
}

export function asText(value: Value): string | undefined {
  if (typeof value === 'string') return value;
  return value instanceof UntypedText ? value.text : undefined;
}

/** True, false, or null for anything that is no truth value. */
export function asTruth(value: Value): boolean | null {
  if (typeof value === 'boolean') return value;
  return value instanceof UntypedText ? (value.boolean ?? null) : null;
}

/** A value as it is reported. Untyped text becomes a number unless that would drop a sign or a leading zero. */
export function toData(value: Value): Data {
  if (Array.isArray(value))
    return (value.some((item) => item instanceof UntypedText) ? value.map(toData) : value) as Data;
  if (!(value instanceof UntypedText)) return value;
  return /^(?:\+|-?0\d)/.test(value.text) ? value.text : (value.number ?? value.text);
}

const order = <T extends Numeric | string>(a: T, b: T): number => (a < b ? -1 : a > b ? 1 : 0);

/**
 * Negative, zero or positive. NaN when the two are of unlike types. Text with no type that reads as a number is ordered
 * only as a number, so that "unavailable" is not above a limit of 70 from a table.
 */
export function compareValues(a: Value, b: Value): number {
  if (typeof a === 'number' && typeof b === 'number') return a === b ? 0 : a - b;
  let x = asNumber(a);
  let y = asNumber(b);
  if (x === undefined && y === undefined) {
    const s = asText(a);
    const t = asText(b);
    return s !== undefined && t !== undefined ? order(s, t) : NaN;
  }
  if (typeof a === 'string' && b instanceof UntypedText) x = readNumber(a);
  if (typeof b === 'string' && a instanceof UntypedText) y = readNumber(b);
  return x !== undefined && y !== undefined ? order(x, y) : NaN;
}

/** Undefined when the two are of unlike types: they are then neither equal nor unequal. */
export function equalValues(a: Value, b: Value): boolean | undefined {
  if (typeof a === 'boolean' || typeof b === 'boolean') {
    const x = asTruth(a);
    const y = asTruth(b);
    return x === null || y === null ? undefined : x === y;
  }
  if (typeof a === 'string' || typeof b === 'string') {
    const s = asText(a);
    const t = asText(b);
    return s === undefined || t === undefined ? undefined : s === t;
  }
  const sign = compareValues(a, b);
  return Number.isNaN(sign) ? undefined : sign === 0;
}
