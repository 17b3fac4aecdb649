import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { SignIns } from '../kernel/interact/sign-ins.ts';
import type { EventLog } from '../kernel/log/event-log.ts';
import type { StoredLog } from '../kernel/log/stored-log.ts';
import type { Collections } from '../kernel/store/collection.ts';
import {
  UnavailableError,
  messageOf,
  type ApiHost,
  type CallName,
  type Clock,
  type ClusterAccess,
  type Disposable,
  type EventOrigin,
  type Log,
  type Manifest,
  type TocsinError,
} from '../../sdk/internal.ts';
import type { CallHandlers, Caller } from '../kernel/control/handlers.ts';
import type { Membership } from '../kernel/control/membership.ts';
import type { Kernel } from '../kernel/kernel.ts';
import type { BrokerOptions } from '../kernel/options.ts';
import type { PipelineParts } from '../kernel/pipeline/pipeline.ts';
import type { Detecting } from '../kernel/services/cluster-node.ts';
import type { Scope } from '../kernel/services/scope.ts';
import type { ServiceChoices } from '../kernel/services/service-choices.ts';
import type { FileSettings } from '../kernel/services/setting-sources.ts';
import { loadAdminToken, saveAdminToken } from '../kernel/store/data-folder.ts';
import { IDENTITY } from '../kernel/store/identity.ts';
import { SqliteStore } from '../kernel/store/sqlite-store.ts';
import type { Store } from '../kernel/store/store.ts';
import { clusterAccessFor } from './access.ts';
import { askSteward } from './asking.ts';
import { Calls } from './calls.ts';
import type { Group, GroupDependencies } from './detection/group.ts';
import { Partitions } from './detection/partitions.ts';
import { PLACEMENTS, Placer, type Placement } from './detection/placement.ts';
import { NodeLog } from './history/node-log.ts';
import type { Member } from './member.ts';
import { Mirror } from './mirror.ts';
import { ClusterPipeline } from './pipeline.ts';
import { STEWARD, eraOf, type Place } from './records.ts';
import { SERVICES, SHARED, TOKEN, runsOnEveryNode, shareServices, type SharedServices } from './shared-services.ts';
import { NodeFeed, StewardFeed } from './shipping/feed.ts';
import { Routes } from './shipping/routes.ts';
import { Shipper } from './shipping/shipper.ts';
import { shareSignIns } from './sign-ins.ts';
import { changesIn } from './store/batches.ts';
import { ReadingStore, type StewardDisk } from './store/disks.ts';
import { Upkeep } from './upkeep.ts';
import { TurnTaking } from './turns.ts';

/** How long each step of a stop may wait for NATS. */
const GRACE = 5000;
/** The nodes' heat is compared over so many beats. */
const BEATS_PER_PERIOD = 5;

/** One run of the broker on a node, as the steward or not. When that changes, the broker starts anew with another term. */
export class Term implements Membership {
  /** At its end the node keeps its partitions, since it is about to start again. */
  staysOn = false;
  readonly isSteward: boolean;
  private readonly dataDir: string;
  private readonly mirror: Mirror | undefined;
  private readonly turns: TurnTaking;
  private readonly calls: Calls;
  private readonly from: Place;
  private kernel: Kernel | undefined;
  private pipeline: ClusterPipeline | undefined;
  private partitions: Partitions | undefined;
  private placer: Placer | undefined;
  private shipper: Shipper | undefined;
  private routes: Routes | undefined;
  private local: { storage: Store; origin: EventOrigin } | undefined;
  private store: Store | undefined;
  private history: NodeLog | undefined;
  private phase: 'starting' | 'serving' | 'stopping' = 'starting';
  private readonly resources: Disposable[] = [];

  /** @param disk Present on the steward. */
  constructor(
    private readonly member: Member,
    private readonly disk: StewardDisk | undefined,
    { dataDir }: Pick<BrokerOptions, 'dataDir'>,
  ) {
    const { position, delivered } = member.replica;
    this.isSteward = disk !== undefined;
    this.from = delivered;
    this.dataDir = dataDir;
    this.mirror = disk ? undefined : new Mirror(position);
    this.turns = new TurnTaking(member, member.signal);
    this.calls = new Calls(member, this.isSteward);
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
    const { disk, member } = this;
    return (this.store = disk
      ? new SqliteStore(disk, origin, clock, log)
      : new ReadingStore(member, origin, clock, log));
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
    const { member, isSteward } = this;
    return (this.history = await NodeLog.open(
      { member, isSteward, own, shared, store: this.store!, ...this.local! },
      this.from,
    ));
  }

