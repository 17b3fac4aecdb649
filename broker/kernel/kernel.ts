import { Tables } from '../../engine/detection/tables.ts';
import {
  elapsed,
  Mesh,
  type Clock,
  type Counter,
  type EventOrigin,
  type Log,
  type SessionInfo,
} from '../../sdk/internal.ts';
import type { Extension } from './extension.ts';
import { Authenticator } from './interact/authenticator.ts';
import { Clients } from './interact/clients.ts';
import { BrokerDemand } from './interact/demand.ts';
import { Exchanges } from './interact/exchanges/registry.ts';
import { IdempotencyKeys } from './interact/idempotency-keys.ts';
import { LoginLimiter } from './interact/login-limiter.ts';
import { PublishTimer } from './interact/publish-timer.ts';
import { Retries } from './interact/retries.ts';
import { BrokerSession } from './interact/session.ts';
import { SignIns, bookInMemory } from './interact/sign-ins.ts';
import { admitSubscription } from './interact/subscription-rights.ts';
import { checkLiquid } from './notify/action-check.ts';
import { NotifyManager, type Notifiers } from './notify/manager.ts';
import { PointToPoint } from './notify/point-to-point.ts';
import { Queues } from './notify/queues.ts';
import { Spill } from './notify/spill.ts';
import { hotSwapper } from './pipeline/hot-swap.ts';
import { Pipeline, type PipelineParts } from './pipeline/pipeline.ts';
import type { Adapters } from './publish/adapters.ts';
import { EventTypes } from './publish/event-types.ts';
import { Rejections } from './publish/rejections.ts';
import { Retained } from './publish/retained.ts';
import type { ClusterNode } from './services/cluster-node.ts';
import { Latencies } from './services/latencies.ts';
import type { BrokerLimits } from './services/limits.ts';
import type { ServiceManager } from './services/manager.ts';
import { Plugins } from './services/plugins.ts';
import { Counters } from './services/scope.ts';
import type { ServiceChoices } from './services/service-choices.ts';
import type { FileSettings, SettingSources } from './services/setting-sources.ts';
import { AuditLog } from './store/audit-log.ts';
import { Collections } from './store/collection.ts';
import { loadIdentity, type Identity, type Positions } from './store/identity.ts';
import type { EventLog } from './log/event-log.ts';
import type { Store } from './store/store.ts';
import { SubscriptionManager } from './subscribe/manager.ts';

export const BEATS_PER_SWEEP = 10;

/** What exists before anything is read from the store. */
interface Foundation {
  readonly clock: Clock;
  readonly log: Log;
  readonly limits: Readonly<BrokerLimits>;
  readonly store: Store;
  /** For what only this process knows. On a single broker it is the store. */
  readonly local: Store;
  readonly events: EventLog;
  readonly services: ServiceManager;
  readonly adapters: Adapters;
  readonly origin: EventOrigin & { idPrefix: string };
  readonly token: string;
  readonly dataDir: string;
  readonly ownsProcess: boolean;
  readonly choices: ServiceChoices;
  readonly settings: SettingSources;
  readonly configuration: FileSettings | undefined;
  readonly cluster: ClusterNode | undefined;
  /** What the features add. It is complete before any service starts. */
  readonly extensions: readonly Extension[];
}

/** The parts of the kernel. Whatever uses some names those, as `Pick<Kernel, …>`. */
export interface Kernel extends Foundation {
  readonly started: number;
  readonly identity: Identity;
  readonly collections: Collections;
  readonly pipeline: Pipeline;
  readonly types: EventTypes;
  readonly retained: Retained;
  readonly rejections: Rejections;
  readonly retries: Retries;
  /** What `lookup` reads. A feature fills it. */
  readonly tables: Tables;
  readonly subscriptions: SubscriptionManager;
  readonly notify: NotifyManager;
  readonly queues: Queues;
  readonly pointToPoint: PointToPoint;
  readonly authenticator: Authenticator;
  readonly clients: Clients<BrokerSession>;
  readonly exchanges: Exchanges;
  readonly demand: BrokerDemand;
  readonly mesh: Mesh;
  readonly audit: AuditLog;
  readonly plugins: Plugins;
  /** Puts this filter or detector in charge. */
  readonly swap: (id: string) => Promise<void>;
  readonly openSession: (info: SessionInfo, closed?: () => void) => BrokerSession;
  /** The broker's own; each service has others. */
  readonly counters: Counters;
  readonly latencies: Latencies;
  readonly slowDrops: Counter;
  readonly publishTimer: PublishTimer;
}

/** Makes the parts follow each other's changes. */
function connect(kernel: Kernel): void {
  const { plugins, adapters, pipeline, subscriptions, notify, services, queues, retained, store } = kernel;
  pipeline.engine.repository.furtherCheck = checkLiquid;
  subscriptions.changed.listen((id) => {
    const entry = subscriptions.find(id);
    const run = entry && subscriptions.isRunning(entry) ? entry.run : undefined;
    pipeline.rewinds.follow(id, entry && { stored: entry.stored, run }, !pipeline.isOpen && run !== undefined);
    // One whose tags are unknown for now keeps its outlets as they are.
    if (!entry || entry.subscription) notify.follow(id, entry?.subscription);
    if (!entry?.run) return;
    entry.run.matches.onCleared = (key) => pipeline.isOpen && notify.cleared(id, key);
    entry.run.matches.onEnded = (match, own, cause) => pipeline.isOpen && notify.ended(match, own, cause);
    entry.run.matches.onHeldBack = (held) => pipeline.isOpen && notify.heldBack(id, held);
  });
  kernel.authenticator.changed.listen((revoked) => kernel.clients.disconnectUsers(revoked));
  kernel.authenticator.deleted.listen((name) => kernel.retries.keys.deleteAllOf(name));
  pipeline.fault.listen(({ run, error }) => {
    const service = subscriptions.suspend(run, error);
    if (service) services.fail(service, (error as Error).cause);
    else plugins.blame(error);
  });
  // A built-in adapter or detector that trips over one input is not stopped for it, or anyone could stop it for everyone.
  adapters.fault.listen((error) => plugins.blame(error));
  pipeline.beat.listen((count) => {
    kernel.rejections.save();
    if (count % BEATS_PER_SWEEP !== 0 || store.failure) return;
    for (const part of [queues, retained, kernel.retries.keys]) part.sweep(pipeline.now());
  });
}

