import { keysOf } from '../../../engine/detection/views.ts';
import { TopicRights } from '../../kernel/interact/rights.ts';
import { SLEEP } from '../../kernel/pipeline/pacemaker.ts';
import {
  TocsinEvent,
  fromRecord,
  messageOf,
  type Disposable,
  type Finding,
  type Log,
  type ServiceRegistry,
  type Subscription,
  type SubscriptionCounters,
  type Table,
} from '../../../sdk/internal.ts';
import type { Caps } from '../../../engine/detection/caps.ts';
import { Engine, type Outcome } from '../../../engine/detection/engine.ts';
import type { Detecting } from '../../kernel/services/cluster-node.ts';
import { NO_KEEPER, type StoredSubscription } from '../../kernel/subscribe/keeper.ts';
import type { Key } from '../../../engine/detection/keys.ts';
import { SubscriptionManager } from '../../kernel/subscribe/manager.ts';
import type { Run } from '../../../engine/detection/run.ts';
import { TABLES } from '../../../engine/detection/tables.ts';
import type { Blob, Blobs } from '../nats/blobs.ts';
import type { Entry } from '../nats/stream.ts';
import type { Tail } from '../nats/tail.ts';
import { oldHandovers } from '../first-format.ts';
import { SEVERAL_PARTITIONS, pack, packLetter, type Detected, type Unpacked } from '../packing.ts';
import { FINDING, STEWARD, isPartition, placeAfter, shardOf, type Charter, type Place } from '../records.ts';
import { NOTHING, type Choice, type Unpacker } from '../unpacker.ts';
import { changesIn } from '../store/batches.ts';
import { sharedAbort } from '../until.ts';
import type { Definitions } from './definitions.ts';
import type { Holding, Output } from './holding.ts';
import { PLACEMENTS, isMoved, partitioner, type Placement } from './placement.ts';
import { countedSince, cut, joinAll, part, type LiveShares } from './shares.ts';
import { loadStates, readShares, saveStates, writeShares } from './states.ts';

export interface GroupDependencies {
  readonly charter: Charter;
  readonly tail: Tail;
  readonly blobs: Blobs;
  readonly unpacker: Unpacker;
  readonly services: ServiceRegistry;
  readonly caps: Caps;
  readonly log: Log;
  /** The node has usually checked this very text already. */
  checked(stored: StoredSubscription): Subscription | undefined;
  /** Resolves once the node's services are as the entry at this position leaves them. */
  followed(position: number): Promise<unknown>;
  fault(run: Run, error: unknown): void;
}

/**
 * Partitions that stand at the same place in the stream, and so can share an engine: an event is routed once, and then
 * detected only under the keys that are theirs. A group never changes. To gain or lose a partition, it is saved and
 * another is made.
 */
export class Group implements Disposable {
  readonly engine: Engine;
  readonly subscriptions: SubscriptionManager;
  /** For a handover, half way through an entry. */
  isWaiting = false;
  private held: Promise<unknown> | undefined;
  /** What the present entry has caused. */
  private outputs: [Holding, Output][] = [];
  /** Those that came with the placement that is being taken. */
  private retained: TocsinEvent[] = [];
  private readonly byNumber: (Holding | undefined)[] = [];
  private readonly partitioners = new WeakMap<Placement, (key: Key) => number>();
  /** What each subscription had counted before this group was made. */
  private readonly inherited = new Map<string, SubscriptionCounters>();
  private readonly ending = sharedAbort();
  private readonly listening: Disposable[];
  /** No placement has changed after this position. */
  private placedAt: number;

