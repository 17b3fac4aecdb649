import {
  TocsinEvent,
  detached,
  type KeyState,
  type Machine,
  type Occurrence,
  type Opening,
  type SubscriptionCounters,
} from '../contracts/index.ts';
import type { Caps } from './caps.ts';
import { KeyEntry, KeyTable, type Key } from './keys.ts';
import { Tape, type Token } from './tape.ts';
import { shed, weigh } from './weigh.ts';

/** At the cap on bytes it goes down to this part of it, so that it need not weigh all again at the next event. */
const AFTER_TRIMMING = 0.9;
/** A window's row can take more than the body of a small event. */
const LEAST_WEIGHT = 200;
/** A key with more is a busy one, and its machine's lists are then quicker to search. */
const MOST_TAPED = 16;
const TIDY_EVERY = 60_000;

export type Played = Pick<Token, 'event' | 'time' | 'step' | 'cause'>;

interface Host {
  /** Gives the entry the state that these events make. */
  play(entry: KeyEntry, tokens: readonly Played[]): void;
  /** When a limit of the entry's next runs out. */
  limitEnds(entry: KeyEntry): number;
  shed: (node: number, occurrence: Occurrence) => void;
}

const weightOf = (tokens: readonly Token[]): number => tokens.reduce((sum, { weight }) => sum + weight, 0);

/**
 * What one subscription holds under all its keys, within its caps. A key is in the `table` once its machine has seen it, and
 * until then on the `tape`. It is never in both.
 */
export class Holdings {
  readonly table = new KeyTable();
  tape: Tape | undefined;
  /** Keys that have changed since {@link takeChanged}, but for those that only grew on the tape. Kept only if it is durable. */
  changed: Set<Key> | undefined;
  private opening: Opening | undefined;
  private mostTaped = 0;
  private isDue = false;
  /** How many occurrences wait in the table. */
  private held = 0;
  /** At least what they weigh. Each event adds to it, and it is put right when it seems to pass the cap. */
  private bytes = 0;
  /** The step of the newest token at the last {@link takeChanged}, and how many on the tape are newer. */
  private savedStep = -Infinity;
  private unsaved = 0;

  constructor(
    public machine: Machine | undefined,
    private readonly caps: Caps,
    private readonly counters: SubscriptionCounters,
    private readonly host: Host,
  ) {}

  get keyCount(): number {
    return this.table.size + (this.tape?.keyCount ?? 0);
  }

  /** How many occurrences wait. */
  get size(): number {
    return this.held + (this.tape?.size ?? 0);
  }

  /** No deadline is earlier than this. */
  get nextWake(): number {
    const { tape, table } = this;
    return tape && tape.nextEnd < table.nextWake ? tape.nextEnd : table.nextWake;
  }

  /**
   * When it must be called though no event comes. What just expires on the tape goes with the next event or look, which
   * spares nearly every event a turn of its own for leaving.
   */
  get nextCall(): number {
    const { tape, table } = this;
    if (!tape || this.isDue) return this.nextWake;
    return Math.min(table.nextWake, Math.ceil(tape.nextEnd / TIDY_EVERY) * TIDY_EVERY);
  }

  /** About how many keys {@link takeChanged} would give. */
  get changedCount(): number {
    return this.changed ? this.changed.size + this.unsaved : 0;
  }

  /** A key that came and went on the tape since the last call is never among them. */
  takeChanged(): Set<Key> {
    const { changed = new Set<Key>(), tape } = this;
    for (let token = tape?.last; token && token.step > this.savedStep; token = token.older) changed.add(token.key);
    this.savedStep = tape?.last?.step ?? this.savedStep;
    this.unsaved = 0;
    this.changed &&= new Set();
    return changed;
  }

  /** From now on it notes what changes. Unless `areSaved`, all its keys count as changed. */
  track(areSaved: boolean): void {
    this.changed = new Set(areSaved ? [] : this.table.all().map(({ key }) => key));
    this.savedStep = (areSaved ? this.tape?.last?.step : undefined) ?? -Infinity;
    this.unsaved = areSaved ? 0 : (this.tape?.size ?? 0);
  }

  useTape(isWanted: boolean): void {
    if (isWanted === (this.tape !== undefined)) return;
    this.wakeAll();
    const opening = (this.opening = isWanted ? this.machine!.opening : undefined);
    this.tape = opening && new Tape(opening.lasts);
    this.mostTaped = Math.min(opening?.most ?? 0, MOST_TAPED, this.caps.maxWaiting);
    this.isDue = opening?.isDue ?? false;
    this.savedStep = -Infinity;
  }

