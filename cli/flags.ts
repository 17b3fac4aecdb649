/** The flags that several commands share. This loads at every start, so it imports only what is light. */
import { InvalidArgumentError, Option } from 'commander';
import { DATE_ORDERS, DECIMAL_MARKS, FORMATS, LOG_PRESETS, type LogOptions } from '../formats/files/choices.ts';
import type { EventOptions } from '../formats/files/index.ts';
import { isZone } from '../engine/language/zone.ts';

/** The protocols that listen unless they are stopped. */
export const PORTS = {
  http: { usual: 4770, serves: 'the console and the HTTP API' },
  mqtt: { usual: 1883, serves: 'MQTT, over TCP and WebSocket' },
  stomp: { usual: 61613, serves: 'STOMP, over TCP and WebSocket' },
  tcp: { usual: 4771, serves: 'typed XML records over TCP' },
  udp: { usual: 4772, serves: 'typed XML records over UDP' },
  native: { usual: 4773, serves: 'the native protocol, over TCP and WebSocket' },
} as const;

/** A flag for each protocol's port. `--http` sets `port` for the service `protocol.http`, and starts it. */
export const PORT_FLAGS = {
  ...PORTS,
  syslog: { usual: 'off', serves: 'syslog, over UDP and TCP' },
} as const;
export type Protocol = keyof typeof PORT_FLAGS;

export type BrokerFlags = { data?: string; config?: string; applyConfig?: boolean; set?: string[] } & Partial<
  Record<Protocol, number>
>;

export const LOG_FORMATS = ['text', 'json'] as const;
export type LogFormat = (typeof LOG_FORMATS)[number];

export interface ClusterFlags {
  cluster?: string;
  node?: string;
  /** Milliseconds. */
  lease?: number;
  partitions?: number;
}

export interface ConnectionFlags {
  url?: string;
  token?: string;
  data?: string;
}

export interface RangeFlags {
  from?: string;
  to?: string;
}

export type FileFlags = Pick<
  EventOptions,
  | 'topic'
  | 'time'
  | 'zone'
  | 'date'
  | 'dateOrder'
  | 'timeFormat'
  | 'format'
  | 'encoding'
  | 'delimiter'
  | 'decimal'
  | 'headerLine'
  | 'sheet'
> &
  LogOptions;

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    const range = most === Number.MAX_SAFE_INTEGER ? `, ${least} or more` : ` from ${least} to ${most}`;
    throw new InvalidArgumentError(`Give a whole number${range}.`);
  };
}

/** For a flag that may be given several times. */
export function collect(text: string, before: string[] = []): string[] {
  return [...before, text];
}

function zone(text: string): string {
  if (isZone(text) || /^(?:UTC)?[+-]\d\d?(?::[0-5]\d)?$/i.test(text)) return text.replace(/^(?=[+-])/, 'UTC');
  throw new InvalidArgumentError('Give a zone such as Europe/Berlin, UTC or +05:30.');
}

function date(text: string): string {
  if (/^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).getUTCDate() === Number(text.slice(8))) return text;
  throw new InvalidArgumentError('Give a date such as 2026-01-05.');
}

