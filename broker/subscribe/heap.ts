export interface HeapItem {
  /** Where it stands in its heap, or -1 when it is in none. Only the heap sets this. */
  heapIndex: number;
}

/** A binary heap whose items know their own place, so that one can be moved or taken out without a search. */
export class Heap<Item extends HeapItem> {
  private readonly items: Item[] = [];

  constructor(private readonly before: (a: Item, b: Item) => boolean) {}

  get size(): number {
    return this.items.length;
  }

  get first(): Item | undefined {
    return this.items[0];
  }

  /** In no particular order. */
  all(): readonly Item[] {
    return this.items;
  }

  /** Adds an item, or moves one whose rank has changed. */
  place(item: Item): void {
    if (item.heapIndex < 0) item.heapIndex = this.items.push(item) - 1;
    const { items, before } = this;
    let at = item.heapIndex;
    for (let parent; at > 0 && before(item, items[(parent = (at - 1) >> 1)]!); at = parent)
      this.put(items[parent]!, at);
    for (let child; (child = 2 * at + 1) < items.length; at = child) {
      if (child + 1 < items.length && before(items[child + 1]!, items[child]!)) child++;
      if (!before(items[child]!, item)) break;
      this.put(items[child]!, at);
    }
    this.put(item, at);
  }

  remove(item: Item): void {
    const at = item.heapIndex;
    if (at < 0) return;
    const last = this.items.pop()!;
    item.heapIndex = -1;
    if (last === item) return;
    this.put(last, at);
    this.place(last);
  }

  private put(item: Item, at: number): void {
    this.items[at] = item;
    item.heapIndex = at;
  }
}
