import { Heap, type HeapItem } from '../collections/heap.ts';
import { KeyMap } from '../collections/key-map.ts';

export type Key = string | null;

/** What one `<notify>` remembers for one key. */
export interface Mark {
  /** When it last published, while its limit can still hold another back. */
  last?: number;
  /** It published an alert, and will publish the end of it. */
  open?: true;
}

export class KeyEntry implements HeapItem {
  heapIndex = -1;
  hash = 0;
  chained: KeyEntry | undefined;
  /** The machine's; undefined while it holds nothing. */
  state: unknown;
  /** By the position of the `<notify>`. */
  marks: (Mark | null)[] | undefined;
  /** How many occurrences it holds. */
  size = 0;
  /** At least the weight of the events that it holds. It is exact only just after it was weighed. */
  bytes = 0;
  /** The sequence number of the published event that last reached it. Its matches' ids are made from this. */
  cause = 0;
  deadline = Infinity;
  /** The step in which an operator or a held match last set a deadline: equal ones pass in that order. */
  deadlineStep = 0;
  /** Its rank among the deadlines, which is never later than its deadline. */
  rankedAt = Infinity;
  rankedStep = 0;
  /** Its neighbours in the queue of deadlines. */
  sooner: KeyEntry | undefined;
  later: KeyEntry | undefined;
  older: KeyEntry | undefined;
  newer: KeyEntry | undefined;
  listed = false;

  constructor(public key: Key) {}
}

/** A key with no `deadlineStep` has only tidying to do, in which order does not matter, so its text is not compared. */
const setEarlier = (a: KeyEntry, b: KeyEntry): boolean =>
  a.rankedStep === b.rankedStep ? a.rankedStep > 0 && a.key! < b.key! : a.rankedStep < b.rankedStep;

const ranksBefore = (a: KeyEntry, b: KeyEntry): boolean =>
  a.rankedAt === b.rankedAt ? setEarlier(a, b) : a.rankedAt < b.rankedAt;

/** The keys of one subscription that hold anything: by name, by last use, and by deadline. */
export class KeyTable {
  oldest: KeyEntry | undefined;
  newest: KeyEntry | undefined;
  /** No deadline is earlier than this. */
  nextWake = Infinity;
  private readonly entries = new KeyMap<KeyEntry>();
  /**
   * Most deadlines are a fixed time from now, and so come in order. Those join the end of a queue, which takes no sifting
   * through keys that have long left the processor's cache. The heap has the rest.
   */
  private soonest: KeyEntry | undefined;
  private latest: KeyEntry | undefined;
  private readonly unordered = new Heap<KeyEntry>((entry) => entry.rankedAt, setEarlier);

  get size(): number {
    return this.entries.size;
  }

  get(key: Key): KeyEntry | undefined {
    return this.entries.get(key);
  }

  all(): KeyEntry[] {
    const all: KeyEntry[] = [];
    for (let entry = this.oldest; entry; entry = entry.newer) all.push(entry);
    return all;
  }

  /** Adds it if it is new, and makes it the most recently used. */
  touch(entry: KeyEntry): void {
    if (entry === this.newest) return;
    if (entry.listed) this.unlink(entry);
    else this.entries.add(entry);
    entry.listed = true;
    entry.older = this.newest;
    if (this.newest) this.newest.newer = entry;
    this.newest = entry;
    this.oldest ??= entry;
  }

  remove(entry: KeyEntry): void {
    if (!entry.listed) return;
    entry.listed = false;
    this.unlink(entry);
    this.entries.delete(entry);
    this.unrank(entry);
  }

  /** A heartbeat puts its key's deadline off at every beat, so a later deadline is ranked only when the old one is first. */
  setDeadline(entry: KeyEntry, deadline: number): void {
    if (deadline === entry.deadline) return;
    entry.deadline = deadline;
    if (deadline === Infinity) this.unrank(entry);
    else if (deadline < entry.rankedAt) this.rank(entry);
  }

  /** The key whose deadline is first, if that is at or before `time`. */
  due(time: number): KeyEntry | undefined {
    for (let first; this.nextWake <= time && (first = this.first); this.rank(first)) {
      if (first.rankedAt === first.deadline && first.rankedStep === first.deadlineStep) return first;
    }
    return undefined;
  }

  private get first(): KeyEntry | undefined {
    const { soonest } = this;
    const other = this.unordered.firstTime === this.nextWake ? this.unordered.first : undefined;
    return other && (!soonest || ranksBefore(other, soonest)) ? other : soonest;
  }

  private rank(entry: KeyEntry): void {
    this.unrank(entry);
    entry.rankedAt = entry.deadline;
    entry.rankedStep = entry.deadlineStep;
    this.nextWake = Math.min(this.nextWake, entry.rankedAt);
    const { latest } = this;
    if (latest && ranksBefore(entry, latest)) return this.unordered.place(entry);
    if (latest) latest.later = entry;
    else this.soonest = entry;
    entry.sooner = latest;
    this.latest = entry;
  }

  private unrank(entry: KeyEntry): void {
    const { rankedAt, sooner, later } = entry;
    if (rankedAt === Infinity) return;
    entry.rankedAt = Infinity;
    if (entry.heapIndex >= 0) this.unordered.remove(entry);
    else {
      if (sooner) sooner.later = later;
      else this.soonest = later;
      if (later) later.sooner = sooner;
      else this.latest = sooner;
      entry.sooner = entry.later = undefined;
    }
    if (rankedAt === this.nextWake)
      this.nextWake = Math.min(this.soonest?.rankedAt ?? Infinity, this.unordered.firstTime);
  }

  private unlink(entry: KeyEntry): void {
    const { older, newer } = entry;
    if (older) older.newer = newer;
    else this.oldest = newer;
    if (newer) newer.older = older;
    else this.newest = older;
    entry.older = entry.newer = undefined;
  }
}
