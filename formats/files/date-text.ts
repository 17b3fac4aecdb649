/** Takes apart a date as people write it. What the parts mean, where that is open, is for `times.ts` to decide. */
import { Info } from 'luxon';
import type { DateOrder } from './choices.ts';

export interface DateText {
  /** As written: three, or two where there is no year. A month's name has become its number. */
  parts: string[];
  /** Set when the spelling leaves no choice. */
  order?: DateOrder;
  /** Written with points, as those who put the day first do. */
  dotted: boolean;
  /** Milliseconds since midnight, if it says. */
  clock?: number;
  /** Minutes east of UTC, if it says. */
  offset?: number;
}

export const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

const MAX_LENGTH = 100;
const LANGUAGES = ['en', 'de', 'fr', 'es', 'it', 'pt', 'nl'];
/** In hours. Those of RFC 5322, and others that have only one meaning. */
// prettier-ignore
const ZONES = new Map(Object.entries({
  z: 0, ut: 0, utc: 0, gmt: 0, wet: 0, west: 1, cet: 1, cest: 2, eet: 2, eest: 3, jst: 9, kst: 9,
  est: -5, edt: -4, cst: -6, cdt: -5, mst: -7, mdt: -6, pst: -8, pdt: -7, akst: -9, akdt: -8, hst: -10, brt: -3,
  bst: 1, mez: 1, mesz: 2, sast: 2, msk: 3, hkt: 8, sgt: 8, awst: 8, acst: 9.5, acdt: 10.5, aest: 10, aedt: 11, nzst: 12, nzdt: 13,
}));
export const ZONE_NAMES = [...ZONES.keys()];
/** In hours. */
export const offsetOf = (abbreviation: string): number | undefined => ZONES.get(abbreviation.toLowerCase());
const CLOCK =
  /(?:^|[\st_]|(?<=\d{4}):|(?<=[-/.]\d{2,4})[,;|](?=\d\d?:)|(?<=\d[-/.]\d\d)-(?=\d\d?:\d\d?:))(\d\d?)(?::(\d\d|\d(?=:))(?::(\d\d?)(?:[.,](\d+)|:(\d{1,3}))?)?(?![:\d])|(?= ?[ap]\.?m\b))(?: ?([ap])(?:\.?m\b\.?|$))?/;
/** After a whole date, three numbers with points or dashes between them can only be the time of day. */
const OTHER_CLOCK = /(?<=^\d+[-/.]\d+[-/.]\d+)[t _-](\d\d?)([.-])(\d\d)\2(\d\d)\b/;
/** The end of a period, whose time is its start. After a date, a dash with no spaces begins an offset. */
const PERIOD_END = /(?:(?<=\d:\d\d.*)(?: (?:to|bis|-|–) |\/(?=\d{4}-))|(?<=^\d\d?:\d\d)[-–])(?=\d)(?=.*\d:\d\d).*$/;
/** As .NET and PowerShell write a time in JSON. The number is UTC, whatever offset follows it. */
const DOT_NET = /^\/date\((-?\d{1,14})(?:[+-]\d{4})?\)\/$/;
const HALF_BEFORE = /(오전|上午|午前|오후|下午|午後) ?(\d[\d:]+)/;
const MORNING = /^(?:오전|上午|午前)/;
const ZONE = /^ ?([a-z]{1,4}\b)?(?:([+-])(\d\d?):?(\d\d)?\b)?/;
const COMPACT = /^(\d{4})(\d\d)(\d\d)(?:[t :_-]?(\d\d)(\d\d)(\d\d)?(?!\d))?(?![\d/]|-(?!\d\d?:))/;
/** Six digits are a date only before a time of day. */
const SHORT_COMPACT = /^(\d\d)(\d\d)(\d\d)[t _-](?:(\d\d)(\d\d)(\d\d)\b|(?=\d\d?:))/;
/** As Google's loggers write it: the level's letter, then month and day. */
const LEVEL_AND_DAY = /^[iwef](\d{4})?(0[1-9]|1[0-2])(\d\d) /;
const FILLER = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*$|^(?:st|nd|rd|th|of|at|de|um|uhr|[年月日년월일])$/;

let months: Map<string, string> | undefined;

export function monthNumber(word: string): string | undefined {
  const namesIn = (locale: string): [string, string][] =>
    [...Info.months('long', { locale }), ...Info.months('short', { locale })].map((name, index) => [
      name.toLowerCase().replace('.', ''),
      String((index % 12) + 1),
    ]);
  // The other languages are slow to load, so they wait for a word that English lacks.
  months ??= new Map(namesIn('en'));
  if (!months.has(word) && months.size <= 24) months = new Map(LANGUAGES.flatMap(namesIn));
  return months.get(word);
}

function readDay(text: string, hasClock: boolean): Pick<DateText, 'parts' | 'order' | 'dotted'> | undefined {
  const words = (text.match(/\d+|\p{L}+/gu) ?? []).filter((word) => !FILLER.test(word));
  if (words.length !== 3 && !(words.length === 2 && hasClock)) return undefined;
  const named = words.findIndex((word) => !/^\d/.test(word));
  const parts = words.map((word, index) => (index === named ? monthNumber(word) : word));
  if (named === 2 || !parts.every((part) => part && /^(?:\d\d?|\d{4})$/.test(part))) return undefined;
  if (words.length === 2 && words.some((word) => /^\d{4}/.test(word))) return undefined;
  const order = words[0]!.length === 4 && named !== 0 ? 'ymd' : named === 0 ? 'mdy' : named === 1 ? 'dmy' : undefined;
  return { parts: parts as string[], order, dotted: /\d\. ?\d/.test(text) };
}

