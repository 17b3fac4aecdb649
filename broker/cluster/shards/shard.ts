import { Signal } from '../../../sdk/internal.ts';
import type { ApiHost, Disposable, EventRecord, Metric, TocsinEvent } from '../../../sdk/internal.ts';
import { deliveryCalls } from '../../kernel/control/delivery-calls.ts';
import type { Contribution } from '../../kernel/control/feature.ts';
import type { CallHandlers, Caller } from '../../kernel/control/handlers.ts';
import { queueMetrics } from '../../kernel/control/metrics.ts';
import { accessFor } from '../../kernel/control/service-access.ts';
import { subscriptionCalls } from '../../kernel/control/subscription-calls.ts';
import type { Extension } from '../../kernel/extension.ts';
import { BrokerSession } from '../../kernel/interact/session.ts';
import { BEATS_PER_SWEEP, retriesIn, type Kernel } from '../../kernel/kernel.ts';
import { NotifyManager } from '../../kernel/notify/manager.ts';
import { PointToPoint } from '../../kernel/notify/point-to-point.ts';
import { Queues } from '../../kernel/notify/queues.ts';
import { isAdvertisement } from '../../kernel/publish/event-types.ts';
import type { ClusterNode } from '../../kernel/services/cluster-node.ts';
import { Collections } from '../../kernel/store/collection.ts';
import { IDENTITY } from '../../kernel/store/identity.ts';
import { SqliteStore } from '../../kernel/store/sqlite-store.ts';
import { SUBSCRIPTIONS } from '../../kernel/subscribe/journal.ts';
import { NO_KEEPER, type StoredSubscription } from '../../kernel/subscribe/keeper.ts';
import { SubscriptionManager } from '../../kernel/subscribe/manager.ts';
import { congestionOf, type Follower } from '../follower.ts';
import type { Entry } from '../nats/stream.ts';
import type { Letter, Unpacked } from '../packing.ts';
import type { NodePipeline } from '../pipeline.ts';
import { isPartition, shardOf, subjectOfShard, type Place } from '../records.ts';
import { changesIn } from '../store/batches.ts';
import { SpreadPositions } from '../store/positions.ts';
import { notificationOf, notifyOf, type Ways } from '../stream-pipeline.ts';
import { Tempo } from '../tempo.ts';
import type { Choice } from '../unpacker.ts';
import type { ShardDisk } from './disk.ts';
import { HeldQueues } from './held-queues.ts';
import { ShardPipeline } from './pipeline.ts';
import { ShardServices } from './services.ts';

/** The steward tells the shards of it, since one that changes hands just then would not hear of it from its node. */
export const ACCOUNT_DELETED = 'account deleted';

/** The node, as a shard needs it. */
export interface Host {
  readonly kernel: Kernel;
  readonly pipeline: NodePipeline;
  readonly ways: Ways;
  readonly api: ApiHost;
  readonly features: readonly Contribution[];
  /** The cluster as it looks from inside a shard. */
  viewFrom(place: string): ClusterNode;
}

/**
 * All that is kept under the names that hash to one number: queues, clients' sessions, and what features keep for a subscription.
 * It is the node's kernel with a store, receivers and subscriptions of its own, so its parts are those of a single broker.
 */
export class Shard implements Follower {
  readonly kernel: Kernel;
  readonly calls: Partial<CallHandlers>;
  private readonly store: SqliteStore;
  private readonly tempo = new Tempo();
  private readonly pipeline: ShardPipeline;
  private readonly services: ShardServices;
  private readonly queues: HeldQueues;
  private readonly extensions: Extension[] = [];
  private readonly accountDeleted = new Signal<string>();
  private readonly resources: Disposable[] = [];
  private readonly unsaved: Follower['congestion'];

