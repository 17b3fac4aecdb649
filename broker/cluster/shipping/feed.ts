import { setImmediate as nextTurn } from 'node:timers/promises';
import { UnavailableError, type Counter, type TocsinError } from '../../../sdk/internal.ts';
import type { Store } from '../../kernel/store/store.ts';
import type { Member } from '../member.ts';
import { writeFrame } from '../nats/frame.ts';
import { PATIENCE } from '../nats/nats.ts';
import type { Packed } from '../packing.ts';
import { EVENTS } from '../records.ts';
import type { StewardDisk } from '../store/disks.ts';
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

/** Takes a node's events to the stream. */
export interface Feed {
  /** Set while it takes nothing. */
  readonly failure: TocsinError | undefined;
  /** Resolves when NATS has stored it. If it rejects, it may be stored all the same. */
  add(event: Packed): Promise<void>;
  /** Resolves when all is sent, or the signal aborts. */
  close(signal: AbortSignal): Promise<void>;
}

/**
 * The steward's events go in the same entry as the store's writes of that turn. So a collector's place in its file, or the
 * id of a QoS 2 publish, is stored with its events or not at all, and a steward that has lost its lease publishes nothing.
 */
export class StewardFeed implements Feed {
  private events: Packed[] = [];
  private bytes = 0;
  private saved: Promise<void> | undefined;

  constructor(
    private readonly store: Store,
    private readonly disk: StewardDisk,
    private readonly read: Read,
    ship: (events: Packed[]) => ReturnType<Shipper['ship']>,
  ) {
    disk.ship = () => {
      const { events } = this;
      [this.events, this.bytes, this.saved] = [[], 0, undefined];
      return events.length ? ship(events) : undefined;
    };
  }

  get failure(): TocsinError | undefined {
    return this.store.failure ?? (this.bytes > MAX_WAITING_BYTES ? OVERLOADED : undefined);
  }

  add(event: Packed): Promise<void> {
    this.events.push(event);
    this.bytes += event.body.length + EVENT_BYTES;
    if (this.saved) return this.saved;
    this.store.beforeCommit(() => undefined);
    const saved = (this.saved = this.store.saved().then(async () => void (await this.read(this.disk.lease.position))));
    // Not every publisher asks for an acknowledgement, and those who come after a stall may be luckier.
    saved.catch(() => this.saved === saved && (this.saved = undefined));
    return saved;
  }

  /** The store sends the rest as it closes. */
  close(): Promise<void> {
    return Promise.resolve();
  }
}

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

/** One batch is on its way while the next fills, which keeps their order. */
export class NodeFeed implements Feed {
  private readonly waiting: Batch[] = [];
  private bytes = 0;
  private sending: Promise<void> | undefined;
  private attempt: AbortController | undefined;
  private closed: UnavailableError | undefined;
  /** Where the stream stood when NATS last failed to take a batch. Until it moves, nobody else is kept waiting. */
  private stalled: { error: TocsinError; position: number } | undefined;

  constructor(
    private readonly member: Member,
    private readonly read: Read,
    private readonly shipper: Shipper,
    private readonly lost: Counter,
  ) {}

  get failure(): TocsinError | undefined {
    const { nats, tail } = this.member;
    const stall = this.stalled?.position === tail.position ? this.stalled.error : undefined;
    return this.closed ?? nats.failure ?? stall ?? (this.bytes > MAX_WAITING_BYTES ? OVERLOADED : undefined);
  }

  add(event: Packed): Promise<void> {
    const bytes = event.body.length + EVENT_BYTES;
    let batch = this.waiting.at(-1);
    if (!batch || batch.bytes + bytes > this.member.nats.maxBytes / 2) this.waiting.push((batch = new Batch()));
    batch.events.push(event);
    batch.bytes += bytes;
    this.bytes += bytes;
    this.sending ??= this.send();
    return batch.saved;
  }

  async close(signal: AbortSignal): Promise<void> {
    this.closed = STOPPING;
    const giveUp = (): void => {
      this.attempt?.abort();
      this.refuse(this.waiting.splice(0), STOPPING);
    };
    if (signal.aborted) giveUp();
    signal.addEventListener('abort', giveUp);
    await this.sending;
  }

  private async send(): Promise<void> {
    await nextTurn();
    for (let batch; (batch = this.waiting.shift());) {
      const attempt = (this.attempt = new AbortController());
      const timer = setTimeout(() => attempt.abort(), PATIENCE);
      const began = performance.now();
      try {
        // What is left of the reserve is for the cluster's own writes.
        if (this.member.space.failure) throw this.member.space.failure;
        const { contents, bytes } = await this.shipper.ship(batch.events, attempt.signal);
        const position = await this.member.stream.append(EVENTS, writeFrame(contents, bytes), attempt.signal);
        const reading = this.read(position);
        if (contents.shipment && performance.now() - began > PROMPT && !(await reading)) throw TOO_SLOW;
        this.bytes -= batch.bytes;
        void reading.then(batch.resolve);
      } catch (error) {
        if (attempt.signal.aborted && error instanceof UnavailableError)
          this.stalled = { error, position: this.member.tail.position };
        // Those behind it too, or a publisher's later event could get in without its earlier one.
        this.refuse([batch, ...this.waiting.splice(0)], error);
      }
      clearTimeout(timer);
    }
    this.sending = undefined;
  }

  private refuse(batches: Batch[], error: unknown): void {
    for (const batch of batches) {
      this.bytes -= batch.bytes;
      this.lost.add(batch.events.length);
      batch.reject(error);
    }
  }
}
