/** What the binary formats share. Their values become the data that JSON would have given. */
import { InputError, MAX_JSON_DEPTH, formatTime, narrow, toBase64, type Data } from '../../../sdk/internal.ts';

export function tooDeep(): InputError {
  return new InputError(`The body is nested more than ${MAX_JSON_DEPTH} deep. Flatten it.`);
}

export function joinBytes(parts: readonly Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

function toName(key: unknown): string {
  if (typeof key === 'object' && key !== null) throw new InputError('A key in the body is neither text nor a number.');
  return String(key);
}

export function fromBinary(value: unknown, depth = 0): Data {
  if (typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number') return Number.isFinite(value) ? value : null;
  if (typeof value === 'bigint') return narrow(value);
  if (typeof value !== 'object' || value === null) return null;
  if (value instanceof Uint8Array) return toBase64(value);
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? null : formatTime(value.getTime());
  if (depth >= MAX_JSON_DEPTH) throw tooDeep();
  if (Array.isArray(value)) return value.map((item) => fromBinary(item, depth + 1));
  const entries: [unknown, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(entries.map(([key, item]) => [toName(key), fromBinary(item, depth + 1)]));
}