  constructor(
    private readonly dependencies: GroupDependencies,
    readonly holdings: readonly Holding[],
    readonly definitions: Definitions,
    public place: Place,
  ) {
    const { services, charter, caps, unpacker } = dependencies;
    this.placedAt = place.position;
    for (const holding of holdings) this.byNumber[holding.number] = holding;
    this.engine = new Engine({
      ...{ services, caps, storeId: charter.id, tables: definitions.tables },
      owns: (id) => this.ownerOf(id),
      createEvent: (init, arrival) => new TocsinEvent(init, this.place.sequence, arrival, '', unpacker.origin),
      onMatch: (outcome) => this.matched(outcome),
      onFault: (run, error) =>
        queueMicrotask(() => (this.subscriptions.suspend(run, error), dependencies.fault(run, error))),
    });
    this.subscriptions = new SubscriptionManager(this.engine, services, NO_KEEPER, {
      admit: () => undefined,
      nextRevision: () => 0,
      lastSequence: () => 0,
      readerOf: ({ id }) => new TopicRights(definitions.placements.get(id)?.rights),
      retained: () => this.retained,
    });
    this.subscriptions.open();
    this.listening = [
      services.changed.listen((change) => this.subscriptions.reconcileAll(change)),
      this.subscriptions.changed.listen((id) => this.reportAlarms(id)),
    ];
    this.engine.advance(place.time);
  }

  /** While it is, it cannot be held. */
  get isBusy(): boolean {
    return this.isWaiting || this.held !== undefined;
  }

  detecting(): Detecting[] {
    return this.subscriptions.all().map(({ stored, reason, run }) => ({
      stored,
      reason,
      counters: run && countedSince(this.inherited.get(stored.id), run.counters),
    }));
  }

  /** Before it runs. */
  load(shares: LiveShares[]): Promise<void> {
    const snapshots = joinAll(shares);
    for (const [id, { head }] of snapshots) this.inherited.set(id, { ...head.counters });
    const own = [...this.definitions.placements.values()].filter((placement) => this.concerns(placement));
    return loadStates(
      this,
      own.map(({ stored }) => ({
        stored,
        subscription: this.dependencies.checked(stored),
        snapshot: snapshots.get(stored.id),
      })),
    );
  }

  /** Reads on until it is disposed. `moved` is called between two entries. */
  async run(moved: () => void): Promise<void> {
    const { signal } = this.ending;
    const { tail, unpacker } = this.dependencies;
    const foresee = (entry: Entry): unknown => isPartition(entry.subject) || unpacker.foresee(entry, this.choose);
    for await (const entry of tail.after(this.place.position, signal, foresee)) {
      const place = placeAfter(this.place, entry);
      // A subscription that reads another's matches has had them from the engine.
      const unpacked = isPartition(entry.subject) ? NOTHING : await unpacker.open(entry, place, this.choose);
      const changes = entry.subject === STEWARD ? this.changesOf(entry) : undefined;
      // The same entry may start a service that a new subscription needs.
      if (changes?.placements.size) await this.dependencies.followed(entry.position);
      while (this.held) await this.held;
      if (signal.aborted) return;
      this.detect(entry, place, unpacked);
      const moves = changes && this.movesAmong(changes);
      if (moves?.length) {
        this.isWaiting = true;
        await this.handOver(moves);
      }
      this.tell();
      if (changes) this.redefine(changes, moves!);
      if (this.isWaiting) await this.receive(moves!.filter(({ to }) => this.concerns(to)));
      // The retained values that came with a subscription may have given matches.
      this.tell();
      this.isWaiting = false;
      if (signal.aborted) return;
      moved();
      for (const { congestion } of this.holdings) if (congestion) await congestion;
    }
  }

  /** Keeps it between two entries until the work is done. */
  hold<T>(work: () => Promise<T>): Promise<T> {
    const done = work().finally(() => (this.held = undefined));
    this.held = done.catch(() => undefined);
    return done;
  }

  /** By the number of the partition. It must be held. */
  async save(entries = this.subscriptions.all()): Promise<Map<number, LiveShares>> {
    const shares = new Map<number, LiveShares>(this.holdings.map(({ number }) => [number, []]));
    for (const [id, snapshot] of await saveStates(entries)) {
      const placement = this.definitions.placements.get(id)!;
      const numbers = [...shares.keys()].filter((number) => this.isIn(placement, number));
      for (const [number, share] of cut(snapshot, numbers, this.partitionerOf(placement)))
        shares.get(number)!.push([id, share]);
    }
    return shares;
  }

