import { setImmediate as nextTurn } from 'node:timers/promises';
import { UnavailableError, systemClock, type Counter, type TocsinError } from '../../../sdk/internal.ts';
import type { Store } from '../../kernel/store/store.ts';
import type { Member } from '../member.ts';
import { writeFrame } from '../nats/frame.ts';
import { PATIENCE } from '../nats/nats.ts';
import type { Packed } from '../packing.ts';
import { EVENTS } from '../records.ts';
import type { LeasedDisk } from '../store/disks.ts';
import { sum } from '../sum.ts';
import { Pacer } from './pacer.ts';
import type { Shipper } from './shipper.ts';

const MAX_WAITING_BYTES = 64 * 2 ** 20;
/** About what an event takes beside its body. */
const EVENT_BYTES = 150;
const OVERLOADED = new UnavailableError(
  'Events come faster than the cluster stores them. Send more slowly, or wait for acknowledgements.',
);

const STOPPING = new UnavailableError('This node is stopping. Use another.');

const TOO_SLOW = new UnavailableError('This node took too long to store the event. Send it again.');
/** In milliseconds. A batch that is stored within this cannot be void, since the steward's rounds are further apart. */
const PROMPT = 400;

/**
 * Resolves once this node has delivered the entry at a position, so that a publisher who is acknowledged finds its event. False if
 * it has stopped before that, or the entry is void.
 */
type Read = (position: number) => Promise<boolean>;

class Batch {
  readonly events: Packed[] = [];
  bytes = 0;
  resolve!: () => void;
  reject!: (error: unknown) => void;
  readonly saved = new Promise<void>((resolve, reject) => ([this.resolve, this.reject] = [resolve, reject]));

  constructor() {
    // Not every publisher asks for an acknowledgement.
    this.saved.catch(() => undefined);
  }
}

/**
 * Takes events to the stream. One batch is on its way while the next fills, which keeps their order.
 *
 * Once it has a store, they go in the same entry as that store's writes of the turn. So a collector's place in its file, or the id of
 * a QoS 2 publish, is stored with its events or not at all, and a node that has lost the store's lease publishes nothing.
 */
export class Feed {
  private readonly waiting: Batch[] = [];
  private readonly pacer = new Pacer(systemClock);
  private bytes = 0;
  private isSameTurn = false;
  private sending: Promise<void> | undefined;
  private store: Store | undefined;
  /** Those that wait for the store to write again. */
  private readonly refused: Batch[] = [];
  private attempt: { abort: AbortController; done: Promise<void> } | undefined;
  private closed: UnavailableError | undefined;
  /** Where the stream stood when NATS last failed to take a batch. Until it moves, nobody else is kept waiting. */
  private stalled: { error: TocsinError; position: number } | undefined;

  constructor(
    private readonly member: Member,
    private readonly read: Read,
    private readonly shipper: Shipper,
    private readonly lost: Counter,
  ) {}

  /** Set while it takes nothing. */
  get failure(): TocsinError | undefined {
    const { nats, tail } = this.member;
    const stall = this.stalled?.position === tail.position ? this.stalled.error : undefined;
    const own = this.store ? this.store.failure : (this.closed ?? nats.failure ?? stall);
    return own ?? (this.bytes > MAX_WAITING_BYTES ? OVERLOADED : undefined);
  }

  /** A batch that is on its way by itself. No store may be attached meanwhile, or later events could overtake it. */
  get underWay(): Promise<void> | undefined {
    return this.attempt?.done;
  }

  attach(store: Store, disk: LeasedDisk): void {
    this.store = store;
    // Whoever makes the store commit, all that waits goes along.
    disk.takeEvents = () => {
      const batches = [...this.refused.splice(0), ...this.take(Infinity)];
      const saved = batches.length ? store.saved().then(() => this.read(disk.lease.position)) : undefined;
      for (const { resolve, reject } of batches) saved!.then(() => resolve(), reject);
      return () => this.shipper.ship(batches.flatMap(({ events }) => events));
    };
  }

