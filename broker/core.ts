import type { Membership } from './cluster/membership.ts';
import type { ConfigurationManager } from './config/manager.ts';
import { actAs } from './control/reserved.ts';
import { Clients } from './interact/clients.ts';
import { BrokerDemand } from './interact/demand.ts';
import { Exchanges } from './interact/exchanges/registry.ts';
import { Gate } from './interact/gate.ts';
import { LoginLimiter } from './interact/login-limiter.ts';
import { SignIns } from './interact/sign-ins.ts';
import { admitSubscription } from './interact/subscription-rights.ts';
import type { BrokerLimits } from './limits.ts';
import { NotifyManager } from './notify/manager.ts';
import { PointToPoint } from './notify/point-to-point.ts';
import { Queues } from './notify/queues.ts';
import type { Reach } from './people/parts.ts';
import { connectReach, loadReach } from './people/reach.ts';
import { SignedPages } from './people/self-service.ts';
import { Pipeline } from './pipeline.ts';
import { Proxies } from './proxies/proxies.ts';
import type { Adapters } from './publish/adapters.ts';
import { EventTypes } from './publish/event-types.ts';
import { Rejections } from './publish/rejections.ts';
import { Retained } from './publish/retained.ts';
import {
  Mesh,
  type Clock,
  type Counter,
  type EventOrigin,
  type Log,
  type SelfService,
  type Table,
} from './sdk/index.ts';
import { hotSwapper } from './services/hot-swap.ts';
import type { ServiceManager } from './services/manager.ts';
import { Plugins } from './services/plugins.ts';
import { Counters } from './services/scope.ts';
import type { SettingSources } from './services/setting-sources.ts';
import { ShadowRun } from './services/shadow-run.ts';
import { AuditLog } from './store/audit-log.ts';
import { loadIdentity, type Identity } from './store/identity.ts';
import { KeptHistory } from './store/kept-history.ts';
import type { ServiceChoices } from './store/service-choices.ts';
import type { Store } from './store/store.ts';
import { SubscriptionManager } from './subscribe/manager.ts';
import { TABLES, Tables } from './subscribe/tables.ts';

const BEATS_PER_SWEEP = 10;

/** What exists before anything is read from the store. */
interface Foundation {
  readonly clock: Clock;
  readonly log: Log;
  readonly limits: Readonly<BrokerLimits>;
  readonly store: Store;
  readonly services: ServiceManager;
  readonly adapters: Adapters;
  readonly origin: EventOrigin & { idPrefix: string };
  readonly token: string;
  readonly dataDir: string;
  readonly ownsProcess: boolean;
  readonly choices: ServiceChoices;
  readonly settings: SettingSources;
  readonly configuration: ConfigurationManager | undefined;
  readonly cluster: Membership | undefined;
}

/** The parts of one broker, for the control calls and for what services are given access to. */
export interface Core extends Foundation {
  readonly started: number;
  readonly identity: Identity;
  readonly pipeline: Pipeline;
  readonly types: EventTypes;
  readonly retained: Retained;
  readonly rejections: Rejections;
  readonly kept: KeptHistory;
  readonly tables: Tables;
  readonly subscriptions: SubscriptionManager;
  readonly notify: NotifyManager;
  readonly reach: Reach;
  readonly selfService: SelfService;
  readonly queues: Queues;
  readonly pointToPoint: PointToPoint;
  readonly gate: Gate;
  readonly clients: Clients;
  readonly exchanges: Exchanges;
  readonly demand: BrokerDemand;
  readonly proxies: Proxies;
  readonly mesh: Mesh;
  readonly audit: AuditLog;
  readonly plugins: Plugins;
  readonly shadow: ShadowRun;
  /** Puts this filter or detector in charge. */
  readonly swap: (id: string) => Promise<void>;
  /** The broker's own; each service has others. */
  readonly counters: Counters;
  readonly slowDrops: Counter;
}

