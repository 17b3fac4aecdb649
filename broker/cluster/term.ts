import type { BrokerOptions } from '../options.ts';
import { ConfigurationManager } from '../config/manager.ts';
import type { CallHandlers, Caller } from '../control/handlers.ts';
import type { Core } from '../core.ts';
import type { PipelineParts } from '../pipeline.ts';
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
  type SelfService,
} from '../sdk/index.ts';
import type { Scope } from '../services/scope.ts';
import { loadAdminToken, saveAdminToken } from '../store/data-folder.ts';
import { IDENTITY } from '../store/identity.ts';
import type { ServiceChoices } from '../store/service-choices.ts';
import { SqliteStore } from '../store/sqlite-store.ts';
import type { Store } from '../store/store.ts';
import type { Run } from '../subscribe/run.ts';
import { clusterAccessFor } from './access.ts';
import { askSteward } from './asking.ts';
import { Calls } from './calls.ts';
import type { Group } from './detection/group.ts';
import { Partitions } from './detection/partitions.ts';
import { clearAlerts } from '../people/reach.ts';
import { Placer } from './detection/placement.ts';
import { NodeFeed, StewardFeed } from './feed.ts';
import type { Member } from './member.ts';
import type { Membership } from './membership.ts';
import { Mirror } from './mirror.ts';
import { ClusterPipeline } from './pipeline.ts';
import type { Place } from './records.ts';
import { FollowedConfiguration, OfferedFiles, Offerer, type Offer } from './shared-configuration.ts';
import { SERVICES, SHARED, TOKEN, runsOnEveryNode, shareServices, type SharedServices } from './shared-services.ts';
import { ReadingStore, type StewardDisk } from './store/disks.ts';
import { Upkeep } from './store/upkeep.ts';
import { TurnTaking } from './turns.ts';
import { followWants, stateWants } from './wants.ts';

/** How long each step of a stop may wait for NATS. */
const GRACE = 5000;
const OFFER = 'offer';

/** One run of the broker on a node, as the steward or not. When that changes, the broker starts anew with another term. */
export class Term implements Membership {
  /** At its end the node keeps its partitions, since it is about to start again. */
  staysOn = false;
  readonly isSteward: boolean;
  readonly followed = new FollowedConfiguration();
  private readonly dataDir: string;
  private readonly offerer: Offerer | undefined;
  private offered: OfferedFiles | undefined;
  private readonly mirror: Mirror | undefined;
  private readonly turns: TurnTaking;
  private readonly calls: Calls;
  private readonly from: Place;
  private core: Core | undefined;
  private pipeline: ClusterPipeline | undefined;
  private partitions: Partitions | undefined;
  private readonly resources: Disposable[] = [];

  /** @param disk Present on the steward. */
  constructor(
    private readonly member: Member,
    private readonly disk: StewardDisk | undefined,
    { dataDir, config }: Pick<BrokerOptions, 'dataDir' | 'config'>,
  ) {
    const { position, delivered } = member.replica;
    this.isSteward = disk !== undefined;
    this.from = delivered;
    this.dataDir = dataDir;
    this.mirror = disk ? undefined : new Mirror(position, this.followed);
    this.turns = new TurnTaking(member, member.signal);
    const send = (offer: Offer): Promise<unknown> => this.offered?.take(offer) ?? askSteward(member, OFFER, offer);
    this.offerer = config ? new Offerer(config, member.name, send, member.log) : undefined;
    this.calls = new Calls(member, this.isSteward, this.offerer);
  }

  openStore(origin: EventOrigin, clock: Clock, log: Log): Store {
    return this.disk
      ? new SqliteStore(this.disk, origin, clock, log)
      : new ReadingStore(this.member, origin, clock, log);
  }

  async openConfiguration(store: Store): Promise<ConfigurationManager | undefined> {
    if (!this.isSteward) return undefined;
    const files = (this.offered = await OfferedFiles.load(store));
    // A node that is alone, with the cluster's first file, starts as that says, as a single broker does.
    const isFounder = this.member.roster.live.length <= 1 && !files.exists;
    if (isFounder) await this.offerer?.offerNow().catch(() => undefined);
    const begins = isFounder && files.exists;
    return (files.manager = await (begins
      ? ConfigurationManager.begin(files, store)
      : ConfigurationManager.resume(files, store)));
  }

  async settle(store: Store, choices: ServiceChoices): Promise<void> {
    const shared = await store.list<unknown>(SHARED);
    if (shared.has(TOKEN)) saveAdminToken(this.dataDir, shared.get(TOKEN) as string);
    else store.put(SHARED, TOKEN, loadAdminToken(this.dataDir));
    store.put(IDENTITY, 'id', this.member.charter.id);
    if (this.isSteward) return;
    const services = shared.get(SERVICES) as SharedServices;
    choices.follow(services);
    if (services.configuration) this.followed.follow(services.configuration);
  }

