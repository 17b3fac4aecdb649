import { setImmediate as nextTurn } from 'node:timers/promises';
import { UnavailableError, systemClock, type Counter, type TocsinError } from '../../../sdk/internal.ts';
import type { Store } from '../../kernel/store/store.ts';
import type { Member } from '../member.ts';
import { writeFrame } from '../nats/frame.ts';
import { PATIENCE } from '../nats/nats.ts';
import type { Packed } from '../packing.ts';
import { EVENTS } from '../records.ts';
import type { StewardDisk } from '../store/disks.ts';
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

/** Takes a node's events to the stream. One batch is on its way while the next fills, which keeps their order. */
export abstract class Feed {
  protected readonly waiting: Batch[] = [];
  protected readonly pacer = new Pacer(systemClock);
  protected bytes = 0;
  protected sending: Promise<void> | undefined;

  constructor(private readonly batchBytes: number) {}

  /** Set while it takes nothing. */
  get failure(): TocsinError | undefined {
    return this.bytes > MAX_WAITING_BYTES ? OVERLOADED : undefined;
  }

  /** Resolves when NATS has stored it. If it rejects, it may be stored all the same. */
  add(event: Packed): Promise<void> {
    const bytes = event.body.length + EVENT_BYTES;
    let batch = this.waiting.at(-1);
    if (!batch || batch.bytes + bytes > this.batchBytes) this.waiting.push((batch = new Batch()));
    batch.events.push(event);
    batch.bytes += bytes;
    this.bytes += bytes;
    this.pacer.added();
    if (this.waiting.length > 1) this.pacer.hurry();
    this.sending ??= this.run();
    return batch.saved;
  }

  /** Resolves when all is sent, or the signal aborts. */
  abstract close(signal: AbortSignal): Promise<void>;

  /** Sends the first of the batches that wait, or more. It never rejects. */
  protected abstract send(): Promise<void>;

  protected take(count: number): Batch[] {
    const batches = this.waiting.splice(0, count);
    this.bytes -= sum(batches.map(({ bytes }) => bytes));
    if (batches.length) this.pacer.sent(sum(batches.map(({ events }) => events.length)));
    return batches;
  }

  private async run(): Promise<void> {
    do {
      if (this.waiting.length === 1) await this.pacer.due();
      await nextTurn();
      if (this.waiting.length) await this.send();
      this.pacer.landed();
    } while (this.waiting.length);
    this.sending = undefined;
  }
}

/**
 * The steward's events go in the same entry as the store's writes of that turn. So a collector's place in its file, or the
 * id of a QoS 2 publish, is stored with its events or not at all, and a steward that has lost its lease publishes nothing.
 */
export class StewardFeed extends Feed {
  private readonly refused: Batch[] = [];

  constructor(
    member: Member,
    private readonly store: Store,
    disk: StewardDisk,
    read: Read,
    shipper: Shipper,
  ) {
    super(member.nats.maxBytes);
    // Whoever makes the store commit, all that waits goes along.
    disk.ship = () => {
      this.waiting.unshift(...this.refused.splice(0));
      const batches = this.take(Infinity);
      if (!batches.length) return undefined;
      const saved = store.saved().then(() => read(disk.lease.position));
      for (const { resolve, reject } of batches) saved.then(() => resolve(), reject);
      return shipper.ship(
        batches.flatMap(({ events }) => events),
        member.signal,
      );
    };
  }

  override get failure(): TocsinError | undefined {
    return this.store.failure ?? super.failure;
  }

  /** The store sends the rest as it closes. */
  close(): Promise<void> {
    if (this.waiting.length) this.store.beforeCommit(() => undefined);
    return Promise.resolve();
  }

  protected async send(): Promise<void> {
    const { store, waiting } = this;
    store.beforeCommit(() => undefined);
    try {
      await store.saved();
    } catch (error) {
      // They go all the same when the store can write again, with the writes that they belong with.
      for (const batch of waiting.splice(0)) {
        batch.reject(error);
        this.refused.push(batch);
      }
    }
  }
}

export class NodeFeed extends Feed {
  private attempt: AbortController | undefined;
  private closed: UnavailableError | undefined;
  /** Where the stream stood when NATS last failed to take a batch. Until it moves, nobody else is kept waiting. */
  private stalled: { error: TocsinError; position: number } | undefined;

  constructor(
    private readonly member: Member,
    private readonly read: Read,
    private readonly shipper: Shipper,
    private readonly lost: Counter,
  ) {
    super(member.nats.maxBytes);
  }

  override get failure(): TocsinError | undefined {
    const { nats, tail } = this.member;
    const stall = this.stalled?.position === tail.position ? this.stalled.error : undefined;
    return this.closed ?? nats.failure ?? stall ?? super.failure;
  }

  async close(signal: AbortSignal): Promise<void> {
    this.closed = STOPPING;
    this.pacer.hurry();
    const giveUp = (): void => {
      this.attempt?.abort();
      this.refuse(this.take(Infinity), STOPPING);
    };
    if (signal.aborted) giveUp();
    signal.addEventListener('abort', giveUp);
    await this.sending;
  }

  protected async send(): Promise<void> {
    const { stream, space, tail } = this.member;
    const batch = this.take(1)[0]!;
    const attempt = (this.attempt = new AbortController());
    const [timer, began] = [setTimeout(() => attempt.abort(), PATIENCE), performance.now()];
    try {
      // What room is left is for the cluster's own writes.
      if (space.failure) throw space.failure;
      const { contents, bytes } = await this.shipper.ship(batch.events, attempt.signal);
      const reading = this.read(await stream.append(EVENTS, writeFrame(contents, bytes), attempt.signal));
      if (contents.shipment && performance.now() - began > PROMPT && !(await reading)) throw TOO_SLOW;
      void reading.then(batch.resolve);
    } catch (error) {
      if (attempt.signal.aborted && error instanceof UnavailableError)
        this.stalled = { error, position: tail.position };
      // Those behind it too, or a publisher's later event could get in without its earlier one.
      this.refuse([batch, ...this.take(Infinity)], error);
    }
    clearTimeout(timer);
  }

  private refuse(batches: Batch[], error: unknown): void {
    for (const batch of batches) {
      this.lost.add(batch.events.length);
      batch.reject(error);
    }
  }
}