  /** By the number of the partition. It looks at every key. */
  countKeys(): Map<number, number> {
    const counts = new Map<number, number>();
    for (const { stored, run } of this.subscriptions.all()) {
      const partitionOf = this.partitionerOf(this.definitions.placements.get(stored.id)!);
      for (const key of run ? keysOf(run.detection) : []) {
        const number = partitionOf(key);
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

  private readonly choose: Choice = ({ seen, parcels, unsent }) => {
    const isOurs = (number: number): boolean => this.byNumber[number] !== undefined;
    return seen < this.placedAt || unsent.some(isOurs)
      ? parcels
      : parcels.filter(({ partitions }) => partitions.some(isOurs));
  };

  /** Every entry tells the time, whether or not it has events for these partitions. */
  private detect(entry: Entry, place: Place, { events, goesTo }: Unpacked): void {
    const { engine, byNumber } = this;
    const isSorted = (entry.head.shipment?.seen ?? -1) >= this.placedAt;
    this.place = place;
    // Every node writes each second, so the whole cluster was down.
    if (place.time - engine.now > SLEEP) engine.resume(place.time);
    engine.advance(place.time);
    for (let row = 0; row < events.length; row++) {
      const event = events[row];
      if (!event || event.expires <= place.time) continue;
      const number = goesTo[row]!;
      if (!isSorted || number === SEVERAL_PARTITIONS || (number >= 0 && byNumber[number])) engine.accept(event);
    }
    if (entry.subject === FINDING) this.adopt((entry.head as { finding: Finding }).finding);
  }

  private adopt(finding: Finding): void {
    const run = this.subscriptions.find(finding.subscription)?.run;
    if (!run?.detection.owns!('cleared' in finding ? finding.cleared : finding.match.key)) return;
    try {
      this.engine.adopt(run, finding, this.place.sequence);
    } catch (error) {
      this.dependencies.log.warn(`A publisher's match was left out: ${messageOf(error)}`);
    }
  }

  /** All in one turn, so that each partition writes them together. */
  private tell(): void {
    for (const [holding, output] of this.outputs) holding.emit(this.place.position, output);
    if (this.outputs.length) this.outputs = [];
  }

  private changesOf(entry: Entry): Changes {
    return { tables: changesIn<Table>(entry, TABLES), placements: changesIn<Placement>(entry, PLACEMENTS) };
  }

  private movesAmong({ placements }: Changes): Move[] {
    return [...placements].flatMap(([id, to]): Move | [] => {
      const from = this.definitions.placements.get(id);
      return from && to && isMoved(from, to) ? { from, to } : [];
    });
  }

  private redefine({ tables, placements }: Changes, moves: Move[]): void {
    const { definitions, subscriptions } = this;
    if (placements.size) this.placedAt = this.place.position;
    for (const [name, table] of tables) definitions.setTable(name, table);
    for (const [id, placement] of placements) {
      definitions.place(id, placement && { ...placement, retained: undefined });
      const stays = placement && !moves.some(({ to }) => to === placement);
      if (stays && this.concerns(placement)) this.take(placement);
      else if (subscriptions.find(id)) {
        subscriptions.delete(id);
        this.inherited.delete(id);
      }
    }
  }

  /** Every partition writes its share, even an empty one, so that those who wait know when they have all. */
  private async handOver(moves: Move[]): Promise<void> {
    const { position } = this.place;
    const shares = await this.save(moves.flatMap(({ from }) => this.subscriptions.find(from.stored.id) ?? []));
    for (const holding of this.holdings.filter(
      (each) => each.wants(position) && each.number < this.countAt(moves[0]!.to),
    )) {
      const handover = await writeShares(
        this.dependencies.blobs,
        'entries',
        shares.get(holding.number)!,
        this.ending.signal,
      );
      this.outputs.push([holding, { handover, position }]);
    }
  }

  private async receive(moves: Move[]): Promise<void> {
    if (!moves.length) return;
    const { tail, unpacker, blobs } = this.dependencies;
    const { position } = this.place;
    const { signal } = this.ending;
    const handed: Blob[] = [];
    for await (const entry of tail.after(position, signal)) {
      for (const output of entry.head.handovers ?? oldHandovers(entry))
        if (output.position === position) handed.push(output.handover);
      if (handed.length === this.countAt(moves[0]!.to)) break;
    }
    const snapshots = joinAll(
      await Promise.all(handed.map((blob) => readShares(blobs, blob, unpacker.origin, signal))),
    );
    signal.throwIfAborted();
    const states = moves.map(({ from: { stored }, to }) => {
      const whole = snapshots.get(stored.id);
      // What was counted before goes on in one partition, or it would be counted in each.
      const snapshot = whole && part(whole, this.ownerOf(stored.id), this.byNumber[to.home ?? 0] !== undefined);
      return { stored, subscription: this.dependencies.checked(stored), snapshot };
    });
    // As they were first, since an edit that came with the move carries over only part of the state.
    await loadStates(this, states);
    for (const { to } of moves) this.take(to);
  }

  private take({ stored, retained = [] }: Placement): void {
    this.retained = retained.map((record) => fromRecord(record, this.dependencies.unpacker.origin));
    this.subscriptions.take(stored, this.dependencies.checked(stored));
    this.retained = [];
  }

  private countAt({ partitions }: Placement): number {
    return partitions ?? this.dependencies.charter.partitions;
  }

  private isIn(placement: Placement, number: number): boolean {
    return placement.home === null ? number < this.countAt(placement) : number === placement.home;
  }

  private concerns(placement: Placement): boolean {
    return this.holdings.some(({ number }) => this.isIn(placement, number));
  }

  private partitionerOf(placement: Placement): (key: Key) => number {
    let known = this.partitioners.get(placement);
    if (!known)
      this.partitioners.set(placement, (known = partitioner(placement, this.dependencies.charter.partitions)));
    return known;
  }

  private ownerOf(id: string): (key: Key) => boolean {
    const partitionOf = this.partitionerOf(this.definitions.placements.get(id)!);
    return (key) => this.byNumber[partitionOf(key)] !== undefined;
  }

  private emit(id: string, key: Key, detected: () => Detected, match?: TocsinEvent): void {
    const { position } = this.place;
    const holding = this.byNumber[this.partitionerOf(this.definitions.placements.get(id)!)(key)]!;
    if (!holding.wants(position)) return;
    const letter = { ...detected(), at: this.engine.now, to: shardOf(id) };
    this.outputs.push([
      holding,
      match ? { ...pack(match.toInit(), match.source, match.id), letter } : packLetter(letter),
    ]);
  }

  private matched({ run, notify, match, event }: Outcome): void {
    const { id: subscription, notify: all } = run.subscription;
    this.emit(subscription, match.key, () => ({ subscription, notify: all.indexOf(notify) }), event);
  }

  private reportAlarms(subscription: string): void {
    const run = this.subscriptions.find(subscription)?.run;
    if (run && (run.subscription.ends || run.subscription.notify.some(({ sends }) => sends.length)))
      run.matches.onCleared = (key) => this.emit(subscription, key, () => ({ subscription, cleared: key }));
    if (run?.subscription.ends)
      run.matches.onHeldBack = ({ key, notify, since, match }) =>
        this.emit(subscription, key, () => {
          const [whole, place] = [match('held-back'), run.subscription.notify.indexOf(notify)];
          // An alarm keeps no more than the last event.
          const heldBack = { ...whole, events: whole.events.slice(-1) };
          return { subscription, since, revision: run.revision, place, heldBack };
        });
  }
}

interface Move {
  from: Placement;
  to: Placement;
}

/** What one of the steward's entries changes. Undefined stands for deleted. */
interface Changes {
  tables: Map<string, Table | undefined>;
  placements: Map<string, Placement | undefined>;
}
