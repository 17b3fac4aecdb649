/** A store's ways to the cluster: under a lease, which writes, and that of a node which is not the steward, and only reads. */
import { Signal, UnavailableError, every, systemClock } from '../../../sdk/internal.ts';
import type { Clock, Disposable, EventOrigin, Log, TocsinError } from '../../../sdk/internal.ts';
import type { Batch, Disk, Query, Reply } from '../../kernel/store/batch.ts';
import { SqliteStore } from '../../kernel/store/sqlite-store.ts';
import type { LogEntry } from '../../kernel/store/store.ts';
import type { HeldLease, Load } from '../lease.ts';
import type { Member } from '../member.ts';
import { PATIENCE } from '../nats/nats.ts';
import type { Contents, Place, StewardRecord, StoreRecord } from '../records.ts';
import { beatInterval } from '../roster.ts';
import { changesSomething, isPlaceholder, packBatch } from './batches.ts';

const STALLED = new UnavailableError(
  'This node cannot reach the cluster just now, so nothing durable is accepted. Try again.',
);

/** Stores the events that belong in the same entry as a batch. */
export type Ship = () => Promise<{ contents?: Contents; parts: Uint8Array[] }>;

/** Each batch is one entry, written under the store's lease. */
export abstract class LeasedDisk<Record extends StoreRecord = StoreRecord> implements Disk, Disposable {
  readonly stalled = new Signal<TocsinError>();
  /** How far the stream has been delivered. It is stored with each batch, so that a successor goes on from just there. */
  delivered: () => Place;
  takeEvents = (): Ship => () => Promise.resolve({ parts: [] });
  protected readonly resources: Disposable[];
  private isStalled = false;

  constructor(
    protected readonly member: Member,
    readonly lease: HeldLease<Record>,
  ) {
    this.delivered = () => lease.record.delivered;
    this.resources = [member.nats.lost.listen((failure) => this.stalled.emit(failure))];
  }

  get failure(): TocsinError | undefined {
    return this.member.nats.failure ?? (this.lease.isOver || this.isStalled ? STALLED : undefined);
  }

  abstract get isInDoubt(): boolean;

  async commit(batch: Batch): Promise<Reply> {
    const changes = batch.queries.some(changesSomething);
    if (!batch.writes.length && !changes) return this.ask(batch.queries);
    // Most batches only carry events, and no copy of the store need hear of those.
    const isEmpty = batch.writes.every(isPlaceholder) && !changes;
    const patience = systemClock.after(PATIENCE, () => {
      this.isStalled = true;
      this.stalled.emit(STALLED);
    });
    try {
      const own = isEmpty ? undefined : { ...batch, close: false };
      return (await this.save(own, this.delivered(), this.takeEvents())) ?? (await this.ask(batch.queries));
    } finally {
      patience.dispose();
      this.isStalled = false;
    }
  }

  dispose(): void {
    for (const each of this.resources) each.dispose();
  }

  protected abstract ask(queries: Query[]): Promise<Reply>;

  /** Gives the reply, if there is a batch. */
  protected abstract save(batch: Batch | undefined, delivered: Place, ship: Ship): Promise<Reply | undefined>;
}

/** The shared store's batches are in the entries themselves, and every node applies them to its copy. */
export class StewardDisk extends LeasedDisk<StewardRecord> {
  /** Whether the store has sent all its writes. */
  isSaved = (): boolean => false;
  private batches = 0;
  private isRenewing = false;

  /** @param renewed When its claim was sent. */
  constructor(
    member: Member,
    lease: HeldLease<StewardRecord>,
    private renewed: number,
  ) {
    super(member, lease);
    this.resources.push(every(systemClock, beatInterval(member.lease), () => void this.renew()));
  }

  /** No other node takes over sooner than a whole lease after the last renewal. */
  get isInDoubt(): boolean {
    return performance.now() - this.renewed > this.member.lease;
  }

