import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Signal, UnavailableError } from '../../sdk/internal.ts';
import type {
  ApiHost,
  CallName,
  Clock,
  ClusterAccess,
  Disposable,
  EventOrigin,
  Log,
  Manifest,
  TocsinError,
} from '../../sdk/internal.ts';
import { startServices } from '../kernel/boot.ts';
import type { Contribution } from '../kernel/control/feature.ts';
import type { CallHandlers, Caller, StreamHandlers } from '../kernel/control/handlers.ts';
import type { Membership } from '../kernel/control/membership.ts';
import type { SignIns } from '../kernel/interact/sign-ins.ts';
import type { Kernel } from '../kernel/kernel.ts';
import type { EventLog } from '../kernel/log/event-log.ts';
import type { StoredLog } from '../kernel/log/stored-log.ts';
import type { PipelineParts } from '../kernel/pipeline/pipeline.ts';
import type { ClusterNode, Detecting } from '../kernel/services/cluster-node.ts';
import type { Scope } from '../kernel/services/scope.ts';
import type { ServiceChoices } from '../kernel/services/service-choices.ts';
import type { FileSettings } from '../kernel/services/setting-sources.ts';
import type { Collections } from '../kernel/store/collection.ts';
import { NODE_FOLDER, loadAdminToken, saveAdminToken } from '../kernel/store/data-folder.ts';
import type { Schema } from '../kernel/store/format.ts';
import { IDENTITY, type Positions } from '../kernel/store/identity.ts';
import { SqliteStore } from '../kernel/store/sqlite-store.ts';
import type { Store } from '../kernel/store/store.ts';
import { clusterAccessFor, type AccessParts } from './access.ts';
import { askSteward } from './asking.ts';
import { Calls } from './calls.ts';
import { Barrier } from './detection/barrier.ts';
import type { Group, GroupDependencies } from './detection/group.ts';
import { Partitions } from './detection/partitions.ts';
import { PLACEMENTS, Placer, type Placement } from './detection/placement.ts';
import { ERASURES, NodeLog } from './history/node-log.ts';
import type { Member } from './member.ts';
import { Mirror } from './mirror.ts';
import { NodePipeline, type Listeners } from './pipeline.ts';
import { STEWARD, eraOf, type Place } from './records.ts';
import { SERVICES, SHARED, TOKEN, runsOnEveryNode, shareServices, type SharedServices } from './shared-services.ts';
import { Crowding } from './shards/crowding.ts';
import { ACCOUNT_DELETED } from './shards/shard.ts';
import { Shards } from './shards/shards.ts';
import { Routes } from './shipping/routes.ts';
import { Shipper } from './shipping/shipper.ts';
import { Wants, matchesOf } from './shipping/wants.ts';
import { shareSignIns } from './sign-ins.ts';
import { Stewardship } from './stewardship.ts';
import { changesIn } from './store/batches.ts';
import { SharedStore, type StewardDisk } from './store/disks.ts';
import { SpreadPositions } from './store/positions.ts';
import type { Ways } from './stream-pipeline.ts';
import { sum } from './sum.ts';
import { sharedAbort } from './until.ts';
import { Upkeep } from './upkeep.ts';

/** How long each step of a stop may wait for NATS. */
const GRACE = 5000;
/** The nodes' heat is compared over so many beats. */
const BEATS_PER_PERIOD = 5;

type Work = () => void | Promise<void>;

/** One run of the broker on a node, in which that may become the steward. */
export class Term implements Membership {
  isSteward: boolean;
  private readonly mirror: Mirror;
  private readonly wants: Wants;
  private readonly calls: Calls;
  private readonly access: AccessParts;
  private readonly from: Place;
  private kernel: Kernel | undefined;
  private ways: Ways | undefined;
  private pipeline: NodePipeline | undefined;
  private partitions: Partitions | undefined;
  private barrier: Barrier | undefined;
  private shards: Shards | undefined;
  private placer: Placer | undefined;
  private routes: Routes | undefined;
  private local: { storage: Store; origin: EventOrigin } | undefined;
  private store: SharedStore | undefined;
  private history: NodeLog | undefined;
  private phase: 'starting' | 'serving' | 'stopping' = 'starting';
  /** What waits for the node to become the steward: the kernel's and the features' first, and the services' last. */
  private readonly deferred: Record<'first' | 'last', Work[]> = { first: [], last: [] };
  private readonly resources: Disposable[] = [];
  private readonly ending = sharedAbort();

