import ipaddr from 'ipaddr.js';
import { toText } from '../value-text.ts';
import { UntypedText, asNumber, asText, equalValues, readNumber, type Value } from '../value.ts';
import { quote } from '../words.ts';
import { isZone, localTime } from '../zone.ts';
import type { Literal } from './expression.ts';
import { compileRegex } from './regex.ts';
import type { Environment, ReadableEvent } from './scope.ts';

export type Apply = (args: Value[], event: ReadableEvent | undefined) => Value;

export interface LanguageFunction {
  usage: string;
  summary: string;
  /** The least and the most arguments. */
  takes: [number, number];
  /** Checks the arguments that are written out; the others are undefined. */
  fault?(literals: (Literal | undefined)[]): string | undefined;
  /** Called once for each place where the function is used, so that each can keep what it has compiled. */
  make(environment: Environment, giveUp: (cause: string) => null): Apply;
}

const NO_REGEX = "its regular expression is not in RE2's syntax";
const EARTH_RADIUS_KM = 6371.0088;
const ISO_TIME = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?$/;

function attempt<T>(make: () => T): T | undefined {
  try {
    return make();
  } catch {
    return undefined;
  }
}

/** An argument such as a regular expression is nearly always the same text as last time. */
function rememberLast<T>(make: (text: string) => T): (value: Value | undefined) => T | undefined {
  let lastText: string | undefined;
  let last: T | undefined;
  return (value = null) => {
    const text = asText(value);
    if (text !== lastText) [lastText, last] = [text, text === undefined ? undefined : attempt(() => make(text))];
    return last;
  };
}

function regexFault([, source]: (Literal | undefined)[]): string | undefined {
  try {
    if (typeof source === 'string') compileRegex(source);
    return undefined;
  } catch (error) {
    const cause = (error as Error).message.replace('error parsing regexp: ', '').slice(0, 200);
    return `The regular expression is wrong: ${cause}. Use RE2 syntax, which has no back-references or look-ahead.`;
  }
}

function groupFault([, source, group]: (Literal | undefined)[]): string | undefined {
  if (typeof source !== 'string' || group === undefined) return undefined;
  const { groupCount, namedGroups } = compileRegex(source);
  const exists = typeof group === 'string' ? Object.hasOwn(namedGroups, group) : Number(group) <= groupCount;
  return exists ? undefined : `The regular expression has no group ${toText(group)}. Put that part in brackets.`;
}

function ofNumber(name: string, summary: string, apply: (number: number) => number): LanguageFunction {
  const make = (): Apply => (args) => {
    const number = asNumber(args[0]!);
    if (typeof number === 'bigint') return name === 'abs' && number < 0 ? -number : number;
    return number === undefined ? null : apply(number) + 0;
  };
  return { usage: `${name}(number)`, summary, takes: [1, 1], make };
}

function ofText(name: string, summary: string, apply: (text: string) => Value): LanguageFunction {
  const make = (): Apply => (args) => {
    const text = asText(args[0]!);
    return text === undefined ? null : apply(text);
  };
  return { usage: `${name}(text)`, summary, takes: [1, 1], make };
}

function timeOf(value: Value): number {
  const number = asNumber(value);
  // Many devices count seconds. As milliseconds these would all fall before 1974.
  if (number !== undefined) return number >= 1e9 && number < 1e11 ? Number(number) * 1000 : Number(number);
  const [text, zone] = ISO_TIME.exec(asText(value) ?? '') ?? [];
  if (text === undefined) return NaN;
  return Date.parse(zone || text.length === 10 ? text.replace(' ', 'T') : `${text.replace(' ', 'T')}Z`);
}

