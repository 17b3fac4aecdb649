export interface HeapItem {
  /** Where it stands in its heap, or -1 when it is in none. Only the heap sets this. */
  heapIndex: number;
}

/** A binary heap, earliest first, whose items know their own place, so that one can be moved or taken out without a search. */
export class Heap<Item extends HeapItem> {
  private readonly items: Item[] = [];
  /** Beside the items, so that comparing two seldom takes a trip to either in memory. */
  private readonly times: number[] = [];

  /** @param goesFirst Settles between two items of the same time. */
  constructor(
    private readonly timeOf: (item: Item) => number,
    private readonly goesFirst: (a: Item, b: Item) => boolean,
  ) {}

  get size(): number {
    return this.items.length;
  }

  get first(): Item | undefined {
    return this.items[0];
  }

  /** Infinity if it is empty. */
  get firstTime(): number {
    return this.times.length ? this.times[0]! : Infinity;
  }

  /** In no particular order. */
  all(): readonly Item[] {
    return this.items;
  }

  /** Adds an item, or moves one whose rank has changed. */
  place(item: Item): void {
    const time = this.timeOf(item);
    if (item.heapIndex < 0) {
      item.heapIndex = this.items.push(item) - 1;
      this.times.push(time);
    }
    this.sift(item, time, item.heapIndex);
  }

  remove(item: Item): void {
    const at = item.heapIndex;
    if (at < 0) return;
    const last = this.items.pop()!;
    const time = this.times.pop()!;
    item.heapIndex = -1;
    if (last !== item) this.sift(last, time, at);
  }

  /** Puts the item where it belongs, starting from a place that is free. */
  private sift(item: Item, time: number, at: number): void {
    const { items, times } = this;
    for (let parent; at > 0 && !this.isBefore((parent = (at - 1) >> 1), item, time); at = parent)
      this.put(items[parent]!, times[parent]!, at);
    for (let child; (child = 2 * at + 1) < items.length; at = child) {
      if (child + 1 < items.length && !this.isBefore(child, items[child + 1]!, times[child + 1]!)) child++;
      if (times[child] === time ? !this.goesFirst(items[child]!, item) : times[child]! > time) break;
      this.put(items[child]!, times[child]!, at);
    }
    this.put(item, time, at);
  }

  /** Whether what stands at this place may stay ahead of the item. */
  private isBefore(at: number, item: Item, time: number): boolean {
    const own = this.times[at]!;
    return own === time ? !this.goesFirst(item, this.items[at]!) : own < time;
  }

  private put(item: Item, time: number, at: number): void {
    this.items[at] = item;
    this.times[at] = time;
    item.heapIndex = at;
  }
}
