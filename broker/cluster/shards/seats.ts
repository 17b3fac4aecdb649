/**
 * The two ends of a consumer whose queue is in a shard. The consumer's end says how many events it may take, the queue's end offers
 * up to so many, and the answer says which were taken. What becomes of those goes through the stream, so that it is stored with
 * whatever the consumer publishes in the same turn.
 */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { fromRecord, toRecord } from '../../../sdk/internal.ts';
import type {
  Consumer,
  Consumption,
  Delivery,
  EventOrigin,
  EventRecord,
  TocsinEvent,
  Trunk,
} from '../../../sdk/internal.ts';
import type { EventQueue, Handout } from '../../kernel/notify/queue.ts';
import type { Member } from '../member.ts';
import { readFrame, writeFrame } from '../nats/frame.ts';
import type { QueueLetter } from '../packing.ts';
import { subjectOfShard } from '../records.ts';
import { shardOfQueue } from './crowding.ts';

const [MOST_OFFERED, MOST_BYTES] = [1000, 2 ** 20];
const RECONNECT_DELAY = 100;

export const seatsAt = (shard: number): string => `seats ${shard}`;

export type SeatNote = { queue: QueueLetter['queue']; seat: string };
type Offer = [position: number, attempt: number, event: EventRecord][];
/** `wanted` has a verdict for each of the first of the offer. There was no room for the rest. */
type Answer = { wanted: boolean[]; credit: number };

/** The consumer's end. It follows the queue from node to node. */
export class RemoteConsumption implements Consumption {
  private readonly seat = randomUUID();
  /** The positions that the consumer has, until the shard has heard what became of them. */
  private readonly held = new Set<number>();
  private trunk: Trunk | undefined;
  private credit = 1;
  private isAsking = false;
  private isDisposed = false;

  constructor(
    private readonly member: Member,
    private readonly origin: EventOrigin,
    private readonly post: (letter: QueueLetter) => Promise<void>,
    private readonly queue: QueueLetter['queue'],
    private readonly consumer: Consumer,
  ) {
    void this.connect();
  }

  wake(): void {
    if (this.trunk && !this.isAsking && this.consumer.isReady()) this.answer([]);
  }

  dispose(): void {
    if (this.isDisposed) return;
    this.isDisposed = true;
    void this.post({ queue: this.queue, does: 'unseat', seat: this.seat });
    this.trunk?.close();
  }

  private async connect(): Promise<void> {
    const { member, queue, seat } = this;
    const shard = shardOfQueue(...queue);
    for (; !this.isDisposed && !member.signal.aborted; await sleep(RECONNECT_DELAY)) {
      const node = await member.serverOf(subjectOfShard(shard)).catch(() => undefined);
      if (!node || this.isDisposed) continue;
      const trunk = (this.trunk = member.switchboard.open(node, seatsAt(shard), { queue, seat } satisfies SeatNote));
      trunk.onMessage = (message) => this.take(readFrame<Offer>(message).head);
      this.wake();
      await new Promise((resolve) => (trunk.onClose = resolve));
      [this.trunk, this.isAsking] = [undefined, false];
    }
  }

  private take(offer: Offer): void {
    const { consumer, held } = this;
    const wanted: boolean[] = [];
    for (const [position, attempt, record] of offer) {
      if (this.isDisposed || !consumer.isReady()) break;
      const event = fromRecord(record, this.origin);
      wanted.push(consumer.wants?.(event) !== false);
      // The queue's next holder does not know what the last one has handed out.
      if (wanted.at(-1) && !held.has(position)) consumer.deliver(this.deliveryOf(event, position, attempt));
    }
    const isFilled = wanted.length === this.credit;
    if (isFilled || wanted.length < offer.length)
      this.credit = isFilled ? Math.min(2 * this.credit, MOST_OFFERED) : Math.max(1, wanted.length);
    this.answer(wanted);
  }

  private deliveryOf(event: TocsinEvent, position: number, attempt: number): Delivery {
    const { held, queue, seat } = this;
    let isDone = false;
    const end = (does: 'acknowledge' | 'release' | 'blame'): void => {
      if (isDone || this.isDisposed) return;
      isDone = true;
      const stored = this.post({ queue, does, seat, position });
      if (does === 'acknowledge') void stored.then(() => held.delete(position));
      else held.delete(position);
    };
    held.add(position);
    return {
      ...{ event, position, attempt, note: undefined },
      acknowledge: () => end('acknowledge'),
      release: (blameless) => end(blameless ? 'release' : 'blame'),
    };
  }

  private answer(wanted: boolean[]): void {
    this.isAsking = this.consumer.isReady();
    this.trunk?.send(writeFrame({ wanted, credit: this.isAsking ? this.credit : 0 } satisfies Answer));
  }
}

/** The queue's end. */
export class Seat implements Consumer {
  /** By position, with those that are only offered. */
  readonly held = new Map<number, Handout>();
  private readonly unwanted = new WeakSet<TocsinEvent>();
  private readonly consumption: Consumption;
  private trunk: Trunk | undefined;
  private offered: Handout[] = [];
  private credit = 0;
  private bytes = 0;

  /** @param isDone Whether an event was acknowledged while it was not handed out, as after a takeover. */
  constructor(
    readonly queue: EventQueue,
    private readonly isDone: (position: number) => boolean,
  ) {
    this.consumption = queue.consume(this);
  }

  connect(trunk: Trunk, closed: () => void): void {
    this.trunk?.close();
    this.answered({ wanted: [], credit: 0 });
    this.trunk = trunk;
    trunk.onMessage = (message) => this.answered(readFrame<Answer>(message).head);
    trunk.onClose = () => {
      if (this.trunk !== trunk) return;
      [this.trunk, this.credit] = [undefined, 0];
      closed();
    };
  }

  isReady(): boolean {
    return this.credit > 0 && this.bytes < MOST_BYTES;
  }

  /** The members of a shared queue sit there while they are offline too. */
  isAway(): boolean {
    return this.queue.options.shared === true && !this.credit && !this.held.size;
  }

  wants(event: TocsinEvent): boolean {
    return !this.unwanted.has(event);
  }

  deliver(handout: Handout): void {
    if (this.isDone(handout.position)) return handout.acknowledge();
    this.held.set(handout.position, handout);
    this.credit--;
    this.bytes += handout.event.size;
    if (this.offered.push(handout) === 1) queueMicrotask(() => this.offer());
  }

  dispose(): void {
    const { trunk } = this;
    this.trunk = undefined;
    trunk?.close();
    this.answered({ wanted: [], credit: 0 });
    this.consumption.dispose();
  }

  private offer(): void {
    const offer = this.offered.map(({ position, attempt, event }) => [position, attempt, toRecord(event)]);
    this.credit = 0;
    if (offer.length) this.trunk?.send(writeFrame(offer));
  }

  private answered({ wanted, credit }: Answer): void {
    const { offered } = this;
    [this.offered, this.credit, this.bytes] = [[], credit, 0];
    // The newest first, so that each goes back at the very front.
    for (const [at, handout] of [...offered.entries()].reverse()) {
      if (wanted[at]) continue;
      if (at < wanted.length) this.unwanted.add(handout.event);
      if (this.held.get(handout.position) === handout) this.held.delete(handout.position);
      handout.withdraw();
    }
    this.consumption.wake();
  }
}
