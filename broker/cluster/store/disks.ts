/** The store's two ways to the cluster: the steward's, which writes, and that of any other node, which only reads. */
import {
  Signal,
  UnavailableError,
  every,
  systemClock,
  type Clock,
  type Disposable,
  type EventOrigin,
  type Log,
  type TocsinError,
} from '../../../sdk/internal.ts';
import type { Batch, Disk, Reply } from '../../kernel/store/batch.ts';
import { SqliteStore } from '../../kernel/store/sqlite-store.ts';
import type { HeldLease } from '../lease.ts';
import type { Member } from '../member.ts';
import { writeFrame } from '../nats/frame.ts';
import { PATIENCE } from '../nats/nats.ts';
import type { Place, StewardRecord } from '../records.ts';
import { beatInterval } from '../roster.ts';
import type { Shipped } from '../packing.ts';
import { changesSomething, isPlaceholder, packBatch } from './batches.ts';

const STALLED = new UnavailableError(
  'This node cannot reach the cluster just now, so nothing durable is accepted. Try again.',
);

/** Writes are left out. They are the steward's to make, and it makes them from the same stream. */
class ReadingDisk implements Disk {
  constructor(private readonly member: Member) {}

  get failure(): TocsinError | undefined {
    return this.member.nats.failure;
  }

  async commit({ queries }: Batch): Promise<Reply> {
    const { answers } = await this.member.replica.ask(queries.filter((query) => !changesSomething(query)));
    const unchanged = ([kind]: Batch['queries'][number]): unknown => (kind === 'expire' ? { count: 0, bytes: 0 } : []);
    return {
      answers: queries.map((query) => (changesSomething(query) ? { value: unchanged(query) } : answers.shift()!)),
    };
  }
}

export class ReadingStore extends SqliteStore {
  constructor(member: Member, origin: EventOrigin, clock: Clock, log: Log) {
    super(new ReadingDisk(member), origin, clock, log);
  }

  // These two come with events, and are not worth encoding only to be left out.
  override put(): void {}
  override append(): void {}
}

/** Each batch is one entry, written under the steward's lease, and only then applied to this node's copy. */
export class StewardDisk implements Disk, Disposable {
  readonly stalled = new Signal<TocsinError>();
  /** How far the stream has been delivered. It is stored with each batch, so that a successor goes on from just there. */
  delivered: () => Place;
  /** Stores the events that belong in the same entry as a batch. */
  ship: () => Promise<Shipped> | undefined = () => undefined;
  /** When it began the batch that is not yet in the stream. */
  shippingSince = Infinity;
  /** Whether the store has sent all its writes. */
  isSaved = (): boolean => false;
  private batches = 0;
  private isRenewing = false;
  private isStalled = false;
  private readonly timers: Disposable[];

  /** @param renewed When its claim was sent. */
  constructor(
    private readonly member: Member,
    readonly lease: HeldLease<StewardRecord>,
    private renewed: number,
  ) {
    this.delivered = () => lease.record.delivered;
    this.timers = [
      every(systemClock, beatInterval(member.lease), () => void this.renew()),
      member.nats.lost.listen((failure) => this.stalled.emit(failure)),
    ];
  }

  get failure(): TocsinError | undefined {
    return this.member.nats.failure ?? (this.lease.isOver || this.isStalled ? STALLED : undefined);
  }

  /** No other node takes over sooner than a whole lease after the last renewal. */
  get isInDoubt(): boolean {
    return performance.now() - this.renewed > this.member.lease;
  }

  async commit(batch: Batch): Promise<Reply> {
    const { replica, id } = this.member;
    if (!batch.writes.length && !batch.queries.some(changesSomething)) return replica.ask(batch.queries);
    // Most batches only carry events, and no copy of the store need hear of those.
    const isEmpty = batch.writes.every(isPlaceholder) && !batch.queries.some(changesSomething);
    const [number, writes, delivered] = [
      ++this.batches,
      isEmpty ? new Uint8Array() : packBatch(batch),
      this.delivered(),
    ];
    const reply = isEmpty ? () => replica.ask(batch.queries) : replica.expect(id, number, { ...batch, close: false });
    const patience = systemClock.after(PATIENCE, () => {
      this.isStalled = true;
      this.stalled.emit(STALLED);
    });
    this.shippingSince = performance.now();
    try {
      const { contents, bytes = new Uint8Array() } = (await this.ship()) ?? {};
      await this.write({ delivered, batch: number }, (record) =>
        writeFrame({ ...record, ...contents, batchBytes: writes.length }, writes, bytes),
      );
    } finally {
      patience.dispose();
      this.shippingSince = Infinity;
    }
    this.isStalled = false;
    return reply();
  }

  /** Rejects, and ends the node's term, if the lease is lost. */
  async write(changes: Partial<StewardRecord>, frameOf: (record: StewardRecord) => Buffer = writeFrame): Promise<void> {
    const { lease, member } = this;
    let [sent, head] = [0, lease.record];
    try {
      const position = await lease.write(changes, (record) => {
        [sent, head] = [performance.now(), record];
        return frameOf(record);
      });
      this.renewed = sent;
      await member.replica.apply({ position, head });
    } catch (error) {
      member.fail(error);
      throw error;
    }
  }

  dispose(): void {
    for (const timer of this.timers) timer.dispose();
  }

  private async renew(): Promise<void> {
    if (this.isRenewing || performance.now() - this.renewed < beatInterval(this.member.lease) / 2) return;
    this.isRenewing = true;
    // With how far it has delivered, if no write of that waits, so that the parcels of a quiet store are trimmed too.
    await this.write(this.isSaved() ? { delivered: this.delivered() } : {}).catch(() => undefined);
    this.isRenewing = false;
  }
}
