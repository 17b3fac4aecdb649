import { randomBytes } from 'node:crypto';
import type { Store } from './store.ts';

export const IDENTITY = 'store';
/** A run takes its numbers from a block that it has put down as used, and takes another long before that is spent. */
const BLOCK = 2 ** 30;

/** Numbers that are never given twice, even across a crash. */
export class Sequence {
  last: number;
  private renewAt = 0;

  constructor(
    private readonly store: Store,
    private readonly name: string,
    reserved = 0,
    private readonly block = BLOCK,
  ) {
    this.last = reserved;
    this.reserve();
  }

  next(): number {
    if (this.last >= this.renewAt) this.reserve();
    return ++this.last;
  }

  private reserve(): void {
    this.renewAt = this.last + this.block / 2;
    this.store.put(IDENTITY, this.name, this.last + this.block);
  }
}

export interface Identity {
  /** Tells this store's matches from any other's. */
  id: string;
  events: Sequence;
  /** Of entries in logs. */
  positions: Sequence;
  revisions: Sequence;
}

export async function loadIdentity(store: Store): Promise<Identity> {
  const stored = await store.list<string | number>(IDENTITY);
  const id = (stored.get('id') as string | undefined) ?? randomBytes(4).toString('hex');
  const sequence = (name: string, block?: number): Sequence =>
    new Sequence(store, name, stored.get(name) as number | undefined, block);
  store.put(IDENTITY, 'id', id);
  const identity = {
    id,
    events: sequence('events'),
    positions: sequence('positions'),
    revisions: sequence('revisions', 100_000),
  };
  await store.saved();
  return identity;
}
