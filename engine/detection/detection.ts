import {
  lastEventOf,
  occurrenceOf,
  readsOf,
  type CompiledEvent,
  type CompiledNode,
  type CompiledOperator,
  type Expression,
  type Machine,
  type Occurrence,
  type Step,
  type SubscriptionCounters,
  type TocsinEvent,
} from '../contracts/index.ts';
import type { Caps } from './caps.ts';
import type { CompiledPattern, Leaf } from './compile.ts';
import { EveryKey } from './every-key.ts';
import { Holdings, type Played } from './holdings.ts';
import { KeyEntry, type Key } from './keys.ts';
import type { MatchMaker } from './match-maker.ts';
import type { Bookmarks } from './shared-tape.ts';
import type { Skipped } from './skipped.ts';
import { whyNot } from './why-not.ts';

/**
 * The count of a leaf whose events are counted in another partition. It adds nothing to a sum, and still tells the leaf from a new
 * one, which would begin with the retained values.
 */
export const COUNTED_ELSEWHERE = Number.MIN_VALUE;

const CAPPED = { kind: 'capped', cap: 'waiting' } as const;
const indexOf = ({ index }: Leaf): number => index;

/**
 * One pattern at work under all its keys. It sees events in order of time and is told when time has passed, and it
 * hands the machine one key at a time.
 */
export class Detection implements Step {
  now = -Infinity;
  step = 0;
  started = false;
  readonly maxWaiting: number;
  trace: Step['trace'];
  readonly holdings: Holdings;
  readonly everyKey: EveryKey;
  /** Set while it shares its first step with others. */
  bookmarks: Bookmarks | undefined;
  /** In a cluster, which keys are this node's. It may be given the events of others too. */
  owns: ((key: Key) => boolean) | undefined;
  /** The engine's time, if it goes by that and is not paused. Its own `now` moves only when it is called. */
  wall: { readonly now: number } | undefined;
  private readonly nodeCounts: number[];
  private work = 0;
  private current = new KeyEntry(null);

  /** @param machine Absent when the pattern is a single `<event>`, which has nothing to remember. */
  constructor(
    readonly pattern: CompiledPattern,
    machine: Machine | undefined,
    private readonly matches: MatchMaker,
    private readonly caps: Caps,
    private readonly tallies: SubscriptionCounters,
    private readonly unused: Skipped,
  ) {
    this.maxWaiting = caps.maxWaiting;
    this.nodeCounts = pattern.nodes.map(() => 0);
    this.everyKey = new EveryKey(caps, (node, occurrence) => this.dropped(node, occurrence));
    this.holdings = new Holdings(machine, caps, tallies, {
      play: (entry, tokens) => this.play(entry, tokens, false),
      limitEnds: (entry) => matches.expire(entry, this.now),
      shed: (node, occurrence) => this.trace?.(pattern.nodes[node]!, occurrence, CAPPED),
    });
    this.useTape();
  }

  get machine(): Machine | undefined {
    return this.holdings.machine;
  }

  /** The key that is being worked on. */
  get key(): Key {
    return this.current.key;
  }

  get counters(): SubscriptionCounters {
    this.bookmarks?.count(this.tallies, this.nodeCounts);
    return this.tallies;
  }

  /** By node index. */
  get occurrences(): number[] {
    this.bookmarks?.count(this.tallies, this.nodeCounts);
    return this.nodeCounts;
  }

  /** Whether anything in it counts from the start, even with no events. */
  get countsFromStart(): boolean {
    return this.pattern.operators.some(({ rule }) => rule.startKeys?.length);
  }

  /** Whether its machine may be shown the first events of a key late. With `by="*"` it must know of all keys at once. */
  get canPutOff(): boolean {
    return this.machine?.opening !== undefined && !this.trace && this.pattern.leaves.every(({ keyOf }) => keyOf);
  }

  /** To be called before its keys are looked at. */
  tidy(): void {
    if (this.wall) this.holdings.tidy(this.wall.now);
  }

  /** From now on `trace` is told what becomes of each occurrence. */
  follow(trace: NonNullable<Step['trace']>): void {
    this.holdings.wakeAll();
    this.trace = trace;
    this.useTape();
  }

  /** Moves every key to another detector's machine. If that throws, they are all still with the old one. */
  swap(machine: Machine): void {
    this.holdings.swap(machine);
    this.useTape();
  }

  /** Leaves its first step to a tape that others read too. */
  share(bookmarks: Bookmarks): void {
    this.bookmarks = bookmarks;
    this.useTape();
  }