function readClock(found: RegExpExecArray): number | undefined {
  const [, hours, minutes = '0', seconds = '0', fraction = '0', millis, half] = found;
  const hour = half ? (Number(hours) % 12) + (half === 'p' ? 12 : 0) : Number(hours);
  const clock =
    ((hour * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000 +
    Number(millis ?? fraction.padEnd(3, '0').slice(0, 3));
  const isReal = Number(hours) <= (half ? 12 : 24) && Number(minutes) < 60 && Number(seconds) <= 60;
  return isReal && clock <= 86_400_000 ? clock : undefined;
}

/** In lower case, with the rarer ways to write a part turned into the usual one. */
function tidy(written: string): string {
  return (
    written
      .toLowerCase()
      .replace(/\s+/g, ' ')
      .replace(DOT_NET, (_, millis: string) => new Date(Number(millis)).toISOString().toLowerCase())
      .replace(/(?<= \d\d?)h(?=\d\d$)/, ':')
      .replace(PERIOD_END, '')
      // A zone's name after its offset, as JavaScript and Java write it.
      .replace(/(?<=[+-]\d\d:?\d\d)(?: ?\(.*\)|\[.*\]| [a-z]{3,4})$/, '')
      .replace(
        COMPACT,
        (_, year, month, day, hour?: string, minute?: string, second: string = '00') =>
          `${year}-${month}-${day}${hour ? ` ${hour}:${minute}:${second}` : ''}`,
      )
      .replace(
        SHORT_COMPACT,
        (_, one, two, three, hour?: string, minute?: string, second?: string) =>
          `${one}/${two}/${three} ${hour ? `${hour}:${minute}:${second}` : ''}`,
      )
      .replace(LEVEL_AND_DAY, (_, year: string = '', month: string, day) =>
        `${MONTHS[Number(month) - 1]} ${day} ${year} `.toLowerCase(),
      )
      .replace(OTHER_CLOCK, ' $1:$3:$4')
      .replace(HALF_BEFORE, (_, half: string, clock) => ` ${clock} ${MORNING.test(half) ? 'am' : 'pm'}`)
      .replace(/ (?:(dop\.|a\. m\.)|odp\.|p\. m\.)/, (_, morning?: string) => (morning ? ' am' : ' pm'))
  );
}

/** The time of day and its zone, and the text around them. */
function takeClock(written: string): (Pick<DateText, 'clock' | 'offset'> & { rest: string }) | undefined {
  if (written.length > MAX_LENGTH) return undefined;
  const text = tidy(written);
  const found = CLOCK.exec(text);
  if (!found) return { rest: text };
  const clock = readClock(found);
  let after = text.slice(found.index + found[0].length);
  const [zone, name, sign, hours, minutes = '0'] = ZONE.exec(after)!;
  let offset = name === undefined ? undefined : ZONES.get(name);
  if (sign) offset = (Number(hours) + Number(minutes) / 60) * (sign === '-' ? -1 : 1);
  if (offset !== undefined) after = after.slice(zone.length);
  if (clock === undefined || Math.abs(offset ?? 0) > 18) return undefined;
  const rest = `${text.slice(0, found.index)} ${after}`;
  return { rest, clock, offset: offset === undefined ? undefined : Math.round(offset * 60) };
}

export function readDateText(written: string): DateText | undefined {
  const time = takeClock(written);
  const day = time && readDay(time.rest, time.clock !== undefined);
  return day && { parts: day.parts, order: day.order, dotted: day.dotted, clock: time.clock, offset: time.offset };
}

/** The first day of a month that stands with no day, such as `2024-03`, `03/2024` or `March 2024`, as ISO 8601 writes it. */
export function readMonthText(written: string): string | undefined {
  const text = written.trim().toLowerCase();
  const [, year, month] = /^((?:19|20)\d\d)(?:[-/. 年]|-?m)(\d\d?|\p{L}{3,10})月?$/u.exec(text) ?? [];
  const [, monthFirst, yearLast] = /^(\d\d?|\p{L}{3,10})(?:[-/. ]|[.,] )((?:19|20)\d\d)$/u.exec(text) ?? [];
  const name = month ?? monthFirst;
  const number = name === undefined ? NaN : Number(/^\d/.test(name) ? name : monthNumber(name));
  return number >= 1 && number <= 12 ? `${year ?? yearLast}-${String(number).padStart(2, '0')}-01` : undefined;
}

/** A time of day that stands with no date. */
export function readClockText(written: string): { clock: number; offset?: number } | undefined {
  const { rest = '', clock, offset } = takeClock(written) ?? {};
  return clock === undefined || rest.replace('uhr', '').trim() ? undefined : { clock, offset };
}

/**
 * The date and clock as if they were UTC, or undefined if that order gives no real day.
 * @param usualYear For a date that has none. By default one in which every day is real.
 */
export function wallTime({ parts, clock = 0 }: DateText, order: DateOrder, usualYear = 2000): number | undefined {
  const places = parts.length === 2 ? order.replace('y', '') : order;
  const yearText = parts[places.indexOf('y')] ?? String(usualYear);
  const [month, day] = [Number(parts[places.indexOf('m')]), Number(parts[places.indexOf('d')])];
  if (yearText.length < 2) return undefined;
  const year = Number(yearText) + (yearText.length > 2 ? 0 : Number(yearText) < 70 ? 2000 : 1900);
  const date = new Date(Date.UTC(year, month - 1, day));
  const isReal = date.getUTCFullYear() === year && date.getUTCMonth() === month - 1 && date.getUTCDate() === day;
  return isReal ? date.getTime() + clock : undefined;
}
