/** Chooses, from a table's first records, the fields that hold its times. */
import { isRecord, type Data } from '../../engine/contracts/index.ts';
import { MONTHS, monthNumber, readDateText, readMonthText } from './date-text.ts';
import { FieldFinder } from './fields.ts';
import {
  PART_NAMES,
  TIME_NAMES,
  countIn,
  hintsAtTime,
  isEpoch,
  mayBeSerial,
  namesDuration,
  namesOnlyTime,
  namesTime,
  qualifierOf,
  timeKind,
  type TimeKind,
} from './time-like.ts';
import type { TimePattern } from './time-pattern.ts';

const SAMPLE_SIZE = 100;
const MAX_COLUMNS = 1000;
const MAX_DEPTH = 3;
/** A date that a program gave a time of day, because its type has one. */
const MIDNIGHT = /[T ]00:00(?::00(?:\.0+)?)?$/;
const DIGITS_CLOCK = /^([01]\d|2[0-4])([0-5]\d)([0-5]\d)?$/;
const MONTH_NAME = /month|monat|maand|mois|^mes|period/i;
const HOUR_NAME = /^(?:hour|hr|hh|stunde|uur|heure|hora|ora)(?:[ _]?(?:ending|beginning|of[ _]day))?$/i;
/** As weather services write an hour. As seconds since 1970, no run of times would all look so. */
const DATE_AND_HOUR = /^(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:[01]\d|2[0-4])$/;
const SHORT_PARTS = { minute: /^(?:min|mi|mm)$/i, second: /^secs?$/i };
const END = /^(?:end|stop|finish|to|until|ende|bis|tot|fin)$/;

/** Where a record's time is. */
export interface TimeField {
  names: string[];
  /** What the cells under those names say together. Absent for one cell that is read as it is. */
  join?: (cells: string[]) => string;
  /** Where the time ends a period that began on the record's date: the field with the time of day at which it began. */
  start?: string;
  /** It has times of day, and no dates. */
  isUndated?: boolean;
  /** It was not named, nor has it one of the usual names. */
  isGuess?: boolean;
}

interface Column {
  name: string;
  /** Those that are not empty, after the pattern if they fit one. */
  cells: string[];
  kind: TimeKind | undefined;
}

interface Candidate extends TimeField {
  column: Column;
  kind: TimeKind | undefined;
}

const leafOf = (name: string): string => (/^[\w@.]+$/.test(name) ? name.slice(name.lastIndexOf('.') + 1) : name);
const most = ({ cells }: Pick<Column, 'cells'>, test: (cell: string) => unknown): boolean =>
  cells.length > 0 && cells.filter(test).length * 2 >= cells.length;
const varies = ({ cells }: Column): boolean => cells.some((cell) => cell !== cells[0]);

function gather(data: Data, prefix: string, depth: number, into: Map<string, string[]>): void {
  if (!isRecord(data)) return;
  for (const [key, value] of Object.entries(data)) {
    const name = prefix + key;
    if (typeof value === 'object' && value !== null) {
      if (depth < MAX_DEPTH) gather(value, `${name}.`, depth + 1, into);
      continue;
    }
    if (!into.has(name) && into.size < MAX_COLUMNS) into.set(name, []);
    if (value !== null && value !== '') into.get(name)?.push(String(value));
  }
}

function columnsOf(sample: Data[], pattern: TimePattern | undefined): Column[] {
  const all = new Map<string, string[]>();
  for (const data of sample) gather(data, '', 1, all);
  return [...all].map(([name, written]) => {
    // A pattern such as HHmm also fits many a plain number.
    const isTried = pattern && (namesTime(name) || /\D/.test(written[0] ?? '')) && written.slice(0, 5).some(pattern);
    const cells = isTried ? written.map((cell) => pattern(cell) ?? cell) : written;
    const kinds = cells.slice(0, 5).some((cell) => timeKind(cell, name))
      ? cells.map((cell) => timeKind(cell, name))
      : [];
    const timed = kinds.filter(Boolean);
    // A spreadsheet leaves the time of day off at midnight.
    const kind = timed.length * 2 < cells.length ? undefined : timed.includes('moment') ? 'moment' : timed[0];
    return { name, cells, kind };
  });
}