  /** Takes all that waits for it on the shared tape, and goes on alone. */
  unshare(): void {
    const { bookmarks, holdings } = this;
    if (!bookmarks) return;
    bookmarks.count(this.tallies, this.nodeCounts);
    for (let token = bookmarks.tape.last; token && token.step > bookmarks.from; token = token.older)
      this.catchUp(token.key);
    for (const key of bookmarks.seen.keys()) holdings.changed?.add(key);
    this.bookmarks = undefined;
    holdings.sortByUse();
    this.useTape();
  }

  /** Takes what waits for it under a key on the shared tape. `event` is about to be given to it, and so is left out. */
  catchUp(key: Key, event?: TocsinEvent): void {
    const { bookmarks, holdings } = this;
    const tokens = bookmarks!.unseen(key);
    if (!tokens.length) return;
    const newest = tokens[tokens.length - 1]!;
    bookmarks!.mark(newest, holdings.changed);
    if (event && event === bookmarks!.tape.current && newest === bookmarks!.tape.last) tokens.pop();
    if (!tokens.length) return;
    const entry = holdings.entryFor(newest.key);
    this.play(entry, tokens, true);
    holdings.grown(entry, tokens);
  }

  /** Passes every deadline up to and at `time`. */
  advance(time: number): void {
    const { holdings } = this;
    for (let entry; holdings.nextWake <= time && (entry = holdings.due(time));) {
      this.now = Math.max(this.now, entry.deadline);
      if (this.bookmarks && entry.state !== undefined) this.catchUp(entry.key);
      this.begin(entry);
      if (entry.state !== undefined) holdings.machine!.pass(entry.state, this);
      holdings.settle(entry);
    }
    if (time > this.now) this.now = time;
  }

  /** `leaves` are the `<event>` nodes whose conditions it has passed, in order of index. */
  accept(event: TocsinEvent, time: number, leaves: readonly Leaf[], cause: number): void {
    this.advance(time);
    if (this.bookmarks) leaves = this.withFirstStep(event, leaves);
    this.step++;
    const first = leaves[0]!;
    const counts = this.counts(event, first);
    if (counts) this.tallies.events++;
    let { keyOf } = first;
    for (let at = 0; at < leaves.length; at++) {
      this.nodeCounts[leaves[at]!.index]! += counts ? 1 : COUNTED_ELSEWHERE;
      if (leaves[at]!.keyOf !== keyOf) keyOf = undefined;
    }
    const key = keyOf?.(event);
    if (key !== undefined) this.acceptUnder(key, event, leaves.length === 1 ? first.alone : leaves.map(indexOf), cause);
    else for (const [each, nodes] of this.group(event, leaves)) this.acceptUnder(each, event, nodes, cause);
    // An operator may have asked for a deadline at this very time.
    if (this.holdings.nextWake <= this.now) this.advance(this.now);
  }

  /** The same for an event that has passed one. */
  acceptOne(event: TocsinEvent, time: number, leaf: Leaf, cause: number): void {
    const { holdings } = this;
    const key = this.bookmarks ? undefined : leaf.keyOf?.(event);
    if (key === undefined) return this.accept(event, time, [leaf], cause);
    if (this.owns?.(key) === false) return;
    this.advance(time);
    this.step++;
    this.tallies.events++;
    this.nodeCounts[leaf.index]!++;
    this.acceptUnder(key, event, leaf.alone, cause);
    if (holdings.nextWake <= this.now) this.advance(this.now);
  }

  /** Of the partitions that get an event, the one that has its key at this leaf counts it. */
  counts(event: TocsinEvent, leaf: Leaf): boolean {
    return this.owns?.(leaf.keyOf?.(event) ?? null) ?? true;
  }

  next(): void {
    this.step++;
  }

  deadlineSet(): void {
    this.current.deadlineStep = this.step;
  }

  spend(work: number): boolean {
    const before = this.work;
    this.work += work;
    if (this.work <= this.caps.maxWork) return true;
    if (before <= this.caps.maxWork) this.tallies.cutShort++;
    return false;
  }

  dropped(node: CompiledNode, occurrence: Occurrence): void {
    this.tallies.droppedOccurrences++;
    this.trace?.(node, occurrence, CAPPED);
  }

  occurred(node: CompiledNode, occurrence: Occurrence): void {
    this.nodeCounts[node.index]!++;
    this.trace?.(node, occurrence, { kind: 'occurred' });
    if (node.parent < 0) this.matches.matched(this.current, occurrence);
  }

