import type { Subscription, SubscriptionCounters, TocsinEvent } from '../contracts/index.ts';
import type { Caps } from './caps.ts';
import type { Leaf } from './compile.ts';
import type { Detection } from './detection.ts';
import { resume, shift, start } from './gaps.ts';
import { Heap, type HeapItem } from '../collections/heap.ts';
import type { Skipped } from './skipped.ts';
import { timingOf, type Timing } from './timing.ts';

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
  readonly bytes: number;
}

const byTime = (): Heap<Buffered> =>
  new Heap(
    ({ event }) => event.time,
    (a, b) => a.order < b.order,
  );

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
  /** For how long its sources went unheard before the next event. It is taken off a silence if the times jump by it. */
  unheard = 0;
  /** Of the events that it holds. */
  bytes = 0;
  private lastOrder = 0;
  private readonly timing: Timing | undefined;

  constructor(
    private readonly settings: Subscription,
    private readonly detection: Detection,
    private readonly caps: Caps,
    private readonly counters: SubscriptionCounters,
    private readonly skipped: Skipped,
    wall: number,
  ) {
    this.heardAt = wall;
    this.timing = timingOf(settings);
  }

  /** Takes the events that arrived together at `wall`, and then lets through those that it has reached. */
  accept(offers: readonly Offer[], wall: number): void {
    this.wake(wall);
    for (const given of offers) {
      const offer = this.timed(given, wall);
      const { event, leaves } = offer;
      if (event.time < this.detection.now) {
        if (leaves.length) this.skipped.late(event, this.detection.now - event.time, this.settings.lateness);
        this.onLate?.(offer, this.detection.now);
      } else if (event.time > wall) this.hold(offer, this.ahead);
      else this.hear(offer, wall);
    }
    this.release(wall);
  }

  wake(wall: number): void {
    for (let first; (first = this.ahead.first) && first.event.time <= wall;) {
      this.take(first, this.ahead);
      this.hear(first, Math.max(first.event.time, this.heardAt));
    }
    // With no event to tell the time, something that counts from the start must still begin.
    if (this.waitsToStart && wall >= this.idleFrom) this.base = this.heardAt - this.settings.lateness;
    this.release(wall);
  }

  /** No more events will come, so it lets through all that it holds, and runs on for as long as the wall clock has. */
  finish(wall = this.heardAt): void {
    const { ahead, detection } = this;
    let newest = this.base + this.settings.lateness;
    for (let first; (first = ahead.first); this.hold(first, this.buffer)) {
      newest = Math.max(newest, first.event.time);
      this.take(first, ahead);
    }
    this.catchUp();
    if (newest > -Infinity) this.releaseThrough(newest + wall - this.heardAt);
    else if (detection.countsFromStart) {
      start(detection, this.heardAt);
      detection.advance(wall);
    }
  }

  /** The wall time at which it next has something to do. */
  nextWake(): number {
    if (this.waitsToStart) return Math.min(this.idleFrom, this.ahead.first?.event.time ?? Infinity);
    const next = Math.min(this.buffer.first?.event.time ?? Infinity, this.detection.holdings.nextWake);
    const idle = this.base === -Infinity ? Infinity : this.idleFrom + (next - this.base);
    return Math.min(idle, this.ahead.first?.event.time ?? Infinity);
  }

  /** The broker was down, or else the subscription paused. That says nothing of the sources: it goes on from where it stood. */
  resume(wall: number, downtime?: number): void {
    const { detection, settings } = this;
    // A source of old events, such as a log, goes on where it stopped. One of new events has gone on meanwhile.
    const wasLive = this.heardAt - this.base <= settings.lateness + settings.idle;
    this.base = Math.max(this.base, detection.now);
    this.heardAt = wall;
    if (downtime !== undefined) return void (this.unheard += wasLive ? downtime : 0);
    this.catchUp();
    resume(detection, detection.now);
    this.unheard = Number.MAX_SAFE_INTEGER;
  }

  /** The events' own times stand. But it never passes the wall clock, so one that is now ahead had followed a wrong one. */
  shift(step: number, wall: number): void {
    this.heardAt += step;
    if (this.base <= wall) return;
    this.catchUp();
    this.base += step;
    shift(this.detection, step);
  }

  hold({ event, leaves, cause }: Offer, heap: Heap<Buffered>): void {
    const { maxBuffered, maxWaitingBytes } = this.caps;
    const bytes = event.keep().weight;
    heap.place({ event, leaves, cause, bytes, order: ++this.lastOrder, heapIndex: -1 });
    this.bytes += bytes;
    while (heap.size > maxBuffered || (heap.size > 1 && this.bytes > maxWaitingBytes)) {
      const first = heap.first!;
      // Letting the earliest through before its time loses only a straggler, if one comes, and that shows as late.
      if (heap === this.buffer) this.releaseThrough(first.event.time);
      else {
        if (first.leaves.length) this.counters.droppedEvents++;
        this.take(first, heap);
      }
    }
  }

  private timed(offer: Offer, wall: number): Offer {
    const { event, leaves } = offer;
    const newest = this.base + this.settings.lateness;
    let time = this.timing ? this.timing(event, newest) : event.ownTime;
    if (time === undefined) {
      if (leaves.length)
        this.skipped.untested(
          event,
          'what should time it is neither an epoch number nor ISO 8601, so it went by the event before it',
        );
      // By its arrival it would move the clock of an old log to the present, and make all that follows late.
      time = newest === -Infinity ? event.ownTime : Math.min(wall, Math.max(newest, this.timeAt(wall)));
    }
    return time === event.time ? offer : { ...offer, event: event.with({ time }) };
  }

  private take(held: Buffered, heap: Heap<Buffered>): void {
    heap.remove(held);
    this.bytes -= held.bytes;
  }

  /** Lets all that it holds back through, since no straggler from before a gap is coming. */
  private catchUp(): void {
    while (this.buffer.first) this.releaseThrough(this.buffer.first.event.time);
  }

  private releaseThrough(time: number): void {
    const { buffer, detection } = this;
    const earliest = buffer.first?.event.time ?? this.base;
    if (!detection.started && earliest <= time) start(detection, earliest);
    for (let first; (first = buffer.first) && first.event.time <= time;) {
      this.take(first, buffer);
      if (first.leaves.length) detection.accept(first.event, first.event.time, first.leaves, first.cause);
    }
    detection.advance(time);
  }

  /** The first event after a gap tells whether the events of that time were kept for it, or are lost. */
  private skipGap(next: number): void {
    const { detection, unheard, settings } = this;
    this.unheard = 0;
    if (!detection.started || next - settings.lateness <= this.base + settings.lateness) return;
    this.catchUp();
    const lost = Math.min(unheard, next - detection.now);
    resume(detection, detection.now + lost, lost);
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
    if (this.unheard) this.skipGap(offer.event.time);
    // Until it has started, even an event that matches nothing is kept: the earliest one is where it starts.
    if (offer.leaves.length || !this.detection.started) this.hold(offer, this.buffer);
    this.base = Math.max(this.timeAt(wall), offer.event.time - this.settings.lateness);
    this.heardAt = wall;
  }

  private release(wall: number): void {
    const time = this.timeAt(wall);
    if (time !== -Infinity) this.releaseThrough(time);
  }
}