/** `03-17` and `081109` are dates only beside a time of day. */
function holdsDates(column: Column): boolean {
  if (column.kind === 'moment') return column.cells.every((cell) => MIDNIGHT.test(cell));
  if (column.kind) return column.kind === 'date';
  if (!column.cells.length) return /^date$/i.test(column.name);
  return (
    namesTime(column.name) && !/time|zeit/i.test(column.name) && most(column, (cell) => readDateText(`${cell} 00:00`))
  );
}

/** Without a colon, only six digits or a leading zero tell a time of day from a count. */
function holdsDigitClocks({ name, cells }: Column): boolean {
  if (!namesTime(name) || /dat|day/i.test(name) || !most({ cells }, (cell) => DIGITS_CLOCK.test(cell))) return false;
  return (
    cells.every((cell) => !/^\d+$/.test(cell) || DIGITS_CLOCK.test(cell)) &&
    cells.some((cell) => /^0|^\d{6}/.test(cell))
  );
}

/** Joined to a date, the end of `10:00-10:15` would pass for an offset. */
const clockText = (cell: string): string =>
  cell.includes(':')
    ? cell.replace(/(?<=^\d\d?:\d\d)-.*/, '')
    : cell.replace(DIGITS_CLOCK, (_, hour, minute, second = '00') => `${hour}:${minute}:${second}`);

/** The date that goes with a time of day: its namesake, else the nearest before it, else any. */
function dateFor(clock: Column, columns: Column[]): Column | undefined {
  const dates = columns.filter((column) => column !== clock && holdsDates(column));
  const qualifier = qualifierOf(clock.name);
  return (
    dates.find(({ name }) => qualifierOf(name) === qualifier) ??
    dates.find(({ name }) => namesOnlyTime(name)) ??
    dates.findLast((date) => columns.indexOf(date) < columns.indexOf(clock)) ??
    dates[0]
  );
}

/** `min` and `mm` mean other things too, unless they follow the hour. */
function partAfter(before: Column | undefined, part: 'minute' | 'second', columns: Column[]): Column | undefined {
  const next = before && columns[columns.indexOf(before) + 1];
  return columns.find(
    (column) =>
      (PART_NAMES[part].test(column.name) || (column === next && SHORT_PARTS[part].test(column.name))) &&
      most(column, (cell) => /^\d\d?$/.test(cell)),
  );
}

/** A time that is spread over columns such as year, month and day. */
function fromParts(columns: Column[], clock?: Column): Candidate | undefined {
  const isCount = (cell: string): boolean => /^\d{1,4}$/.test(cell);
  const named = (part: keyof typeof PART_NAMES): Column | undefined =>
    columns.find((column) => PART_NAMES[part].test(column.name) && most(column, isCount));
  const isMonth = (cell: string): unknown => /^\p{L}{3,10}$/u.test(cell) && monthNumber(cell.toLowerCase());
  const [year, day] = [named('year'), named('day')];
  const month = day && (named('month') ?? columns.find((column) => most(column, isMonth)));
  const hour = clock ?? named('hour');
  if (!day || !month || !(year ?? hour)) return undefined;
  const minutes = partAfter(hour, 'minute', columns);
  const parts = [year, month, day, hour, ...(hour && !clock ? [minutes, partAfter(minutes, 'second', columns)] : [])];
  const given = parts.filter((part) => part !== undefined);
  function join(cells: string[]): string {
    const [yyyy = '', mm = '', dd, hh, minute = '0', second = '0'] = parts.map(
      (part) => part && cells[given.indexOf(part)],
    );
    const time =
      hh === undefined
        ? ''
        : clock
          ? clockText(hh)
          : [hh, minute, second].map((part) => part.padStart(2, '0')).join(':');
    return `${dd} ${MONTHS[Number(mm) - 1] ?? mm} ${yyyy} ${time}`;
  }
  return { column: clock ?? given[0]!, kind: hour ? 'moment' : 'date', names: given.map(({ name }) => name), join };
}

/** `2024.10` and `5.2024` may as well be amounts. */
const holdsMonths = (column: Column): boolean =>
  most(column, readMonthText) &&
  (hintsAtTime(column.name) || MONTH_NAME.test(column.name) || !column.cells.some(Number));

