import { basename } from 'node:path';
import { isRecord, listWords, quote, readNumber, toText, type Data } from '../../engine/contracts/index.ts';
import { ReadError, advise } from './advice.ts';
import { FileCalendar } from './calendar.ts';
import { readClockText, readDateText, wallTime } from './date-text.ts';
import { FieldFinder } from './fields.ts';
import { Sums, isSummaryLabel } from './margins.ts';
import type { FileRecord, Message, Reading } from './record.ts';
import { isDate, isValue } from './rows.ts';
import { findTimeFields, spellTime, type TimeField } from './time-field.ts';
import { TIME_NAMES, countIn, orderIn, type TimeKind } from './time-like.ts';
import { timePattern, type TimePattern } from './time-pattern.ts';
import { TimeReader, type TimeOptions } from './times.ts';
import { zoneField, zoneInName, zoneOf } from './zones.ts';

/** As epoch seconds, `10.30`, `930` and `260313` all fall before this. */
const EARLY = Date.UTC(1971, 0);
const MAX_LISTED_FIELDS = 12;
const ZONE_SAMPLE = 100;
const DATE_IN_NAME = /(?<!\d)(?:19|20)\d\d([-_.]?)[01]\d\1[0-3]\d(?!\d)/;

export interface TableTimeOptions extends TimeOptions {
  /** The field that holds the time. */
  time?: string;
  /** Whether a record may have no time, as when it is published. */
  timeOptional?: boolean;
  /** Of the first record, where times have none. */
  year?: number;
  /** Of the first record, where there are only times of day. */
  date?: string;
}

const isBlank = (value: Data | undefined): value is undefined | null | '' => (value ?? '') === '';
const listNames = (names: string[]): string => listWords(names.slice(0, MAX_LISTED_FIELDS).map(quote), 'and');

/** The times of one table's records, or of a file that has no tables. Says why a record has none. */
export class TableTimes {
  readonly reader: TimeReader;
  private readonly field: TimeField | undefined;
  private readonly pattern: TimePattern | undefined;
  private readonly finder = new FieldFinder();
  private readonly sums: Sums | undefined;
  /** Where the zone is looked for, if neither the user nor the column's name has given it. */
  private readonly stated: { field: string | undefined; text?: string; zone?: string } | undefined;
  private readonly isZoned: boolean;
  private first: number | undefined;
  private hasMoved = false;
  private count = 0;
  private readonly remarked = new Set<string>();
  /** Each record is heard and then read, and a pattern is too slow to apply twice. */
  private readonly spelt = new WeakMap<FileRecord, Data>();

  /** @param written When the file was last written. */
  constructor(
    sample: FileRecord[],
    written: number,
    private readonly options: Reading & TableTimeOptions,
  ) {
    const first = sample[0]!;
    const calendar = new FileCalendar(options.year, written, (said, line) => this.remark(line, said));
    this.pattern = timePattern(options.timeFormat);
    this.field = this.choose(sample);
    if (this.field?.isUndated) calendar.today = this.firstDay(first);
    // What is published with only a time of day is of the moment when it arrives.
    if (this.field?.isUndated && calendar.today === undefined) this.field = undefined;
    const named = this.field?.names.map((name) => zoneInName(name, options.zone)).find(Boolean);
    const dateOrder =
      options.dateOrder ??
      this.field?.names.map((name) => orderIn(name, toText(this.finder.get(first.data, name) ?? ''))).find(Boolean);
    const timeFormat = options.timeFormat ?? countIn(this.field?.names[0] ?? '');
    this.reader = new TimeReader({ ...options, dateOrder, timeFormat, zone: named ?? options.zone }, calendar);
    const field = zoneField(sample.slice(0, ZONE_SAMPLE).map(({ data }) => data));
    if (!named && !options.zone && (field ?? first.zone)) this.stated = { field };
    this.isZoned = Boolean(named ?? options.zone ?? this.stated);
    if (this.field?.isGuess) {
      const from = `${listNames(this.field.names)}${named ? `, in ${named}` : ''}`;
      this.remark(first.line, advise(`The time is read from ${from}. If that is wrong,`, { choice: 'time' }));
    }
    if (!first.untyped || !this.field) return;
    const { names } = this.field;
    const holdsNumbers = (name: string): boolean =>
      sample.some(({ data }) => Number((data as Record<string, string>)[name]));
    this.sums = new Sums(Object.keys(first.data!).filter((name) => !names.includes(name) && holdsNumbers(name)));
  }

  get isTimeless(): boolean {
    return !this.field;
  }

