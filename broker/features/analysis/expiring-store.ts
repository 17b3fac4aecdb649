import { randomUUID } from 'node:crypto';
import { NotFoundError, type Counter } from '../../../sdk/internal.ts';

const KEPT_FOR = 30 * 60_000;
const MAX_ITEMS = 8;
const MAX_OF_AN_OWNER = 3;

/** Large things that wait in memory between one user's calls. At a bound, the one unused for longest goes. */
export class ExpiringStore<Item> {
  /** In order of last use. */
  private readonly items = new Map<string, { item: Item; owner: string; used: number }>();

  /** @param gone What to tell someone who asks for one that is not here. */
  constructor(
    private readonly now: () => number,
    private readonly displaced: Counter,
    private readonly gone: string,
    private readonly release: (item: Item) => void = () => undefined,
  ) {}

  add(item: Item, owner: string): string {
    const all = [...this.items];
    const own = all.filter(([, each]) => each.owner === owner);
    const leaving = own.length >= MAX_OF_AN_OWNER ? own[0] : all.length >= MAX_ITEMS ? all[0] : undefined;
    if (leaving) this.remove(leaving[0]);
    if (leaving && leaving[1].owner !== owner) this.displaced.add();
    const id = randomUUID();
    this.items.set(id, { item, owner, used: this.now() });
    return id;
  }

  get(id: string, owner: string): Item {
    const held = this.items.get(id);
    if (held?.owner !== owner) throw new NotFoundError(this.gone);
    this.items.delete(id);
    this.items.set(id, { ...held, used: this.now() });
    return held.item;
  }

  remove(id: string): void {
    if (this.items.has(id)) this.release(this.items.get(id)!.item);
    this.items.delete(id);
  }

  sweep(): void {
    for (const [id, { used }] of this.items) if (this.now() - used >= KEPT_FOR) this.remove(id);
  }
}