/** Monthly figures, with the year and the month in one column or in two. */
function fromMonths(columns: Column[]): Candidate | undefined {
  const whole = columns.find(holdsMonths);
  if (whole) return candidateOf(whole, columns);
  const [year, month] = [PART_NAMES.year, PART_NAMES.month].map((part) => columns.find(({ name }) => part.test(name)));
  const join = (cells: string[]): string => readMonthText(cells.join(' ')) ?? cells.join(' ');
  if (!year || !month || !readMonthText(`${year.cells[0]} ${month.cells[0]}`)) return undefined;
  return { column: month, kind: undefined, names: [year.name, month.name], join };
}

/** Hours that are counted beside a date. Those that are counted to 24 end at the next midnight. */
function fromHours(column: Column, columns: Column[]): Candidate | undefined {
  const { name, cells } = column;
  if (!HOUR_NAME.test(name) || !cells.length || !cells.every((cell) => /^(?:[01]?\d|2[0-4])$/.test(cell)))
    return undefined;
  const date = dateFor(column, columns);
  // HR may also be a count, or a rate.
  if (!date?.kind || (/^hr$/i.test(name) && new Set(date.cells).size === date.cells.length)) return undefined;
  const minute = partAfter(column, 'minute', columns);
  const join = ([day, hour, minutes = '0']: string[]): string =>
    `${day!.replace(MIDNIGHT, '')} ${hour}:${minutes.padStart(2, '0')}`;
  return { column, kind: 'moment', names: [date.name, name, ...(minute ? [minute.name] : [])], join };
}

function candidateOf(column: Column, columns: Column[]): Candidate {
  const { name, kind, cells } = column;
  if (hintsAtTime(name) && cells.length && cells.every((cell) => DATE_AND_HOUR.test(cell)))
    return { column, kind: 'moment', names: [name], join: ([cell]) => `${cell}00` };
  const hourly = fromHours(column, columns);
  if (hourly) return hourly;
  // It has no kind, so any column that has whole dates comes before it.
  if (!kind && holdsMonths(column))
    return { column, kind, names: [name], join: ([cell]) => readMonthText(cell!) ?? cell! };
  const alone = { column, kind, names: [name] };
  if (kind !== 'clock' && (kind || !holdsDigitClocks(column))) return alone;
  const date = dateFor(column, columns);
  if (!date) return fromParts(columns, column) ?? { ...alone, isUndated: kind === 'clock' };
  const next = columns[columns.indexOf(column) + 1];
  const half = next && most(next, (cell) => /^[ap]m$/i.test(cell)) ? [next.name] : [];
  const join = (cells: string[]): string =>
    `${cells[0]!.replace(MIDNIGHT, '')} ${clockText(cells.at(-1)!)}${half.length ? ` ${cells[1]}` : ''}`;
  const isEnd = END.test(qualifierOf(name)) && !END.test(qualifierOf(date.name));
  const start = isEnd
    ? columns.slice(0, columns.indexOf(column)).findLast((other) => other.kind === 'clock')
    : undefined;
  return { column, kind: 'moment', names: [date.name, ...half, name], join, start: start?.name };
}

/** A time of day beside a date may also be a duration, or a sunrise. Its name tells, or dates that repeat do. */
function completes({ names, column }: Candidate, date: Column, columns: Column[]): boolean {
  if (names[0] !== date.name || column === date || namesDuration(column.name)) return false;
  const isNext = columns.indexOf(column) === columns.indexOf(date) + 1;
  return (
    namesTime(column.name) || HOUR_NAME.test(column.name) || (isNext && new Set(date.cells).size < date.cells.length)
  );
}

/** Of several usual names, the one that says most. An epoch or an offset leaves not even the zone open. */
function merit({ kind, column, isUndated }: Candidate): number {
  if (kind === 'moment' && HOUR_NAME.test(column.name) && column.kind !== 'clock') return 3.5;
  if (kind === 'moment')
    return most(column, (cell) => isEpoch(cell) || /:\d\d.*(?:Z|[+-]\d\d:?\d\d)$/.test(cell)) ? 5 : 4;
  if (kind === 'date') return 3;
  return isUndated ? 2 : Math.min(column.cells.length, 1);
}

export interface TimeWishes {
  /** The field, if the user has named it. */
  time?: string;
  pattern?: TimePattern;
  /** Whether a field may be taken for what it holds, whatever its name. */
  mayGuess: (kind: TimeKind) => boolean;
}

