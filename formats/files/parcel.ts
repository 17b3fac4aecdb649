/**
 * Events on their way to another thread. Cloning an object for each would cost more than reading it did, so a parcel is one
 * string and one array of numbers. Only what is neither is cloned.
 */
import { isRecord, type Data } from '../../engine/contracts/index.ts';
import type { FileEvent } from './events.ts';

export type TimedEvent = FileEvent & { time: number };

export interface Parcel {
  text: string;
  numbers: Float64Array;
  others: unknown[];
}

/** What the events of one file mostly share. It is sent when it changes. */
interface Mould {
  form: FileEvent['form'];
  names: string[];
}

/** Each stands before a value, in place of the length that stands before a string. */
const [NUMBER, OTHER, REPEAT, TOPIC] = [-1, -2, -3, -4];
/** How an event is packed: by the mould of the one before, by a new one, or cloned whole. */
const [SAME, NEW, WHOLE] = [0, 1, 2];
const FIRST_ROOM = 16_384;
const MOST_TOPICS = 10_000;

function fits({ form, names }: Mould, event: FileEvent): boolean {
  let count = 0;
  for (const name in event.data as object) if (name !== names[count++]) return false;
  return count === names.length && form === event.form;
}

/** Its parcels must all be opened by one {@link Unpacker}, in order, and read in the order of writing. */
export class Packer {
  private texts: string[] = [];
  private numbers = new Float64Array(FIRST_ROOM);
  private count = 0;
  private others: unknown[] = [];
  private mould: Mould | undefined;
  private readonly topics = new Map<string, number>();
  /** By position, the text that a field last had. Many repeat, as a log's time does, and one copy then serves them all. */
  private readonly last: (string | undefined)[] = [];

  number(value: number): void {
    if (this.count === this.numbers.length) {
      const larger = new Float64Array(2 * this.count);
      larger.set(this.numbers);
      this.numbers = larger;
    }
    this.numbers[this.count++] = value;
  }

  event(event: TimedEvent): void {
    const { topic, form, data, json } = event;
    if (!isRecord(data) || event.headers || event.priority !== undefined) return this.other(WHOLE, event);
    if (this.mould && fits(this.mould, event)) this.number(SAME);
    else this.other(NEW, (this.mould = { form, names: Object.keys(data) }));
    this.number(event.time);
    this.number(event.size);
    this.topic(topic);
    this.value(event.id);
    if (json === undefined) this.number(REPEAT);
    else this.value(json);
    const { last } = this;
    let position = 0;
    for (const name in data) {
      const value = data[name]!;
      if (value === topic) this.number(TOPIC);
      else if (value === last[position]) this.number(REPEAT);
      else this.value(value);
      last[position++] = typeof value === 'string' ? value : undefined;
    }
  }

  /** All that was written since the last. Post it without a transfer list: one transfer slows all of a thread's typed arrays. */
  take(): Parcel {
    const parcel = { text: this.texts.join(''), numbers: this.numbers.slice(0, this.count), others: this.others };
    [this.texts, this.count, this.others] = [[], 0, []];
    return parcel;
  }

  /** Each is sent once, and then by its number. */
  private topic(topic: string): void {
    const { topics } = this;
    const number = topics.get(topic);
    if (number !== undefined) return this.number(number);
    if (topics.size >= MOST_TOPICS) topics.clear();
    this.other(-1 - topics.size, topic);
    topics.set(topic, topics.size);
  }

  private value(value: Data): void {
    if (typeof value === 'string') {
      this.number(value.length);
      this.texts.push(value);
    } else if (typeof value === 'number') {
      this.number(NUMBER);
      this.number(value);
    } else this.other(OTHER, value);
  }

  private other(mark: number, value: unknown): void {
    this.number(mark);
    this.others.push(value);
  }
}

export class Unpacker {
  private parcel: Parcel = new Packer().take();
  private textAt = 0;
  private numberAt = 0;
  private otherAt = 0;
  private mould: Mould = { form: undefined, names: [] };
  private readonly topics: string[] = [];
  /** A copy of this has room for all the fields at once, and takes `__proto__` as any other name. */
  private blank: Record<string, Data> = {};
  private readonly last: Data[] = [];

  get hasMore(): boolean {
    return this.numberAt < this.parcel.numbers.length;
  }

  open(parcel: Parcel): void {
    this.parcel = parcel;
    this.textAt = this.numberAt = this.otherAt = 0;
  }

  number(): number {
    return this.parcel.numbers[this.numberAt++]!;
  }

  event(): TimedEvent {
    const mark = this.number();
    if (mark === WHOLE) return this.other() as TimedEvent;
    if (mark === NEW) {
      this.mould = this.other() as Mould;
      this.blank = Object.fromEntries(this.mould.names.map((name) => [name, null]));
    }
    const { form, names } = this.mould;
    const time = this.number();
    const size = this.number();
    const number = this.number() | 0;
    const topic = number < 0 ? (this.topics[-1 - number] = this.other() as string) : this.topics[number]!;
    const id = this.value(null) as string;
    const json = (this.value(null) as string | null) ?? undefined;
    const data = { ...this.blank };
    const { last } = this;
    for (let i = 0; i < names.length; i++) data[names[i]!] = last[i] = this.value(last[i]!, topic);
    return { topic, id, time, data, json, form, size };
  }

  private value(last: Data, topic = ''): Data {
    const mark = this.number() | 0;
    if (mark >= 0) return this.parcel.text.slice(this.textAt, (this.textAt += mark));
    if (mark === REPEAT) return last;
    if (mark === TOPIC) return topic;
    return mark === NUMBER ? this.number() : (this.other() as Data);
  }

  private other(): unknown {
    return this.parcel.others[this.otherAt++];
  }
}
