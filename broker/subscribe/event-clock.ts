import { readTime, type Subscription, type SubscriptionCounters, type TocsinEvent } from '../sdk/index.ts';
import type { Caps } from './caps.ts';
import type { Leaf } from './compile.ts';
import type { Detection } from './detection.ts';
import { Heap, type HeapItem } from './heap.ts';

/** An event on its way into one subscription. */
export interface Offer {
  readonly event: TocsinEvent;
  /** The `<event>` nodes whose conditions it passed. With none, it only tells the time. */
  readonly leaves: Leaf[];
  /** The sequence number of the published event that it is, or that led to it. */
  readonly cause: number;
}

export interface Buffered extends Offer, HeapItem {
  /** Breaks ties of time. */
  readonly order: number;
}

const byTime = (): Heap<Buffered> =>
  new Heap(
    ({ event }) => event.time,
    (a, b) => a.order < b.order,
  );

/** MQTT and STOMP never read a body on their own account, so its field `time` is looked for here, where it matters. */
function withOwnTime(offer: Offer): Offer {
  const { event } = offer;
  const time = event.time === event.arrival && event.form !== 'match' ? readTime(event.field('time')) : undefined;
  return time === undefined ? offer : { ...offer, event: event.with({ time }) };
}

/**
 * The clock of a subscription with `clock="event"`. It stands `lateness` behind the newest event, and holds events
 * back until it reaches them. Its time is a function of the arrivals alone, so a replay gives the same one.
 */
export class EventClock {
  /** Its time when an event was last heard, and the wall time of that. */
  base = -Infinity;
  heardAt: number;
  /** Events that it has not reached. */
  readonly buffer = byTime();
  /** Events dated in the future. Each moves the clock only when the wall clock gets to it. */
  readonly ahead = byTime();
  onLate: ((offer: Offer, clock: number) => void) | undefined;
  private lastOrder = 0;

  constructor(
    private readonly settings: Pick<Subscription, 'lateness' | 'idle'>,
    private readonly detection: Detection,
    private readonly caps: Caps,
    private readonly counters: SubscriptionCounters,
    wall: number,
  ) {
    this.heardAt = wall;
  }

  /** Takes the events that arrived together at `wall`, and then lets through those that it has reached. */
  accept(offers: readonly Offer[], wall: number): void {
    this.wake(wall);
    for (const offer of offers.map(withOwnTime)) {
      const { event, leaves } = offer;
      if (event.time < this.detection.now) {
        if (leaves.length) this.counters.late++;
        this.onLate?.(offer, this.detection.now);
      } else if (event.time > wall) this.hold(offer, this.ahead);
      else this.hear(offer, wall);
    }
    this.release(wall);
  }

  wake(wall: number): void {
    for (let first; (first = this.ahead.first) && first.event.time <= wall;) {
      this.ahead.remove(first);
      this.hear(first, Math.max(first.event.time, this.heardAt));
    }
    // With no event to tell the time, something that counts from the start must still begin.
    if (this.waitsToStart && wall >= this.idleFrom) this.base = this.heardAt - this.settings.lateness;
    this.release(wall);
  }

  /** The wall time at which it next has something to do. */
  nextWake(): number {
    if (this.waitsToStart) return Math.min(this.idleFrom, this.ahead.first?.event.time ?? Infinity);
    const next = Math.min(this.buffer.first?.event.time ?? Infinity, this.detection.keys.nextWake);
    const idle = this.base === -Infinity ? Infinity : this.idleFrom + (next - this.base);
    return Math.min(idle, this.ahead.first?.event.time ?? Infinity);
  }

  /** The broker was down or asleep, which says nothing about the sources: the clock goes on from where it stood. */
  resume(wall: number): void {
    this.base = Math.max(this.base, this.detection.now);
    this.heardAt = wall;
  }

  hold({ event, leaves, cause }: Offer, heap: Heap<Buffered>): void {
    heap.place({ event: event.keep(), leaves, cause, order: ++this.lastOrder, heapIndex: -1 });
    if (heap.size <= this.caps.maxBuffered) return;
    if (heap.first!.leaves.length) this.counters.droppedEvents++;
    heap.remove(heap.first!);
  }

  private get idleFrom(): number {
    return this.heardAt + this.settings.idle;
  }

  private get waitsToStart(): boolean {
    return this.base === -Infinity && this.detection.countsFromStart;
  }

  private timeAt(wall: number): number {
    return this.base + Math.max(0, wall - this.idleFrom);
  }

  private hear(offer: Offer, wall: number): void {
    // Until it has started, even an event that matches nothing is kept: the earliest one is where it starts.
    if (offer.leaves.length || !this.detection.started) this.hold(offer, this.buffer);
    this.base = Math.max(this.timeAt(wall), offer.event.time - this.settings.lateness);
    this.heardAt = wall;
  }

  private release(wall: number): void {
    const { buffer, detection } = this;
    const time = this.timeAt(wall);
    if (time === -Infinity) return;
    const start = buffer.first?.event.time ?? this.base;
    if (!detection.started && start <= time) detection.start(start);
    for (let first; (first = buffer.first) && first.event.time <= time;) {
      buffer.remove(first);
      if (first.leaves.length) detection.accept(first.event, first.event.time, first.leaves, first.cause);
    }
    detection.advance(time);
  }
}