function delimiter(text: string): string {
  if (text === 'tab' || text === '\\t') return '\t';
  if (/^[^"\r\n]$/.test(text)) return text;
  throw new InvalidArgumentError('Give one character, or "tab".');
}

function url(text: string): string {
  if (URL.canParse(text) && /^https?:$/.test(new URL(text).protocol)) return text;
  throw new InvalidArgumentError(`Give an address such as http://127.0.0.1:${PORTS.http.usual}.`);
}

function lease(text: string): number {
  const seconds = Number(text.replace(/s$/, ''));
  if (seconds >= 0.5 && seconds <= 60) return seconds * 1000;
  throw new InvalidArgumentError('Give a number of seconds from 0.5 to 60.');
}

export const dataOption = (): Option => new Option('--data <dir>', "the broker's data folder").env('TOCSIN_DATA');

export function brokerOptions(): Option[] {
  const ports = Object.entries(PORT_FLAGS).map(([name, { usual, serves }]) =>
    new Option(`--${name} <port>`, `the port for ${serves}; 0 picks a free one (default: ${usual})`).argParser(
      wholeNumber(0, 65_535),
    ),
  );
  const set = new Option(
    '--set <name=value>',
    'a setting or a limit, such as protocol.mqtt.host=0.0.0.0 or limits.maxEventBytes=65536',
  ).argParser(collect);
  const config = new Option('--config <file>', 'an XML configuration, which is then followed; flags win over it');
  const apply = new Option(
    '--apply-config',
    'start as the configuration says now, even if its changes wait for an admin',
  );
  return [dataOption(), config, apply, ...ports, set];
}

export const clusterOption = (what: string): Option =>
  new Option('--cluster <url>', `${what}, such as nats://127.0.0.1:4222; several with commas`).env('TOCSIN_CLUSTER');

const partitionsOption = (): Option =>
  new Option(
    '--partitions <number>',
    'how many the cluster has at least (default: 12, and one for each node)',
  ).argParser(wholeNumber(1, 256));

export function clusterOptions(): Option[] {
  return [
    clusterOption('be a node of the cluster on this NATS'),
    new Option('--node <name>', "what the console calls this node (default: the computer's name)"),
    new Option('--lease <seconds>', 'how long it may be silent before others take over (default: 1.5)').argParser(
      lease,
    ),
    partitionsOption(),
  ].map((option) => option.helpGroup('In a cluster:'));
}

export function moveOptions(): Option[] {
  return [dataOption(), clusterOption('the NATS to found the cluster on').makeOptionMandatory(), partitionsOption()];
}

export function connectionOptions(): Option[] {
  return [
    new Option('--url <url>', "the broker's address (default: the one running on the data folder)")
      .env('TOCSIN_URL')
      .argParser(url),
    new Option('--token <token>', 'the token for that address').env('TOCSIN_TOKEN'),
    dataOption(),
  ].map((option) => option.helpGroup('Finding the broker:'));
}

export function rangeOptions(what: string): Option[] {
  return [
    new Option('--from <time>', `${what} since this time, such as 2026-01-05T10:00Z, or so long ago, such as 2h`),
    new Option('--to <time>', 'with --from, end at this time'),
  ];
}

export function fileOptions(): Option[] {
  const usual = [
    new Option('--topic <topic>', "for records with no topic field (default: the file's name)"),
    new Option('--time <column>', 'the field that holds the time (default: told by its name and its values)'),
    new Option('--zone <zone>', 'for times that name no zone (default: UTC)').argParser(zone),
  ];
  const settling = [
    new Option('--date-order <order>', 'how to read 03/04/2026').choices(DATE_ORDERS),
    new Option('--time-format <format>', 'seconds, milliseconds, serial, or a pattern such as "dd.MM.yy HHmm"'),
    new Option('--year <year>', "of the first record, where times have none (default: by the file's date)").argParser(
      wholeNumber(1970, 9999),
    ),
    new Option('--date <date>', 'of the first record, where there are only times of day').argParser(date),
    new Option('--decimal <mark>', 'how to read 1,234').choices(DECIMAL_MARKS),
    new Option('--delimiter <character>', 'what separates cells, or "tab"').argParser(delimiter),
    new Option('--header-line <line>', 'the line with the column names').argParser(wholeNumber(1)),
    new Option('--encoding <name>', 'such as windows-1252 or shift_jis'),
    new Option('--format <format>', 'the kind of file').choices(FORMATS),
    new Option('--sheet <name>', "a workbook's sheet"),
  ];
  const logs = [
    new Option('--preset <preset>', 'a known kind of log (default: told by the first lines)').choices(LOG_PRESETS),
    new Option('--pattern <regex>', 'for any other: its groups, such as (?<time>\\S+), become fields').conflicts(
      'preset',
    ),
  ];
  return [
    ...usual,
    ...logs.map((option) => option.helpGroup('For logs:')),
    ...settling.map((option) => option.helpGroup('When a file leaves it open:')),
  ];
}
