import {
  emptyNodeState,
  lastEventOf,
  occurrenceOf,
  readsOf,
  type Arrival,
  type CompiledEvent,
  type CompiledNode,
  type CompiledOperator,
  type Expression,
  type KeyState,
  type Machine,
  type NodeState,
  type Occurrence,
  type Step,
  type SubscriptionCounters,
  type TocsinEvent,
} from '../contracts/index.ts';
import type { Caps } from './caps.ts';
import type { CompiledPattern, Leaf } from './compile.ts';
import { KeyEntry, KeyTable, type Key } from './keys.ts';
import type { MatchMaker } from './match-maker.ts';
import { Shift } from './shift.ts';
import type { Skipped } from './skipped.ts';
import { shed, weigh } from './weigh.ts';
import { whyNot } from './why-not.ts';

const NONE: readonly Occurrence[] = [];
/** At the cap on bytes it goes down to this part of it, so that it need not weigh all again at the next event. */
const AFTER_TRIMMING = 0.9;

/** What each occurrence that is kept for every key was counted as, since an event's weight grows if its body is made later. */
const countedWeights = new WeakMap<Occurrence, number>();

const CAPPED = { kind: 'capped', cap: 'waiting' } as const;
/** A window's row can take more than the body of a small event. */
const LEAST_WEIGHT = 200;

const isNot = ({ kind }: CompiledNode): boolean => kind === 'not';

/** A forbidding event may have come unseen, so what waits before a `<not>`, or is held for one, could match falsely. */
function dropWhatAwaitsNots({ children }: CompiledNode, state: NodeState): void {
  const lastMust = children.findLastIndex((child) => !isNot(child));
  const lastBetween = children.findLastIndex((child, position) => isNot(child) && position < lastMust);
  state.held = undefined;
  for (let position = 0; position < lastBetween; position++)
    if (!isNot(children[position]!)) state.waiting[position] = [];
}

/**
 * One pattern at work under all its keys. It sees events in order of time and is told when time has passed, and it
 * hands the machine one key at a time. What is the same for every detector is here: keys, deadlines and caps.
 */
export class Detection implements Step {
  now = -Infinity;
  step = 0;
  started = false;
  readonly maxWaiting: number;
  trace: Step['trace'];
  readonly keys = new KeyTable();
  /** By node index. */
  readonly occurrences: number[];
  /** By the index of a node that is kept for every key. */
  readonly everyKey = new Map<number, Occurrence[]>();
  /** The keys that have changed since someone last emptied this. Kept only for a durable subscription. */
  changed: Set<Key> | undefined;
  /** In a cluster, which keys are this node's. It still sees every event, so that its clock is the same as on the others. */
  owns: ((key: Key) => boolean) | undefined;
  /** How many occurrences wait under all its keys. */
  size = 0;
  /** At least what they weigh. Each event adds to it, and it is put right when it seems to pass the cap. */
  private bytes = 0;
  private everyKeyBytes = 0;
  private work = 0;
  private current = new KeyEntry(null);

  /** @param machine Absent when the pattern is a single `<event>`, which has nothing to remember. */
  constructor(
    readonly pattern: CompiledPattern,
    public machine: Machine | undefined,
    private readonly matches: MatchMaker,
    private readonly caps: Caps,
    private readonly counters: SubscriptionCounters,
    private readonly unused: Skipped,
  ) {
    this.maxWaiting = caps.maxWaiting;
    this.occurrences = pattern.nodes.map(() => 0);
  }

  /** The key that is being worked on. */
  get key(): Key {
    return this.current.key;
  }

  /** Whether anything in it counts from the start, even with no events. */
  get countsFromStart(): boolean {
    return this.pattern.operators.some(({ rule }) => rule.startKeys?.length);
  }

  /** Lets the operators that count from the start begin, for the keys where they have not. */
  start(time: number): void {
    this.now = Math.max(this.now, time);
    this.started = true;
    for (const node of this.pattern.operators) {
      const { index, rule } = node;
      const startKeys = new Set(rule.startKeys);
      for (const entry of rule.review ? this.keys.all() : []) {
        const state = entry.state === undefined ? undefined : this.machine!.save(entry.state)[index];
        if (state && rule.review!(state, this.now, startKeys.has(entry.key)))
          this.rewrite(entry, (saved) => (saved[index] = state));
      }
      for (const key of startKeys) {
        if (this.owns?.(key) === false) continue;
        const entry = this.entryFor(key);
        if (entry.state !== undefined && this.machine!.save(entry.state)[index]) continue;
        this.rewrite(entry, (saved) => {
          rule.start?.((saved[index] = emptyNodeState(node)), this.now);
          entry.deadlineStep = ++this.step;
        });
      }
    }
  }

