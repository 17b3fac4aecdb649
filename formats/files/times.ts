import { fromEpoch, instantsOf, readNumber, readTime, type Data } from '../../engine/contracts/index.ts';
import { advise } from './advice.ts';
import { DAY, type Calendar } from './calendar.ts';
import type { DateOrder } from './choices.ts';
import { OrderFinder } from './date-order.ts';
import { readClockText, readDateText, wallTime, type DateText } from './date-text.ts';
import type { Message } from './record.ts';
import { COMPACT_DATE, mayBeSerial } from './time-like.ts';
import { COUNTED_FORMATS } from './time-pattern.ts';

const MINUTE = 60_000;
/** 1 January 1970, as a spreadsheet counts days. */
const SERIAL_EPOCH = 25_569;
const ISO_DATE = /^\d{4}-\d\d-\d\d/;
const UNITS = new Map([
  ['seconds', 1000],
  ['milliseconds', 1],
]);

/** Thirteen digits are no date that is written without dashes, and so need not be made text to be looked at. */
const isEpochMilliseconds = (value: Data): boolean => typeof value === 'number' && value >= 1e12 && value < 1e13;

export interface TimeOptions {
  /** For times that name none. UTC by default. */
  zone?: string;
  dateOrder?: DateOrder;
  /** `seconds`, `milliseconds`, `serial` (a spreadsheet's days), or a Luxon pattern such as `dd.MM.yy HH'h'mm`. */
  timeFormat?: string;
}

/** Reads the times of one table, after any pattern has been applied. It first hears each, to learn how they are written. */
export class TimeReader {
  readonly orders: OrderFinder;
  /** How much later the time that was last read came again, since the clocks went back. Otherwise 0. */
  repeat = 0;
  /** Whether a time has been read that does not say its own offset. */
  hasLocalTimes = false;
  private readonly counted: string | undefined;
  private serialDoubt: (Message & { line: number }) | undefined;
  /** What the file's numbers are, once one has shown it. */
  private numbers: 'epoch' | 'compact' | undefined;
  /** Records often share their time with the one before. */
  private heardLast: Data | undefined;
  private readLast: Data | undefined;
  private days = 0;
  private last: number | undefined;
  private zone: string | undefined;

  constructor(
    private readonly options: TimeOptions,
    private readonly calendar?: Calendar,
  ) {
    this.orders = new OrderFinder(options.dateOrder);
    this.counted = COUNTED_FORMATS.find((format) => format === options.timeFormat);
  }

  get doubt(): (Message & { line: number }) | undefined {
    return this.orders.doubt ?? (this.numbers ? undefined : this.serialDoubt);
  }

  hear(value: Data, line: number): void {
    if (value === this.heardLast || isEpochMilliseconds(value)) return;
    this.heardLast = value;
    if (typeof value === 'number' && !this.numbers && COMPACT_DATE.test(String(value))) value = String(value);
    if (typeof value !== 'string' || this.counted || ISO_DATE.test(value)) return;
    const number = readNumber(value);
    if (number !== undefined) {
      if (COMPACT_DATE.test(value)) this.numbers ??= 'compact';
      else if (!mayBeSerial(Number(number))) this.numbers ??= 'epoch';
      else {
        const lead = `The time ${value} may be a spreadsheet's count of days, or seconds.`;
        this.serialDoubt ??= { line, ...advise(lead, { choice: 'timeFormat', answers: ['serial', 'seconds'] }) };
      }
      return;
    }
    const date = this.orders.isSettled ? undefined : readDateText(value);
    if (date && !date.order) this.orders.hear(date, value, line);
  }

  /**
   * Epoch milliseconds, or undefined if it is no time. Of a time that came twice, the earlier.
   * @param days How long after the date that is written it was.
   * @param zone For a record that has one of its own.
   */
  read(value: Data, line: number, days = 0, zone = this.options.zone): number | undefined {
    if (zone !== this.zone) this.zone = zone;
    else if (value === this.readLast && days === this.days) return this.last;
    this.days = days;
    this.repeat = 0;
    this.readLast = value;
    return (this.last = this.readAny(typeof value === 'string' ? value.trim() : value, line));
  }

  private readAny(value: Data, line: number): number | undefined {
    if (isEpochMilliseconds(value) && this.numbers !== 'compact') return this.fromNumber(value as number);
    if (typeof value === 'number' || typeof value === 'bigint') value = String(value);
    if (typeof value !== 'string') return undefined;
    if (ISO_DATE.test(value))
      return (this.zone || this.days ? undefined : readTime(value)) ?? this.fromText(value, line);
    const number = this.numbers === 'compact' ? undefined : readNumber(value);
    return number === undefined ? this.fromText(value, line) : this.fromNumber(Number(number));
  }

  private fromNumber(number: number): number | undefined {
    if (!this.counted) return fromEpoch(number);
    const unit = UNITS.get(this.counted);
    const time = unit ? Math.round(number * unit) : serialTime(number);
    if (Number.isNaN(new Date(time).getTime())) return undefined;
    return unit ? time : this.inZone(time);
  }

  private fromText(text: string, line: number): number | undefined {
    const date = readDateText(text);
    const { clock, offset } = date ?? readClockText(text) ?? {};
    const day = date || clock === undefined ? undefined : this.calendar?.day(clock);
    const wall = date ? this.wallOf(date, line) : day === undefined ? undefined : day + clock!;
    if (wall === undefined) return undefined;
    return offset === undefined ? this.inZone(wall) : wall - offset * MINUTE;
  }

  private wallOf(written: DateText, line: number): number | undefined {
    const date = this.days ? { ...written, clock: (written.clock ?? 0) + this.days * DAY } : written;
    const order = date.order ?? this.orders.order;
    if (date.parts.length === 3) return wallTime(date, order);
    const year = this.calendar?.year((each) => wallTime(date, order, each), line);
    return year === undefined ? undefined : wallTime(date, order, year);
  }

  private inZone(wall: number): number {
    const { zone } = this;
    this.hasLocalTimes = true;
    if (!zone) return wall;
    const [first, second] = instantsOf(wall, zone);
    if (second !== undefined) this.repeat = second - first;
    return first;
  }
}

/** A time that stands alone, as in a flag. Undefined if it is none, or could be either of two. */
export function readOneTime(text: string, options: TimeOptions): number | undefined {
  const reader = new TimeReader(options);
  if (readNumber(text) === undefined || COMPACT_DATE.test(text)) reader.hear(text, 1);
  reader.orders.hurry();
  return reader.doubt ? undefined : reader.read(text, 1);
}

/** A spreadsheet writes only so many digits, so a serial time is taken to the nearest second. */
function serialTime(days: number): number {
  return Math.round(((days - SERIAL_EPOCH) * DAY) / 1000) * 1000;
}
