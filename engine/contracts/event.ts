import {
  UntypedText,
  asText,
  isRecord,
  spellingIn,
  parseJson,
  readTime,
  stringifyJson,
  type Data,
  type ReadableEvent,
  type Value,
} from '../language/index.ts';
import { DataContent, MatchContent, SkimmedContent, UnreadableContent, detached, type Content } from './content.ts';
import { provenanceOfMatch, type Provenance } from './provenance.ts';

export const DEFAULT_PRIORITY = 4;
export const MAX_ID_LENGTH = 1024;

export type Headers = Readonly<Record<string, Data>>;

/** What a publisher gives. It has a `body`, which is read only if something asks for a field, or else `data`. */
export interface EventInit {
  topic: string;
  body?: Uint8Array;
  contentType?: string;
  data?: Data;
  /** In place of a body: a valid JSON object. `data` then need have only some of its fields. */
  json?: string;
  /** About how many characters `data` was read from, which spares measuring it. */
  size?: number;
  /** How `data` reads: `untyped` for a record of text such as a CSV row, `match` for a match. */
  form?: 'untyped' | 'match';
  /** Defaults: an id that the broker makes, the session's source, and the time of arrival. */
  id?: string;
  source?: string;
  time?: number;
  /** 0 to 9. */
  priority?: number;
  /** Epoch milliseconds. From then on it is not delivered. */
  expires?: number;
  headers?: Headers;
  /** The headers' text came with no types, as in STOMP. */
  untypedHeaders?: boolean;
  /** It becomes its topic's retained value. */
  retained?: boolean;
  /** What the publisher asked for: 0, at most once, so that a queue may keep it in memory alone; 1 (the default) or 2. */
  qos?: 0 | 1 | 2;
  /** What only the protocol that it came by understands. It is stored with the event and otherwise left alone. */
  native?: Data;
  /** For one that was made from other events. Only those who may read those get it. */
  provenance?: Provenance;
  /** `fields` for a match whose key and fields are open to all who may read its topic; `redacted` for the copy that they get. */
  sharing?: 'fields' | 'redacted';
}

/** What all the events of one broker share. */
export interface EventOrigin {
  /** Begins each id that the broker makes. */
  readonly idPrefix: string;
  /** In a backtest each event arrives at its own time, which has been read already. */
  readonly isBacktest?: boolean;
  read(event: TocsinEvent): Content;
}

const NO_HEADERS: Headers = Object.freeze({});
const ONE_VALUE = { value: null };
const NO_BODY = new Uint8Array(0);
/** A match holds its events' data, and those may be matches. */
const MAX_OWN_JSON_DEPTH = 1000;
const encoder = new TextEncoder();
const decoder = new TextDecoder();

function sizeOfData(data: Data | undefined): number {
  if (typeof data === 'string') return data.length;
  if (typeof data !== 'object' || data === null) return data === undefined ? 0 : 8;
  let size = 0;
  if (Array.isArray(data)) for (const item of data) size += 8 + sizeOfData(item);
  // What is undefined is not stored, and an event must count for the same when it comes back.
  else for (const name in data) if (data[name] !== undefined) size += 8 + name.length + sizeOfData(data[name]);
  return size;
}

/** Small events are bounded by their number, and are not worth reading only to be weighed. */
const SMALL_BODY = 1024;

/** About what V8 takes for it. Many small objects take twenty times their text. */
export function heapOf(data: Data): number {
  if (typeof data === 'string') return 24 + data.length;
  if (typeof data !== 'object' || data === null) return 8;
  let size = 64;
  if (Array.isArray(data)) for (const item of data) size += 8 + heapOf(item);
  else for (const name in data) size += 24 + heapOf(data[name] ?? null);
  return size;
}

/** The id that a body's field `id` gives, if it can be one. */
export function readId(value: Value): string | undefined {
  const id = typeof value === 'number' || typeof value === 'bigint' ? String(value) : asText(value);
  return id && id.length <= MAX_ID_LENGTH ? id : undefined;
}

/** What an event counts for against a bound in bytes: its body, and about what its headers and its protocol's notes take. */
export function sizeOfEvent({
  body,
  headers = NO_HEADERS,
  native,
  form,
}: Pick<EventInit, 'body' | 'headers' | 'native' | 'form'>): number {
  const notes = native === undefined || form === 'match' ? 0 : sizeOfData(native);
  return (body?.length ?? 0) + (headers === NO_HEADERS ? 0 : sizeOfData(headers)) + notes;
}