/** One, unless no field holds times, or several do and nothing speaks for one of them. */
export function findTimeFields(records: Data[], { time, pattern, mayGuess }: TimeWishes): TimeField[] {
  const sample = records.slice(0, SAMPLE_SIZE);
  const columns = columnsOf(sample, pattern);
  const all = columns.map((column) => candidateOf(column, columns));
  const named = (wanted: string): Candidate | undefined =>
    all.find(({ column }) => column.name === wanted) ??
    all.find(({ column }) => column.name.trim().toLowerCase() === wanted.toLowerCase());
  if (time !== undefined) {
    const finder = new FieldFinder();
    const chosen = named(time);
    if (chosen) return [withPattern(chosen, columns, pattern)];
    return sample.some((data) => finder.get(data, time) !== undefined) ? [{ names: [time] }] : [];
  }
  const completed = (each: Candidate): Candidate => all.find((other) => completes(other, each.column, columns)) ?? each;
  const usual = TIME_NAMES.flatMap((name) => named(name) ?? []);
  // A number beside a date is seldom seconds since 1970, but it is surely meant as the time, so the date alone is wrong.
  const isUnread = ({ column, kind }: Candidate): boolean =>
    !kind && /^time$/i.test(column.name) && column.cells.length > 0;
  const [best] = usual.map(completed).sort((a, b) => merit(b) - merit(a));
  const unread = best && merit(best) < 4 ? usual.find(isUnread) : undefined;
  if (unread) return [withPattern(unread, columns, pattern)];
  if (best && merit(best) > 2) return [best];

  const parts = fromParts(columns);
  const timed = all
    .filter(({ column, kind }) => kind && column.kind !== 'clock' && column.cells.length * 2 >= sample.length)
    .map(completed);
  const found = [...new Set(timed), ...(parts ? [parts] : [])].filter(({ kind }) => mayGuess(kind!));
  if (!found.length) {
    const clocks = all.filter(({ column, kind }) => kind && namesTime(column.name) && !namesDuration(column.name));
    const plain = all.filter(
      ({ column }) =>
        namesOnlyTime(leafOf(column.name)) &&
        (countIn(column.name) || most(column, (cell) => Number.isNaN(Number(cell)))),
    );
    const serials = all.filter(
      ({ column }) => hintsAtTime(column.name) && most(column, (cell) => mayBeSerial(Number(cell))),
    );
    const last = best ?? (mayGuess('clock') ? (fromMonths(columns) ?? clocks[0] ?? plain[0] ?? serials[0]) : undefined);
    return last ? [{ ...last, isGuess: !best }] : [];
  }
  const narrow = (list: Candidate[], test: (each: Candidate) => boolean): Candidate[] =>
    list.some(test) ? list.filter(test) : list;
  let left = narrow(found, ({ names }) => names.some((name) => namesOnlyTime(leafOf(name))));
  left = narrow(left, ({ column }) => varies(column));
  left = narrow(left, ({ kind }) => kind === 'moment');
  // A table of periods, or of readings with their peaks, starts with the time that its rows are about.
  left = narrow(left, ({ names }) => names.includes(columns[0]!.name));
  const isAlike = left.every(({ column }) => column.cells.join() === left[0]!.column.cells.join());
  return (isAlike ? left.slice(0, 1) : left).map((each) => ({ ...each, isGuess: true }));
}

/** A pattern may describe a date and a time of day together, though they stand in two columns. */
function withPattern(chosen: Candidate, columns: Column[], pattern: TimePattern | undefined): TimeField {
  const { column } = chosen;
  if (!pattern || chosen.kind === 'moment') return chosen;
  const date = columns.find(({ cells }) => pattern(`${cells[0]} ${column.cells[0]}`));
  if (date) return { names: [date.name, column.name], join: (cells) => cells.join(' ') };
  const fits = !chosen.kind && column.cells.some(pattern);
  if (!fits) return chosen;
  const cells = column.cells.map((cell) => pattern(cell) ?? cell);
  return candidateOf({ name: column.name, cells, kind: timeKind(cells[0]) }, columns);
}

/** The time in a field's cells, in a spelling that needs no pattern. Undefined if none of them fits the pattern. */
export function spellTime({ join }: TimeField, cells: string[], pattern: TimePattern | undefined): string | undefined {
  if (!pattern) return join ? join(cells) : cells[0];
  const whole = pattern(cells.join(' '));
  if (whole !== undefined || !join) return whole;
  const fitted = cells.map(pattern);
  return fitted.some(Boolean) ? join(fitted.map((text, index) => text ?? cells[index]!)) : undefined;
}