/** Makes the parts follow each other's changes. */
function connect({
  plugins,
  adapters,
  pipeline,
  subscriptions,
  notify,
  services,
  queues,
  retained,
  kept,
  gate,
  clients,
  store,
  reach,
}: Core): void {
  subscriptions.admit = (subscription, owner) => {
    admitSubscription(subscription, gate.rightsOf(owner));
    const role = gate.accountOf(owner)?.role ?? 'operator';
    for (const { business } of subscription.notify.flatMap(({ sends }) => sends))
      reach.businesses.for({ name: owner, role }, business);
  };
  subscriptions.changed.listen((id) => {
    const entry = subscriptions.find(id);
    // One whose tags are unknown for now keeps its outlets as they are.
    if (!entry || entry.subscription) notify.follow(id, entry?.subscription);
  });
  gate.changed.listen((revoked) => clients.disconnectUsers(revoked));
  pipeline.fault.listen(({ run, error }) => {
    const service = subscriptions.suspend(run, error);
    if (service) services.fail(service, (error as Error).cause);
    else plugins.blame(error);
  });
  // A built-in adapter or detector that trips over one input is not stopped for it, or anyone could stop it for everyone.
  adapters.fault.listen((error) => plugins.blame(error));
  pipeline.beat.listen((count) => {
    if (count % BEATS_PER_SWEEP !== 0 || store.failure) return;
    for (const part of [queues, retained, kept]) part.sweep(pipeline.now());
  });
}

/** Makes the parts, and loads what they have stored. Nothing runs yet. */
export async function assemble(foundation: Foundation): Promise<Core> {
  const { clock, limits, store, services, origin, token, cluster } = foundation;
  const identity = await loadIdentity(store);
  origin.idPrefix = `${identity.id}-`;
  const counters = new Counters();
  const notify = new NotifyManager(services);
  const retained = new Retained(store, limits);
  const tables = new Tables();
  for (const [name, table] of await store.list<Table>(TABLES)) tables.set(name, table);
  const forPipeline = { ...foundation, identity, notify, retained, tables };
  const pipeline = cluster?.createPipeline(forPipeline) ?? new Pipeline(forPipeline);
  const types = new EventTypes(store, origin);
  const kept = new KeptHistory(store, pipeline.receivers);
  const [queues] = await Promise.all([
    Queues.load(store, identity.positions, clock),
    retained.load(origin),
    types.load(),
    kept.load(),
  ]);
  const limiter = new LoginLimiter(clock, limits.maxFailedLogins);
  const failedLogins = counters.counter('failed_logins', 'Wrong passwords and tokens');
  const gate = new Gate(token, services, limiter, failedLogins, new SignIns(clock));
  const subscriptions = new SubscriptionManager(pipeline.engine, services, pipeline.journal, {
    nextRevision: () => identity.revisions.next(),
    readerOf: ({ owner }) => gate.rightsOf(owner),
    // In a cluster the partitions detect, and are told the values with each subscription.
    retained: (topic) => (cluster ? [] : retained.on(topic)),
  });
  const reach = await loadReach({ ...foundation, identity, counters, tables, pipeline, subscriptions, gate });
  const pages = new SignedPages(reach, (...args) => actAs(core, ...args));
  const parts: Omit<Core, 'proxies'> = {
    ...{ ...foundation, identity, counters, notify, retained, pipeline, types, kept, queues, tables },
    started: clock.now(),
    rejections: new Rejections(clock),
    subscriptions,
    reach,
    selfService: cluster?.selfService(pages) ?? pages,
    swap: hotSwapper({ services, pipeline }),
    plugins: new Plugins({ ...foundation, subscriptions }),
    shadow: new ShadowRun({ ...foundation, storeId: identity.id, tables, pipeline, subscriptions }),
    pointToPoint: new PointToPoint(queues, store, limits),
    gate,
    clients: new Clients(),
    exchanges: new Exchanges(),
    mesh: new Mesh(identity.id),
    demand: new BrokerDemand(pipeline),
    audit: new AuditLog(store, identity.positions, clock),
    slowDrops: counters.counter('slow_client_drops', 'Events that a client was too slow to get'),
  };
  const core: Core = { ...parts, proxies: await Proxies.load(parts) };
  connect(core);
  connectReach(core);
  return core;
}