  constructor(
    private readonly host: Host,
    readonly number: number,
    disk: ShardDisk,
  ) {
    const { kernel: node, ways } = host;
    const { origin, clock, log, limits, services, authenticator } = node;
    const name = subjectOfShard(number);
    const store = (this.store = new SqliteStore(disk, origin, clock, log));
    const identity = { ...node.identity, positions: new SpreadPositions(store, number) };
    this.services = new ShardServices(
      services,
      (id, scope) =>
        Object.assign(accessFor(this.kernel, host.api, id, scope), {
          onAccountDeleted: (listener: (name: string) => void) => void scope.own(this.accountDeleted.listen(listener)),
        }),
      () => this.kernel.subscriptions.reconcileAll(),
    );
    const notify = new NotifyManager(this.services, this.extensions);
    const own = { ...node, store, identity, notify };
    const pipeline = (this.pipeline = new ShardPipeline(own, ways, host.pipeline, name, disk.delivered()));
    const queues = new Queues(store, identity.positions, clock, node.queues.spill, name);
    const subscriptions = new SubscriptionManager(pipeline.engine, services, NO_KEEPER, {
      ...{ admit: () => undefined, nextRevision: () => 0, lastSequence: () => 0, retained: () => [] },
      readerOf: ({ owner }) => authenticator.rightsOf(owner),
    });
    this.kernel = {
      ...{ ...own, pipeline, queues, subscriptions, cluster: host.viewFrom(name) },
      collections: new Collections(store),
      pointToPoint: new PointToPoint(queues, store, limits),
      retries: retriesIn(own, () => true),
      openSession: (info, closed) => new BrokerSession(info, this.kernel, closed),
    };
    this.calls = { ...deliveryCalls(this.kernel), ...subscriptionCalls(this.kernel) };
    this.queues = new HeldQueues(this.kernel, ways, number);
    this.unsaved = congestionOf(store);
    disk.delivered = () => pipeline.place;
    pipeline.feed.attach(store, disk);
    this.accountDeleted.listen((account) => this.kernel.retries.keys.deleteAllOf(account));
    subscriptions.changed.listen((id) => {
      const entry = subscriptions.find(id);
      // One whose tags are unknown for now keeps its outlets as they are.
      if (!entry || entry.subscription) notify.follow(id, entry?.subscription);
    });
  }

  get place(): Place {
    return this.pipeline.place;
  }

  /** Resolves once it has caught up with its node, or the signal has aborted. */
  async load(signal: AbortSignal): Promise<void> {
    const { host, kernel, pipeline, resources, number } = this;
    const { store, identity, queues, retries, subscriptions, services, authenticator } = kernel;
    const place = { number, owns: (name: string): boolean => shardOf(name) === number };
    const [numbers, saved] = await Promise.all([
      store.list(IDENTITY),
      store.list<StoredSubscription>(SUBSCRIPTIONS),
      queues.load(),
      retries.keys.load(),
    ]);
    identity.positions.resume(numbers);
    const [extensions] = await Promise.all([
      Promise.all(host.features.flatMap((feature) => feature.inShard?.(kernel, place) ?? [])),
      this.queues.load(),
    ]);
    this.extensions.push(...extensions);
    resources.push(
      services.changed.listen(() => void this.services.follow()),
      authenticator.changed.listen(() => subscriptions.reconcileAll()),
    );
    await this.services.follow();
    subscriptions.restore(Array.from(saved.values(), (stored) => ({ stored })));
    const { receivers } = pipeline;
    resources.push(
      host.ways.wants.host(pipeline.name, { changed: [receivers.changed], targets: () => [...receivers.targets] }),
    );
    await host.pipeline.follow(this, signal);
  }

  /** Once it is loaded, and its lease is claimed. Only then does it do anything but write. */
  open(): void {
    const { host, pipeline, resources } = this;
    for (const each of this.extensions) each.open?.();
    resources.push(
      this.queues.serve(),
      host.pipeline.beat.listen((count) => this.beat(count)),
      host.pipeline.stepped.listen((step) => pipeline.stepped.emit(step)),
    );
  }

  /** Before it moves, and while it serves. */
  async finish(): Promise<void> {
    await Promise.all(this.extensions.flatMap((each) => each.finish?.() ?? []));
  }

  /** Once it no longer follows. Resolves when all that it has written is stored, or never will be. */
  async close(): Promise<void> {
    for (const each of this.resources.splice(0)) each.dispose();
    for (const each of this.extensions.toReversed()) await each.close?.();
    await this.services.close();
    await this.pipeline.feed.close(AbortSignal.abort());
    this.pipeline.dispose();
    await this.kernel.store.close();
  }

