/** Gives a year, or a day, to the times that name none. */
import { stat } from 'node:fs/promises';
import { advise } from './advice.ts';
import { STDIN, type Source } from './bytes.ts';
import type { Message } from './record.ts';

export const DAY = 86_400_000;
const YEAR = 365 * DAY;
/** How far a record may be behind the one before it, before it is taken to be of the next year. */
const DISORDER = 60 * DAY;
/** A log's clock may be in any zone, and a little wrong. */
export const CLOCK_SLACK = 2 * DAY;
/** The most years from one 29 February to the next. */
const LEAP_GAP = 8;

/** A time as it would be in a year, or undefined if that year lacks its day. */
type InYear = (year: number) => number | undefined;

export interface Calendar {
  year(inYear: InYear, line: number): number | undefined;
  /** Midnight of the day that this time of day is in, as if it were UTC. */
  day(clock: number): number | undefined;
}

/** The latest year that does not put the time after `limit`. */
export function latestYear(inYear: InYear, limit: number, tries = 2): number | undefined {
  const last = new Date(limit).getUTCFullYear();
  for (let year = last; year > last - tries; year--) if ((inYear(year) ?? Infinity) <= limit) return year;
  return undefined;
}

/** Starts from what the user or the file's own date says, and turns with the records. */
export class FileCalendar implements Calendar {
  /** Midnight of the day that the records have reached, where they have only times of day. */
  today: number | undefined;
  private previous: number | undefined;
  private clock: number | undefined;
  private isFalling = false;

  constructor(
    private readonly firstYear: number | undefined,
    private readonly written: number,
    private readonly onRemark: (said: Message, line: number) => void,
  ) {}

  year(inYear: InYear, line: number): number | undefined {
    const { previous, firstYear } = this;
    const year =
      previous === undefined
        ? (firstYear ?? latestYear(inYear, this.written + CLOCK_SLACK, LEAP_GAP + 1))
        : latestYear(inYear, previous + YEAR - DISORDER);
    const time = year === undefined ? undefined : inYear(year);
    // A 29 February that this year lacks is no reason to go back to the last.
    if (time === undefined || time < (previous ?? time) - DISORDER - CLOCK_SLACK) return undefined;
    if (previous === undefined && firstYear === undefined)
      this.onRemark(
        advise(`Its times have no year, so the first is read as in ${year}. If that is wrong,`, { choice: 'year' }),
        line,
      );
    this.previous = time;
    return year;
  }

  day(clock: number): number | undefined {
    if (this.today === undefined) return undefined;
    const step = clock - (this.clock ?? clock);
    this.clock = clock;
    if (step < -DAY / 2) this.today += DAY;
    else if (step > DAY / 2 && this.isFalling) this.today -= DAY;
    else if (step) this.isFalling = step < 0;
    return this.today;
  }
}

/** When a file was last written. What has no date of its own was written no later than now. */
export async function lastWritten(source: Source): Promise<number> {
  if (typeof source !== 'string' || source === STDIN) return Date.now();
  // Whoever opens the file says why it cannot be read.
  return stat(source).then(({ mtimeMs }) => mtimeMs, Date.now);
}
