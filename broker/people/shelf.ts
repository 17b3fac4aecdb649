import { LimitError, NotFoundError, closest, plural, quote, type Page, type Storage } from '../sdk/index.ts';

export interface Paging {
  search: string;
  after?: string | undefined;
  limit: number;
}

/** One page of the keys, which are sorted, whose items hold the searched text among their words. */
export function pageAmong<Item>(
  keys: readonly string[],
  itemOf: (key: string) => Item,
  wordsOf: (item: Item) => unknown[],
  { search, after, limit }: Paging,
): Page<Item> {
  const wanted = search.trim().toLowerCase();
  const fitting = wanted ? keys.filter((key) => wordsOf(itemOf(key)).join('\n').toLowerCase().includes(wanted)) : keys;
  const first = after === undefined ? 0 : fitting.findIndex((key) => key > after);
  const shown = first < 0 ? [] : fitting.slice(first, first + limit);
  const more = shown.length > 0 && first + limit < fitting.length;
  return { items: shown.map(itemOf), next: more ? shown.at(-1) : undefined, total: fitting.length };
}

export const mapPage = <From, To>(page: Page<From>, show: (item: From) => To): Page<To> => ({
  ...page,
  items: page.items.map((item) => show(item)),
});

/** A bounded collection of documents that is all in memory, and written through to the store. */
export class Shelf<Item> {
  private items = new Map<string, Item>();
  private sorted: string[] | undefined;

  constructor(
    private readonly storage: Storage,
    private readonly collection: string,
    private readonly noun: string,
    readonly max: number,
  ) {}

  get size(): number {
    return this.items.size;
  }

  /** Sorted. */
  get keys(): readonly string[] {
    return (this.sorted ??= [...this.items.keys()].sort());
  }

  async load(): Promise<void> {
    this.items = await this.storage.list<Item>(this.collection);
  }

  entries(): IterableIterator<[string, Item]> {
    return this.items.entries();
  }

  values(): IterableIterator<Item> {
    return this.items.values();
  }

  find(key: string): Item | undefined {
    return this.items.get(key);
  }

  get(key: string): Item {
    const item = this.items.get(key);
    if (item !== undefined) return item;
    const likely = closest(key, this.items.keys());
    throw new NotFoundError(
      `There is no ${this.noun} ${quote(key)}.${likely ? ` Did you mean ${quote(likely)}?` : ''}`,
    );
  }

  refuseUnlessRoom(count = 1): void {
    if (this.items.size + count > this.max)
      throw new LimitError(`A business can have ${plural(this.max, this.noun)} at most. Delete some first.`);
  }

  put(key: string, item: Item): void {
    if (!this.items.has(key)) {
      this.refuseUnlessRoom();
      this.sorted = undefined;
    }
    this.items.set(key, item);
    this.storage.put(this.collection, key, item);
  }

  delete(key: string): void {
    if (!this.items.delete(key)) return;
    this.sorted = undefined;
    this.storage.delete(this.collection, key);
  }

  clear(): void {
    this.items.clear();
    this.sorted = undefined;
    this.storage.clear(this.collection);
  }

  page(paging: Paging, wordsOf: (item: Item) => unknown[], keys = this.keys): Page<Item> {
    return pageAmong(keys, (key) => this.items.get(key)!, wordsOf, paging);
  }
}
