import { basename } from 'node:path';
import { detached, quote, stringifyJson, topicFault, type Data } from '../../engine/contracts/index.ts';
import { ReadError, advise } from './advice.ts';
import { STDIN, fileName, type Source } from './bytes.ts';
import { lastWritten } from './calendar.ts';
import { FieldFinder, fold } from './fields.ts';
import { withoutMargins } from './margins.ts';
import type { Batches, FileRecord, ReadOptions, Remark } from './record.ts';
import { readRecords } from './records.ts';
import { RepeatedHour } from './repeated-hour.ts';
import { settle, type Question } from './settle.ts';
import { TableTimes, type TableTimeOptions } from './table-times.ts';
import { TIME_NAMES } from './time-like.ts';

const OWN_NAMES = ['topic', 'id'];
const MOST_TOPICS = 10_000;
const TWO_DIGITS = Array.from({ length: 100 }, (_, number) => String(number).padStart(2, '0'));

export interface EventOptions extends ReadOptions, TableTimeOptions {
  /** For records that have no `topic` field. By default, the file's name without its extension. */
  topic?: string;
  /** The fields that will mostly be read. An event's `data` may then have only those, and its `json` all. */
  fields?: readonly string[];
}

/** An `EventInit`, with the size of its record. */
export interface FileEvent {
  topic: string;
  id: string;
  time?: number;
  data: Data;
  json?: string | undefined;
  form?: 'untyped';
  priority?: number;
  headers?: Record<string, Data>;
  size: number;
}

const isBlank = (value: Data | undefined): value is undefined | null | '' => (value ?? '') === '';
const textOf = (value: Data): string => (typeof value === 'string' ? value : stringifyJson(value));

/** Makes the events of one file from its records. */
class EventMaker implements Question {
  /** Of the records so far. */
  count = 0;
  readonly skimming: NonNullable<ReadOptions['skimming']> = {};
  private readonly file: string;
  private readonly finder = new FieldFinder();
  /** By the number of the table. */
  private readonly tables: TableTimes[] = [];
  /** It holds the sums of the rows above it, which is telling if it is the last. */
  private suspect: { record: FileRecord; time: number | undefined } | undefined;
  private readonly hour = new RepeatedHour<FileEvent>();
  private readonly defaultTopic: string | undefined;
  /** Topics that were found sound. All the events of one then share its text, whose hash the engine works out once. */
  private readonly topics = new Map<string, string>();
  /** How the last record spelt its own fields. */
  private readonly spelt: { layout?: object; topic?: string; id?: string } = {};
  private line = 0;
  private ordinal = 0;
  private idStem = { hundreds: 0, text: '' };

  constructor(
    path: string,
    private readonly written: number,
    private readonly idPrefix: string,
    private readonly options: EventOptions,
  ) {
    this.file = fileName(path);
    const stem = basename(path).replace(/(?<=.)(?:\.[^.]+)?\.gz$|(?<=.)\.[^.]+$/i, '');
    this.defaultTopic = options.topic ?? (path === STDIN ? undefined : stem.normalize());
  }

  get doubt(): Remark | undefined {
    const doubt = this.tables.find((times) => times?.reader.doubt)?.reader.doubt;
    return doubt && { file: this.file, ...doubt };
  }

  hear(batch: FileRecord[]): void {
    for (const record of batch) this.timesOf(record, batch).hear(record);
  }

  conclude(): void {
    this.tables.forEach(({ reader }) => reader.orders.conclude());
  }

  /** Where records need a time, a row of units or totals is known by having none. */
  trim(batches: Batches<FileRecord>): Batches<FileRecord> {
    if (!this.options.timeOptional) return batches;
    const isTimeless = (record: FileRecord, batch: FileRecord[]): boolean => this.timesOf(record, batch).isTimeless;
    return withoutMargins(batches, (line, message) => this.remark(line, message), isTimeless);
  }

  makeAll(batch: FileRecord[]): FileEvent[] {
    const events: FileEvent[] = [];
    for (const record of batch) {
      const times = this.timesOf(record);
      this.count++;
      if (this.suspect) this.settleSuspect(events, this.suspect.record.table !== record.table);
      const time = times.read(record);
      if (times.mayBeTotals(record, time)) this.suspect = { record, time };
      else if (time !== undefined || times.mayLack(record)) this.add(record, time, times.reader.repeat, events);
      else times.explain(record);
    }
    return events;
  }

  /** Those that waited for what would follow them. */
  end(): FileEvent[] {
    const events: FileEvent[] = [];
    if (this.suspect) this.settleSuspect(events, true);
    this.hour.release(events);
    return events;
  }

  private settleSuspect(events: FileEvent[], isLast: boolean): void {
    const { record, time } = this.suspect!;
    this.suspect = undefined;
    if (isLast || time === undefined) this.remark(record.line, 'This row of totals is skipped.');
    else this.add(record, time, 0, events);
  }

  private timesOf(record: FileRecord, batch: FileRecord[] = []): TableTimes {
    const { table } = record;
    return (this.tables[table ?? 0] ??= this.learn(table, batch));
  }