  /** What a feature has for this purpose. */
  answer(purpose: string, request: unknown): unknown {
    return this.extensions.find(({ answers }) => answers?.[purpose])?.answers![purpose]!(request as never);
  }

  retained(): EventRecord[] {
    return this.extensions.flatMap((each) => each.retained?.() ?? []);
  }

  metrics(caller: Caller): Metric[] {
    const own = caller.rights.readsAll ? this.extensions.flatMap((each) => each.metrics?.() ?? []) : [];
    return [...queueMetrics(this.kernel, caller), ...own];
  }

  readonly choose: Choice = (shipment, entry) => {
    const to = shipment.shards[this.number];
    if (to === '') return shipment.parcels;
    const wanted = this.pipeline.receivers.targets.size ? this.host.pipeline.choose(shipment, entry) : [];
    return shipment.parcels.filter((parcel) => parcel.to === to || wanted.includes(parcel));
  };

  congestion(): Promise<unknown> | undefined {
    return this.services.changing ?? this.unsaved();
  }

  take(entry: Entry, place: Place, unpacked: Unpacked): void {
    const work = (): void => this.read(entry, place, unpacked);
    // No client waits for what a match causes.
    if (isPartition(entry.subject)) this.store.atLeisure(() => this.tempo.next(), work);
    else work();
  }

  private read(entry: Entry, place: Place, { events, letters }: Unpacked): void {
    const { pipeline, number } = this;
    const isListening = pipeline.receivers.targets.size + pipeline.tap.size > 0;
    const hasLetters = letters.length > 0;
    pipeline.place = place;
    for (let row = 0; row < events.length && (isListening || hasLetters); row++) {
      const [event, { letter, event: enclosed } = {}] = [events[row], letters[row]];
      if (isListening && event && event.expires > event.arrival && !isAdvertisement(event.topic)) {
        pipeline.tap.emit(event);
        pipeline.hand(event);
      }
      if (letter?.to === number || letter?.to === 'shards') this.obey(letter, enclosed!);
    }
    pipeline.outputAt = undefined;
    if (hasLetters) this.queues.tell();
    if (entry.head.batchBytes)
      for (const [id, stored] of changesIn<StoredSubscription>(entry, SUBSCRIPTIONS))
        if (shardOf(id) === number) this.redefine(id, stored);
  }

  private obey(letter: Letter, event: TocsinEvent): void {
    const { notify, subscriptions } = this.kernel;
    if ('queue' in letter) return this.queues.obey(letter, event);
    if ('purpose' in letter)
      return void (letter.purpose === ACCOUNT_DELETED
        ? this.accountDeleted.emit(letter.note as string)
        : this.answer(letter.purpose, letter.note));
    const { subscription } = letter;
    this.pipeline.outputAt = letter.at;
    if ('cleared' in letter) notify.cleared(subscription, letter.cleared);
    else if ('notify' in letter) {
      const notification = notificationOf(subscriptions, letter, event);
      if (notification) notify.notify(notification);
    } else {
      const { heldBack: match, revision, place: index, since } = letter;
      const own = notifyOf(subscriptions, subscription, { revision, index, topic: match.topic });
      if (own) notify.heldBack(subscription, { key: match.key, notify: own, since, match: (id) => ({ ...match, id }) });
    }
  }

  /** It has its own copy of its subscriptions, as they are at its place, so that no edit passes unnoticed while it changes hands. */
  private redefine(id: string, stored: StoredSubscription | undefined): void {
    const { subscriptions, store } = this.kernel;
    const old = subscriptions.find(id)?.stored;
    if (old && (!stored || old.created !== stored.created)) subscriptions.delete(id);
    if (!stored) return store.delete(SUBSCRIPTIONS, id);
    subscriptions.take(stored);
    store.put(SUBSCRIPTIONS, id, stored);
  }

  private beat(count: number): void {
    const { queues, retries, store } = this.kernel;
    this.pipeline.beat.emit(count);
    this.queues.beat();
    if (count % BEATS_PER_SWEEP === 0 && !store.failure)
      for (const part of [queues, retries.keys]) part.sweep(this.pipeline.now());
  }
}
