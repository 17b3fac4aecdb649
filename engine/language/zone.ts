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