  /** Nothing was heard until `time`: for `downtime` because the broker was down, and without it because of a pause. */
  resume(time: number, downtime?: number): void {
    const { operators, nodes } = this.pattern;
    const resuming = operators.filter(({ rule }) => rule.resume !== undefined);
    const forbidding = downtime === undefined ? nodes.filter(({ children }) => children.some(isNot)) : [];
    for (const entry of resuming.length || forbidding.length ? this.keys.all() : []) {
      this.rewrite(entry, (saved) => {
        for (const { index, rule } of resuming) if (saved[index]) rule.resume!(saved[index], time, downtime);
        for (const node of forbidding) if (saved[node.index]) dropWhatAwaitsNots(node, saved[node.index]!);
      });
    }
  }

  /** Moves its time, and all that waits, by `step`. */
  shift(step: number): void {
    const shift = new Shift(step);
    this.now += step;
    for (const kept of this.everyKey.values()) shift.list(kept);
    for (const entry of this.keys.all()) {
      entry.marks &&= entry.marks.map((mark) =>
        mark?.last === undefined ? mark : { ...mark, last: mark.last + step },
      );
      this.rewrite(entry, (saved) => shift.state(saved));
    }
  }

  /** Passes every deadline up to and at `time`. */
  advance(time: number): void {
    for (let entry; (entry = this.keys.due(time));) {
      this.now = Math.max(this.now, entry.deadline);
      this.begin(entry);
      if (entry.state !== undefined) this.machine!.pass(entry.state, this);
      this.settle(entry);
    }
    if (time > this.now) this.now = time;
  }

  /** `leaves` are the `<event>` nodes whose conditions it has passed, in order of index. */
  accept(event: TocsinEvent, time: number, leaves: readonly Leaf[], cause: number): void {
    this.advance(time);
    const step = ++this.step;
    this.counters.events++;
    for (const { index } of leaves) this.occurrences[index]!++;
    const only = leaves.length === 1 ? leaves[0]! : undefined;
    const key = only?.keyOf?.(event);
    if (key !== undefined)
      this.acceptUnder(key, { event, time: this.now, step, usedAt: undefined }, [only!.index], cause);
    else
      for (const [each, nodes] of this.group(event, leaves))
        this.acceptUnder(each, { event, time: this.now, step, usedAt: undefined }, nodes, cause);
    // An operator may have asked for a deadline at this very time.
    if (this.keys.nextWake <= this.now) this.advance(this.now);
  }

  /** Moves every key to another detector's machine. If that throws, nothing has changed. */
  swap(machine: Machine): void {
    const entries = this.keys.all().filter(({ state }) => state !== undefined);
    const states = entries.map(({ state }) => machine.load(this.machine!.save(state)));
    // What is on disk is in the neutral form, and stays good.
    const { changed } = this;
    this.changed = undefined;
    this.machine = machine;
    for (const [index, entry] of entries.entries()) {
      entry.state = states[index];
      this.settle(entry);
    }
    this.changed = changed;
  }

  /** Changes a key's state in its neutral form. */
  rewrite(entry: KeyEntry, change: (saved: KeyState) => void): void {
    const saved = entry.state === undefined ? [] : this.machine!.save(entry.state);
    change(saved);
    entry.state = this.machine?.load(saved);
    this.setBytes(entry, weigh(saved));
    this.settle(entry);
  }

  /** The exact bytes of the events that wait under all its keys. */
  weigh(): number {
    for (const entry of this.keys.all()) if (entry.bytes) this.setBytes(entry, weigh(this.machine!.save(entry.state)));
    return this.bytes;
  }

  entryFor(key: Key): KeyEntry {
    return this.keys.get(key) ?? new KeyEntry(key);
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
    if (before <= this.caps.maxWork) this.counters.cutShort++;
    return false;
  }

  dropped(node: CompiledNode, occurrence: Occurrence): void {
    this.counters.droppedOccurrences++;
    this.trace?.(node, occurrence, CAPPED);
  }

  occurred(node: CompiledNode, occurrence: Occurrence): void {
    this.occurrences[node.index]!++;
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
    const kept = this.everyKey.get(node.index);
    while (kept?.length && kept[0]!.end + (node as Leaf).keptFor <= this.now) this.takeOldest(kept);
    return kept ?? NONE;
  }

  /** Adds a forbidding event that counts for every key. */
  keepForEveryKey(leaf: CompiledNode, occurrence: Occurrence): void {
    const kept = this.everyKey.get(leaf.index) ?? [];
    this.everyKey.set(leaf.index, kept);
    kept.push(occurrence);
    const { weight } = lastEventOf(occurrence)!.keep();
    countedWeights.set(occurrence, weight);
    this.everyKeyBytes += weight;
    while (kept.length > 1 && (kept.length > this.maxWaiting || this.everyKeyBytes > this.caps.maxWaitingBytes))
      this.dropped(leaf, this.takeOldest(kept));
  }