  async openSignIns(collections: Collections): Promise<SignIns> {
    const [signIns, ...resources] = await shareSignIns(this.member, collections, this.isSteward);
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

  createPipeline(parts: PipelineParts): ClusterPipeline {
    const { member, disk } = this;
    const pipeline = (this.pipeline = new ClusterPipeline(parts, member, this.isSteward, this.from));
    const read = (position: number): Promise<boolean> => pipeline.read(position);
    const shipper = (this.shipper = new Shipper(member, pipeline.wants, parts.origin));
    const lost = (count: number): void =>
      this.kernel?.counters.counter('unstored_events', 'Events that NATS did not take in time').add(count);
    pipeline.feed = disk
      ? new StewardFeed(member, parts.store, disk, read, shipper)
      : new NodeFeed(member, read, shipper, { add: lost });
    if (disk) Object.assign(disk, { delivered: () => pipeline.place, isSaved: () => parts.store.isSaved });
    pipeline.listeners = {
      entry: (entry) => {
        for (const [id, placement] of changesIn<Placement>(entry, PLACEMENTS)) this.routes!.place(id, placement);
        this.turns.take(entry);
        return this.mirror?.take(this.kernel!, entry);
      },
      advertised: (event) => {
        try {
          if (disk) this.kernel!.types.obey(event, () => undefined);
        } catch (error) {
          parts.log.warn(`An advertisement of ${event.source} was refused: ${messageOf(error)}`);
        }
      },
      cleared: (id, key) => disk && parts.notify.cleared(id, key),
      runOf: (id) => this.kernel!.subscriptions.find(id)?.run,
      engines: () => [...(this.partitions?.groups ?? [])].map(({ engine }) => engine),
    };
    return pipeline;
  }

  detecting(): Detecting[] {
    return this.partitions?.detecting() ?? [];
  }

  runsHere(manifest: Manifest): boolean {
    return this.isSteward || runsOnEveryNode(manifest);
  }

  accessFor(service: string, scope: Scope): ClusterAccess {
    return clusterAccessFor({ member: this.member, mirror: this.mirror, turns: this.turns }, service, scope);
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

  answers(name: CallName): boolean {
    return this.calls.answers(name);
  }

  gathering(own: CallHandlers): CallHandlers {
    return this.calls.gathering(own);
  }

  forward(name: CallName, input: unknown, caller: Caller): Promise<unknown> {
    return this.calls.forward(name, input, caller);
  }

  spread(): Promise<void> {
    return this.calls.spread();
  }

  async catchUp(kernel: Kernel, api: ApiHost): Promise<void> {
    const { member, disk, resources } = this;
    const { services, subscriptions, limits, log, store } = (this.kernel = kernel);
    const pipeline = this.pipeline!;
    const groups = (): Group[] => [...(this.partitions?.groups ?? [])];
    const problem = (): string | undefined => kernel.extensions.map((each) => each.problem?.()).find(Boolean);
    const { heat } = this.shipper!;
    const routes = (this.routes = new Routes(await store.list<Placement>(PLACEMENTS), member.charter.partitions));
    // The store may be ahead of the pipeline, but not of this.
    const { position: loaded } = member.replica;
    this.shipper!.known = () => ({ routes, seen: pipeline.settled < loaded ? 0 : pipeline.settled });
    resources.push(
      ...this.calls.serve({ kernel, pipeline, groups, problem, heat, history: this.history! }, api),
      ...pipeline.wants.start(),
      ...pipeline.news.start(),
      ...this.history!.serve(
        () => pipeline.place,
        (position) => pipeline.read(position),
      ),
      pipeline.beat.listen((count) => {
        pipeline.news.beat(count);
        if (count % BEATS_PER_PERIOD === 0) heat.endPeriod();
      }),
    );
    if (disk) {
      const partitions = disk.lease.record.partitions ?? member.charter.partitions;
      this.placer = new Placer(subscriptions, store, partitions, kernel.retained, kernel.authenticator);
      resources.push(await this.placer.start(), ...shareServices(kernel));
    }
    pipeline.run().catch((error: unknown) => member.fail(error));
    const dependencies: GroupDependencies = {
      ...{
        charter: member.charter,
        tail: member.tail,
        blobs: member.blobs,
        unpacker: pipeline.unpacker,
        services,
        caps: limits,
        log,
      },
      checked({ id, revision }) {
        const entry = subscriptions.find(id);
        return entry?.stored.revision === revision && !entry.stale ? entry.subscription : undefined;
      },
      followed: (position) => pipeline.read(position),
      fault: (run, error) => pipeline.fault.emit({ run, error }),
    };
    const { roster, id: self } = member;
    const isNext = (): boolean => !disk && !roster.has(roster.holderOf(STEWARD) ?? '') && roster.successor === self;
    this.partitions = new Partitions(member, dependencies, isNext);
    member.beat('ready');
    this.turns.state();
    const stop = (): void => pipeline.stop();
    member.signal.addEventListener('abort', stop);
    resources.push({ dispose: () => member.signal.removeEventListener('abort', stop) });
    if (member.signal.aborted || !(await pipeline.read(member.tail.position)))
      throw new UnavailableError('The node stopped before it had caught up with the cluster.');
  }

  async serve(): Promise<void> {
    const { member, disk, resources } = this;
    if (disk) {
      await this.kernel!.store.saved();
      await disk.write({ serves: true });
      resources.push(new Upkeep(member, disk, this.placer!));
    }
    this.phase = 'serving';
  }

  async retire(): Promise<void> {
    this.phase = 'stopping';
    if (!this.staysOn) await this.history?.handOver();
    if (!this.staysOn) this.member.beat('leaving');
    const signal = this.patience();
    for (const resource of this.resources.splice(0)) resource.dispose();
    await this.partitions?.close(this.staysOn, signal);
  }

  async drain(): Promise<void> {
    await this.pipeline?.feed.close(this.patience());
    this.pipeline?.stop();
    this.history?.extend();
  }

  private patience(): AbortSignal {
    const { nats, signal } = this.member;
    return nats.failure || signal.aborted ? AbortSignal.abort() : AbortSignal.timeout(GRACE);
  }
}
