/** Takes apart a date as people write it. What the parts mean, where that is open, is for `times.ts` to decide. */
import { Info } from 'luxon';
import type { DateOrder } from './choices.ts';

export interface DateText {
  /** As written. A month's name has become its number. */
  parts: [string, string, string];
  /** Set when the spelling leaves no choice. */
  order?: DateOrder;
  /** Written with points, which only those who put the day first do. */
  dotted: boolean;
  /** Milliseconds since midnight. */
  clock: number;
  /** Minutes east of UTC, if it says. */
  offset?: number;
}

const MAX_LENGTH = 100;
const LANGUAGES = ['en', 'de', 'fr', 'es', 'it', 'pt', 'nl'];
/** In hours. Those of RFC 5322, and others that have only one meaning. */
// prettier-ignore
const ZONES = new Map(Object.entries({
  z: 0, ut: 0, utc: 0, gmt: 0, wet: 0, west: 1, cet: 1, cest: 2, eet: 2, eest: 3, jst: 9, kst: 9,
  est: -5, edt: -4, cst: -6, cdt: -5, mst: -7, mdt: -6, pst: -8, pdt: -7,
}));
const CLOCK =
  /(?:^|[\st_]|(?<=\d{4}):)(\d\d?)(?::(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?![:\d])|(?= ?[ap]\.?m\b))(?: ?([ap])\.?m\b\.?)?/;
const ZONE = /^ ?([a-z]{1,4}\b)?(?:([+-])(\d\d?):?(\d\d)?\b)?/;
const COMPACT = /^(\d{4})(\d\d)(\d\d)(?:[t _-]?(\d\d)(\d\d)(\d\d)?(?!\d))?(?![\d/-])/;
const FILLER = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*$|^(?:st|nd|rd|th|of|at|de|um|uhr|[年月日년월일])$/;

let months: Map<string, string> | undefined;

function monthNumber(word: string): string | undefined {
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

function readDay(text: string): Pick<DateText, 'parts' | 'order' | 'dotted'> | undefined {
  const words = (text.match(/\d+|\p{L}+/gu) ?? []).filter((word) => !FILLER.test(word));
  if (words.length !== 3) return undefined;
  const named = words.findIndex((word) => !/^\d/.test(word));
  const parts = words.map((word, index) => (index === named ? monthNumber(word) : word));
  if (named === 2 || !parts.every((part) => part && /^(?:\d\d?|\d{4})$/.test(part))) return undefined;
  const order = words[0]!.length === 4 && named !== 0 ? 'ymd' : named === 0 ? 'mdy' : named === 1 ? 'dmy' : undefined;
  return { parts: parts as DateText['parts'], order, dotted: /\d\. ?\d/.test(text) };
}

function readClock([, hours, minutes = '0', seconds = '0', fraction = '0', half]: RegExpExecArray): number | undefined {
  const hour = half ? (Number(hours) % 12) + (half === 'p' ? 12 : 0) : Number(hours);
  const clock =
    ((hour * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000 + Number(fraction.padEnd(3, '0').slice(0, 3));
  const isReal = Number(hours) <= (half ? 12 : 24) && Number(minutes) < 60 && Number(seconds) <= 60;
  return isReal && clock <= 86_400_000 ? clock : undefined;
}

export function readDateText(written: string): DateText | undefined {
  if (written.length > MAX_LENGTH) return undefined;
  const text = written
    .toLowerCase()
    .replace(/\s+/g, ' ')
    // A zone's name after its offset, as JavaScript and Java write it.
    .replace(/(?<=[+-]\d\d:?\d\d)(?: ?\(.*\)|\[.*\]| [a-z]{3,4})$/, '')
    .replace(
      COMPACT,
      (_, year, month, day, hour?: string, minute?: string, second: string = '00') =>
        `${year}-${month}-${day}${hour ? ` ${hour}:${minute}:${second}` : ''}`,
    );
  const found = CLOCK.exec(text);
  const clock = found ? readClock(found) : 0;
  let after = found ? text.slice(found.index + found[0].length) : '';
  const [zone, name, sign, hours, minutes = '0'] = ZONE.exec(after)!;
  let offset = name === undefined ? undefined : ZONES.get(name);
  if (sign) offset = (Number(hours) + Number(minutes) / 60) * (sign === '-' ? -1 : 1);
  if (offset !== undefined) after = after.slice(zone.length);
  const day = readDay(`${text.slice(0, found?.index)} ${after}`);
  if (!day || clock === undefined || Math.abs(offset ?? 0) > 18) return undefined;
  return { ...day, clock, offset: offset === undefined ? undefined : Math.round(offset * 60) };
}

/** The date and clock as if they were UTC, or undefined if that order gives no real day. */
export function wallTime({ parts, clock }: DateText, order: DateOrder): number | undefined {
  const [yearText, month, day] = [
    parts[order.indexOf('y')]!,
    Number(parts[order.indexOf('m')]),
    Number(parts[order.indexOf('d')]),
  ];
  if (yearText.length < 2) return undefined;
  const year = Number(yearText) + (yearText.length > 2 ? 0 : Number(yearText) < 70 ? 2000 : 1900);
  const date = new Date(Date.UTC(year, month - 1, day));
  const isReal = date.getUTCFullYear() === year && date.getUTCMonth() === month - 1 && date.getUTCDate() === day;
  return isReal ? date.getTime() + clock : undefined;
}
