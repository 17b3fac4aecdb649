/** Tells what looks like a time, by a cell's text and by a column's name. */
import type { Data } from '../../engine/contracts/index.ts';
import { DATE_ORDERS, type DateOrder } from './choices.ts';
import { readClockText, readDateText, wallTime } from './date-text.ts';

/** In the order in which they are taken. */
export const TIME_NAMES = ['time', 'timestamp', 'date', 'datetime', '@timestamp'];

/** Where each part of the time has a column of its own. */
export const PART_NAMES = {
  year: /^#?(?:year|yr|yyyy|yy|jahr)$/i,
  month: /^(?:month|mon?|mm|monat)$/i,
  day: /^(?:day|dd|dy|date|tag)$/i,
  hour: /^(?:hour|hr|hh|stunde)$/i,
  minute: /^(?:minute|mn)$/i,
  second: /^(?:second|ss)$/i,
};

/** A moment has both a date and a time of day. */
export type TimeKind = 'moment' | 'date' | 'clock';

/** From 2001 to 2033, in seconds or in any of their thousandths. */
const EPOCH = /^1\d{9}(?:\.\d+|(?:\d{3}){1,3}(?:\.\d+)?)?$/;
export const COMPACT_DATE = /^(?:19|20)\d\d[01]\d[0-3]\d(?:\d{4}|\d{6})?$/;
/** With no time of day to bear it out, a date must not pass for a version or a list of numbers. */
const DATE_SHAPE = /^\d+([-/])\d+\1\d+$|^\d\d\.\d\d\.\d\d$|\d{4}\. ?\d|\d\. ?\d{4}|\p{L}/u;
// prettier-ignore
const TIME_WORDS = new Set([
  'time', 'times', 'timestamp', 'timestamps', 'stamp', 'date', 'dates', 'datetime', 'day', 'ts', 'dt', 'epoch', 'unix', 'unixtime', 'clock',
  'yyyymmdd', 'yyyymmddhh', 'yyyymmddhhmm', 'hhmm', 'hhmmss',
  'datum', 'zeit', 'uhrzeit', 'zeitstempel', 'zeitpunkt', 'tijd', 'tijdstip', 'tid', 'dato', 'heure', 'horodatage', 'horodate',
  'fecha', 'hora', 'ora', 'čas', 'cas', 'czas', 'godzina', 'дата', 'время', '时间', '時間', '日期', '日時', '日付', '時刻', '시간', '날짜', '일시',
]);
/** They say how a time is written, not which time it is. */
const NEUTRAL_WORDS = new Set(['and', 'utc', 'gmt', 'local', 'iso', 'of']);
const HINTS = /time|date|datum|zeit|created|updated|changed|recorded|^(?:at|t|when|start|end|column)$/;
const DURATION = /dur|dauer|elapsed|total|lap|run|up ?time|response|wait/i;

const wordsOf = (name: string): string[] =>
  name
    .replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ')
    .toLowerCase()
    .match(/\p{L}+/gu) ?? [];

/** What a name says besides that it holds a time: `end`, for both "End date" and "EndTime". */
export const qualifierOf = (name: string): string =>
  wordsOf(name)
    .filter((word) => !TIME_WORDS.has(word) && !NEUTRAL_WORDS.has(word))
    .join(' ');

export const namesTime = (name: string): boolean => wordsOf(name).some((word) => TIME_WORDS.has(word));
export const hintsAtTime = (name: string): boolean => namesTime(name) || wordsOf(name).some((word) => HINTS.test(word));
export const namesDuration = (name: string): boolean => DURATION.test(name);

/** Whether a name says nothing but that it holds the time, as "Date/Time (UTC)" and "_time" do. */
export function namesOnlyTime(name: string): boolean {
  const bare = name.replace(/[([][^([]*[)\]]$/, '');
  return namesTime(bare) && !qualifierOf(bare);
}

/** A spreadsheet counts days from 1900. These are the years 2000 to 2050. */
export const mayBeSerial = (days: number): boolean => days >= 36_526 && days <= 54_789;
export const isEpoch = (text: string): boolean => EPOCH.test(text);

/** A number may as well be an id or a count, so it is a time only under a name that hints at one. */
export function timeKind(value: Data | undefined, name = ''): TimeKind | undefined {
  if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'bigint') return undefined;
  const text = String(value).trim();
  if (!/\d\D+\d|\d{8}/.test(text)) return undefined;
  if (/^-?\d+(?:[.,]\d+)?$/.test(text)) {
    if (!EPOCH.test(text) && !COMPACT_DATE.test(text)) return undefined;
    if (!hintsAtTime(name)) return undefined;
    if (!COMPACT_DATE.test(text)) return 'moment';
  }
  const date = readDateText(text);
  if (!date) return readClockText(text) && 'clock';
  if (!(date.order ? [date.order] : DATE_ORDERS).some((order) => wallTime(date, order) !== undefined)) return undefined;
  if (date.clock !== undefined) return 'moment';
  return DATE_SHAPE.test(text) || COMPACT_DATE.test(text) ? 'date' : undefined;
}

/** The order that a name such as "Date (MM/DD/YYYY)" spells out, unless the cell's other marks show that it was not written so. */
export function orderIn(name: string, cell: string): DateOrder | undefined {
  const [, one, mark = '', two, three] = /\b(d|m|y)\1+([-/.])(d|m)\3[-/.](d|y)\4+/.exec(name.toLowerCase()) ?? [];
  if ((/\d([-/.])\d/.exec(cell)?.[1] ?? mark) !== mark) return undefined;
  return DATE_ORDERS.find((each) => each === `${one}${two}${three}`);
}

/** What the numbers under a name such as "Time (ms)" count. */
export function countIn(name: string): 'seconds' | 'milliseconds' | undefined {
  const unit = /[([](m?s|sec|seconds)[)\]]$/i.exec(name)?.[1]?.toLowerCase();
  return unit === undefined ? undefined : unit === 'ms' ? 'milliseconds' : 'seconds';
}
