import {
  SubscriptionCounters,
  joinProvenance,
  provenanceOf,
  topicMatches,
  type Machine,
  type Provenance,
  type Reader,
  type Subscription,
  type TocsinEvent,
} from '../contracts/index.ts';
import type { Caps } from './caps.ts';
import type { CompiledPattern, Leaf } from './compile.ts';
import { Detection } from './detection.ts';
import { EventClock, type Offer } from './event-clock.ts';
import { resume, shift, start } from './gaps.ts';
import { topicsReadBy } from './graph.ts';
import type { HeapItem } from '../collections/heap.ts';
import { Splitter } from './items.ts';
import { MatchMaker, type MatchListener } from './match-maker.ts';
import { Skipped } from './skipped.ts';

export interface RunOptions {
  subscription: Subscription;
  pattern: CompiledPattern;
  machine: Machine | undefined;
  /** Unique in the store, and new at each edit. */
  revision: number;
  storeId: string;
  caps: Caps;
  /** Its engine, for the time. */
  wall: { readonly now: number };
  listener: MatchListener;
}

export function zeroCounters(): SubscriptionCounters {
  return Object.fromEntries(Object.keys(SubscriptionCounters.shape).map((name) => [name, 0])) as SubscriptionCounters;
}

const READS_ALL: Reader = { covers: () => true };
const MAX_ABSORBED = 10_000;

const byIndex = (a: Leaf, b: Leaf): number => a.index - b.index;
const isMisplaced = (leaf: Leaf, at: number, all: Leaf[]): boolean => at > 0 && leaf.index < all[at - 1]!.index;

/** One revision of one subscription at work: its clock, its detection and its matches. */
export class Run implements HeapItem {
  readonly subscription: Subscription;
  readonly revision: number;
  readonly skipped: Skipped;
  readonly matches: MatchMaker;
  readonly detection: Detection;
  readonly eventClock: EventClock | undefined;
  readonly splitter: Splitter | undefined;
  /** How many subscriptions lie upstream of it, at most, in one line. */
  rank = 0;
  /** Unless its own words say otherwise, and it feeds none that is. */
  durable: boolean;
  /** Its owner's rights. It gets no match that they could not read. */
  reader: Reader = READS_ALL;
  /** What it reads, itself or through other subscriptions. It only ever grows, since what waits may stem from any of that. */
  provenance: Provenance;
  /** Told of all that its `<notify>` do, when someone asks why. */
  observer: MatchListener | undefined;
  heapIndex = -1;
  wakeAt = Infinity;
  /** Undefined while empty: an array that begins empty takes room for seventeen at its first push. */
  private inbox: Offer[] | undefined;
  /** Those that are known to be part of its provenance. */
  private absorbed: Set<Provenance> | undefined;

  constructor({ subscription, pattern, machine, revision, storeId, caps, wall, listener }: RunOptions) {
    const counters = zeroCounters();
    this.skipped = new Skipped(counters, (event) => {
      const leaf = this.detection.owns && pattern.leaves.find(({ source }) => topicMatches(source.topic, event.topic));
      return !leaf || this.detection.counts(event, leaf);
    });
    this.subscription = subscription;
    this.revision = revision;
    this.durable = subscription.durable;
    this.provenance = provenanceOf(topicsReadBy(subscription));
    const idPrefix = `${storeId}-${revision.toString(36)}`;
    this.matches = new MatchMaker(subscription, pattern.environment, idPrefix, counters, listener);
    this.detection = new Detection(pattern, machine, this.matches, caps, counters, this.skipped);
    this.splitter = Splitter.neededFor(subscription, pattern);
    if (subscription.clock === 'event')
      this.eventClock = new EventClock(subscription, this.detection, caps, counters, this.skipped, wall.now);
  }

  get counters(): SubscriptionCounters {
    return this.detection.counters;
  }

  absorb(provenance: Provenance): void {
    if (this.absorbed?.has(provenance)) return;
    if (!this.absorbed || this.absorbed.size >= MAX_ABSORBED) this.absorbed = new Set();
    this.absorbed.add(provenance);
    this.provenance = joinProvenance(this.provenance, provenance);
  }

  /** Whether it gets an event that was made from these topics. If so, they become its own. */
  takes(provenance: Provenance): boolean {
    if (!this.reader.covers(provenance)) return false;
    this.absorb(provenance);
    return true;
  }

  /** Notes that an event has passed a leaf's condition, or with no leaf is on one of its topics. True if it had nothing to do before. */
  offer(event: TocsinEvent, leaf: Leaf | undefined, cause: number): boolean {
    const { inbox } = this;
    const last = inbox?.[inbox.length - 1];
    if (last?.event !== event) {
      const offer = { event, leaves: leaf ? [leaf] : [], cause };
      if (inbox) inbox.push(offer);
      else this.inbox = [offer];
    } else if (leaf) last.leaves.push(leaf);
    return inbox === undefined;
  }

  /** Whether an event can go straight to its detection, with no inbox. */
  get isPlain(): boolean {
    return !this.eventClock && !this.splitter;
  }

  /** Handles what was offered, all of which arrived at `wall`. Gives the last of those events. */
  consume(wall: number): TocsinEvent | undefined {
    const { inbox = [], splitter } = this;
    this.inbox = undefined;
    for (const { leaves } of inbox) if (leaves.some(isMisplaced)) leaves.sort(byIndex);
    const offers = splitter ? inbox.flatMap((offer) => splitter.split(offer)) : inbox;
    if (this.eventClock) this.eventClock.accept(offers, wall);
    else
      for (const { event, leaves, cause } of offers)
        if (leaves.length) this.detection.accept(event, wall, leaves, cause);
    return inbox[inbox.length - 1]?.event;
  }

  /** Begins, or goes on with the state that it was given. */
  start(wall: number): void {
    const { detection, eventClock } = this;
    if (!eventClock) start(detection, detection.started ? detection.now : wall);
    else if (detection.started) start(detection, detection.now);
  }

  /** Goes on after a pause, or after the broker was down for `downtime`. */
  resume(wall: number, downtime?: number): void {
    if (this.eventClock) this.eventClock.resume(wall, downtime);
    else resume(this.detection, wall, downtime);
  }

  /** The wall clock was set by `step`, and is now at `wall`. */
  shift(step: number, wall: number): void {
    if (this.eventClock) this.eventClock.shift(step, wall);
    else shift(this.detection, step);
  }

  wake(wall: number): void {
    if (this.eventClock) this.eventClock.wake(wall);
    else this.detection.advance(wall);
  }

  nextWake(): number {
    return this.eventClock ? this.eventClock.nextWake() : this.detection.holdings.nextCall;
  }
}
