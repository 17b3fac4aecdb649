import { IDENTITY, type Positions } from '../../kernel/store/identity.ts';
import type { Store } from '../../kernel/store/store.ts';
import { SHARDS } from '../records.ts';

const NAME = 'positions';
/** One for each shard, and the last for the steward. It shares no factor with ten, since a position's last digits are a code. */
const STRIDE = SHARDS.length + 1;
/** Far above those of any single broker that the data came from, and safe integers until the year 2300. */
const [EPOCH, PER_MILLISECOND] = [1.7e12, 1024];

/** No two stores of a cluster give the same position, and all follow the time, so that their rows can be listed as one. */
export class SpreadPositions implements Positions {
  last = 0;
  private stored = 0;

  constructor(
    private readonly store: Store,
    private readonly own = SHARDS.length,
  ) {
    store.beforeEachCommit(() => this.reserve());
  }

  next(): number {
    const least = Math.max(this.last + 1, (Date.now() - EPOCH) * PER_MILLISECOND);
    return (this.last = least + ((this.own - (least % STRIDE) + STRIDE) % STRIDE));
  }

  resume(stored: Map<string, unknown>): void {
    this.stored = (stored.get(NAME) as number | undefined) ?? 0;
    this.last = Math.max(this.last, this.stored);
  }

  reserve(): void {
    if (this.last !== this.stored) this.store.put(IDENTITY, NAME, (this.stored = this.last));
  }
}
