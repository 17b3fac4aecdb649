import { basename } from 'node:path';
import { InputError } from '../api/index.ts';
import { isRecord, listWords, quote, readNumber, stringifyJson, topicFault, type Data } from '../language/index.ts';
import { STDIN, fileName, type Source } from './bytes.ts';
import { FieldFinder } from './fields.ts';
import { isTotalLabel, withoutMargins } from './margins.ts';
import { formatRemark, type Batches, type FileRecord, type ReadOptions } from './record.ts';
import { readRecords } from './records.ts';
import { settle, type Question } from './settle.ts';
import { isDate, isValue } from './table.ts';
import { TimeReader, type TimeOptions } from './times.ts';

export const TIME_NAMES = ['time', 'timestamp', 'date', 'datetime', '@timestamp'];
const OWN_NAMES = ['topic', 'id'];
const CLOCK_ONLY = /^\d\d?:\d\d[\d:.,]*(?:\s?[ap]\.?m\.?)?$/i;
/** As epoch seconds, `10.30`, `0930` and `260313` all fall before this. */
const EARLY = Date.UTC(1971, 0);
const MAX_LISTED_FIELDS = 12;
const TWO_DIGITS = Array.from({ length: 100 }, (_, number) => String(number).padStart(2, '0'));

export interface EventOptions extends ReadOptions, TimeOptions {
  /** For records that have no `topic` field. By default, the file's name without its extension. */
  topic?: string;
  /** The field that holds the time. */
  time?: string;
  /** Whether a record may have no time, as when it is published. */
  timeOptional?: boolean;
  /** The fields that will be read. One that a file spells in another letter case is given this spelling. */
  fields?: readonly string[];
}

/** An `EventInit`, with the size of its record. */
export interface FileEvent {
  topic: string;
  id: string;
  time?: number;
  data: Data;
  form?: 'untyped';
  priority?: number;
  headers?: Record<string, Data>;
  size: number;
}

const isBlank = (value: Data | undefined): value is undefined | null | '' => (value ?? '') === '';
const textOf = (value: Data): string => (typeof value === 'string' ? value : stringifyJson(value));

/** Whatever its language calls it. */
function onlyDate(data: Data): Data | undefined {
  const dates = Object.values(isRecord(data) ? data : {}).filter((value) => typeof value === 'string' && isDate(value));
  return dates.length === 1 ? dates[0] : undefined;
}

/** Makes the events of one file from its records. */
class EventMaker implements Question {
  /** Of the records so far. */
  count = 0;
  private readonly file: string;
  private readonly finder = new FieldFinder();
  private readonly times: TimeReader;
  private readonly defaultTopic: string | undefined;
  private checkedTopic: string | undefined;
  private hasTimes = false;
  /** The last time that was more than a time of day. */
  private lastDated = '';
  private line = 0;
  private ordinal = 0;
  private idStem = { hundreds: 0, text: '' };

  constructor(
    path: string,
    private readonly idPrefix: string,
    private readonly options: EventOptions,
  ) {
    this.file = fileName(path);
    this.times = new TimeReader(options, (message, line) => this.remark(line, message));
    const stem = basename(path).replace(/(?<=.)(?:\.[^.]+)?\.gz$|(?<=.)\.[^.]+$/i, '');
    this.defaultTopic = options.topic ?? (path === STDIN ? undefined : stem.normalize());
  }

  get doubt(): string | undefined {
    const { doubt } = this.times;
    return doubt && formatRemark({ file: this.file, ...doubt });
  }