/**
 * One event. Most are passed from one socket to another and never looked into, so the id, the fields and (for an
 * event made from data) the bytes are each worked out only when first asked for.
 */
export class TocsinEvent implements ReadableEvent {
  readonly topic: string;
  readonly source: string;
  readonly time: number;
  readonly priority: number;
  /** Infinity when it never does. */
  readonly expires: number;
  readonly headers: Headers;
  readonly untypedHeaders: boolean;
  readonly contentType: string | undefined;
  readonly form: EventInit['form'];
  readonly retained: boolean;
  readonly qos: 0 | 1 | 2;
  readonly native: Data | undefined;
  /** The id that the publisher gave, if any. */
  readonly givenId: string | undefined;
  readonly sharing: EventInit['sharing'];
  private madeFrom: Provenance | undefined;
  private bytes: Uint8Array | undefined;
  private read: Content | undefined;

  /**
   * @param sequence Its place in the broker's order of arrival. Never reused, even after a restart.
   * @param arrival When the broker received it.
   */
  constructor(
    init: EventInit,
    readonly sequence: number,
    readonly arrival: number,
    source: string,
    private readonly origin: EventOrigin,
  ) {
    this.topic = init.topic;
    this.source = init.source ?? source;
    this.time = init.time ?? arrival;
    this.priority = init.priority ?? DEFAULT_PRIORITY;
    this.expires = init.expires ?? Infinity;
    this.headers = init.headers ?? NO_HEADERS;
    this.untypedHeaders = init.untypedHeaders ?? false;
    this.contentType = init.contentType ?? (init.data !== undefined && !init.body ? 'application/json' : undefined);
    this.form = init.form;
    this.retained = init.retained ?? false;
    this.qos = init.qos ?? 1;
    this.native = init.native;
    this.givenId = init.id;
    this.sharing = init.sharing;
    this.madeFrom = init.provenance;
    const { data, json } = init;
    this.bytes = init.body ?? (data === undefined && json === undefined ? NO_BODY : undefined);
    if (json !== undefined) this.read = new SkimmedContent(json, (data ?? NO_HEADERS) as Headers);
    else this.read = data === undefined ? undefined : this.contentOf(data, init.size);
  }

  get id(): string {
    return this.givenId ?? `${this.origin.idPrefix}${this.sequence}`;
  }

  get provenance(): Provenance | undefined {
    return this.form === 'match' ? (this.madeFrom ??= provenanceOfMatch(this.data)) : this.madeFrom;
  }

  get body(): Uint8Array {
    const { read } = this;
    return (this.bytes ??= encoder.encode(read instanceof SkimmedContent ? read.text : stringifyJson(this.data)));
  }

  get size(): number {
    return sizeOfEvent(this);
  }

  get content(): Content {
    return (this.read ??= this.form
      ? this.contentOf(parseJson(decoder.decode(this.body), MAX_OWN_JSON_DEPTH))
      : this.origin.read(this));
  }

  get data(): Data {
    return this.content.data;
  }

  /**
   * Its id and time as subscriptions see them: what its protocol gave, else what its body says. Protocols that pass a body
   * on unread use {@link id} and {@link time}.
   */
  get ownId(): string {
    const { givenId } = this;
    const { idPrefix, isBacktest } = this.origin;
    // One that was stored has the id that the broker made as if it were given. An item of a list has more after that.
    const isGiven =
      givenId !== undefined && (isBacktest || !idPrefix || !givenId.startsWith(idPrefix) || givenId.includes('#'));
    return isGiven || this.form === 'match' ? this.id : (readId(this.content.field('id')) ?? this.id);
  }

  get ownTime(): number {
    const isGiven = this.time !== this.arrival || this.form === 'match' || this.origin.isBacktest;
    return isGiven ? this.time : (readTime(this.exactField('time')) ?? this.time);
  }

  /** About how much memory its body takes, with its fields. Unlike {@link size}, it never makes a body from data. */
  get weight(): number {
    const { read } = this;
    if (read instanceof SkimmedContent && read.text.length <= SMALL_BODY)
      return read.text.length + sizeOfEvent({ headers: this.headers, native: this.native });
    const size = this.bytes ? this.size : ((read as DataContent).size ?? sizeOfData(this.data));
    return size <= SMALL_BODY ? size : (this.bytes ? size : 0) + heapOf(this.data);
  }