/** What a node of a cluster makes in its own way. */
interface NodeMaker {
  positionsIn(store: Store): Positions;
  createPipeline(parts: PipelineParts): Pipeline;
  openSignIns(collections: Collections): Promise<SignIns>;
}

/** @param writes Whether events go by way of this store, so that their keys can be written with them. */
export function retriesIn(
  { store, identity, clock, limits, counters }: Pick<Kernel, 'clock' | 'counters' | 'identity' | 'limits' | 'store'>,
  writes: () => boolean,
): Retries {
  const evicted = counters.counter('idempotency_keys_evicted', 'Keys that were forgotten early, at their limit');
  const { positions } = identity;
  return new Retries(
    new IdempotencyKeys({ store, positions, clock, maxKeys: limits.maxIdempotencyKeys, evicted, writes }),
    counters.counter('repeated_events', 'Events that were published again, and counted once'),
  );
}

/** Makes the parts, and loads what they have stored. Nothing runs yet. */
export async function assemble(foundation: Foundation, node?: NodeMaker): Promise<Kernel> {
  const { clock, log, limits, store, local, services, origin, token, cluster, extensions } = foundation;
  const identity = await loadIdentity(store, node?.positionsIn(store));
  origin.idPrefix = `${identity.id}-`;
  const collections = new Collections(store);
  const counters = new Counters();
  const latencies = new Latencies();
  const notifiers: Notifiers = {
    fail: (id, error) => services.fail(id, error),
    running: (kind) =>
      services.running(kind).filter(({ manifest }) => !cluster || !manifest.inShards || manifest.mode?.seesAll),
  };
  const notify = new NotifyManager(notifiers, extensions);
  const retained = new Retained(store, limits);
  const tables = new Tables();
  const parts = { ...foundation, identity, notify, retained, tables };
  const pipeline = node?.createPipeline(parts) ?? new Pipeline(parts);
  const queues = new Queues(store, identity.positions, clock, new Spill(local, limits));
  const retries = retriesIn({ ...foundation, identity, counters }, () => cluster?.isSteward ?? true);
  const loadKept = async (): Promise<void> => void (await Promise.all([queues.load(), retries.keys.load()]));
  const [types, rejections] = await Promise.all([
    EventTypes.load(collections, origin),
    Rejections.load(clock, local),
    retained.load(origin),
    queues.spill.clear(),
    cluster ? cluster.whenSteward(loadKept) : loadKept(),
  ]);
  await cluster?.whenSteward(() => rejections.takeFrom(store));
  const limiter = new LoginLimiter(clock, limits.maxFailedLogins);
  const failedLogins = counters.counter('failed_logins', 'Wrong passwords and tokens');
  const signIns = (await node?.openSignIns(collections)) ?? new SignIns(bookInMemory(), () => elapsed(clock));
  const authenticator = new Authenticator(token, services, limiter, failedLogins, signIns, extensions);
  const subscriptions = new SubscriptionManager(pipeline.engine, services, pipeline.journal, {
    nextRevision: () => identity.revisions.next(),
    lastSequence: () => pipeline.position().sequence,
    admit(subscription, owner) {
      admitSubscription(subscription, authenticator.rightsOf(owner));
      for (const each of extensions) each.admit?.(subscription, owner);
    },
    readerOf: ({ owner }) => authenticator.rightsOf(owner),
    // In a cluster the partitions detect, and are told the values with each subscription.
    retained: (topic) => (cluster ? [] : retained.on(topic)),
  });
  const { dataDir, choices, ownsProcess } = foundation;
  const kernel: Kernel = {
    ...foundation,
    ...{
      identity,
      collections,
      counters,
      notify,
      retained,
      pipeline,
      types,
      queues,
      tables,
      subscriptions,
      authenticator,
    },
    latencies,
    publishTimer: new PublishTimer(latencies),
    started: clock.now(),
    rejections,
    retries,
    openSession: (info, closed) => new BrokerSession(info, kernel, closed),
    swap: hotSwapper({ services, pipeline }),
    plugins: new Plugins({ dataDir, store, services, choices, subscriptions, clock, log, ownsProcess, cluster }),
    pointToPoint: new PointToPoint(queues, store, limits),
    clients: new Clients(),
    exchanges: new Exchanges(),
    mesh: new Mesh(identity.id),
    demand: new BrokerDemand(pipeline),
    audit: new AuditLog(store, identity.positions, clock),
    slowDrops: counters.counter('slow_client_drops', 'Events that a client was too slow to get'),
  };
  connect(kernel);
  return kernel;
}