  hear(batch: FileRecord[]): void {
    for (const record of batch) {
      const { data, line } = record;
      if (this.ownTime(record) !== undefined) {
        this.hasTimes = true;
        continue;
      }
      const value = this.timeField(data);
      if (value === undefined) continue;
      this.hasTimes = true;
      this.times.hear(value, line);
    }
    // One message for a file that has no times, not one for each record.
    const [first] = batch;
    const { time, timeOptional } = this.options;
    if (this.hasTimes || !first || (timeOptional && time === undefined)) return;
    const [list] =
      Object.entries(isRecord(first.data) ? first.data : {}).find(
        ([, value]) => Array.isArray(value) && this.timeField(value[0] ?? null) !== undefined,
      ) ?? [];
    if (list !== undefined)
      throw new InputError(`${this.file}:${first.line}: The records are inside ${quote(list)}. Save that array alone.`);
    const names = isRecord(first.data) ? Object.keys(first.data).slice(0, MAX_LISTED_FIELDS).map(quote) : [];
    const found = names.length ? `Its fields are ${listWords(names, 'and')}.` : 'It has no fields.';
    throw new InputError(
      `${this.file}:${first.line}: ${this.noTime()} ${found} Give --time with the name of the one that holds the time.`,
    );
  }

  /** Where records need a time, a row of units or totals is known by having none. */
  trim(batches: Batches<FileRecord>): Batches<FileRecord> {
    if (!this.options.timeOptional) return batches;
    const isTimeless = ({ data }: FileRecord): boolean => this.timeField(data) === undefined;
    return withoutMargins(batches, (line, message) => this.remark(line, message), isTimeless);
  }

  makeAll(batch: FileRecord[]): FileEvent[] {
    const events: FileEvent[] = [];
    for (const record of batch) {
      const event = this.make(record);
      if (event) events.push(event);
    }
    return events;
  }

  private make(record: FileRecord): FileEvent | undefined {
    const { line, data, untyped, size, own } = record;
    this.count++;
    this.ordinal = line === this.line ? this.ordinal + 1 : 1;
    this.line = line;
    const written = this.timeField(data);
    const time = this.ownTime(record) ?? (written === undefined ? undefined : this.times.read(written, line));
    const mayLackTime = this.options.timeOptional && (written ?? null) === null;
    if (time === undefined && !mayLackTime) return this.leaveOut(record, written);
    if (untyped && time !== undefined && typeof written === 'string') {
      if (time < EARLY && this.isNoEpoch(written, data)) {
        const advice = 'Write it like 2026-01-05 or 10:30, or give --time-format.';
        return this.remark(
          line,
          `This row has a date, so ${quote(written)} is not read as seconds since 1970. ${advice}`,
          true,
        );
      }
      if (this.count === 1) this.remarkOnClock(record, written);
    }
    const isBare = this.finder.lacks(data, OWN_NAMES);
    const topic = this.topicOf(record, isBare ? undefined : this.finder.get(data, 'topic'));
    if (topic === undefined) return undefined;
    const given = isBare ? undefined : this.finder.get(data, 'id');
    // A whole array may stand on one line.
    const { ordinal } = this;
    const id = isBlank(given) ? (ordinal > 1 ? `${this.idOf(line)}#${ordinal}` : this.idOf(line)) : textOf(given);
    const respelt = this.finder.respell(data, this.options.fields ?? []);
    const event: FileEvent = { topic, id, time, data: respelt, form: untyped ? 'untyped' : undefined, size };
    return own ? Object.assign(event, { priority: own.priority, headers: own.headers }) : event;
  }

  private dateOf(data: Data): Data | undefined {
    return this.finder.get(data, 'date') ?? onlyDate(data);
  }

  private isNoEpoch(written: string, data: Data): boolean {
    return !this.options.timeFormat && readNumber(written) !== undefined && !isBlank(this.dateOf(data));
  }

  /** It may as well be a duration, so it is not joined to the date unasked. */
  private remarkOnClock({ line, data }: FileRecord, written: string): void {
    if (!isDate(written) || written.includes(':')) return;
    const [name] = Object.entries(data as Record<string, string>).find(([, cell]) => CLOCK_ONLY.test(cell)) ?? [];
    if (name !== undefined)
      this.remark(
        line,
        `This date is read as midnight. If ${quote(name)} holds the time of day, give --time with that name.`,
      );
  }

