import {
  TocsinEvent,
  UnavailableError,
  messageOf,
  parseJson,
  stringifyJson,
  type Clock,
  type Data,
  type Disposable,
  type EventOrigin,
  type EventRecord,
  type Log,
  type TocsinError,
} from '../../../sdk/internal.ts';
import type { LogQuery, LogWrite } from '../blocks/protocol.ts';
import type { Batch, Disk, Query, Reply, Row, Write } from './batch.ts';
import type { Schema } from './format.ts';
import { SqliteDisk } from './sqlite-disk.ts';
import type { Cell, LogEntry, LogRange, LogSize, Store } from './store.ts';

const RETRY_DELAY = 1000;
/** So that a run of removals costs one rewrite of large tables. */
const REWRITE_DELAY = 60_000;
/** What is stored wraps data that may itself be as deep as any event's. */
const MAX_STORED_DEPTH = 1000;

type Head = { event?: Omit<EventRecord, 'body' | 'bodyEncoding'>; note?: Data };

/** The work of one round trip to the thread, and who waits for it. */
class Pending {
  writes: Write[] = [];
  bodies: Uint8Array[] = [];
  callbacks: (() => void)[] = [];
  wipes = false;
  isDue = false;
  readonly lastWords = new Set<() => void>();
  readonly queries: { query: Query; resolve(value: unknown): void; reject(error: Error): void }[] = [];
  /** Shared by all who wait for these writes. */
  promise: { saved: Promise<void>; resolve(): void; reject(error: Error): void } | undefined;

  saved(): Promise<void> {
    if (!this.promise) {
      let settle!: { resolve(): void; reject(error: Error): void };
      const saved = new Promise<void>((resolve, reject) => (settle = { resolve, reject }));
      // Not every publisher asks for an acknowledgement.
      saved.catch(() => undefined);
      this.promise = { saved, ...settle };
    }
    return this.promise.saved;
  }

  /** Tells those who wait that the writes are not safe. They stay queued. */
  giveUp(failure: Error): void {
    this.promise?.reject(failure);
    this.promise = undefined;
  }
}

/** One batch is at the disk while the next fills, so the busier the broker is, the more each commit carries. */
export class SqliteStore implements Store {
  writes = 0;
  private refusal: UnavailableError | undefined;
  private filling = new Pending();
  private flying: Pending | undefined;
  private scheduled: Disposable | undefined;
  private resting: Disposable | undefined;
  private leisure: (() => number) | undefined;
  private rewriting: Disposable | undefined;
  private readonly beforeEach: (() => void)[] = [];
  private closing = false;
  private ended: UnavailableError | undefined;
  private exit!: () => void;
  private readonly exited = new Promise<void>((resolve) => (this.exit = resolve));

