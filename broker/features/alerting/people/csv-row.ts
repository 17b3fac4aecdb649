/** What the columns of a file of recipients mean. */
import { InputError, quote, type Choice, type QuietHours } from '../../../../sdk/internal.ts';
import { RecipientChange } from '../api/index.ts';
import { MAX_ADDRESSES } from './addresses.ts';
import type { Business } from './business.ts';
import { nameValues, splitWords } from './parameters.ts';
import type { Destination, Person } from './person.ts';

export const FIELDS = ['id', 'name', 'order', 'use', 'stopped', 'zone', 'quiet', 'groups', 'offers'];

/** How people head these columns. */
export const SYNONYMS = new Map(
  Object.entries({
    id: 'recipient customer_id customer_number',
    name: 'full_name',
    email: 'e_mail mail email_address e_mail_address',
    sms: 'phone mobile cell phone_number mobile_number mobile_phone',
    zone: 'timezone time_zone',
    quiet: 'quiet_hours',
    groups: 'group',
    offers: 'offer choices',
  }).flatMap(([field, words]) => words.split(' ').map((word) => [word, field] as const)),
);

/** A field, or an address's column such as `sms_2`. Undefined if it means nothing here. */
export function meaningOf(header: string, channels: readonly string[]): string | undefined {
  const word = header
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, '_');
  const [, stem = word, ordinal] = /^(.+?)_?(\d+)$/.exec(word) ?? [];
  const spelt = (name: string): string | undefined =>
    channels.find((channel) => [channel.replaceAll('-', '_'), channel].includes(SYNONYMS.get(name) ?? name));
  const field = SYNONYMS.get(word) ?? word;
  if (FIELDS.includes(field)) return field;
  const channel = ordinal === undefined || Number(ordinal) > MAX_ADDRESSES ? undefined : spelt(stem);
  return spelt(word) ?? (channel && (Number(ordinal) > 1 ? `${channel}_${Number(ordinal)}` : channel));
}

const listOf = (cell: string): string[] => cell.split(/[\s,;|]+/).filter(Boolean);

function readQuiet(cell: string): QuietHours | null {
  if (!cell) return null;
  const times = /^(\d\d?)(?:[:.](\d\d))?\s*(?:[-–—]|to)\s*(\d\d?)(?:[:.](\d\d))?$/.exec(cell);
  if (!times) throw new InputError(`quiet cannot be ${quote(cell)}. Write two times, such as 22:00-07:00.`);
  const time = (hour: string, minute = '00'): string => `${hour === '24' ? '00' : hour.padStart(2, '0')}:${minute}`;
  return { from: time(times[1]!, times[2]), to: time(times[3]!, times[4]) };
}

function readChoices(business: Business, cell: string): Choice[] {
  return splitWords(cell).map(([number, ...words]) => {
    const settings = business.offerSettings.get(number!);
    return { offer: settings.number, values: nameValues(settings, words) };
  });
}

/**
 * The change that one row asks for. A column that the file lacks changes nothing, and an empty cell empties.
 * @param cells By their meaning, in the file's order.
 */
export function readRow(
  business: Business,
  cells: ReadonlyMap<string, string>,
  read: (address: Destination) => Destination,
): { change: RecipientChange; stopped: Destination[] } {
  const columns = [...cells.keys()].filter((column) => !FIELDS.includes(column));
  const channelOf = (column: string): string => column.replace(/_\d+$/, '');
  const named = (field: string): string[] =>
    listOf(cells.get(field) ?? '').map((word) => {
      const column = meaningOf(word, columns.map(channelOf));
      if (column && columns.includes(column)) return column;
      throw new InputError(`${field} names ${quote(word)}, which is no address's column.`);
    });
  const written = (some: string[]): Destination[] =>
    some.flatMap((column) => {
      const to = cells.get(column)!;
      if (/^\d(?:[.,]\d+)?E\+\d+$/i.test(to))
        throw new InputError(
          `A spreadsheet has rounded the number to ${quote(to)}. Make the column text, and enter it again.`,
        );
      return to ? { channel: channelOf(column), to } : [];
    });
  const order = named('order');
  const given = written([...new Set([...order, ...columns])]);
  // The channel's spelling is needed here only to tell who it is. Checking a number is most of what a row costs.
  const own = cells.has('id') ? given : given.map(read);
  const id =
    cells.get('id') ||
    (cells.has('id') || !own[0] ? undefined : (own.flatMap((each) => business.ownersOf(each))[0]?.id ?? own[0].to));
  if (!id)
    throw new InputError(cells.has('id') ? 'The id is empty. Fill it in.' : 'It has neither an id nor an address.');

  const old: Person['addresses'] = business.recipients.find(id)?.addresses ?? [];
  const addresses = [...own, ...old.filter(({ channel }) => !columns.some((column) => channelOf(column) === channel))];
  const rank = ({ channel }: Destination): number => old.findIndex((each) => each.channel === channel) + 1 || Infinity;
  // Without a word on it, a recipient's order of channels stays.
  if (!order.length && old.length) addresses.sort((a, b) => rank(a) - rank(b) || 0);
  const cell = <T>(field: string, convert: (text: string) => T): T | undefined =>
    cells.has(field) ? convert(cells.get(field)!) : undefined;
  const { data, error } = RecipientChange.safeParse({
    id,
    name: cells.get('name'),
    addresses: addresses.map(({ channel, to }) => ({ channel, to })),
    use: cell('use', (text) => text.toLowerCase() || 'first'),
    zone: cell('zone', (text) => text || null),
    quiet: cell('quiet', readQuiet),
    groups: cell('groups', listOf),
    choices: cell('offers', (text) => readChoices(business, text)),
  });
  if (error) throw new InputError(`${String(error.issues[0]!.path[0])} is wrong: ${error.issues[0]!.message}.`);
  return { change: data, stopped: written(named('stopped')).map(read) };
}