  private takeOldest(kept: Occurrence[]): Occurrence {
    const oldest = kept.shift()!;
    this.everyKeyBytes -= countedWeights.get(oldest)!;
    return oldest;
  }

  private begin(entry: KeyEntry): void {
    this.current = entry;
    this.work = 0;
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
      const keys =
        key !== undefined ? [key] : leaf.keyOf || leaf.keptForEveryKey ? [] : this.keys.all().map((entry) => entry.key);
      for (const each of keys) groups.set(each, [...(groups.get(each) ?? []), leaf.index]);
      if (leaf.keptForEveryKey) {
        this.forEveryKey(leaf);
        this.keepForEveryKey(leaf, occurrenceOf(leaf.index, { event, time: this.now, step: this.step }));
      }
      keyless ||= leaf.keyOf !== undefined && key === undefined;
    }
    if (keyless) this.counters.withoutKey++;
    return groups;
  }

  private acceptUnder(key: Key, arrival: Arrival, nodes: number[], cause: number): void {
    if (this.owns?.(key) === false) return;
    const entry = this.entryFor(key);
    const { machine } = this;
    entry.cause = cause;
    this.begin(entry);
    if (machine) machine.accept((entry.state ??= machine.load()), this, arrival, nodes);
    else this.matches.matched(entry, occurrenceOf(nodes[0]!, arrival));
    if (!this.settle(entry)) return;
    this.keys.touch(entry);
    if (entry.size) this.setBytes(entry, entry.bytes + Math.max(LEAST_WEIGHT, arrival.event.keep().weight));
    this.keepWithinCaps(entry);
  }

  /** Brings the tables up to date with a key's state. False if it now holds nothing, and is forgotten. */
  private settle(entry: KeyEntry): boolean {
    const { machine, keys } = this;
    if (entry.state !== undefined && machine!.isIdle(entry.state)) entry.state = undefined;
    const { state } = entry;
    const limitEnds = entry.marks ? this.matches.expire(entry, this.now) : Infinity;
    if (state === undefined && !entry.marks) {
      if (entry.listed) this.forget(entry);
      return false;
    }
    const size = state === undefined ? 0 : machine!.size(state);
    this.size += size - entry.size;
    entry.size = size;
    if (!size && entry.bytes) this.setBytes(entry, 0);
    this.changed?.add(entry.key);
    if (!entry.listed) keys.touch(entry);
    keys.setDeadline(entry, Math.min(limitEnds, state === undefined ? Infinity : machine!.nextDeadline(state)));
    return true;
  }

  /** `entry` is the key that has just grown. */
  private keepWithinCaps(entry: KeyEntry): void {
    const { keys, caps } = this;
    const quietest = (): KeyEntry | undefined => (keys.oldest === entry ? entry.newer : keys.oldest);
    while (keys.size > caps.maxKeys) this.evict(quietest()!);
    // A key that has most of the room gives way itself, or one busy source would push all the others out.
    while (this.size > caps.maxOccurrences) {
      if (entry.size > this.size / 2 && this.shed(entry)) continue;
      if (!quietest()) break;
      this.evict(quietest()!);
    }
    if (this.bytes <= caps.maxWaitingBytes || this.weigh() <= caps.maxWaitingBytes) return;
    const holders = keys.all().filter(({ bytes }) => bytes > 0);
    const isOver = (): boolean => this.bytes > AFTER_TRIMMING * caps.maxWaitingBytes;
    for (const each of holders) while (isOver() && each.bytes > this.bytes / 2 && this.shed(each));
    for (const each of holders) if (isOver() && each !== entry) this.evict(each);
  }

  /** False if it had nothing to spare. */
  private shed(entry: KeyEntry): boolean {
    let count = 0;
    this.rewrite(entry, (saved) => {
      count = shed(saved, (node, occurrence) => this.trace?.(this.pattern.nodes[node]!, occurrence, CAPPED));
    });
    this.counters.droppedOccurrences += count;
    return count > 0;
  }

  private evict(entry: KeyEntry): void {
    this.counters.droppedKeys++;
    this.counters.droppedOccurrences += entry.size;
    this.forget(entry);
  }

  private setBytes(entry: KeyEntry, bytes: number): void {
    this.bytes += bytes - entry.bytes;
    entry.bytes = bytes;
  }

  private forget(entry: KeyEntry): void {
    this.size -= entry.size;
    entry.size = 0;
    this.setBytes(entry, 0);
    this.changed?.add(entry.key);
    this.keys.remove(entry);
  }
}
