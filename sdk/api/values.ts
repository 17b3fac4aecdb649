/** The API's plain values. They are apart from its schemas, which are slow to build, and which the console does without. */
import { isRecord, type Data, type Match, type Table } from '../../engine/contracts/index.ts';

export const SERVICE_KINDS = [
  'adapter',
  'filter',
  'operator',
  'detector',
  'notifier',
  'channel',
  'handler',
  'auth',
  'protocol',
  'collector',
  'link',
] as const;
export type ServiceKind = (typeof SERVICE_KINDS)[number];

/** Each role may do all that those before it may. */
export const ROLES = ['operator', 'analyst', 'admin'] as const;
export type Role = (typeof ROLES)[number];

export const FIELD_TYPES = ['string', 'int', 'long', 'float', 'double', 'boolean', 'hashtable', 'list'] as const;

/** Whatever is published under this is labelled as made up. */
export const SIMULATED_TOPICS = 'simulated/';

/** Stands for a secret, and names its place. Sent back as it is, it keeps the secret, even in an entry that has moved. */
export const HIDDEN_PREFIX = '(hidden) ';

/** A table travels in pages of this many cells, since one answer of many megabytes would stall the console. */
const CELLS_IN_A_PAGE = 5000;

export function pageOfTable({ columns, rows }: Table, from: number): Table & { rowCount: number } {
  return { columns, rows: rows.slice(from, from + Math.ceil(CELLS_IN_A_PAGE / columns.length)), rowCount: rows.length };
}

/** The business of every account that no other one lists. */
export const MAIN_BUSINESS = 'main';

/** Each change is published here, followed by the business, `/` and the kind of change. */
export const ALARM_TOPICS = '$tocsin/alarms/';
/** The broker's own troubles. */
export const TROUBLE_TOPICS = `${ALARM_TOPICS}$tocsin/`;
export const PEOPLE_TOPICS = '$tocsin/people/';

/** Begins the `to` of a `<send>` that feeds an offer. */
export const OFFER_PREFIX = 'offer:';

/** `told` is for what needs no answer: a match for an offer, or the news that an alert has cleared. */
export const ALERT_STATES = ['open', 'acknowledged', 'cleared', 'muted', 'told'] as const;
export type AlertState = (typeof ALERT_STATES)[number];

/** The first three are in the outbox. `dead` is a dead letter; `dropped` was not to be sent, and its attempts say why. */
export const DELIVERY_STATES = ['waiting', 'held', 'retrying', 'sent', 'delivered', 'dead', 'dropped'] as const;
export type DeliveryState = (typeof DELIVERY_STATES)[number];

const MAX_EVENT_FIELDS = 8;

/** What a line about a match shows: its fields, or if its subscription names none, the first few of its last event. */
export function gistOf({ fields, events }: Match): [name: string, value: Data][] {
  const data = events.at(-1)?.data ?? null;
  if (Object.keys(fields).length || data === null) return Object.entries(fields);
  // Of another subscription's match, what matters is what that one says.
  const isMatch =
    isRecord(data) && typeof data.subscription === 'string' && isRecord(data.fields) && Array.isArray(data.events);
  if (isMatch && (data.events as Data[]).every(isRecord)) return gistOf(data as Match);
  return isRecord(data) ? Object.entries(data).slice(0, MAX_EVENT_FIELDS) : [['data', data]];
}

export const MIN_PASSWORD_LENGTH = 8;

export { MAX_FILE_BYTES } from '../../formats/files/choices.ts';

/** Without a range, a backtest in the console takes only so many, so that it is quick however large history is. */
export const NEWEST_EVENTS = 20_000;
