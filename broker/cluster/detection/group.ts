import { SLEEP } from '../../pacemaker.ts';
import {
  TocsinEvent,
  messageOf,
  type Disposable,
  type Finding,
  type Log,
  type ServiceRegistry,
  type Subscription,
  type Table,
} from '../../sdk/index.ts';
import type { Caps } from '../../subscribe/caps.ts';
import { Engine, type Outcome } from '../../subscribe/engine.ts';
import type { StoredSubscription, SubscriptionKeeper } from '../../subscribe/keeper.ts';
import type { Key } from '../../subscribe/keys.ts';
import { SubscriptionManager, type Entry as Subscribed } from '../../subscribe/manager.ts';
import type { Run } from '../../subscribe/run.ts';
import { saveSnapshot, type Snapshot } from '../../subscribe/snapshot.ts';
import { TABLES } from '../../subscribe/tables.ts';
import type { Entry } from '../nats/stream.ts';
import type { Tail } from '../nats/tail.ts';
import { unpackOutputs, type Output, type Unpacker } from '../packing.ts';
import { FINDING, STEWARD, placeAfter, type Charter, type Place } from '../records.ts';
import { changesIn } from '../store/batches.ts';
import type { Definitions } from './definitions.ts';
import type { Holding } from './holding.ts';
import { PLACEMENTS, partitioner, type Placement } from './placement.ts';
import { cut, joinAll, part, reviveShares, storeShares, type LiveShares } from './shares.ts';

export interface GroupSurroundings {
  readonly charter: Charter;
  readonly tail: Tail;
  readonly unpacker: Unpacker;
  readonly services: ServiceRegistry;
  readonly caps: Caps;
  readonly log: Log;
  /** The node has usually checked this very text already. */
  checked(stored: StoredSubscription): Subscription | undefined;
  fault(run: Run, error: unknown): void;
}

const nothing = (): void => undefined;
/** Snapshots are taken of whole partitions, and the stream is the journal. */
const NO_KEEPER: SubscriptionKeeper = {
  save: nothing,
  delete: nothing,
  keep: nothing,
  forget: nothing,
  checkpoint: nothing,
};

/**
 * Partitions that stand at the same place in the stream, and so can share an engine: an event is routed once, and then
 * detected only under the keys that are theirs. A group never changes. To gain or lose a partition, it is saved and
 * another is made.
 */
export class Group implements Disposable {
  readonly engine: Engine;
  readonly subscriptions: SubscriptionManager;
  /** While it waits for a handover it is half way through an entry, and cannot be saved. */
  isWaiting = false;
  private readonly byNumber: (Holding | undefined)[] = [];
  private readonly partitioners = new WeakMap<Placement, (key: Key) => number>();
  private readonly ending = new AbortController();
  private readonly listening: Disposable[];

  constructor(
    private readonly around: GroupSurroundings,
    readonly holdings: readonly Holding[],
    readonly definitions: Definitions,
    public place: Place,
    shares: LiveShares[],
  ) {
    const { services, charter, caps, unpacker } = around;
    for (const holding of holdings) this.byNumber[holding.number] = holding;
    this.engine = new Engine({
      ...{ services, caps, storeId: charter.id, tables: definitions.tables },
      owns: (id) => this.ownerOf(id),
      createEvent: (init, arrival) => new TocsinEvent(init, this.place.sequence, arrival, '', unpacker.origin),
      onMatch: (outcome) => this.matched(outcome),
      onFault: (run, error) => queueMicrotask(() => (this.subscriptions.suspend(run, error), around.fault(run, error))),
    });
    this.subscriptions = new SubscriptionManager(this.engine, services, NO_KEEPER, () => 0);
    this.listening = [
      services.changed.listen((change) => this.subscriptions.reconcileAll(change)),
      this.subscriptions.changed.listen((id) => this.reportCleared(id)),
    ];
    this.engine.advance(place.time);
    const snapshots = joinAll(shares);
    for (const [id, placement] of definitions.placements) this.restore(placement, placement.stored, snapshots.get(id));
  }

  /** Reads on until it is disposed. `moved` is called between two entries. */
  async run(moved: () => void): Promise<void> {
    for await (const entry of this.around.tail.after(this.place.position, this.ending.signal)) {
      const moving = this.apply(entry);
      if (moving.length) await this.receive(moving);
      if (this.ending.signal.aborted) return;
      moved();
      for (const { congestion } of this.holdings) if (congestion) await congestion;
    }
  }

  /** By the number of the partition. */
  save(entries = this.subscriptions.all()): Map<number, LiveShares> {
    const shares = new Map<number, LiveShares>(this.holdings.map(({ number }) => [number, []]));
    for (const { stored, run, snapshot = run && saveSnapshot(run) } of entries) {
      const placement = this.definitions.placements.get(stored.id)!;
      const numbers = placement.home === null ? [...shares.keys()] : [placement.home];
      for (const [number, share] of snapshot ? cut(snapshot, numbers, this.partitionerOf(placement)) : [])
        shares.get(number)!.push([stored.id, share]);
    }
    return shares;
  }

  /** By the number of the partition. It looks at every key. */
  countKeys(): Map<number, number> {
    const counts = new Map<number, number>();
    for (const { stored, run } of this.subscriptions.all()) {
      const partitionOf = this.partitionerOf(this.definitions.placements.get(stored.id)!);
      for (let entry = run?.detection.keys.oldest; entry; entry = entry.newer) {
        const number = partitionOf(entry.key);
        counts.set(number, (counts.get(number) ?? 0) + 1);
      }
    }
    return counts;
  }

