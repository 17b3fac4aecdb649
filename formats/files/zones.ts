/** Finds the zone that a file gives its times apart from them: in a column's name, in a title, or in a field of its own. */
import { IANAZone } from 'luxon';
import { isRecord, toText, type Data } from '../../engine/contracts/index.ts';
import { offsetOf } from './date-text.ts';
import type { Batches, FileRecord } from './record.ts';

const LABEL = String.raw`time[ _-]?zone(?:[ _]?(?:name|id|offset))?|tz(?:_cd)?|(?:utc|gmt)[ _]?offset(?:[ _]?(?:seconds|hours))?|zeitzone|tijdzone|fuseau horaire|zona horaria`;
const ONLY_LABEL = new RegExp(String.raw`^[#\s]*(?:${LABEL})\s*[:=]?$`, 'i');
const STATED = new RegExp(
  String.raw`(?:\b(?:${LABEL})\s{0,20}(?:[:=]| is\b)|\btime(?:stamp)?s (?:are )?(?:\w+ )?in\b)\s*(\S.*)`,
  'i',
);
const OFFSET = /(?:GMT|UTC) ?([+-])([01]?\d):?([0-5]\d)?(?!\d)/i;
const MAX_LENGTH = 200;
const AMERICAN = new Map([
  ['Eastern', 'America/New_York'],
  ['Central', 'America/Chicago'],
  ['Mountain', 'America/Denver'],
  ['Pacific', 'America/Los_Angeles'],
]);

function fixedZone(minutes: number): string {
  const size = Math.abs(minutes);
  return `UTC${minutes < 0 ? '-' : '+'}${Math.floor(size / 60)}:${String(size % 60).padStart(2, '0')}`;
}

function offsetIn(text: string): string | undefined {
  const [, sign, hours, minutes = '00'] = OFFSET.exec(text) ?? [];
  return sign && `UTC${sign}${Number(hours)}:${minutes}`;
}

function abbreviated(name = ''): string | undefined {
  const hours = offsetOf(name);
  return hours === undefined ? undefined : fixedZone(hours * 60);
}

/** Luxon remembers each name that it is asked about, so only what looks like one reaches it. */
function placeIn(text: string): string | undefined {
  const name =
    /\b(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|US|Canada|Etc)\/[\w/+-]+/.exec(
      text,
    )?.[0];
  return name && IANAZone.isValidZone(name) ? name : undefined;
}

/** Windows writes `(UTC+01:00) Amsterdam, Berlin` all year round, so the place says more than the offset. */
function zoneOfRegion(text: string): string | undefined {
  const american = AMERICAN.get(/^(?:\(.*\) )?(\w+)(?: Time\b|$)/.exec(text)?.[1] ?? '');
  const cities = /^\((?:UTC|GMT)[^)]*\) (.*)/.exec(text)?.[1]?.split(', ') ?? [];
  if (american || !cities.length) return american;
  const zones = Intl.supportedValuesOf('timeZone');
  return cities.map((city) => zones.find((zone) => zone.endsWith(`/${city.replaceAll(' ', '_')}`))).find(Boolean);
}

/** The zone that a text stands for, where it is known to be about one. A bare number counts hours or seconds. */
export function zoneOf(text: string): string | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  if (/^[+-]\d\d?:\d\d$|^[+-][01]\d[03-4][05]$/.test(text) && !/^[+-]1800$/.test(text)) return offsetIn(`UTC${text}`);
  if (/^[+-]?\d+(?:\.\d+)?$/.test(text)) {
    const minutes = Math.abs(Number(text)) <= 14 ? Number(text) * 60 : Number(text) / 60;
    return minutes % 15 === 0 && Math.abs(minutes) <= 14 * 60 ? fixedZone(minutes) : undefined;
  }
  return placeIn(text) ?? zoneOfRegion(text) ?? offsetIn(text) ?? abbreviated(/\b[A-Z]{3,4}\b|^Z$/.exec(text)?.[0]);
}

/**
 * The zone that a column's name gives its times, as data loggers and Windows' performance monitor write it.
 * @param given It wins over a name such as "EST", which people also use for the summer.
 */
export function zoneInName(name: string, given: string | undefined): string | undefined {
  const bias = /^\(PDH-.*\((-?\d{1,3})\)$/.exec(name)?.[1];
  if (bias !== undefined) return fixedZone(-Number(bias));
  const sure =
    placeIn(name) ??
    offsetIn(name) ??
    (/(?<!\p{Lu})UTC(?!\p{Lu})|(?<!\p{L})utc(?!\p{L})|Utc(?!\p{Ll})/u.test(name) ? 'UTC' : undefined);
  return sure ?? (given ? undefined : abbreviated(/(?:^|[ ([])([A-Z]{3,4})[)\]]?$/.exec(name)?.[1]));
}

/** What the rows above a table say its zone is. A label has its value after it, or below it. */
export function zoneInTitle(rows: readonly (readonly string[])[]): string | undefined {
  const said = rows.flatMap((cells, row) =>
    cells.flatMap((cell, index) => {
      if (cell.length > MAX_LENGTH) return [];
      if (!ONLY_LABEL.test(cell)) return STATED.exec(cell)?.[1] ?? [];
      return [cells.slice(index + 1).find(Boolean) ?? '', rows[row + 1]?.[index] ?? ''].filter(Boolean);
    }),
  );
  return said.find(zoneOf) ?? said[0];
}

/** Gives each record what its file says of the zone. */
export async function* withZone(batches: Batches<FileRecord>, zone: string | undefined): AsyncGenerator<FileRecord[]> {
  for await (const batch of batches) {
    if (zone !== undefined) for (const record of batch) record.zone = zone;
    yield batch;
  }
}

/** The field that holds each record's zone. One named only `zone` is more often a part of a building. */
export function zoneField(sample: readonly Data[]): string | undefined {
  const records = sample.filter(isRecord);
  return Object.keys(records[0] ?? {}).find((name) => {
    const isLabel = ONLY_LABEL.test(name);
    if (!isLabel && !/^(?:zone|offset)$/i.test(name)) return false;
    const cells = records.map((data) => toText(data[name] ?? '')).filter(Boolean);
    const isZone = (cell: string): unknown => (isLabel || /\/|:|^(?!WEST)[A-Z]{2,3}T$|^UTC/.test(cell)) && zoneOf(cell);
    return cells.filter(isZone).length * 2 > cells.length;
  });
}
