import { z } from 'zod';
import { asNumber, asText, parseDuration, readNumber, type Value } from '../language/index.ts';
import { messageOf } from './errors.ts';

/** 10^11 seconds is the year 5138, and 10^11 milliseconds is 1973: no real time is near the boundary. */
const LARGEST_EPOCH_SECONDS = 1e11;
/** The end of the year 9999. */
const LATEST = 253_402_300_799_999;
const HOUR = 3_600_000;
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

/** A time as programs write it: an epoch number, or ISO 8601 (UTC when it has no zone). */
export function readTime(value: Value): number | undefined {
  const text = asText(value)?.trim();
  const number = text === undefined ? asNumber(value) : readNumber(text);
  if (number !== undefined) return fromEpoch(Number(number));
  const [, day, clock = '00:00', zone = 'Z'] = ISO_TIME.exec(text ?? '') ?? [];
  // Date.parse would read 30 February as a day in March.
  if (day === undefined || new Date(day).getUTCDate() !== Number(day.slice(8))) return undefined;
  const time = Date.parse(`${day}T${clock.replace(',', '.')}${zone.length === 3 ? `${zone}:00` : zone.toUpperCase()}`);
  return Number.isNaN(time) ? undefined : time;
}

let lastHour = { start: NaN, text: '' };
const digits = (number: number, count: number): string => String(number).padStart(count, '0');

/** As ISO 8601, in UTC. `Date` is slow at this and each event of each match needs it, so it is asked only for a new hour. */
export function formatTime(time: number): string {
  const since = time - lastHour.start;
  if (since >= 0 && since < HOUR && Number.isInteger(since)) {
    // As small integers, since the remainder of a double is a slow call.
    const seconds = (since / 1000) | 0;
    return `${lastHour.text}${digits(Math.floor(seconds / 60), 2)}:${digits(seconds % 60, 2)}.${digits((since | 0) % 1000, 3)}Z`;
  }
  const text = new Date(time).toISOString();
  lastHour = { start: Math.floor(Math.trunc(time) / HOUR) * HOUR, text: text.slice(0, -'00:00.000Z'.length) };
  return text;
}

/** A setting that is written as a duration, such as `90s`, and read as milliseconds. */
export function durationSetting(usual: string, least = '0s'): z.ZodPrefault<z.ZodType<number, string>> {
  return z
    .string()
    .transform((text, { issues }) => {
      try {
        return parseDuration(text);
      } catch (error) {
        issues.push({ code: 'custom', message: messageOf(error), input: text });
        return z.NEVER;
      }
    })
    .refine((duration) => duration >= parseDuration(least), `It must be ${least} or longer.`)
    .prefault(usual);
}