  createPipeline(parts: PipelineParts): ClusterPipeline {
    const { member, disk } = this;
    const pipeline = (this.pipeline = new ClusterPipeline(parts, member, this.isSteward, this.from));
    const read = (position: number): Promise<unknown> => pipeline.read(position);
    const lost = (count: number): void =>
      this.core?.counters.counter('unstored_events', 'Events that NATS did not take in time').add(count);
    pipeline.feed = disk ? new StewardFeed(parts.store, disk, read) : new NodeFeed(member, read, { add: lost });
    if (disk) disk.delivered = () => pipeline.place;
    pipeline.listeners = {
      entry: (entry) => (this.turns.take(entry), this.mirror?.take(this.core!, entry)),
      advertised: (event) => {
        try {
          if (disk) this.core!.types.obey(event, () => undefined);
        } catch (error) {
          parts.log.warn(`An advertisement of ${event.source} was refused: ${messageOf(error)}`);
        }
      },
      cleared: (id, key) => disk && clearAlerts(this.core!, id, key),
      runOf: (id) => this.core!.subscriptions.find(id)?.run,
      engines: () => [...(this.partitions?.groups ?? [])].map(({ engine }) => engine),
    };
    return pipeline;
  }

  runsHere(manifest: Manifest): boolean {
    return this.isSteward || runsOnEveryNode(manifest);
  }

  accessFor(service: string, scope: Scope): ClusterAccess {
    return clusterAccessFor({ member: this.member, mirror: this.mirror, turns: this.turns }, service, scope);
  }

  selfService(own: SelfService): SelfService {
    return this.calls.selfService(own);
  }

  gathering(own: CallHandlers): CallHandlers {
    return this.calls.gathering(own);
  }

  forward(name: CallName, input: unknown, caller: Caller): Promise<unknown> | undefined {
    return this.calls.forward(name, input, caller);
  }

  spread(): Promise<void> {
    return this.calls.spread();
  }

  async catchUp(core: Core, api: ApiHost): Promise<void> {
    const { member, disk, resources } = this;
    const { services, subscriptions, limits, log, store } = (this.core = core);
    const pipeline = this.pipeline!;
    const groups = (): Group[] => [...(this.partitions?.groups ?? [])];
    const problem = (): string | undefined => this.offerer?.problem ?? this.followed.problem;
    resources.push(forgetUnknownPasts(core), ...this.calls.serve({ core, pipeline, groups, problem }, api));
    if (disk)
      resources.push(
        await new Placer(subscriptions, store, member.charter.partitions, core.retained, core.gate).start(),
        ...shareServices(core),
      );
    resources.push(...(disk ? followWants : stateWants)(member, core));
    pipeline.run().catch((error: unknown) => member.fail(error));
    this.partitions = new Partitions(member, {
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
    });
    member.beat('ready');
    this.turns.state();
    const stop = (): void => pipeline.stop();
    member.signal.addEventListener('abort', stop);
    resources.push({ dispose: () => member.signal.removeEventListener('abort', stop) });
    if (member.signal.aborted || !(await pipeline.read(member.tail.position)))
      throw new UnavailableError('The node stopped before it had caught up with the cluster.');
  }

  async serve(): Promise<void> {
    const { member, disk, offerer, resources } = this;
    if (offerer) resources.push(this.pipeline!.beat.listen(() => void offerer.look()));
    if (!disk) return;
    resources.push(member.switchboard.answer<Offer>(OFFER, (offer) => this.offered!.take(offer)));
    await this.core!.store.saved();
    await disk.write({ serves: true });
    resources.push(new Upkeep(member, disk));
  }

  async retire(): Promise<void> {
    if (!this.staysOn) this.member.beat('leaving');
    const signal = this.patience();
    for (const resource of this.resources.splice(0)) resource.dispose();
    await this.partitions?.close(this.staysOn, signal);
  }

  async drain(): Promise<void> {
    await this.pipeline?.feed.close(this.patience());
    this.pipeline?.stop();
  }

  private patience(): AbortSignal {
    const { nats, signal } = this.member;
    return nats.failure || signal.aborted ? AbortSignal.abort() : AbortSignal.timeout(GRACE);
  }
}

/** "Why" replays from a copy of a run's state, and this node's runs hold none. That is right only for one that is new. */
function forgetUnknownPasts({ subscriptions, pipeline }: Core): Disposable {
  const firstRuns = new Map<string, Run | undefined>(subscriptions.all().map(({ stored }) => [stored.id, undefined]));
  const forget = (id: string): void => {
    const entry = subscriptions.find(id);
    if (!entry) return void firstRuns.delete(id);
    if (!firstRuns.has(id)) firstRuns.set(id, entry.run);
    const isNew = entry.run === firstRuns.get(id) && subscriptions.isRunning(entry);
    if (!isNew) firstRuns.set(id, undefined);
    if (!isNew && entry.run) pipeline.rewinds.trackOf(entry.run)?.points.splice(0);
  };
  for (const id of firstRuns.keys()) forget(id);
  return subscriptions.changed.listen(forget);
}