  /** Rejects, and ends the node's term, if the lease is lost. */
  async write(changes: Partial<StewardRecord>, load?: () => Promise<Load<StewardRecord>>): Promise<void> {
    const { lease, member } = this;
    let [sent, head] = [0, lease.record];
    try {
      const position = await lease.write(changes, async (record) => {
        const loaded = (await load?.()) ?? {};
        [sent, head] = [performance.now(), record];
        return loaded;
      });
      this.renewed = sent;
      await member.replica.apply({ position, head });
    } catch (error) {
      member.fail(error);
      throw error;
    }
  }

  protected ask(queries: Query[]): Promise<Reply> {
    return this.member.replica.ask(queries);
  }

  protected async save(batch: Batch | undefined, delivered: Place, ship: Ship): Promise<Reply | undefined> {
    const { replica, id } = this.member;
    const [number, writes] = [++this.batches, batch ? packBatch(batch) : new Uint8Array()];
    const reply = batch && replica.expect(id, number, batch);
    await this.write({ delivered, batch: number }, async () => {
      const { contents, parts } = await ship();
      return { contents: { ...contents, batchBytes: writes.length }, parts: [writes, ...parts] };
    });
    return reply?.();
  }

  private async renew(): Promise<void> {
    if (this.isRenewing || performance.now() - this.renewed < beatInterval(this.member.lease) / 2) return;
    this.isRenewing = true;
    // With how far it has delivered, if no write of that waits, so that the parcels of a quiet store are trimmed too.
    await this.write(this.isSaved() ? { delivered: this.delivered() } : {}).catch(() => undefined);
    this.isRenewing = false;
  }
}

/** Until the node is the steward, writes are left out. They are the steward's to make, and it makes them from the same stream. */
class SharedDisk implements Disk {
  readonly stalled = new Signal<TocsinError>();
  steward: StewardDisk | undefined;

  constructor(private readonly member: Member) {}

  get failure(): TocsinError | undefined {
    return (this.steward ?? this.member.nats).failure;
  }

  get isInDoubt(): boolean {
    return this.steward?.isInDoubt ?? false;
  }

  async commit(batch: Batch): Promise<Reply> {
    if (this.steward) return this.steward.commit(batch);
    const { queries } = batch;
    const { answers } = await this.member.replica.ask(queries.filter((query) => !changesSomething(query)));
    const unchanged = ([kind]: Query): unknown => (kind === 'expire' ? { count: 0, bytes: 0 } : []);
    return {
      answers: queries.map((query) => (changesSomething(query) ? { value: unchanged(query) } : answers.shift()!)),
    };
  }
}

/** The store of which every node has a copy. */
export class SharedStore extends SqliteStore {
  private readonly shared: SharedDisk;

  constructor(
    private readonly member: Member,
    origin: EventOrigin,
    clock: Clock,
    log: Log,
  ) {
    const shared = new SharedDisk(member);
    super(shared, origin, clock, log);
    this.shared = shared;
  }

  /** No write may be waiting, since it would be kept. */
  writeTo(disk: StewardDisk): void {
    this.shared.steward = disk;
    disk.isSaved = () => this.isSaved;
    disk.stalled.listen((failure) => this.shared.stalled.emit(failure));
  }

  // These two are not worth encoding only to be left out.
  override put(collection: string, key: string, value: unknown): void {
    if (this.shared.steward) super.put(collection, key, value);
  }

  override append(log: string, entry: LogEntry): void {
    if (this.shared.steward) super.append(log, entry);
  }

  /** A node that becomes the steward reads one collection after another, and none need wait for NATS to store writes to the rest. */
  protected override async query<T>(query: Query): Promise<T> {
    if (query[0] !== 'list' || this.isWriting(query[1])) return super.query(query);
    const [{ value, error } = {}] = (await this.member.replica.ask([query])).answers;
    return error === undefined ? (value as T) : super.query(query);
  }
}