  cleared(node: CompiledNode, occurrence: Occurrence): void {
    if (node.parent < 0) this.matches.cleared(this.current, occurrence);
  }

  skipped({ source }: CompiledOperator, attribute: string, occurrence: Occurrence): void {
    const event = lastEventOf(occurrence)!;
    const reading = { environment: this.pattern.environment, event, places: readsOf(occurrence) };
    this.unused.unknown(event, () => whyNot(source.settings[attribute] as Expression, reading));
  }

  forEveryKey(node: CompiledEvent): readonly Occurrence[] {
    return this.everyKey.recent(node as Leaf, this.now);
  }

  private useTape(): void {
    this.holdings.useTape(this.canPutOff && !this.bookmarks);
  }

  private begin(entry: KeyEntry): void {
    this.current = entry;
    this.work = 0;
  }

  /** Shows the machine events that it was spared, as they came. Those of a shared tape get their steps only now. */
  private play(entry: KeyEntry, tokens: readonly Played[], isShared: boolean): void {
    const { now, step, current, work } = this;
    const machine = this.machine!;
    const { alone } = this.pattern.nodes[isShared ? this.bookmarks!.node : machine.opening!.node] as Leaf;
    for (const token of tokens) {
      this.now = token.time;
      this.step = isShared ? this.step + 1 : token.step;
      this.begin(entry);
      entry.cause = token.cause;
      const arrival = { event: token.event, time: token.time, step: this.step, usedAt: undefined };
      machine.accept((entry.state ??= machine.load()), this, arrival, alone);
    }
    // This may be in the midst of another key's turn, if whoever hears of a match looks.
    this.now = now;
    this.current = current;
    this.work = work;
    if (!isShared) this.step = step;
  }

  /** Catches up under the event's keys. If it is on the shared tape too, it must reach all its nodes in one step. */
  private withFirstStep(event: TocsinEvent, given: readonly Leaf[]): readonly Leaf[] {
    const bookmarks = this.bookmarks!;
    let leaves = given;
    if (event === bookmarks.tape.current && bookmarks.tape.count > bookmarks.from) {
      leaves = [this.pattern.nodes[bookmarks.node] as Leaf, ...given];
      bookmarks.counted++;
    }
    for (const { keyOf } of leaves) {
      const key = keyOf!(event);
      if (key !== undefined) this.catchUp(key, event);
    }
    return leaves;
  }

  /** The nodes that the event reaches under each key. */
  private group(event: TocsinEvent, leaves: readonly Leaf[]): Map<Key, number[]> {
    const groups = new Map<Key, number[]>();
    let keyless = false;
    const ownKeys = leaves.map((leaf) => leaf.keyOf?.(event));
    // Its own keys go first, since which other keys still hold something differs from one detector to another.
    for (const key of ownKeys) if (key !== undefined) groups.set(key, []);
    for (const [position, leaf] of leaves.entries()) {
      const key = ownKeys[position];
      const isForAll = key === undefined && !leaf.keyOf && !leaf.keptForEveryKey;
      const keys = key !== undefined ? [key] : isForAll ? this.holdings.table.all().map((entry) => entry.key) : [];
      for (const each of keys) groups.set(each, [...(groups.get(each) ?? []), leaf.index]);
      if (leaf.keptForEveryKey) {
        this.forEveryKey(leaf);
        this.everyKey.keep(leaf, occurrenceOf(leaf.index, { event, time: this.now, step: this.step }));
      }
      keyless ||= leaf.keyOf !== undefined && key === undefined;
    }
    if (keyless && this.counts(event, leaves[0]!)) this.tallies.withoutKey++;
    return groups;
  }

  private acceptUnder(key: Key, event: TocsinEvent, nodes: readonly number[], cause: number): void {
    if (this.owns?.(key) === false) return;
    const { holdings, now, step } = this;
    const entry = holdings.table.get(key) ?? holdings.meet(key, nodes, event, now, step, cause);
    if (!entry) return;
    const { machine } = holdings;
    const arrival = { event, time: now, step, usedAt: undefined };
    entry.cause = cause;
    this.begin(entry);
    if (machine) machine.accept((entry.state ??= machine.load()), this, arrival, nodes);
    else this.matches.matched(entry, occurrenceOf(nodes[0]!, arrival));
    holdings.grown(entry, event);
  }
}
