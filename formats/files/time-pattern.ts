import { DateTime } from 'luxon';
import { InputError, messageOf, quote } from '../../engine/contracts/index.ts';

/** The formats that say what a number counts. Any other is a pattern. */
export const COUNTED_FORMATS = ['seconds', 'milliseconds', 'serial'];
const OPTIONS = { zone: 'UTC', locale: 'en-US', setZone: true };
/** It has every day that a year can have. */
const LEAP_YEAR = 2000;

/** Gives a cell in a spelling that needs no pattern, or undefined if it does not fit. */
export type TimePattern = (text: string) => string | undefined;

function explain(text: string, format: string): ReturnType<typeof DateTime.fromFormatExplain> {
  try {
    return DateTime.fromFormatExplain(text, format, OPTIONS);
  } catch (error) {
    throw new InputError(`The time format ${quote(format)} cannot be used: ${messageOf(error)}.`);
  }
}

/** What a pattern leaves out stays out, where Luxon would fill it in from today's date. */
export function timePattern(format: string | undefined): TimePattern | undefined {
  if (!format || COUNTED_FORMATS.includes(format)) return undefined;
  return (text) => {
    const { result, zone } = explain(text.trim(), format);
    if (!result || !Object.keys(result).length) return undefined;
    const { weekday, ...parts } = result as Record<string, number>;
    const has = (...names: string[]): boolean => names.some((name) => name in parts);
    const [hasYear, hasDay] = [has('year', 'weekYear'), has('month', 'day', 'ordinal', 'weekNumber')];
    if (!hasYear && hasDay && !(has('month') && has('day'))) return undefined;
    const time = hasYear
      ? DateTime.fromFormat(text.trim(), format, OPTIONS)
      : DateTime.fromObject({ year: LEAP_YEAR, ...parts }, { ...OPTIONS, zone: zone ?? 'UTC' });
    if (!time.isValid || (weekday !== undefined && !hasYear && !hasDay)) return undefined;
    const date = hasYear ? time.toISODate() : hasDay ? time.toFormat('MMM d') : '';
    // With no year, only a time of day marks the text as a date.
    const clock =
      has('hour', 'minute', 'second') || zone || !hasYear ? time.toFormat(`HH:mm:ss.SSS${zone ? 'ZZ' : ''}`) : '';
    return `${date} ${clock}`.trim();
  };
}
