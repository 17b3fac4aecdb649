import {
  LimitError,
  NotFoundError,
  Signal,
  closest,
  plural,
  quote,
  type Page,
  type Precondition,
  type Storage,
} from '../../../sdk/internal.ts';
import { pageAmong, type Paging } from './paging.ts';
import { refuseIfStale, revisionOf } from './revision.ts';

export interface CollectionSpec<Item> {
  /** What it is stored under. */
  name: string;
  /** What one item is called in a message, such as `lookup table`. */
  noun: string;
  max: number;
  /** Keeps whatever is made from the items up to date. It sees each as it is loaded and before it changes, and may throw to refuse that. */
  index?: ((key: string, item: Item | undefined, old: Item | undefined) => void) | undefined;
}

/** Stored things of one kind, by key. They are all in memory, and each change is written through to the store. */
export class Collection<Item> {
  /** Emitted with the key of an item that was put or deleted, here or by the steward. */
  readonly changed = new Signal<string>();
  private items = new Map<string, Item>();
  private sorted: string[] | undefined;
  /** Each is worked out when it is first asked for, since an item may be a table of many megabytes. */
  private readonly revisions = new Map<string, string>();

  constructor(
    private readonly storage: Storage,
    readonly spec: CollectionSpec<Item>,
  ) {}

  get size(): number {
    return this.items.size;
  }

  /** Sorted. */
  get keys(): readonly string[] {
    return (this.sorted ??= [...this.items.keys()].sort());
  }

  async load(): Promise<this> {
    this.items = await this.storage.list<Item>(this.spec.name);
    if (this.spec.index) for (const [key, item] of this.items) this.spec.index(key, item, undefined);
    return this;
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
      `There is no ${this.spec.noun} ${quote(key)}.${likely ? ` Did you mean ${quote(likely)}?` : ''}`,
    );
  }

  revisionOf(key: string): string {
    if (!this.revisions.has(key)) this.revisions.set(key, revisionOf(this.get(key)));
    return this.revisions.get(key)!;
  }

  /**
   * Throws unless the item is as a caller expects. Call it in the turn of the write, before anything changes.
   * `revise` is for an item of which callers see and save more, or less, than is stored here.
   */
  refuseIfStale(key: string, expected: Precondition | undefined, revise?: (item: Item) => string): void {
    refuseIfStale(this.spec.noun, key, expected, () => {
      const item = this.items.get(key);
      return item === undefined ? undefined : (revise?.(item) ?? this.revisionOf(key));
    });
  }

  refuseUnlessRoom(count = 1): void {
    const { max, noun } = this.spec;
    if (this.items.size + count > max)
      throw new LimitError(`There can be ${plural(max, noun)} at most. Delete some first.`);
  }

  put(key: string, item: Item): void {
    if (!this.items.has(key)) this.refuseUnlessRoom();
    this.follow(key, item);
    this.storage.put(this.spec.name, key, item);
  }

  delete(key: string): void {
    if (!this.items.has(key)) return;
    this.follow(key, undefined);
    this.storage.delete(this.spec.name, key);
  }

  /** Changes it in memory alone, for a change that is stored already. */
  follow(key: string, item: Item | undefined): void {
    const old = this.items.get(key);
    this.spec.index?.(key, item, old);
    if (old === undefined || item === undefined) this.sorted = undefined;
    this.revisions.delete(key);
    if (item === undefined) this.items.delete(key);
    else this.items.set(key, item);
    this.changed.emit(key);
  }

  /** Removes all its items at once, for when what owns it goes. Nobody is told. */
  destroy(): void {
    this.items.clear();
    this.revisions.clear();
    this.sorted = undefined;
    this.storage.clear(this.spec.name);
  }

  page(paging: Paging, wordsOf: (item: Item) => unknown[], keys = this.keys): Page<Item> {
    return pageAmong(keys, (key) => this.items.get(key)!, wordsOf, paging);
  }
}

/** Opens the collections that every node of a cluster has in memory, where it follows the steward's changes. */
export class Collections {
  readonly byName = new Map<string, Pick<Collection<unknown>, 'follow'>>();

  constructor(private readonly storage: Storage) {}

  /** It is empty until it is loaded. */
  make<Item>(spec: CollectionSpec<Item>): Collection<Item> {
    const collection = new Collection(this.storage, spec);
    this.byName.set(spec.name, collection);
    return collection;
  }

  open<Item>(spec: CollectionSpec<Item>): Promise<Collection<Item>> {
    return this.make(spec).load();
  }
}
