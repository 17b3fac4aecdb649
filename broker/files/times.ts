import { DateTime } from 'luxon';
import { quote, readNumber, type Data } from '../language/index.ts';
import { fromEpoch, readTime } from '../sdk/index.ts';
import type { DateOrder } from './choices.ts';
import { readDateText, wallTime, type DateText } from './date-text.ts';

const MINUTE = 60_000;
const DAY = 86_400_000;
/** Every zone changes its offset on a quarter of an hour. */
const QUARTER = 15 * MINUTE;
/** A spreadsheet counts days from 1900. These are 1 January of 1970, 2000 and 2050. */
const SERIAL = { epoch: 25_569, least: 36_526, most: 54_789 };
const ISO_DATE = /^\d{4}-\d\d-\d\d/;
const COMPACT_DATE = /^(?:19|20)\d\d[01]\d[0-3]\d(?:\d{6})?$/;
const UNITS = new Map([
  ['seconds', 1000],
  ['milliseconds', 1],
]);

export interface TimeOptions {
  /** For times that name none. UTC by default. */
  zone?: string;
  dateOrder?: DateOrder;
  /** `seconds`, `milliseconds`, `serial` (a spreadsheet's days), or a Luxon pattern such as `dd.MM.yy HH'h'mm`. */
  timeFormat?: string;
}

/** Reads the times of one file. It first hears each, to learn how the file writes them. */
export class TimeReader {
  private order: DateOrder | undefined;
  private orderDoubt: { line: number; message: string } | undefined;
  private serialDoubt: { line: number; message: string } | undefined;
  /** What the file's numbers are, once one has shown it. */
  private numbers: 'epoch' | 'compact' | undefined;
  private previous = -Infinity;
  /** Records often share their time with the one before. `readLast` is the value that gave `previous`. */
  private heardLast: Data | undefined;
  private readLast: Data | undefined;
  private offsets = { quarter: NaN, minutes: [0] };
  private readonly remarked = new Set<string>();

  constructor(
    private readonly options: TimeOptions,
    private readonly onRemark: (message: string, line: number) => void = () => {},
  ) {
    this.order = options.dateOrder;
  }

  get doubt(): { line: number; message: string } | undefined {
    return (this.order ? undefined : this.orderDoubt) ?? (this.numbers ? undefined : this.serialDoubt);
  }

  hear(value: Data, line: number): void {
    if (value === this.heardLast) return;
    this.heardLast = value;
    if (typeof value !== 'string' || this.options.timeFormat || ISO_DATE.test(value)) return;
    const number = readNumber(value);
    if (number !== undefined) {
      if (COMPACT_DATE.test(value)) this.numbers ??= 'compact';
      else if (number < SERIAL.least || number > SERIAL.most) this.numbers ??= 'epoch';
      else {
        const message = `The time ${value} may be a spreadsheet's count of days, or seconds. Give --time-format serial or --time-format seconds.`;
        this.serialDoubt ??= { line, message };
      }
      return;
    }
    const date = this.order ? undefined : readDateText(value);
    if (!date || date.order) return;
    const [dayFirst, monthFirst] = [wallTime(date, 'dmy'), wallTime(date, 'mdy')];
    if (dayFirst === monthFirst) return;
    if (dayFirst === undefined) this.order = 'mdy';
    else if (monthFirst === undefined || date.dotted) this.order = 'dmy';
    else {
      const message = `In ${quote(value)} the day or the month may come first, and no other date settles it. Give --date-order dmy or --date-order mdy.`;
      this.orderDoubt ??= { line, message };
    }
  }

  /** Epoch milliseconds, or undefined if it is no time. */
  read(value: Data, line: number): number | undefined {
    if (value === this.readLast) return this.previous;
    const time = this.readAny(typeof value === 'string' ? value.trim() : value, line);
    if (time === undefined) return undefined;
    this.previous = time;
    this.readLast = value;
    return time;
  }

  private readAny(value: Data, line: number): number | undefined {
    if (typeof value === 'number' || typeof value === 'bigint') value = String(value);
    if (typeof value !== 'string') return undefined;
    const { timeFormat, zone } = this.options;
    if (timeFormat && timeFormat !== 'serial' && !UNITS.has(timeFormat)) {
      const time = DateTime.fromFormat(value, timeFormat, { zone: zone ?? 'UTC', locale: 'en-US' });
      return time.isValid ? time.toMillis() : undefined;
    }
    if (ISO_DATE.test(value)) return (zone ? undefined : readTime(value)) ?? this.fromText(value, line);
    const number = this.numbers === 'compact' ? undefined : readNumber(value);
    return number === undefined ? this.fromText(value, line) : this.fromNumber(Number(number), line);
  }

  private fromNumber(number: number, line: number): number | undefined {
    const { timeFormat } = this.options;
    if (!timeFormat) return fromEpoch(number);
    const unit = UNITS.get(timeFormat);
    const time = unit ? Math.round(number * unit) : serialTime(number);
    if (Number.isNaN(new Date(time).getTime())) return undefined;
    return unit ? time : this.inZone(time, line);
  }

  private fromText(text: string, line: number): number | undefined {
    const date = readDateText(text);
    const wall = date && wallTime(date, date.order ?? this.order ?? 'dmy');
    if (wall === undefined) return undefined;
    if (this.mayStartWithYear(date!)) {
      this.remarkOnce(
        'year',
        `${quote(text)} is read with its year last. If it comes first, give --date-order ymd.`,
        line,
      );
    }
    return date!.offset === undefined ? this.inZone(wall, line) : wall - date!.offset * MINUTE;
  }

  private mayStartWithYear(date: DateText): boolean {
    return !date.order && !this.options.dateOrder && date.parts[2].length === 2 && wallTime(date, 'ymd') !== undefined;
  }

  private inZone(wall: number, line: number): number {
    const { zone } = this.options;
    if (!zone) return wall;
    const quarter = Math.floor(wall / QUARTER) * QUARTER;
    if (quarter !== this.offsets.quarter) {
      const local = DateTime.fromMillis(quarter, { zone: 'UTC' }).setZone(zone, { keepLocalTime: true });
      const minutes = local.getPossibleOffsets().map((time) => (quarter - time.toMillis()) / MINUTE);
      this.offsets = { quarter, minutes: minutes.sort((a, b) => b - a) };
    }
    const [first, second] = this.offsets.minutes.map((minutes) => wall - Math.round(minutes * MINUTE));
    if (second === undefined) return first!;
    const message = `The clocks went back in ${zone}, so this time came twice. It is read as the first, unless the record before it is later.`;
    this.remarkOnce('twice', message, line);
    return first! < this.previous ? second : first!;
  }

  private remarkOnce(kind: string, message: string, line: number): void {
    if (!this.remarked.has(kind)) this.onRemark(message, line);
    this.remarked.add(kind);
  }
}

/** A time that stands alone, as in a flag. Undefined if it is none, or could be either of two. */
export function readOneTime(text: string, options: TimeOptions): number | undefined {
  const reader = new TimeReader(options);
  if (readNumber(text) === undefined || COMPACT_DATE.test(text)) reader.hear(text, 1);
  return reader.doubt ? undefined : reader.read(text, 1);
}

/** A spreadsheet writes only so many digits, so a serial time is taken to the nearest second. */
function serialTime(days: number): number {
  return Math.round(((days - SERIAL.epoch) * DAY) / 1000) * 1000;
}