  /** V8 remembers each number that it turns into text, so a million of them would all outlive a collection of garbage. */
  private idOf(line: number): string {
    if (line < 100) return this.idPrefix + line;
    const hundreds = Math.floor(line / 100);
    if (hundreds !== this.idStem.hundreds) this.idStem = { hundreds, text: this.idPrefix + hundreds };
    return this.idStem.text + TWO_DIGITS[line % 100]!;
  }

  private ownTime({ own }: FileRecord): number | undefined {
    return this.options.time === undefined ? own?.time : undefined;
  }

  private timeField(data: Data): Data | undefined {
    const { time } = this.options;
    // The usual name is read as a plain property, which is several times quicker.
    let value = time !== undefined ? this.finder.get(data, time) : isRecord(data) ? data.time : undefined;
    if (value === undefined && time === undefined)
      for (const name of TIME_NAMES) if ((value = this.finder.get(data, name)) !== undefined) break;
    if (typeof value !== 'string' || value === this.lastDated) return value;
    if ((value[1] !== ':' && value[2] !== ':') || !CLOCK_ONLY.test(value)) return (this.lastDated = value);
    const date = this.dateOf(data);
    return typeof date === 'string' && date && date !== value ? `${date} ${value}` : value;
  }

  private topicOf({ line, own }: FileRecord, field: Data | undefined): string | undefined {
    const given = own?.topic || field;
    const topic = isBlank(given) ? this.defaultTopic : textOf(given);
    if (topic === undefined)
      throw new InputError(`${this.file}:${line}: This record has no topic field. Give --topic.`);
    const fault = topic === this.checkedTopic ? undefined : topicFault(topic);
    if (!fault) return (this.checkedTopic = topic);
    if (isBlank(given))
      throw new InputError(`${this.file}: The topic ${quote(topic)} ${fault}, or give another with --topic.`);
    return this.remark(line, `The topic ${quote(topic)} ${fault}.`, true);
  }

  private leaveOut({ line, data, untyped }: FileRecord, written: Data | undefined): undefined {
    const cells = untyped ? Object.values(data as Record<string, string>) : [];
    if (cells.some(isTotalLabel)) return this.remark(line, 'This row of totals is skipped.');
    if (untyped && this.count === 1 && !cells.some((cell) => isValue(cell) || /\d\d/.test(cell))) {
      return this.remark(line, 'This row has no time and no numbers, so it is skipped as a row of units.');
    }
    if (written === undefined) return this.remark(line, `${this.noTime()} Add it.`, true);
    if (isBlank(written)) return this.remark(line, 'The time is empty. Fill it in.', true);
    if (this.dateOf(data) === '') return this.remark(line, 'The date is empty. Fill it in.', true);
    const advice = 'Write it like 2026-01-05T10:00:00Z, or give --time-format.';
    return this.remark(line, `${quote(textOf(written))} cannot be read as a time. ${advice}`, true);
  }

  private noTime(): string {
    const { time } = this.options;
    return `This record has no field named ${time === undefined ? 'time, timestamp or date' : quote(time)}.`;
  }

  private remark(line: number, message: string, bad = false): undefined {
    this.options.onRemark({ file: this.file, line, message, bad });
  }
}

/** The events of these files, one for each record, in the order in which they are stored. */
export async function* readEvents(sources: readonly Source[], options: EventOptions): AsyncGenerator<FileEvent[]> {
  const timeNames = options.time === undefined ? TIME_NAMES : [options.time.toLowerCase()];
  const columns = { knownColumns: [...timeNames, ...OWN_NAMES], textColumns: OWN_NAMES };
  const paths = sources.map((source) => (typeof source === 'string' ? source : source.name));
  const namesDiffer = new Set(paths.map((path) => basename(path))).size === paths.length;
  for (const [index, path] of paths.entries()) {
    const maker = new EventMaker(path, `${fileName(namesDiffer ? basename(path) : path)}:`, options);
    for await (const batch of settle(maker.trim(readRecords(sources[index]!, { ...options, ...columns })), maker)) {
      yield maker.makeAll(batch);
    }
    if (!maker.count) options.onRemark({ file: fileName(path), message: 'It holds no records.' });
  }
}
