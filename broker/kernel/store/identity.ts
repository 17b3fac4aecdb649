import { randomBytes } from 'node:crypto';
import type { Store } from './store.ts';

export const IDENTITY = 'store';
/** A run takes its numbers from a block that it has put down as used, and takes another long before that is spent. */
const BLOCK = 2 ** 30;

/** Numbers that are never given twice, even across a crash. */
export class Sequence {
  last = 0;
  private renewAt = 0;

  constructor(
    private readonly store: Store,
    private readonly name: string,
    private readonly block = BLOCK,
  ) {}

  /** Goes on above all that the store has put down as used. */
  resume(stored: Map<string, unknown>): void {
    this.last = Math.max(this.last, (stored.get(this.name) as number | undefined) ?? 0);
    this.renewAt = 0;
  }

  next(): number {
    if (this.last >= this.renewAt) this.reserve();
    return ++this.last;
  }

  reserve(): void {
    this.renewAt = this.last + this.block / 2;
    this.store.put(IDENTITY, this.name, this.last + this.block);
  }
}

export type Positions = Pick<Sequence, 'last' | 'next' | 'resume' | 'reserve'>;

export interface Identity {
  /** Tells this store's matches from any other's. */
  id: string;
  events: Sequence;
  /** Of entries in logs. */
  positions: Positions;
  revisions: Sequence;
}

export async function loadIdentity(
  store: Store,
  positions: Positions = new Sequence(store, 'positions'),
): Promise<Identity> {
  const stored = await store.list<string | number>(IDENTITY);
  const id = (stored.get('id') as string | undefined) ?? randomBytes(4).toString('hex');
  const sequences = {
    positions,
    events: new Sequence(store, 'events'),
    revisions: new Sequence(store, 'revisions', 100_000),
  };
  const identity = { id, ...sequences };
  store.put(IDENTITY, 'id', id);
  for (const sequence of Object.values(sequences)) {
    sequence.resume(stored);
    sequence.reserve();
  }
  await store.saved();
  return identity;
}