  dispose(): void {
    this.ending.abort();
    for (const each of this.listening) each.dispose();
    for (const run of [...this.engine.runs]) this.engine.detach(run);
    this.engine.dispose();
  }

  /** Gives the subscriptions that it must wait for a handover of. */
  private apply(entry: Entry): Move[] {
    const { engine } = this;
    const place = (this.place = placeAfter(this.place, entry));
    // Every node writes each second, so the whole cluster was down.
    if (place.time - engine.now > SLEEP) engine.resume(place.time);
    engine.advance(place.time);
    for (const event of this.around.unpacker.events(entry, place)) if (event.expires > place.time) engine.accept(event);
    if (entry.subject === FINDING) this.adopt((entry.head as { finding: Finding }).finding);
    return entry.subject === STEWARD ? this.redefine(entry) : [];
  }

  private adopt(finding: Finding): void {
    const run = this.subscriptions.find(finding.subscription)?.run;
    if (!run?.detection.owns!('cleared' in finding ? finding.cleared : finding.match.key)) return;
    try {
      this.engine.adopt(run, finding, this.place.sequence);
    } catch (error) {
      this.around.log.warn(`A publisher's match was left out: ${messageOf(error)}`);
    }
  }

  private redefine(entry: Entry): Move[] {
    const { definitions, subscriptions } = this;
    for (const [name, table] of changesIn<Table>(entry, TABLES)) definitions.setTable(name, table);
    const changes = [...changesIn<Placement>(entry, PLACEMENTS)];
    const moves = changes.flatMap(([id, to]): Move | [] => {
      const from = definitions.placements.get(id);
      return from && to && from.home !== to.home ? { from, to } : [];
    });
    if (moves.length) this.handOver(moves.flatMap(({ from }) => subscriptions.find(from.stored.id) ?? []));
    for (const [id, placement] of changes) {
      definitions.place(id, placement);
      if (!placement && subscriptions.find(id)) subscriptions.delete(id);
      if (placement && this.concerns(placement) && !moves.some(({ to }) => to === placement))
        subscriptions.take(placement.stored, this.around.checked(placement.stored));
    }
    return moves.filter(({ to }) => this.concerns(to));
  }

  /** Every partition writes its share, even an empty one, so that those who wait know when they have all. */
  private handOver(leaving: Subscribed[]): void {
    const { position } = this.place;
    for (const [number, shares] of this.save(leaving))
      this.byNumber[number]!.emit(position, { handover: storeShares(shares), position });
    for (const { stored } of leaving) this.subscriptions.delete(stored.id);
  }

  private async receive(moves: Move[]): Promise<void> {
    const { tail, charter, unpacker } = this.around;
    const { position } = this.place;
    const shares: LiveShares[] = [];
    this.isWaiting = true;
    for await (const entry of tail.after(position, this.ending.signal)) {
      for (const output of entry.head.hasHandover ? unpackOutputs(entry) : [])
        if ('handover' in output && output.position === position)
          shares.push(reviveShares(output.handover, unpacker.origin));
      if (shares.length === charter.partitions) break;
    }
    if (this.ending.signal.aborted) return;
    const snapshots = joinAll(shares);
    for (const { from, to } of moves) {
      const whole = snapshots.get(to.stored.id);
      // What was counted before goes on in one partition, or it would be counted in each.
      const own = whole && part(whole, this.ownerOf(to.stored.id), this.byNumber[to.home ?? 0] !== undefined);
      // As it was first, since an edit that came with the move carries over only part of the state.
      this.restore(to, from.stored, own);
      this.subscriptions.take(to.stored, this.around.checked(to.stored));
    }
    this.isWaiting = false;
  }

  private restore(placement: Placement, stored: StoredSubscription, snapshot: Snapshot | undefined): void {
    if (this.concerns(placement))
      this.subscriptions.restore([{ stored, subscription: this.around.checked(stored), snapshot }]);
  }

  private concerns({ home }: Placement): boolean {
    return home === null || this.byNumber[home] !== undefined;
  }

  private partitionerOf(placement: Placement): (key: Key) => number {
    let known = this.partitioners.get(placement);
    if (!known) this.partitioners.set(placement, (known = partitioner(placement, this.around.charter.partitions)));
    return known;
  }

  private ownerOf(id: string): (key: Key) => boolean {
    const partitionOf = this.partitionerOf(this.definitions.placements.get(id)!);
    return (key) => this.byNumber[partitionOf(key)] !== undefined;
  }

  private emit(id: string, key: Key, output: () => Output): void {
    const { position } = this.place;
    const holding = this.byNumber[this.partitionerOf(this.definitions.placements.get(id)!)(key)]!;
    if (holding.wants(position)) holding.emit(position, output());
  }

  private matched({ run, notify, match, event }: Outcome): void {
    const { id: subscription, notify: all } = run.subscription;
    this.emit(subscription, match.key, () => ({ subscription, notify: all.indexOf(notify), match: event.toInit() }));
  }

  private reportCleared(subscription: string): void {
    const run = this.subscriptions.find(subscription)?.run;
    if (run?.subscription.notify.some(({ sends }) => sends.length))
      run.matches.onCleared = (key) => this.emit(subscription, key, () => ({ subscription, cleared: key }));
  }
}

interface Move {
  from: Placement;
  to: Placement;
}
