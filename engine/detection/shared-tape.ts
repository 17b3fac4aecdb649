import type { SubscriptionCounters, TocsinEvent } from '../contracts/index.ts';
import type { Key } from './keys.ts';
import { Tape, type Token } from './tape.ts';

/** The events of a first step that many subscriptions have in common. A token's step is its number. */
export class SharedTape extends Tape {
  /** How many it has had. */
  count = 0;
  readers = 0;
  /** How often its times were moved. */
  shifts = 0;
  /** The event that is on its way through the engine, if that is its last. */
  current: TocsinEvent | undefined;

  /** @param name What it is stored under. */
  constructor(
    readonly name: string,
    lasts: number,
  ) {
    super(lasts);
  }

  append(key: Key, event: TocsinEvent, time: number): void {
    this.add(key, this.newestOf(key), event, time, ++this.count, event.sequence);
  }

  override shift(step: number): void {
    super.shift(step);
    this.shifts++;
  }

  expire(now: number): void {
    while (this.nextEnd <= now) this.dropFirst();
  }
}

const LEAST_SWEPT = 64;

/** Where one subscription stands on a shared tape. It takes a key's events only when it gets another under that key. */
export class Bookmarks {
  /** By key, the number of the last that it has taken. */
  readonly seen = new Map<Key, number>();
  private sweepAt = LEAST_SWEPT;

  /**
   * @param from The tape's count when it joined. It gets none from before then.
   * @param counted The count up to which its counters include the tape's events.
   */
  constructor(
    readonly tape: SharedTape,
    readonly node: number,
    readonly from: number,
    public counted: number,
  ) {}

  /** Those that wait for it under a key, oldest first. */
  unseen(key: Key): Token[] {
    const newest = this.tape.newestOf(key);
    return newest ? this.tape.listUpTo(newest, this.seen.get(key) ?? this.from) : [];
  }

  /** `changed` is told of the keys whose marks come and go. */
  mark({ key, step }: Token, changed: Set<Key> | undefined): void {
    const { seen, tape } = this;
    seen.set(key, step);
    changed?.add(key);
    if (seen.size < this.sweepAt) return;
    const first = tape.first?.step ?? Infinity;
    for (const [each, number] of seen) if (number < first && seen.delete(each)) changed?.add(each);
    this.sweepAt = LEAST_SWEPT + 2 * seen.size;
  }

  /** Brings counters up to date, which is done when they are read and not for each event. */
  count(counters: SubscriptionCounters, occurrences: number[]): void {
    const news = this.tape.count - this.counted;
    this.counted += news;
    counters.events += news;
    occurrences[this.node]! += news;
  }
}