function ofTime(part: 'hour' | 'weekday', summary: string): LanguageFunction {
  return {
    usage: `${part}(time) or ${part}(time, 'Europe/Paris')`,
    summary,
    takes: [1, 2],
    fault: ([, zone]) =>
      typeof zone === 'string' && !isZone(zone)
        ? `There is no time zone ${quote(zone)}. Use a name such as 'Europe/Paris' or 'UTC'.`
        : undefined,
    make:
      (_environment, giveUp) =>
      ([time = null, zone = 'UTC']) => {
        if (time === null || zone === null) return null;
        const moment = timeOf(time);
        if (Number.isNaN(moment)) return giveUp('its time is neither an epoch number nor ISO 8601');
        return localTime(moment, toText(zone))?.[part] ?? giveUp('its time or its zone is not a valid one');
      },
  };
}

const round: Apply = ([value, digits = 0]) => {
  const number = asNumber(value!);
  const places = asNumber(digits);
  if (number === undefined || places === undefined) return null;
  if (typeof number === 'bigint') return number;
  // Shifting the decimal point in the text avoids the error of multiplying: 1.005 * 100 is 100.49999.
  const shift = (x: number, by: number): number => {
    const [mantissa, exponent] = x.toExponential().split('e');
    return Number(`${mantissa}e${Number(exponent) + by}`);
  };
  const by = Math.trunc(Number(places));
  const result = Math.sign(number) * shift(Math.round(shift(Math.abs(number), by)), -by);
  return Number.isFinite(result) ? result + 0 : number;
};

const contains: Apply = ([whole = null, part = null]) => {
  if (whole === null || part === null) return null;
  if (Array.isArray(whole)) return whole.some((item) => equalValues(item, part));
  const wanted = asText(part);
  return wanted !== undefined && (asText(whole)?.includes(wanted) ?? false);
};

const distance: Apply = (args) => {
  const radians = args.map((degrees) => (Number(asNumber(degrees)) * Math.PI) / 180);
  const [lat1, lon1, lat2, lon2] = radians as [number, number, number, number];
  const haversine =
    Math.sin((lat2 - lat1) / 2) ** 2 + Math.cos(lat1) * Math.cos(lat2) * Math.sin((lon2 - lon1) / 2) ** 2;
  const km = 2 * EARTH_RADIUS_KM * Math.asin(Math.min(1, Math.sqrt(haversine)));
  return Number.isNaN(km) ? null : km;
};

