import type { Data, TocsinEvent } from '../../../sdk/internal.ts';

export interface Item {
  readonly position: number;
  readonly event: TocsinEvent;
  readonly note: Data | undefined;
  readonly size: number;
  /** It has an entry in the lane's log. */
  readonly stored: boolean;
  deliveries: number;
  /** Releases that count towards the dead-letter limit. */
  failures: number;
  previous: Item | undefined;
  next: Item | undefined;
}

export function newItem(position: number, event: TocsinEvent, note: Data | undefined, stored: boolean): Item {
  return {
    position,
    event,
    note,
    size: event.size,
    stored,
    deliveries: 0,
    failures: 0,
    previous: undefined,
    next: undefined,
  };
}

/** The waiting events of one priority in one queue: the oldest in memory, and any number more behind them on disk. */
export class Lane {
  first: Item | undefined;
  last: Item | undefined;
  /** Of those in memory. */
  count = 0;
  bytes = 0;
  /** How many are only on disk. They are all the log's entries after {@link loadedThrough}. */
  spilled = 0;
  loadedThrough = 0;
  /** The read or the sweep of its log that is under way. There is one at a time, so that none counts an entry twice. */
  work: Promise<void> | undefined;

  constructor(
    readonly priority: number,
    readonly log: string,
  ) {}

  /** Puts it in its place by position: a new one last, one that comes back near the front. */
  insert(item: Item): void {
    let next = this.last && this.last.position > item.position ? this.first : undefined;
    while (next && next.position < item.position) next = next.next;
    const previous = next ? next.previous : this.last;
    item.previous = previous;
    item.next = next;
    if (previous) previous.next = item;
    else this.first = item;
    if (next) next.previous = item;
    else this.last = item;
    this.count++;
    this.bytes += item.size;
  }

  remove(item: Item): void {
    const { previous, next } = item;
    if (previous) previous.next = next;
    else this.first = next;
    if (next) next.previous = previous;
    else this.last = previous;
    item.previous = item.next = undefined;
    this.count--;
    this.bytes -= item.size;
  }

  items(): Item[] {
    const items: Item[] = [];
    for (let item = this.first; item; item = item.next) items.push(item);
    return items;
  }
}