  private learn(table: number | undefined, batch: FileRecord[]): TableTimes {
    const sample = batch.filter((record) => record.table === table);
    const times = new TableTimes(sample, this.written, { ...this.options, file: this.file });
    const { fields } = this.options;
    const names = fields && times.names && [...fields, ...times.names, ...OWN_NAMES];
    const wanted = new Set(names?.flatMap((name) => [name, name.split('.')[0]!]).map(fold));
    if (names) this.skimming.isWanted = (name) => wanted.has(fold(name));
    return times;
  }

  private add(record: FileRecord, time: number | undefined, repeat: number, events: FileEvent[]): void {
    const event = this.make(record, time);
    if (event) this.hour.add(event, repeat, events);
  }

  private make(record: FileRecord, time: number | undefined): FileEvent | undefined {
    const { line, data, untyped, size, own } = record;
    this.ordinal = line === this.line ? this.ordinal + 1 : 1;
    this.line = line;
    if (!record.layout || record.layout !== this.spelt.layout) this.spell(record);
    const { spelt } = this;
    const fields = data as Record<string, Data>;
    const topic = this.topicOf(record, spelt.topic === undefined ? undefined : fields[spelt.topic]);
    if (topic === undefined) return undefined;
    const given = own?.id ?? (spelt.id === undefined ? undefined : fields[spelt.id]);
    // A whole array may stand on one line.
    const { ordinal } = this;
    const id = isBlank(given) ? (ordinal > 1 ? `${this.idOf(line)}#${ordinal}` : this.idOf(line)) : textOf(given);
    const json = record.layout ? record.text : undefined;
    const event: FileEvent = { topic, id, time, data, json, form: untyped ? 'untyped' : undefined, size };
    return own ? Object.assign(event, { priority: own.priority, headers: own.headers }) : event;
  }

  private spell({ data, layout }: FileRecord): void {
    const { finder, spelt } = this;
    const isBare = finder.lacks(data, OWN_NAMES);
    spelt.layout = layout;
    spelt.topic = isBare ? undefined : finder.spelling(data, 'topic');
    spelt.id = isBare ? undefined : finder.spelling(data, 'id');
  }

  /** V8 remembers each number that it turns into text, so a million of them would all outlive a collection of garbage. */
  private idOf(line: number): string {
    if (line < 100) return this.idPrefix + line;
    const hundreds = Math.floor(line / 100);
    if (hundreds !== this.idStem.hundreds) this.idStem = { hundreds, text: this.idPrefix + hundreds };
    return this.idStem.text + TWO_DIGITS[line % 100]!;
  }

  private topicOf({ line, own }: FileRecord, field: Data | undefined): string | undefined {
    const given = own?.topic || field;
    const topic = isBlank(given) ? this.defaultTopic : textOf(given);
    if (topic === undefined)
      throw new ReadError({ file: this.file, line, ...advise('This record has no topic field.', { choice: 'topic' }) });
    const known = this.topics.get(topic);
    if (known !== undefined) return known;
    const fault = topicFault(topic);
    if (!fault) return this.remember(detached(topic));
    if (isBlank(given))
      throw new ReadError({
        file: this.file,
        ...advise(`The topic ${quote(topic)} ${fault}, or`, { choice: 'topic', isAnother: true }),
      });
    return this.remark(line, `The topic ${quote(topic)} ${fault}.`, true);
  }

  private remember(topic: string): string {
    if (this.topics.size >= MOST_TOPICS) this.topics.clear();
    this.topics.set(topic, topic);
    return topic;
  }

  private remark(line: number, message: string, bad = false): undefined {
    this.options.onRemark({ file: this.file, line, message, bad });
  }
}

/** The events of these files, one for each record, in the order in which they are stored. */
export async function* readEvents(sources: readonly Source[], options: EventOptions): AsyncGenerator<FileEvent[]> {
  const timeNames = options.time === undefined ? TIME_NAMES : [options.time.toLowerCase()];
  const reading: EventOptions = {
    ...options,
    purpose: options.timeOptional ? 'publish' : 'backtest',
    knownColumns: [...timeNames, ...OWN_NAMES],
    textColumns: OWN_NAMES,
    units: new Map(),
  };
  const paths = sources.map((source) => (typeof source === 'string' ? source : source.name));
  const namesDiffer = new Set(paths.map((path) => basename(path))).size === paths.length;
  for (const [index, path] of paths.entries()) {
    const source = sources[index]!;
    const idPrefix = `${fileName(namesDiffer ? basename(path) : path)}:`;
    const maker = new EventMaker(path, await lastWritten(source), idPrefix, options);
    for await (const batch of settle(maker.trim(readRecords(source, { ...reading, skimming: maker.skimming })), maker))
      yield maker.makeAll(batch);
    const last = maker.end();
    if (last.length) yield last;
    if (!maker.count) options.onRemark({ file: fileName(path), message: 'It holds no records.' });
  }
}
