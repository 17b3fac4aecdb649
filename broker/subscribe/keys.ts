import { Heap, type HeapItem } from './heap.ts';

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
  /** The machine's; undefined while it holds nothing. */
  state: unknown;
  /** By the position of the `<notify>`. */
  marks: (Mark | null)[] | undefined;
  /** How many occurrences it holds. */
  size = 0;
  /** The sequence number of the published event that last reached it. Its matches' ids are made from this. */
  cause = 0;
  deadline = Infinity;
  /** The step in which an operator or a held match last set a deadline: equal ones pass in that order. */
  deadlineStep = 0;
  /** Its rank in the heap, which is never later than its deadline. */
  rankedAt = Infinity;
  rankedStep = 0;
  older: KeyEntry | undefined;
  newer: KeyEntry | undefined;
  listed = false;

  constructor(readonly key: Key) {}
}

/** A key with no `deadlineStep` has only tidying to do, in which order does not matter, so its text is not compared. */
const setEarlier = (a: KeyEntry, b: KeyEntry): boolean =>
  a.rankedStep === b.rankedStep ? a.rankedStep > 0 && a.key! < b.key! : a.rankedStep < b.rankedStep;

/** The keys of one subscription that hold anything: by name, by last use, and by deadline. */
export class KeyTable {
  oldest: KeyEntry | undefined;
  newest: KeyEntry | undefined;
  private readonly entries = new Map<Key, KeyEntry>();
  private readonly deadlines = new Heap<KeyEntry>((entry) => entry.rankedAt, setEarlier);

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
    else this.entries.set(entry.key, entry);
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
    this.entries.delete(entry.key);
    this.deadlines.remove(entry);
  }

  /** A heartbeat puts its key's deadline off at every beat, so a later deadline is ranked only when the old one is first. */
  setDeadline(entry: KeyEntry, deadline: number): void {
    if (deadline === entry.deadline) return;
    entry.deadline = deadline;
    if (deadline === Infinity) this.deadlines.remove(entry);
    else if (entry.heapIndex < 0 || deadline < entry.rankedAt) this.rank(entry);
  }

  /** No deadline is earlier than this. */
  get nextWake(): number {
    return this.deadlines.firstTime;
  }

  /** The key whose deadline is first, if that is at or before `time`. */
  due(time: number): KeyEntry | undefined {
    for (let first; this.nextWake <= time && (first = this.deadlines.first); this.rank(first)) {
      if (first.rankedAt === first.deadline && first.rankedStep === first.deadlineStep) return first;
    }
    return undefined;
  }

  private rank(entry: KeyEntry): void {
    entry.rankedAt = entry.deadline;
    entry.rankedStep = entry.deadlineStep;
    this.deadlines.place(entry);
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