  /** For an event whose key is not in the table. Gives the key's entry, unless the machine can be spared the event. */
  meet(
    key: Key,
    nodes: readonly number[],
    event: TocsinEvent,
    now: number,
    step: number,
    cause: number,
  ): KeyEntry | undefined {
    const { tape } = this;
    if (!tape) return new KeyEntry(key);
    const opening = this.opening!;
    const node = nodes.length === 1 ? nodes[0]! : -1;
    let newest = tape.newestOf(key);
    if (node === opening.node) {
      // One of the same time sets no new deadline, and so would keep its rank among equal ones.
      if (newest && opening.replaces && newest.time < now) newest = void this.untape(newest);
      if (newest && tape.countUpTo(newest) >= this.mostTaped) return this.wake(newest);
      tape.add(key, newest, event, now, step, cause);
      this.unsaved++;
      if (this.isOverCaps()) this.keepWithinCaps(newest && this.entryFor(key), key);
      return undefined;
    }
    if (!newest) return opening.followers.includes(node) ? undefined : new KeyEntry(key);
    if (!opening.enders.includes(node)) return this.wake(newest);
    this.untape(newest);
    return undefined;
  }

  /** Puts back on the tape a key that was saved with just this event. False if that would be out of order. */
  retape(key: Key, { event, time, step, cause }: Played): boolean {
    const { tape } = this;
    if (!tape || (tape.last && (tape.last.step >= step || tape.last.time > time))) return false;
    tape.add(key, undefined, event, time, step, cause);
    this.unsaved++;
    return true;
  }

  /** The entry that these events would make, which is kept nowhere. */
  picture(key: Key, tokens: readonly Played[]): KeyEntry {
    const entry = new KeyEntry(key);
    this.host.play(entry, tokens);
    return entry;
  }

  /** The key's entry, which is new if it holds nothing. */
  entryFor(key: Key): KeyEntry {
    const newest = this.tape?.newestOf(key);
    return newest ? this.wake(newest) : (this.table.get(key) ?? new KeyEntry(key));
  }

  wakeAll(): void {
    const { tape } = this;
    if (!tape?.first) return;
    while (tape.first) this.entryFor(tape.first.key);
    this.sortByUse();
  }

  shiftTape(step: number): void {
    this.tape?.shift(step);
    for (let token = this.tape?.first; token; token = token.newer) this.changed?.add(token.key);
  }

  sortByUse(): void {
    for (const entry of this.table.all().sort((a, b) => a.cause - b.cause)) this.table.touch(entry);
  }

  /** Drops from the tape what has expired without effect. */
  tidy(time: number): void {
    const { tape } = this;
    if (tape && !this.isDue) while (tape.nextEnd <= time) this.noteGone(tape.dropFirst());
  }

  /** The key whose deadline is first, if that is at or before `time`. */
  due(time: number): KeyEntry | undefined {
    const { tape, table } = this;
    if (!tape || tape.nextEnd > time) return table.due(time);
    this.tidy(time);
    // The table settles the order of equal deadlines, so all of those go there first.
    while (tape.nextEnd <= time) {
      const entry = table.due(tape.nextEnd);
      if (entry && entry.deadline < tape.nextEnd) return entry;
      this.entryFor(tape.first!.key);
    }
    return table.due(time);
  }

