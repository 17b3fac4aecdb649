import { asNumber, asText, readNumber, type Value } from './value.ts';
import { instantsOf } from './zone.ts';

/** 10^11 seconds is the year 5138, and 10^11 milliseconds is 1973: no real time is near the boundary. */
const LARGEST_EPOCH_SECONDS = 1e11;
/** The end of the year 9999. */
const LATEST = 253_402_300_799_999;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;

/** Windows and .NET count tenths of microseconds, from 1601 and from the year 1. As nanoseconds these would be before 1991. */
const TICK_EPOCHS = [Date.parse('1601-01-01'), Date.parse('0001-01-01')];
const TICKS_UNTIL = Date.parse('2100-01-01');

/** Epoch seconds, milliseconds, microseconds or nanoseconds, or ticks, told apart by size, as milliseconds. */
export function fromEpoch(number: number): number | undefined {
  for (const epoch of number > 1e17 ? TICK_EPOCHS : []) {
    const time = Math.round(epoch + number / 10_000);
    if (time > 0 && time < TICKS_UNTIL) return time;
  }
  let time = Math.abs(number) < LARGEST_EPOCH_SECONDS ? number * 1000 : number;
  for (let i = 0; i < 2 && Math.abs(time) >= LARGEST_EPOCH_SECONDS * 1000; i++) time /= 1000;
  return Math.abs(time) <= LATEST ? Math.round(time) : undefined;
}

/**
 * A time as programs write it: an epoch number, or ISO 8601.
 * @param zone That of a time which names none.
 * @param choose Between the two moments that a local time is on the night when clocks go back.
 */
export function readTime(
  value: Value,
  zone = 'UTC',
  choose: (a: number, b: number) => number = Math.min,
): number | undefined {
  const text = asText(value)?.trim();
  const number = text === undefined ? asNumber(value) : readNumber(text);
  if (number !== undefined) return fromEpoch(Number(number));
  const [, day, clock = '00:00', offset] = ISO_TIME.exec(text ?? '') ?? [];
  // Date.parse would read 30 February as a day in March.
  if (day === undefined || new Date(day).getUTCDate() !== Number(day.slice(8))) return undefined;
  const ending = offset?.length === 3 ? `${offset}:00` : (offset?.toUpperCase() ?? 'Z');
  const time = Date.parse(`${day}T${clock.replace(',', '.')}${ending}`);
  if (Number.isNaN(time)) return undefined;
  if (offset !== undefined || zone === 'UTC') return time;
  const [first, second] = instantsOf(time, zone);
  return second === undefined ? first : choose(first, second);
}