  /** The fields that it reads, if it reads no other. In a zone, the hour that comes twice is told by all of them. */
  get names(): string[] | undefined {
    return this.isZoned ? undefined : [...(this.field?.names ?? []), this.field?.start ?? [], ...TIME_NAMES].flat();
  }

  hear(record: FileRecord): void {
    const value = this.ownTime(record) === undefined ? this.valueOf(record) : undefined;
    if (value !== undefined) this.reader.hear(value, record.line);
  }

  read(record: FileRecord): number | undefined {
    this.count++;
    const own = this.ownTime(record);
    const value = own === undefined ? this.valueOf(record) : undefined;
    if (value === undefined) return own;
    const zone = this.statedZone(record);
    const time = this.reader.read(value, record.line, this.endsNextDay(record) ? 1 : 0, zone);
    if (this.stated && this.reader.hasLocalTimes) this.remarkOnZone(record.line);
    if (this.reader.repeat) {
      const message = `The clocks went back in ${zone ?? this.options.zone}, so this time came twice. The order of the records tells which is meant.`;
      this.remarkOnce('twice', record.line, message);
    }
    return time !== undefined && time < EARLY && this.isNoEpoch(record, value) ? undefined : time;
  }

  /** A row of totals may have no label, or the time at which the whole period began. */
  mayBeTotals(record: FileRecord, time: number | undefined): boolean {
    const { sums } = this;
    if (!sums) return false;
    if (time === undefined) return this.cellsOf(record.data).every(isBlank) && sums.areAll(record);
    if (time === this.first && this.hasMoved && sums.areAll(record, 2)) return true;
    this.first ??= time;
    this.hasMoved ||= time !== this.first;
    sums.add(record);
    return false;
  }

  /** Whether a record is an event though it has no time. A JSON record is, as it would be if a device had sent it. */
  mayLack({ data, line, untyped }: FileRecord): boolean {
    const { timeOptional, time } = this.options;
    if (!timeOptional) return false;
    const cell = this.cellsOf(data).at(-1) ?? null;
    if (cell === null) return true;
    if (time !== undefined || (untyped && (this.field || !readClockText(toText(cell))))) return false;
    this.remarkOnce(
      'unusable',
      line,
      `${quote(toText(cell))} is no whole time, so the event has the time at which it arrives.`,
    );
    return true;
  }

  explain(record: FileRecord): void {
    const { line, data, untyped } = record;
    const cells = untyped ? Object.values(data as Record<string, string>) : [];
    if (cells.some(isSummaryLabel)) return this.remark(line, 'This row of totals is skipped.');
    if (untyped && this.count === 1 && !cells.some((cell) => isValue(cell) || /\d\d/.test(cell)))
      return this.remark(line, 'This row has no time and no numbers, so it is skipped as a row of units.');
    this.remark(line, this.fault(record), true);
  }

  private fault(record: FileRecord): string | Message {
    const cells = this.cellsOf(record.data);
    if (cells.every((cell) => cell === undefined))
      return `${this.noTime(this.field?.isGuess ? this.field.names[0] : undefined)} Add it.`;
    if (isBlank(cells.at(-1))) return 'The time is empty. Fill it in.';
    if (cells.some(isBlank)) return 'The date is empty. Fill it in.';
    const written = cells.map((cell) => toText(cell!)).join(' ');
    if (this.isNoEpoch(record, written))
      return advise(
        `This row has a date, so ${quote(written)} is not read as seconds since 1970. Write it like 2026-01-05 or 10:30, or`,
        { choice: 'timeFormat' },
      );
    return advise(`${quote(written)} cannot be read as a time. Write it like 2026-01-05T10:00:00Z, or`, {
      choice: 'timeFormat',
    });
  }

  private choose(sample: FileRecord[]): TimeField | undefined {
    const { time, timeOptional, file } = this.options;
    const { line, data, untyped } = sample[0]!;
    // What is published may well hold a birthday or a deadline, and no time of its own.
    const mayGuess = (kind: TimeKind): boolean => !timeOptional || (untyped && kind === 'moment');
    const hasOwn = sample.some((record) => this.ownTime(record) !== undefined);
    const all = sample.map((record) => record.data);
    const fields = findTimeFields(all, { time, pattern: this.pattern, mayGuess: hasOwn ? () => false : mayGuess });
    if (fields.length === 1) return fields[0];
    if (hasOwn || (timeOptional && time === undefined)) return undefined;
    // One message for a file that has no times, not one for each record.
    const names = isRecord(data) ? Object.keys(data) : [];
    const found = fields.length
      ? `The fields ${listNames(fields.map((field) => field.names.at(-1)!))} all hold times.`
      : `${this.noTime()} ${names.length ? `Its fields are ${listNames(names)}.` : 'It has no fields.'}`;
    throw new ReadError({
      file,
      line,
      ...advise(found, { choice: 'time', value: 'the name of the one that holds the time' }),
    });
  }