  /** Moves every key to another machine. If that throws, they are all still with the old one. */
  swap(machine: Machine): void {
    this.wakeAll();
    const entries = this.table.all().filter(({ state }) => state !== undefined);
    const states = entries.map(({ state }) => machine.load(this.machine!.save(state)));
    this.useTape(false);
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

  /** The exact bytes of the events that wait. */
  weigh(): number {
    for (const entry of this.table.all()) if (entry.bytes) this.setBytes(entry, weigh(this.machine!.save(entry.state)));
    return this.allBytes;
  }

  /** The machine has been given an event, or some tokens, under this key. */
  grown(entry: KeyEntry, by: TocsinEvent | readonly Token[]): void {
    if (!this.settle(entry)) return;
    this.table.touch(entry);
    if (entry.size)
      this.setBytes(
        entry,
        entry.bytes + Math.max(LEAST_WEIGHT, by instanceof TocsinEvent ? by.keep().weight : weightOf(by)),
      );
    if (this.isOverCaps()) this.keepWithinCaps(entry, entry.key);
  }

  /** Brings the table up to date with a key's state. False if it now holds nothing, and is forgotten. */
  settle(entry: KeyEntry): boolean {
    const { machine, table } = this;
    if (entry.state !== undefined && machine!.isIdle(entry.state)) entry.state = undefined;
    const { state } = entry;
    const limitEnds = entry.marks ? this.host.limitEnds(entry) : Infinity;
    if (state === undefined && !entry.marks) {
      if (entry.listed) this.forget(entry);
      return false;
    }
    const size = state === undefined ? 0 : machine!.size(state);
    this.held += size - entry.size;
    entry.size = size;
    if (!size && entry.bytes) this.setBytes(entry, 0);
    if (!entry.listed) {
      entry.key &&= detached(entry.key);
      table.touch(entry);
    }
    this.changed?.add(entry.key);
    table.setDeadline(entry, Math.min(limitEnds, state === undefined ? Infinity : machine!.nextDeadline(state)));
    return true;
  }

  private get allBytes(): number {
    return this.bytes + (this.tape?.bytes ?? 0);
  }

  private isOverCaps(): boolean {
    const { caps } = this;
    return this.keyCount > caps.maxKeys || this.size > caps.maxOccurrences || this.allBytes > caps.maxWaitingBytes;
  }

  private noteGone({ key, step }: Token): void {
    if (step > this.savedStep) this.unsaved--;
    else this.changed?.add(key);
  }

  private untape(newest: Token): void {
    const tape = this.tape!;
    for (let token: Token | undefined = newest; tape.has(token); token = token!.before) this.noteGone(token!);
    tape.remove(newest);
  }

  private wake(newest: Token): KeyEntry {
    const tokens = this.tape!.listUpTo(newest);
    this.untape(newest);
    const entry = this.picture(newest.key, tokens);
    if (this.settle(entry)) this.setBytes(entry, weightOf(tokens));
    return entry;
  }

  /** The key that was quiet longest, other than `spared`. */
  private quietest(spared: Key): KeyEntry | undefined {
    const { table, tape } = this;
    for (;;) {
      const oldest = table.oldest?.key === spared ? table.oldest.newer : table.oldest;
      const token = tape?.first;
      if (!token || token.key === spared || (oldest && oldest.cause <= token.cause)) return oldest;
      // It may have had later events, and then it only moves to the table.
      const entry = this.entryFor(token.key);
      if (entry.cause === token.cause) return entry;
    }
  }

  /** `key` has just grown, and `entry` is its own if it is in the table. */
  private keepWithinCaps(entry: KeyEntry | undefined, key: Key): void {
    const { caps } = this;
    const evictQuietest = (): boolean => {
      const quietest = this.quietest(key);
      if (quietest) this.evict(quietest);
      return quietest !== undefined;
    };
    while (this.keyCount > caps.maxKeys && evictQuietest());
    // A key that has most of the room gives way itself, or one busy source would push all the others out.
    while (this.size > caps.maxOccurrences)
      if (!(entry && entry.size > this.size / 2 && this.shed(entry)) && !evictQuietest()) break;
    if (this.allBytes <= caps.maxWaitingBytes || this.weigh() <= caps.maxWaitingBytes) return;
    const isOver = (): boolean => this.allBytes > AFTER_TRIMMING * caps.maxWaitingBytes;
    const holders = this.table.all().filter(({ bytes }) => bytes > 0);
    for (const each of holders) while (isOver() && each.bytes > this.allBytes / 2 && this.shed(each));
    for (const each of [...holders, undefined]) {
      const { tape } = this;
      while (isOver() && tape?.first && tape.first.key !== key && tape.first.cause < (each?.cause ?? Infinity))
        this.evict(this.entryFor(tape.first.key));
      if (each && isOver() && each !== entry) this.evict(each);
    }
  }

  /** False if it had nothing to spare. */
  private shed(entry: KeyEntry): boolean {
    let count = 0;
    this.rewrite(entry, (saved) => (count = shed(saved, this.host.shed)));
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
    this.held -= entry.size;
    entry.size = 0;
    this.setBytes(entry, 0);
    this.changed?.add(entry.key);
    this.table.remove(entry);
  }
}