  /** Resolves when NATS has stored it. If it rejects, it may be stored all the same. */
  add(event: Packed): Promise<void> {
    const bytes = event.body.length + EVENT_BYTES;
    let batch = this.waiting.at(-1);
    // What one turn adds stays in one entry, as a transaction needs.
    if (!batch || (!this.isSameTurn && batch.bytes + bytes > this.member.nats.maxBytes))
      this.waiting.push((batch = new Batch()));
    if (!this.isSameTurn) queueMicrotask(() => (this.isSameTurn = false));
    this.isSameTurn = true;
    batch.events.push(event);
    batch.bytes += bytes;
    this.bytes += bytes;
    this.pacer.added();
    if (this.waiting.length > 1) this.pacer.hurry();
    if (this.store?.isAtLeisure) this.store.beforeCommit(() => undefined);
    else this.sending ??= this.run();
    return batch.saved;
  }

  /** Resolves when all is sent, or the signal aborts. A store sends the rest as it closes. */
  async close(signal: AbortSignal): Promise<void> {
    this.pacer.hurry();
    if (this.store) return void (this.waiting.length && this.store.beforeCommit(() => undefined));
    this.closed = STOPPING;
    const giveUp = (): void => {
      this.attempt?.abort.abort();
      this.refuse(this.take(Infinity), STOPPING);
    };
    if (signal.aborted) giveUp();
    signal.addEventListener('abort', giveUp);
    await this.sending;
  }

  private take(count: number): Batch[] {
    const batches = this.waiting.splice(0, count);
    this.bytes -= sum(batches.map(({ bytes }) => bytes));
    if (batches.length) this.pacer.sent(sum(batches.map(({ events }) => events.length)));
    return batches;
  }

  private async run(): Promise<void> {
    do {
      if (this.waiting.length === 1) await this.pacer.due();
      await nextTurn();
      if (this.waiting.length) await (this.store ? this.commit(this.store) : this.sendAlone());
      this.pacer.landed();
    } while (this.waiting.length);
    this.sending = undefined;
  }

  private async commit(store: Store): Promise<void> {
    store.beforeCommit(() => undefined);
    try {
      await store.saved();
    } catch (error) {
      // They go all the same when the store can write again, with the writes that they belong with.
      for (const batch of this.take(Infinity)) {
        batch.reject(error);
        this.refused.push(batch);
      }
    }
  }

  private async sendAlone(): Promise<void> {
    const abort = new AbortController();
    const timer = setTimeout(() => abort.abort(), PATIENCE);
    this.attempt = { abort, done: this.append(this.take(1)[0]!, abort.signal).then(() => (this.attempt = undefined)) };
    await this.attempt.done;
    clearTimeout(timer);
  }

  private async append(batch: Batch, signal: AbortSignal): Promise<void> {
    const { stream, space, tail } = this.member;
    const began = performance.now();
    try {
      // What room is left is for the cluster's own writes, and for the letters that empty a queue.
      if (space.failure && !batch.events.some(({ letter }) => letter)) throw space.failure;
      const { contents, parts } = await this.shipper.ship(batch.events, signal);
      const reading = this.read(await stream.append(EVENTS, writeFrame(contents, ...parts), signal));
      if (contents!.shipment && performance.now() - began > PROMPT && !(await reading)) throw TOO_SLOW;
      void reading.then(batch.resolve);
    } catch (error) {
      if (signal.aborted && error instanceof UnavailableError) this.stalled = { error, position: tail.position };
      // Those behind it too, or a publisher's later event could get in without its earlier one.
      this.refuse([batch, ...this.take(Infinity)], error);
    }
  }

  private refuse(batches: Batch[], error: unknown): void {
    for (const batch of batches) {
      this.lost.add(batch.events.length);
      batch.reject(error);
    }
  }
}
