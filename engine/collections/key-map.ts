/** An item carries its own place in the map. Only the map sets these. */
export interface Keyed<Item> {
  readonly key: string | null;
  hash: number;
  chained: Item | undefined;
}

const FEWEST_BUCKETS = 8;
/** So that no publisher can choose keys that all land in one bucket. No result depends on it. */
// eslint-disable-next-line no-restricted-properties
const SEED = (Math.random() * 2 ** 30) | 0;

/** One event's key is looked up several times in a row. */
const last = { key: null as string | null, hash: 0 };

/** Jenkins's one-at-a-time hash, which V8 uses too. */
function hashOf(key: string | null): number {
  if (key === last.key) return last.hash;
  const text = key ?? '';
  let hash = SEED;
  for (let at = 0; at < text.length; at++) {
    hash = Math.imul(hash + text.charCodeAt(at), 1025);
    hash ^= hash >>> 6;
  }
  hash = Math.imul(hash, 9);
  last.key = key;
  return (last.hash = key === null ? 0 : Math.imul(hash ^ (hash >>> 11), 32_769) >>> 2);
}

/**
 * Items by key, for keys that come and go by the million. A `Map` then makes a new table every so often, and the old one
 * points to it. Once one of those has grown old, the collector keeps every later one with all that it ever held, which
 * took a sixth of a backtest's time. This makes nothing as keys pass through, and removes an item without reading its key.
 */
export class KeyMap<Item extends Keyed<Item>> {
  size = 0;
  private buckets = new Array<Item | undefined>(FEWEST_BUCKETS).fill(undefined);

  get(key: string | null): Item | undefined {
    if (!this.size) return undefined;
    const hash = hashOf(key);
    let item = this.buckets[hash & (this.buckets.length - 1)];
    while (item && (item.hash !== hash || item.key !== key)) item = item.chained;
    return item;
  }

  /** No item may have its key yet. */
  add(item: Item): void {
    item.hash = hashOf(item.key);
    this.link(item);
    if (++this.size > this.buckets.length >> 1) this.resize(2 * this.buckets.length);
  }

  /** Does nothing for an item that is not in it. */
  delete(item: Item): void {
    const { buckets } = this;
    const at = item.hash & (buckets.length - 1);
    let before = buckets[at];
    if (before === item) buckets[at] = item.chained;
    else {
      while (before && before.chained !== item) before = before.chained;
      if (!before) return;
      before.chained = item.chained;
    }
    item.chained = undefined;
    if (--this.size < buckets.length >> 4 && buckets.length > FEWEST_BUCKETS) this.resize(buckets.length >> 1);
  }

  private link(item: Item): void {
    const at = item.hash & (this.buckets.length - 1);
    item.chained = this.buckets[at];
    this.buckets[at] = item;
  }

  private resize(length: number): void {
    const old = this.buckets;
    this.buckets = new Array<Item | undefined>(length).fill(undefined);
    for (let item of old) {
      while (item) {
        const { chained } = item;
        this.link(item);
        item = chained;
      }
    }
  }
}