  /** A logger that writes only times of day starts a file each day, and names it for that. */
  private firstDay({ line }: FileRecord): number | undefined {
    const { date, file, time, timeOptional } = this.options;
    const text = date ?? DATE_IN_NAME.exec(basename(file))?.[0].replaceAll('_', '-');
    const parts = text === undefined ? undefined : readDateText(text);
    const day = parts && wallTime(parts, 'ymd');
    if (day === undefined && timeOptional && time === undefined) return undefined;
    if (day === undefined)
      throw new ReadError({
        file,
        line,
        ...advise('The records have a time of day, but no date.', { choice: 'date', value: 'the day of the first' }),
      });
    if (date === undefined)
      this.remark(
        line,
        advise(`Its times have no date, so the first is read as on ${text}, as the file is named. If that is wrong,`, {
          choice: 'date',
        }),
      );
    return day;
  }

  /** A record whose own is empty has that of the one before it. */
  private statedZone({ data, zone }: FileRecord): string | undefined {
    const { stated } = this;
    if (!stated) return undefined;
    const text = stated.field === undefined ? zone : toText(this.finder.get(data, stated.field) ?? '');
    if (text && text !== stated.text) [stated.text, stated.zone] = [text, zoneOf(text)];
    return stated.zone ?? 'UTC';
  }

  private remarkOnZone(line: number): void {
    const { field, text, zone } = this.stated!;
    if (text === undefined || this.remarked.has(zone ? 'zone' : 'no zone')) return;
    const where = field === undefined ? `${zone}, as the file says` : `the zone in ${quote(field)}`;
    if (zone) this.remarkOnce('zone', line, `The times are read in ${where}. If that is wrong, give --zone.`);
    else
      this.remarkOnce(
        'no zone',
        line,
        `${quote(text)} is no known zone, so UTC is assumed. If that is wrong, give --zone.`,
      );
  }

  private endsNextDay({ data }: FileRecord): boolean {
    const { field } = this;
    if (field?.start === undefined) return false;
    const [start, end] = [field.start, field.names.at(-1)!].map((name) => {
      const text = toText(this.finder.get(data, name) ?? '');
      return readClockText(this.pattern?.(text) ?? text)?.clock ?? NaN;
    });
    return end! < start!;
  }

  private ownTime({ own }: FileRecord): number | undefined {
    return this.options.time === undefined ? own?.time : undefined;
  }

  private cellsOf(data: Data): (Data | undefined)[] {
    const { field } = this;
    return field && field.names.length > 1
      ? field.names.map((name) => this.finder.get(data, name))
      : [this.cellOf(data)];
  }

  /** JSON records need not all call their time the same. */
  private cellOf(data: Data): Data | undefined {
    const name = this.field?.names[0];
    // A plain property is several times quicker.
    let value = name === undefined ? undefined : name === 'time' && isRecord(data) ? data.time : undefined;
    if (value === undefined && name !== undefined) value = this.finder.get(data, name);
    if (value === undefined && this.options.time === undefined)
      for (const usual of TIME_NAMES) if ((value = this.finder.get(data, usual)) !== undefined) break;
    return value;
  }

  private valueOf(record: FileRecord): Data | undefined {
    const { field, pattern, spelt } = this;
    if (!field || (!field.join && !pattern)) return this.cellOf(record.data);
    if (pattern && spelt.has(record)) return spelt.get(record);
    const cells = this.cellsOf(record.data);
    const value = cells.some(isBlank)
      ? null
      : (spellTime(
          field,
          cells.map((cell) => toText(cell!)),
          pattern,
        ) ?? null);
    if (pattern) spelt.set(record, value);
    return value;
  }

  private isNoEpoch({ data, untyped }: FileRecord, value: Data): boolean {
    if (!untyped || this.options.timeFormat || typeof value !== 'string' || readNumber(value) === undefined)
      return false;
    const dates = Object.values(data as Record<string, string>).filter(isDate);
    return dates.length === 1 || !isBlank(this.finder.get(data, 'date'));
  }

  private noTime(name = this.options.time): string {
    return `This record has no field ${name === undefined ? 'that holds a time' : `named ${quote(name)}`}.`;
  }

  private remarkOnce(kind: string, line: number, message: string): void {
    if (!this.remarked.has(kind)) this.remark(line, message);
    this.remarked.add(kind);
  }

  private remark(line: number, said: string | Message, bad = false): void {
    this.options.onRemark({
      file: this.options.file,
      line,
      ...(typeof said === 'string' ? { message: said } : said),
      bad,
    });
  }
}
