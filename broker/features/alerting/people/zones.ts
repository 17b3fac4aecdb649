/**
 * Between instants and what a zone's clocks show. A reading is written as the instant at which UTC's clocks show it, so
 * that adding days or hours to one knows nothing of daylight saving.
 */
import type { IANAZone } from 'luxon';

const MINUTE = 60_000;
export const DAY = 86_400_000;

let zones: typeof IANAZone | undefined;

/** Whoever stores or loads something that has a zone awaits this first, so that a broker with none is spared Luxon. */
export async function loadZones(): Promise<void> {
  zones ??= (await import('luxon')).IANAZone;
}

export const readingAt = (instant: number, zone: string): number =>
  instant + zones!.create(zone).offset(instant) * MINUTE;

/** As in RFC 5545: a reading that comes twice is the first, and one that is skipped has the offset from before. */
export function instantOf(reading: number, zone: string): number {
  const [before, after] = [reading - DAY, reading + DAY].map((near) => reading - (readingAt(near, zone) - near));
  return [before!, after!].find((instant) => readingAt(instant, zone) === reading) ?? before!;
}

/** Undefined unless it is a day and a time such as 2026-01-05T09:00. */
export function parseReading(text: string): number | undefined {
  const reading = /^\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d)?$/.test(text) ? Date.parse(`${text}Z`) : NaN;
  // Date.parse takes the 30th of February for a day in March.
  return !Number.isNaN(reading) && new Date(reading).toISOString().startsWith(text) ? reading : undefined;
}
