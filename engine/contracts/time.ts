import { z } from 'zod';
import { parseDuration } from '../language/index.ts';
import { messageOf } from './errors.ts';

const HOUR = 3_600_000;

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