  /** @param disk Present if it begins as the steward. */
  constructor(
    private readonly member: Member,
    private disk: StewardDisk | undefined,
    private readonly dataDir: string,
    private readonly schemas: readonly Schema[],
  ) {
    const { position, delivered } = member.replica;
    this.isSteward = disk !== undefined;
    this.from = delivered;
    const [mirror, wants] = ([this.mirror, this.wants] = [new Mirror(member.id, position), new Wants(member)]);
    this.calls = new Calls(member, wants, this.isSteward);
    this.access = {
      ...{ member, mirror, wants, announced: new Signal(), isSteward: () => this.isSteward },
      isStopping: () => this.phase === 'stopping',
      whenSteward: (work) => this.defer(work, 'last'),
    };
  }

  get name(): string {
    return this.member.name;
  }

  get isAlone(): boolean {
    return this.member.roster.live.length <= 1;
  }

  get fullness(): TocsinError | undefined {
    return this.member.space.failure;
  }

  get wasFull(): boolean {
    return this.member.space.wasFull;
  }

  get droppedInShards(): number {
    return (
      (this.ways?.crowding.refused ?? 0) + sum(this.shards?.serving.map(({ kernel }) => kernel.queues.dropped) ?? [])
    );
  }

  get unreadiness(): TocsinError | undefined {
    const { roster, tail, lease } = this.member;
    const failure = this.pipeline?.feed.failure ?? this.fullness;
    if (failure) return failure;
    if (this.phase !== 'serving') return new UnavailableError(`This node is ${this.phase}. Use another.`);
    if (roster.age > lease || tail.time - this.pipeline!.place.time > lease)
      return new UnavailableError('This node does not hear the cluster, or has fallen behind it.');
    return roster.holderOf(STEWARD) ? undefined : new UnavailableError('The cluster has no steward just now.');
  }

  openStore(origin: EventOrigin, clock: Clock, log: Log): Store {
    const store = (this.store = new SharedStore(this.member, origin, clock, log));
    if (this.disk) store.writeTo(this.disk);
    return store;
  }

  positionsIn(store: Store): Positions {
    return new SpreadPositions(store);
  }

  /** What it kept in another cluster would have the same sequence numbers as this one's events. */
  async openLocalStore(origin: EventOrigin, clock: Clock, log: Log): Promise<Store> {
    const [parent, name] = [join(this.dataDir, 'history'), eraOf(this.member.charter)];
    mkdirSync(join(parent, name), { recursive: true, mode: 0o700 });
    for (const other of readdirSync(parent)) if (other !== name) rmSync(join(parent, other), { recursive: true });
    this.local = { origin, storage: await SqliteStore.open(join(parent, name), [], origin, clock, log) };
    return this.local.storage;
  }

  async openLog(own: StoredLog, shared: StoredLog): Promise<EventLog> {
    const parts = {
      member: this.member,
      own,
      shared,
      store: this.store!,
      ...this.local!,
      isSteward: () => this.isSteward,
    };
    const history = (this.history = await NodeLog.open(parts, this.from));
    this.resources.push(
      this.mirror.onStored<number>(ERASURES, (filter, through = 0) => {
        history.followErasure(filter, through);
        this.pipeline?.news.forgetErased();
      }),
    );
    return history;
  }

  async openSignIns(collections: Collections): Promise<SignIns> {
    const [signIns, ...resources] = await shareSignIns(this, collections);
    this.resources.push(...resources);
    return signIns;
  }

  async settle(store: Store, choices: ServiceChoices, settings: FileSettings | undefined): Promise<void> {
    const shared = await store.list<unknown>(SHARED);
    if (shared.has(TOKEN)) saveAdminToken(this.dataDir, shared.get(TOKEN) as string);
    else store.put(SHARED, TOKEN, loadAdminToken(this.dataDir));
    store.put(IDENTITY, 'id', this.member.charter.id);
    if (this.isSteward) return;
    const services = shared.get(SERVICES) as SharedServices;
    choices.follow(services);
    if (services.configuration) settings?.follow?.(services.configuration);
  }

  createPipeline(parts: PipelineParts): NodePipeline {
    const { member, disk, wants } = this;
    const add = (count?: number): void =>
      this.kernel?.counters.counter('unstored_events', 'Events that NATS did not take in time').add(count);
    const [shipper, crowding] = [new Shipper(member, wants, parts.origin), new Crowding(member.switchboard)];
    const ways = (this.ways = {
      member,
      wants,
      shipper,
      crowding,
      lost: { add },
      read: (at: number) => pipeline.read(at),
    });
    const listeners: Listeners = {
      entry: (entry) => {
        for (const [id, placement] of changesIn<Placement>(entry, PLACEMENTS)) this.routes!.place(id, placement);
        return this.mirror.take(this.kernel!, entry);
      },
      valuesInShards: (signal) => this.calls.valuesInShards(signal),
      subscriptions: () => this.kernel!.subscriptions,
      isErased: (event) => this.history!.isErased(event),
      engines: () => (this.partitions?.held ?? []).map(({ engine }) => engine),
    };
    const pipeline: NodePipeline = (this.pipeline = new NodePipeline(parts, ways, listeners, this.from));
    if (disk) pipeline.feed.attach(parts.store, disk);
    return pipeline;
  }