  /** Why its body has no fields, if something has tried to read them. */
  get fault(): string | undefined {
    return this.read instanceof UnreadableContent ? this.read.reason : undefined;
  }

  field(name: string): Value {
    const value = this.exactField(name);
    if (value !== null) return value;
    const { content, headers } = this;
    const names = content.names ?? [isRecord(content.data) ? content.data : ONE_VALUE];
    const spelling = spellingIn(headers === NO_HEADERS ? names : [headers, ...names], name);
    return spelling === undefined || spelling === name ? null : this.exactField(spelling);
  }

  /** A body is often a view of a large network buffer. Whoever keeps an event for long calls this to let that go. */
  keep(): this {
    const { bytes, read } = this;
    // A text is copied in a tenth of the time that bytes take, and needs a fraction of their room.
    if (read instanceof SkimmedContent) {
      if (!bytes) read.text = detached(read.text);
      this.bytes = undefined;
    } else if (bytes && bytes.buffer.byteLength > 2 * bytes.length + 256) this.bytes = new Uint8Array(bytes);
    return this;
  }

  /** Its JSON or its data, if that and its topic, id, sequence number and arrival are all that sets it apart from `other`. */
  bodyBeside(other: TocsinEvent): string | Headers | undefined {
    const isAlike =
      this.time === this.arrival &&
      this.source === other.source &&
      this.priority === other.priority &&
      this.expires === other.expires &&
      this.headers === other.headers &&
      this.untypedHeaders === other.untypedHeaders &&
      this.contentType === other.contentType &&
      this.form === other.form &&
      this.retained === other.retained &&
      this.qos === other.qos &&
      this.native === other.native &&
      this.sharing === other.sharing &&
      this.provenance === other.provenance &&
      this.origin === other.origin;
    const { bytes, read } = this;
    if (!isAlike) return undefined;
    if (read instanceof SkimmedContent) return bytes ? read.text : detached(read.text);
    return !bytes && isRecord(read!.data) ? read!.data : undefined;
  }

  /** The event whose {@link bodyBeside} this one was `body`. */
  alike(topic: string, id: string | undefined, sequence: number, arrival: number, body: string | Headers): TocsinEvent {
    const { contentType, form, priority, expires, headers, untypedHeaders, retained, qos, native, sharing } = this;
    const [json, data] = typeof body === 'string' ? [body] : [undefined, body];
    const provenance = this.madeFrom;
    const init = {
      topic,
      id,
      json,
      data,
      contentType,
      form,
      priority,
      expires,
      headers,
      untypedHeaders,
      retained,
      qos,
      native,
      sharing,
      provenance,
    };
    return new TocsinEvent(init, sequence, arrival, this.source, this.origin);
  }

  /** The same event, with the same id and sequence number, but for these changes. */
  with(changes: Partial<EventInit>): TocsinEvent {
    return new TocsinEvent({ ...this.toInit(), ...changes }, this.sequence, this.arrival, this.source, this.origin);
  }

  /** A match without its events. */
  redacted(): TocsinEvent {
    const data = { ...(this.data as Record<string, Data>), events: [] };
    const native = isRecord(this.native) ? { ...this.native, places: [] } : undefined;
    return this.with({ data, body: undefined, native, sharing: 'redacted' });
  }

  /** What would make an equal event. Spread it, and change what should differ. */
  toInit(): EventInit & { body: Uint8Array } {
    const { topic, body, contentType, form, id, source, time, priority, untypedHeaders, retained, qos, native } = this;
    const expires = this.expires === Infinity ? undefined : this.expires;
    const headers = this.headers === NO_HEADERS ? undefined : this.headers;
    return {
      topic,
      body,
      contentType,
      form,
      id,
      source,
      time,
      priority,
      expires,
      headers,
      untypedHeaders,
      retained,
      qos,
      native,
      provenance: this.provenance,
      sharing: this.sharing,
    };
  }

  private exactField(name: string): Value {
    const { headers } = this;
    if (headers === NO_HEADERS || !Object.hasOwn(headers, name)) return this.content.field(name);
    const value = headers[name]!;
    return this.untypedHeaders && typeof value === 'string' ? new UntypedText(value) : value;
  }

  private contentOf(data: Data, size?: number): Content {
    return this.form === 'match' ? new MatchContent(data) : new DataContent(data, this.form === 'untyped', size);
  }
}