  constructor(
    private readonly disk: Disk,
    private readonly origin: EventOrigin,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {
    disk.stalled?.listen((failure) => {
      for (const batch of [this.flying, this.filling]) batch?.giveUp(failure);
    });
  }

  static async open(
    folder: string,
    schemas: readonly Schema[],
    origin: EventOrigin,
    clock: Clock,
    log: Log,
  ): Promise<SqliteStore> {
    return new SqliteStore(await SqliteDisk.open(folder, schemas, log), origin, clock, log);
  }

  get failure(): TocsinError | undefined {
    return this.refusal ?? this.disk.failure;
  }

  get isSaved(): boolean {
    return !this.unsaved;
  }

  get isInDoubt(): boolean {
    return this.disk.isInDoubt ?? false;
  }

  async list<T = Data>(collection: string): Promise<Map<string, T>> {
    const rows = await this.query<[string, string][]>(['list', collection]);
    return new Map(rows.map(([key, json]) => [JSON.parse(key) as string, parseJson(json, MAX_STORED_DEPTH) as T]));
  }

  // A key is stored as JSON, because SQLite's text would lose a NUL or half a surrogate pair.
  put(collection: string, key: string, value: unknown): void {
    this.write(['put', collection, JSON.stringify(key), stringifyJson(value)]);
  }

  delete(collection: string, key: string): void {
    this.write(['delete', collection, JSON.stringify(key)]);
  }

  clear(collection: string): void {
    this.write(['clear', collection]);
  }

  append(log: string, { position, event, note, expires = Infinity }: LogEntry): void {
    const { body, ...init } = event?.toInit() ?? {};
    const head = { event: event && { ...init, sequence: event.sequence, arrival: event.arrival }, note };
    if (body) this.filling.bodies.push(body);
    this.write([
      'append',
      log,
      position,
      expires === Infinity ? null : expires,
      stringifyJson(head),
      body?.length ?? 0,
      event?.size ?? 0,
    ]);
  }

  remove(log: string, position: number): void {
    this.write(['remove', log, position]);
  }

  truncate(log: string, through = Number.MAX_SAFE_INTEGER): void {
    this.write(['truncate', log, through]);
  }

  shrink(log: string, maxBytes: number): void {
    this.write(['shrink', log, maxBytes]);
  }

  run(sql: string, ...parameters: Cell[]): void {
    // A fan-out makes thousands of the same, and the statement's text is then copied to the thread once.
    const last = this.filling.writes.at(-1);
    if (last?.[0] !== 'run' || last[1] !== sql) return this.write(['run', sql, [parameters]]);
    last[2].push(parameters);
    this.wrote();
  }

  wipe(): void {
    if (this.filling.wipes || this.ended) return;
    this.filling.wipes = true;
    this.write(['wipe']);
    this.rewriting ??= this.clock.after(REWRITE_DELAY, () => {
      this.rewriting = undefined;
      this.write(['rewrite']);
    });
  }

  select<Row>(sql: string, ...parameters: Cell[]): Promise<Row[]> {
    return this.query(['select', sql, parameters]);
  }

  async read(log: string, range: LogRange): Promise<LogEntry[]> {
    return (await this.query<Row[]>(['read', log, range])).map(({ position, expires, head, body }) => {
      const { event: init, note } = parseJson(head, MAX_STORED_DEPTH) as Head;
      const event =
        init &&
        new TocsinEvent({ ...init, body: body ?? new Uint8Array() }, init.sequence, init.arrival, '', this.origin);
      return { position, event, note, expires: expires ?? undefined };
    });
  }

  expire(log: string, now: number, after = 0): Promise<LogSize> {
    return this.query(['expire', log, now, after]);
  }

  async sizes(prefix: string): Promise<Map<string, LogSize>> {
    return new Map(await this.query<[string, LogSize][]>(['sizes', prefix]));
  }

  saved(): Promise<void> {
    const failure = this.ended ?? this.failure;
    if (failure) return Promise.reject(failure);
    if (this.resting) this.hurry();
    return this.unsaved?.saved() ?? Promise.resolve();
  }

  whenSaved(callback: () => void): void {
    const { unsaved } = this;
    if (unsaved) unsaved.callbacks.push(callback);
    else if (!this.ended) callback();
  }

  beforeCommit(callback: () => void): void {
    // An empty write, so that whoever waits for the disk waits for this batch.
    if (this.filling.writes.length) this.wrote();
    else this.write(['run', '', []]);
    this.filling.lastWords.add(callback);
  }

  get isAtLeisure(): boolean {
    return this.leisure !== undefined;
  }

  /** What the work writes may wait for so many milliseconds, unless something else is written, read or waited for. */
  atLeisure(wait: () => number, work: () => void): void {
    this.leisure = wait;
    try {
      work();
    } finally {
      this.leisure = undefined;
    }
  }

  beforeEachCommit(callback: () => void): void {
    this.beforeEach.push(callback);
  }

  writeEvents(write: LogWrite): void {
    this.write(write);
  }

  queryEvents<Answer>(query: LogQuery): Promise<Answer> {
    return this.query(query);
  }

  close(): Promise<void> {
    this.closing = true;
    this.scheduled?.dispose();
    this.scheduled = undefined;
    this.schedule();
    return this.exited;
  }

  protected isWriting(collection: string): boolean {
    return [this.flying, this.filling].some((batch) => batch?.writes.some(([, name]) => name === collection));
  }

  /** The last batch whose writes are not yet known to be on disk. */
  private get unsaved(): Pending | undefined {
    return this.filling.writes.length ? this.filling : this.flying?.writes.length ? this.flying : undefined;
  }

  private write(write: Write): void {
    if (this.ended) return;
    this.filling.writes.push(write);
    this.wrote();
  }

  private wrote(): void {
    const { leisure, filling } = this;
    this.writes++;
    if (leisure && (this.resting || filling.isDue)) return;
    const wait = leisure?.();
    if (wait) this.resting = this.clock.after(wait, () => this.hurry());
    else if (!filling.isDue) this.hurry();
  }

  private hurry(): void {
    this.resting?.dispose();
    [this.resting, this.filling.isDue] = [undefined, true];
    this.schedule();
  }

  protected query<T>(query: Query): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.ended) throw this.ended;
      this.filling.queries.push({ query, resolve: resolve, reject });
      this.hurry();
    });
  }

  /** Never within the turn that asked, which is what keeps one turn's writes together. */
  private schedule(): void {
    const { writes, queries } = this.filling;
    if (this.flying || this.scheduled || this.ended || !(writes.length || queries.length || this.closing)) return;
    if (this.resting && !this.closing) return;
    if (this.refusal && !this.closing) this.scheduled = this.clock.after(RETRY_DELAY, () => this.send());
    else {
      const immediate = setImmediate(() => this.send());
      this.scheduled = { dispose: () => clearImmediate(immediate) };
    }
  }

  private send(): void {
    for (const callback of this.filling.lastWords) this.call(callback);
    if (this.filling.writes.length || this.closing) for (const callback of this.beforeEach) this.call(callback);
    const batch = (this.flying = this.filling);
    this.filling = new Pending();
    this.scheduled = undefined;
    // In one buffer, since sending a view to another thread would copy all of the buffer behind it.
    const bodies = new Uint8Array(batch.bodies.reduce((length, body) => length + body.length, 0));
    batch.bodies.reduce((offset, body) => (bodies.set(body, offset), offset + body.length), 0);
    const message: Batch = {
      writes: batch.writes,
      bodies,
      queries: batch.queries.map(({ query }) => query),
      close: this.closing,
    };
    this.disk.commit(message).then(
      (reply) => this.receive(reply, message.close),
      (error: unknown) => this.end(`The store takes nothing more. ${messageOf(error)}`),
    );
  }

  private receive({ error, wipeError, answers }: Reply, isLast: boolean): void {
    const batch = this.flying!;
    if (wipeError !== undefined && !this.refusal)
      this.log.warn(`Copies of what was removed may stay in the database until the broker stops: ${wipeError}.`);
    if (error === undefined) {
      if (this.refusal) this.log.info('The disk takes writes again.');
      this.refusal = undefined;
      // A callback may ask to be called again, and that must come after those that are already here.
      for (const callback of batch.callbacks) this.call(callback);
      batch.promise?.resolve();
    } else this.refused(batch, error);
    this.flying = undefined;
    for (const [index, { value, error }] of answers.entries()) {
      if (error === undefined) batch.queries[index]!.resolve(value);
      else batch.queries[index]!.reject(new UnavailableError(`The store cannot be read: ${error}.`));
    }
    if (isLast) this.end();
    else this.schedule();
  }

  private call(callback: () => void): void {
    try {
      callback();
    } catch (error) {
      this.log.error(`A delivery failed after it was saved: ${messageOf(error)}`);
    }
  }

  private refused(batch: Pending, error: string): void {
    const { filling } = this;
    const failure = new UnavailableError(
      `The disk refuses writes (${error}), so nothing durable is accepted. Free some space, then try again.`,
    );
    if (!this.refusal) this.log.error(failure.message);
    this.refusal = failure;
    batch.giveUp(failure);
    filling.giveUp(failure);
    filling.writes = batch.writes.concat(filling.writes);
    filling.bodies = batch.bodies.concat(filling.bodies);
    filling.callbacks = batch.callbacks.concat(filling.callbacks);
  }

  private end(why = 'The store is closed.'): void {
    this.ended = this.refusal = new UnavailableError(why);
    this.scheduled?.dispose();
    this.rewriting?.dispose();
    this.resting?.dispose();
    for (const { promise, queries } of [this.filling, ...(this.flying ? [this.flying] : [])]) {
      promise?.reject(this.ended);
      for (const query of queries) query.reject(this.ended);
    }
    this.filling = new Pending();
    this.flying = undefined;
    this.exit();
  }
}
