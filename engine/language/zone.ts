import { DateTime } from 'luxon';

const WEEKDAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];
const MAX_CACHED_ZONES = 1000;
const LATEST_TIME = 8.64e15;

export interface LocalTime {
  /** Equal for two times exactly when they fall on one calendar day. */
  day: string;
  hour: number;
  /** 1 is Monday and 7 is Sunday, as in ISO 8601. */
  weekday: number;
}

// Making a format costs as much as using it a hundred times.
const formats = new Map<string, Intl.DateTimeFormat | null>();

function makeFormat(timeZone: string): Intl.DateTimeFormat | null {
  const date = { year: 'numeric', month: 'numeric', day: 'numeric', weekday: 'short' } as const;
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone, ...date, hour: 'numeric', hourCycle: 'h23' });
  } catch {
    return null;
  }
}

function formatFor(zone: string): Intl.DateTimeFormat | null {
  if (!formats.has(zone)) {
    if (formats.size >= MAX_CACHED_ZONES) formats.clear();
    formats.set(zone, makeFormat(zone));
  }
  return formats.get(zone) ?? null;
}

export function isZone(zone: string): boolean {
  return zone === 'UTC' || formatFor(zone) !== null;
}

export function localTime(time: number, zone: string): LocalTime | undefined {
  const format = formatFor(zone);
  if (!format || !(Math.abs(time) <= LATEST_TIME)) return undefined;
  const parts = Object.fromEntries(format.formatToParts(time).map(({ type, value }) => [type, value]));
  return {
    day: `${parts.year}-${parts.month}-${parts.day}`,
    hour: Number(parts.hour),
    weekday: WEEKDAYS.indexOf(parts.weekday!) + 1,
  };
}

/** Every zone changes its offset on a quarter of an hour, so one answer serves for all of it. */
const QUARTER = 900_000;
let known = { zone: '', quarter: NaN, offsets: [0] };

/** The moments at which a zone's clocks show `wall`, which counts as if it were UTC. There are two when they go back. */
export function instantsOf(wall: number, zone: string): [number, number?] {
  const quarter = Math.floor(wall / QUARTER) * QUARTER;
  if (quarter !== known.quarter || zone !== known.zone) {
    const local = DateTime.fromMillis(quarter, { zone: 'UTC' }).setZone(zone, { keepLocalTime: true });
    const offsets = local.getPossibleOffsets().map((time) => quarter - time.toMillis());
    known = { zone, quarter, offsets: offsets.sort((a, b) => b - a) };
  }
  return known.offsets.map((offset) => wall - offset) as [number, number?];
}

export const CALENDAR_UNITS = ['hour', 'day', 'week', 'month'] as const;
export type CalendarUnit = (typeof CALENDAR_UNITS)[number];

/** Gives the calendar's hour, day, week from Monday, or month that a time lies in. `end` is the start of the next. */
export function calendarOf(unit: CalendarUnit, zone: string): (time: number) => { start: number; end: number } {
  const startOf = (time: number): DateTime => {
    const start = DateTime.fromMillis(time, { zone }).startOf(unit);
    // Where clocks go back at midnight, the day began at the first of the two.
    return unit === 'hour' ? start : DateTime.min(start, ...start.getPossibleOffsets());
  };
  let last = { start: NaN, end: NaN };
  return (time) => {
    if (time >= last.start && time < last.end) return last;
    const start = startOf(time);
    return (last = { start: start.toMillis(), end: startOf(start.plus({ [unit]: 1 }).toMillis()).toMillis() });
  };
}
