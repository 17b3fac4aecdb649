import type { Authenticator } from '../../kernel/interact/authenticator.ts';
import type { Retained } from '../../kernel/publish/retained.ts';
import { toRecord, type Disposable, type EventRecord } from '../../../sdk/internal.ts';
import type { Store } from '../../kernel/store/store.ts';
import type { StoredSubscription } from '../../kernel/subscribe/keeper.ts';
import type { Key } from '../../../engine/detection/keys.ts';
import type { SubscriptionManager } from '../../kernel/subscribe/manager.ts';
import { hash } from '../records.ts';
import { canSpread, readingsOf, type Reading } from './spreading.ts';

export const PLACEMENTS = 'placements';

/** What the steward tells the partitions of a subscription. It holds from its own place in the stream on. */
export interface Placement {
  /** `paused` also stands for suspended. */
  stored: StoredSubscription;
  /** The one partition that has all its keys. Null if they are spread. */
  home: number | null;
  /** How many the cluster has from here on. This and `reads` are absent in the first format. */
  partitions?: number;
  reads?: Reading[];
  /** The topic filters that its owner may read. Absent if that is all. */
  rights?: readonly string[] | undefined;
  /** The retained values that its nodes may begin with. Only where it is saved or switched on. */
  retained?: EventRecord[];
}

/** Gives what finds the partition of a subscription's key. It is the same for all that are spread, so an event goes to one. */
export function partitioner({ stored, home, partitions }: Placement, atFounding: number): (key: Key) => number {
  // The first format spread each subscription in a way of its own.
  const seed = partitions ? undefined : hash(stored.id);
  return home === null ? (key) => hash(key ?? '', seed) % (partitions ?? atFounding) : () => home;
}

export const isMoved = (from: Placement, to: Placement): boolean =>
  from.home !== to.home || (to.home === null && from.partitions !== to.partitions);

/**
 * The steward's part: it writes a placement in the same batch as each change to a subscription. Subscriptions that feed
 * each other are placed alike, because a match must be consumed before the next event.
 */
export class Placer implements Disposable {
  private readonly changed = new Set<string>();
  /** For each subscription that feeds or is fed, all that it was last placed with. */
  private readonly chains = new Map<string, string[]>();
  private listening: Disposable | undefined;

  constructor(
    private readonly subscriptions: SubscriptionManager,
    private readonly store: Store,
    private partitions: number,
    private readonly retained: Retained,
    private readonly authenticator: Authenticator,
    private readonly placed = new Map<string, Placement>(),
  ) {}

  async start(): Promise<this> {
    for (const [id, placement] of await this.store.list<Placement>(PLACEMENTS))
      this.placed.set(id, { ...placement, retained: undefined });
    this.listening = this.subscriptions.changed.listen((id) => this.mark(id));
    for (const id of [...this.placed.keys(), ...this.subscriptions.all().map(({ stored }) => stored.id)]) this.mark(id);
    return this;
  }

  spreadOver(partitions: number): void {
    this.partitions = partitions;
    for (const id of this.placed.keys()) this.mark(id);
  }

  dispose(): void {
    this.listening?.dispose();
    this.place();
  }

  private mark(id: string): void {
    for (const each of this.chains.get(id) ?? [id]) this.changed.add(each);
    this.store.beforeCommit(this.place);
  }

  private readonly place = (): void => {
    const { changed, chains, subscriptions, partitions } = this;
    for (const id of changed) {
      const chain = this.chainOf(id);
      const members = chain.flatMap((member) => subscriptions.find(member)?.subscription ?? []);
      const home = members.length && canSpread(members) ? null : hash(chain[0]!) % partitions;
      for (const member of chain) {
        changed.delete(member);
        if (chain.length > 1) chains.set(member, chain);
        else chains.delete(member);
        const entry = subscriptions.find(member);
        const isRunning = entry !== undefined && subscriptions.isRunning(entry);
        const { isAll, filters } = this.authenticator.rightsOf(entry?.stored.owner).subscribe;
        this.write(
          member,
          entry && {
            rights: isAll ? undefined : filters,
            stored: { ...entry.stored, paused: !isRunning },
            ...{ home, partitions, reads: isRunning ? readingsOf(entry.subscription!, home === null) : [] },
          },
        );
      }
    }
  };

  /** Sorted, so that it has the same first wherever the search began. */
  private chainOf(id: string): string[] {
    const { subscriptions } = this;
    const found = new Set([id]);
    for (const each of found) {
      const entry = subscriptions.find(each);
      for (const next of entry ? subscriptions.neighbours(entry) : []) found.add(next);
    }
    return [...found].sort();
  }

  private write(id: string, placement: Placement | undefined): void {
    const old = this.placed.get(id);
    const mark = (each: Placement | undefined): string =>
      [each?.stored.revision, each?.stored.paused, each?.home, each?.partitions, each?.rights].join();
    if (mark(old) === mark(placement)) return;
    if (placement) {
      this.placed.set(id, placement);
      const leaves = placement.stored.paused ? [] : (this.subscriptions.find(id)?.run?.detection.pattern.primed ?? []);
      const retained = [...new Set(leaves.flatMap(({ source }) => this.retained.on(source.topic)))].map(toRecord);
      this.store.put(PLACEMENTS, id, retained.length ? { ...placement, retained } : placement);
    } else {
      this.placed.delete(id);
      this.store.delete(PLACEMENTS, id);
    }
  }
}