const TABLE: Record<string, LanguageFunction> = {
  abs: ofNumber('abs', 'The number without its sign', Math.abs),
  floor: ofNumber('floor', 'The number rounded down', Math.floor),
  ceil: ofNumber('ceil', 'The number rounded up', Math.ceil),
  round: {
    usage: 'round(number) or round(number, digits)',
    summary: 'The nearest number; halves go away from zero',
    takes: [1, 2],
    make: () => round,
  },
  number: {
    usage: 'number(text)',
    summary: 'Text read as a number',
    takes: [1, 1],
    make: () => (args) => asNumber(args[0]!) ?? readNumber(asText(args[0]!) ?? '') ?? null,
  },
  lower: ofText('lower', 'The text in lower case', (text) => text.toLowerCase()),
  upper: ofText('upper', 'The text in upper case', (text) => text.toUpperCase()),
  length: {
    usage: 'length(text or list)',
    summary: 'How many characters, or items',
    takes: [1, 1],
    make:
      () =>
      ([value = null]) => {
        const text = asText(value);
        return Array.isArray(value) ? value.length : text === undefined ? null : [...text].length;
      },
  },
  concat: {
    usage: 'concat(value, value, ...)',
    summary: 'The values joined as text; NULLs are skipped',
    takes: [1, 64],
    make: () => (args) => args.map((value) => (value === null ? '' : toText(value))).join(''),
  },
  contains: {
    usage: 'contains(text or list, part)',
    summary: 'Whether the text holds the part, or the list the item',
    takes: [2, 2],
    make: () => contains,
  },
  coalesce: {
    usage: 'coalesce(value, value, ...)',
    summary: 'The first value that is not NULL',
    takes: [1, 64],
    make: () => (args) => args.find((value) => value !== null) ?? null,
  },
  matches: {
    usage: "matches(text, 'regular expression')",
    summary: 'Whether the regular expression is found in the text',
    takes: [2, 2],
    fault: regexFault,
    make(_environment, giveUp) {
      const regexOf = rememberLast(compileRegex);
      return ([value = null, source]) => {
        const regex = regexOf(source);
        if (!regex && source !== null) return giveUp(NO_REGEX);
        const text = asText(value);
        return value === null || !regex ? null : text !== undefined && regex.test(text);
      };
    },
  },
  extract: {
    usage: "extract(text, 'regular expression') or extract(text, 'regular expression', group)",
    summary: 'What the first group found, or the whole find if there is no group',
    takes: [2, 3],
    fault: (literals) => regexFault(literals) ?? groupFault(literals),
    make(_environment, giveUp) {
      const regexOf = rememberLast(compileRegex);
      return ([value = null, source, group]) => {
        const regex = regexOf(source);
        if (!regex && source !== null) return giveUp(NO_REGEX);
        const text = asText(value);
        const groups = text === undefined ? undefined : regex?.find(text);
        if (!groups) return null;
        const { groupCount, namedGroups } = regex!;
        const wanted = group === undefined ? Math.min(1, groupCount) : (asText(group) ?? Number(asNumber(group)));
        const found = groups[typeof wanted === 'string' ? (namedGroups[wanted] ?? -1) : wanted];
        return typeof found === 'string' ? new UntypedText(found) : null;
      };
    },
  },
  hour: ofTime('hour', 'The hour of the day, 0 to 23'),
  weekday: ofTime('weekday', 'The day of the week: 1 is Monday, 7 is Sunday'),
  level: {
    usage: 'level(n)',
    summary: "The topic's nth level, from 1",
    takes: [1, 1],
    fault: ([n]) => (typeof n === 'number' && n < 1 ? 'Levels count from 1. Write level(1) for the first.' : undefined),
    make: () => (args, event) => {
      const level = event?.topic.split('/')[Number(asNumber(args[0]!)) - 1];
      return level === undefined ? null : new UntypedText(level);
    },
  },
  cidr: {
    usage: "cidr(address, '10.0.0.0/8')",
    summary: 'Whether the IP address lies in the range',
    takes: [2, 2],
    fault: ([, range]) =>
      typeof range === 'string' && !ipaddr.isValidCIDR(range)
        ? `${quote(range)} is not an address range. Write one such as '10.0.0.0/8' or 'fd00::/8'.`
        : undefined,
    make(_environment, giveUp) {
      const rangeOf = rememberLast((text) => ipaddr.parseCIDR(text));
      return ([value = null, rangeText]) => {
        const range = rangeOf(rangeText);
        if (!range && rangeText !== null) return giveUp('its range is not one such as 10.0.0.0/8');
        if (value === null || !range) return null;
        const address = attempt(() => ipaddr.process(asText(value) ?? ''));
        return address?.kind() === range[0].kind() && address.match(range);
      };
    },
  },
  distance: {
    usage: 'distance(lat, lon, lat, lon)',
    summary: 'Kilometres between two places, over the surface',
    takes: [4, 4],
    make: () => distance,
  },
  lookup: {
    usage: "lookup('table', key, 'column')",
    summary: 'A cell of a lookup table',
    takes: [3, 3],
    make:
      ({ tables }, giveUp) =>
      (args) => {
        if (args.includes(null)) return null;
        const [table, key, column] = args.map(toText) as [string, string, string];
        const cell = tables?.lookup(table, key, column) ?? null;
        if (cell !== null) return cell;
        const columns = tables?.columnsOf(table);
        if (!columns) return giveUp('there is no such table');
        const wanted = column.toLowerCase();
        return columns.some((each) => each.toLowerCase() === wanted) ? null : giveUp('its table has no such column');
      },
  },
};

export const FUNCTIONS: ReadonlyMap<string, LanguageFunction> = new Map(Object.entries(TABLE));