  detecting(): Detecting[] {
    return this.partitions?.detecting() ?? [];
  }

  async awaitPartitions(): Promise<void> {
    await this.barrier?.pass();
  }

  runsHere(manifest: Manifest): boolean {
    return this.isSteward || runsOnEveryNode(manifest);
  }

  accessFor(service: string, scope: Scope): ClusterAccess {
    return clusterAccessFor(this.access, this.member.id, service, scope);
  }

  whenSteward(work: Work): Promise<void> {
    return this.defer(work, 'first');
  }

  askShards<Answer>(purpose: string, request: unknown, name?: string): Promise<Answer[]> {
    return this.calls.askShards(purpose, request, name);
  }

  askSteward<Answer>(purpose: string, request: unknown): Promise<Answer> {
    return askSteward(this.member, purpose, request);
  }

  answer<Request>(purpose: string, handle: (request: Request) => unknown): Disposable {
    return this.member.switchboard.answer(purpose, handle);
  }

  configurationProblems(): Promise<string | undefined> {
    return this.calls.configurationProblems();
  }

  answers(name: CallName, input: unknown): boolean {
    return this.calls.answers(name, input);
  }

  gathering(own: CallHandlers): CallHandlers {
    return this.calls.gathering(own);
  }

  streaming(own: StreamHandlers): StreamHandlers {
    return this.calls.streaming(own);
  }

  forward(name: CallName, input: unknown, caller: Caller): Promise<unknown> {
    return this.calls.forward(name, input, caller);
  }

  spread(): Promise<void> {
    return this.calls.spread();
  }

  async catchUp(kernel: Kernel, api: ApiHost, features: readonly Contribution[]): Promise<void> {
    const { member, resources, wants } = this;
    const { store } = (this.kernel = kernel);
    const [pipeline, ways] = [this.pipeline!, this.ways!];
    const { shipper } = ways;
    const { heat } = shipper;
    const groups = (): Group[] => this.partitions?.held ?? [];
    const problem = (): string | undefined => kernel.extensions.map((each) => each.problem?.()).find(Boolean);
    const routes = (this.routes = new Routes(await store.list<Placement>(PLACEMENTS), member.charter.partitions));
    // The store may be ahead of the pipeline, but not of this.
    const { position: loaded } = member.replica;
    shipper.known = () => ({ routes, seen: pipeline.settled < loaded ? 0 : pipeline.settled });
    const shards = (this.shards = new Shards(
      { kernel, pipeline, ways, api, features, viewFrom: (place) => this.viewFrom(place) },
      { folder: join(this.dataDir, NODE_FOLDER), schemas: this.schemas },
      (...asked) => this.calls.answerInShard(...asked),
    ));
    resources.push(
      ...this.calls.serve({ kernel, pipeline, shards, groups, problem, heat, history: this.history! }, api),
      (this.barrier = new Barrier(member, pipeline, groups)),
      ...this.sayWhatItWants(kernel),
      ...wants.start(pipeline.beat),
      ways.crowding.listen(),
      ...pipeline.news.start(),
      ...this.history!.serve(() => pipeline.place, ways.read),
      pipeline.beat.listen((count) => {
        pipeline.news.beat(count);
        if (count % BEATS_PER_PERIOD === 0) heat.endPeriod();
      }),
    );
    const stop = (): void => (pipeline.stop(), this.ending.abort());
    member.signal.addEventListener('abort', stop);
    resources.push({ dispose: () => member.signal.removeEventListener('abort', stop) });
    if (member.signal.aborted) stop();
    if (this.disk) await this.lead(this.disk);
    pipeline.run().catch((error: unknown) => member.fail(error));
    this.partitions = new Partitions(member, this.groupDependencies(kernel), shipper);
    member.beat('ready');
    await this.readUpTo(member.tail.position);
  }

  /** Makes this node the steward while it goes on serving. */
  async promote(disk: StewardDisk): Promise<void> {
    const [kernel, pipeline, store] = [this.kernel!, this.pipeline!, this.store!];
    const { identity, choices, services, plugins, events } = kernel;
    await this.readUpTo(disk.lease.position);
    const [numbers] = await Promise.all([store.list(IDENTITY), choices.load()]);
    while (!store.isSaved || pipeline.feed.underWay) await Promise.all([store.saved(), pipeline.feed.underWay]);
    [this.disk, this.isSteward] = [disk, true];
    store.writeTo(disk);
    pipeline.feed.attach(store, disk);
    for (const sequence of [identity.events, identity.positions, identity.revisions]) sequence.resume(numbers);
    events.retain(events.retention.rules);
    await Promise.all(this.deferred.first.splice(0).map(async (work) => work()));
    // They may have read the store, and been told nothing of what the last steward wrote.
    for (const id of plugins.list().flatMap((plugin) => plugin.services))
      if (/^(?:protocol|notifier|auth)\./.test(id) && services.describe(id).state === 'running')
        await services.renew(id).catch((error: unknown) => services.fail(id, error));
    await startServices(kernel, ['channel', 'protocol', 'link'], []);
    await this.lead(disk);
    for (const each of kernel.extensions) each.lead?.();
    await startServices(kernel, ['collector'], []);
    for (const work of this.deferred.last.splice(0)) await work();
    await this.serve();
  }

  async serve(): Promise<void> {
    const { member, disk, resources } = this;
    if (disk) {
      await this.kernel!.store.saved();
      this.calls.isSteward = true;
      await disk.write({ serves: true });
      resources.push(new Upkeep(member, disk, this.placer!));
    }
    this.phase = 'serving';
  }

  async retire(): Promise<void> {
    this.phase = 'stopping';
    await this.history?.handOver();
    this.member.beat('leaving');
    const signal = this.patience();
    await Promise.all([this.partitions?.close(signal), this.shards?.close()]);
    for (const resource of this.resources.splice(0)) resource.dispose();
  }

  async drain(): Promise<void> {
    await this.pipeline?.feed.close(this.patience());
    this.pipeline?.stop();
    this.ending.abort();
    this.history?.extend();
  }

  /** Once the durable receivers are there. Resolves when they have had all that the last steward left. */
  private async lead(disk: StewardDisk): Promise<void> {
    const { member, wants } = this;
    const [kernel, pipeline] = [this.kernel!, this.pipeline!];
    const { subscriptions, store, retained, authenticator } = kernel;
    const partitions = disk.lease.record.partitions ?? member.charter.partitions;
    this.placer = new Placer(subscriptions, store, partitions, retained, authenticator);
    this.resources.push(
      await this.placer.start(),
      ...shareServices(kernel),
      authenticator.deleted.listen((name) => pipeline.remote.tell('shards', ACCOUNT_DELETED, name)),
    );
    wants.standInAt(pipeline.receivers);
    const stewardship = new Stewardship(kernel, pipeline, wants, disk.delivered());
    disk.delivered = () => stewardship.place;
    await pipeline.follow(stewardship, this.ending.signal);
  }

  private sayWhatItWants({ services }: Kernel): Disposable[] {
    const { member, wants } = this;
    const { receivers, watching } = this.pipeline!;
    let allMatches: Disposable | undefined;
    const followNotifiers = (): void => {
      allMatches?.dispose();
      const isWanted = services.running('notifier').some(({ manifest }) => !manifest.inShards);
      allMatches = isWanted ? wants.add(member.id, matchesOf('#')) : undefined;
    };
    followNotifiers();
    return [
      services.changed.listen(followNotifiers),
      wants.host(member.id, {
        changed: [receivers.changed, watching.router.changed],
        targets: () => [
          ...[...receivers.targets].filter(({ durable }) => this.isSteward || !durable),
          ...watching.router.targets,
        ],
      }),
    ];
  }

  private groupDependencies({ services, subscriptions, limits: caps, log }: Kernel): GroupDependencies {
    const { charter, tail, blobs } = this.member;
    const pipeline = this.pipeline!;
    return {
      ...{ charter, tail, blobs, unpacker: pipeline.unpacker, services, caps, log },
      checked({ id, revision }) {
        const entry = subscriptions.find(id);
        return entry?.stored.revision === revision && !entry.stale ? entry.subscription : undefined;
      },
      followed: (position) => pipeline.read(position),
      fault: (run, error) => pipeline.fault.emit({ run, error }),
    };
  }

  /** All as from the node, but that a shard is never the steward. */
  private viewFrom(place: string): ClusterNode {
    const accessFor: ClusterNode['accessFor'] = (service, scope) =>
      clusterAccessFor(this.access, place, service, scope);
    return Object.assign(Object.create(this) as ClusterNode, { isSteward: false, accessFor });
  }

  private async defer(work: Work, when: keyof Term['deferred']): Promise<void> {
    if (this.isSteward) await work();
    else this.deferred[when].push(work);
  }

  private async readUpTo(position: number): Promise<void> {
    if (!(await this.pipeline!.read(position)))
      throw new UnavailableError('The node stopped before it had caught up with the cluster.');
  }

  private patience(): AbortSignal {
    const { nats, signal } = this.member;
    return nats.failure || signal.aborted ? AbortSignal.abort() : AbortSignal.timeout(GRACE);
  }
}
