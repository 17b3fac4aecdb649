import { createApiHost } from './control/host.ts';
import type { Core } from './core.ts';
import { accessFor } from './interact/access.ts';
import { Gate } from './interact/gate.ts';
import { readLimits, type BrokerLimits } from './limits.ts';
import { NotifyManager } from './notify/manager.ts';
import { Queues } from './notify/queues.ts';
import { Pipeline } from './pipeline.ts';
import { Adapters } from './publish/adapters.ts';
import {
  DESKTOP_TOPIC,
  InputError,
  SERVICE_KINDS,
  systemClock,
  topicMatches,
  type ApiHost,
  type Clock,
  type Loader,
  type ServiceKind,
} from './sdk/index.ts';
import { logTo, type LogSink } from './services/log.ts';
import { ServiceManager } from './services/manager.ts';
import { Counters } from './services/scope.ts';
import { createDataFolder, loadAdminToken, removeAddress, writeAddress } from './store/data-folder.ts';
import { loadIdentity } from './store/identity.ts';
import { ServiceChoices } from './store/service-choices.ts';
import { SqliteStore } from './store/sqlite-store.ts';
import { topicsReadBy } from './subscribe/graph.ts';
import { SubscriptionManager } from './subscribe/manager.ts';

export interface BrokerOptions {
  dataDir: string;
  loaders: readonly Loader[];
  clock?: Clock;
  /** By service id. */
  settings?: Record<string, unknown>;
  limits?: Partial<BrokerLimits>;
  /** Services that start even if they were left stopped, and without which the broker does not. */
  required?: readonly string[];
  log?: LogSink;
}

export interface Broker {
  /** The admin token. */
  readonly token: string;
  /** Those of the protocols that run now. */
  readonly ports: Readonly<Record<string, number>>;
  readonly api: ApiHost;
  stop(): Promise<void>;
}

/** The kinds that bring events in. They start last and stop first, so that the rest is there whenever they run. */
const OUTER_KINDS: readonly ServiceKind[] = ['protocol', 'collector', 'link'];
const INNER_KINDS = SERVICE_KINDS.filter((kind) => !OUTER_KINDS.includes(kind));
const BEATS_PER_SWEEP = 10;

const idsOf = (services: ServiceManager, kinds: readonly ServiceKind[]): string[] =>
  kinds.flatMap((kind) => services.ids.filter((id) => services.manifest(id).kind === kind));

async function startServices(
  { services, choices }: Core,
  kinds: readonly ServiceKind[],
  required: readonly string[],
): Promise<void> {
  for (const id of idsOf(services, kinds)) {
    if (required.includes(id)) await services.start(id);
    // One that fails is marked so, with its error, and the rest carry on.
    else if (choices.isStarted(id) ?? !services.manifest(id).startsStopped)
      await services.start(id).catch(() => undefined);
  }
}

async function stopServices(services: ServiceManager, kinds: readonly ServiceKind[]): Promise<void> {
  for (const id of idsOf(services, kinds).reverse()) await services.stop(id);
}

/** Makes the parts follow each other's changes. */
function connect({ pipeline, subscriptions, notify, services, queues }: Core): void {
  subscriptions.admit = (subscription) => {
    if (!topicsReadBy(subscription).some((filter) => topicMatches(filter, DESKTOP_TOPIC))) return;
    throw new InputError(
      `A subscription cannot read ${DESKTOP_TOPIC}: what it sent would come back to it. Read the matches' own topic.`,
    );
  };
  subscriptions.changed.listen((id) => {
    const entry = subscriptions.find(id);
    // One whose tags are unknown for now keeps its outlets as they are.
    if (!entry || entry.subscription) notify.follow(id, entry?.subscription);
  });
  pipeline.fault.listen(({ run, error }) => {
    const service = subscriptions.suspend(run, error);
    if (service) services.fail(service, error);
  });
  pipeline.beat.listen((count) => count % BEATS_PER_SWEEP === 0 && queues.sweep());
}

/** Rejects with a `TocsinError` if the data folder cannot be used or a required service cannot start. */
export async function startBroker(options: BrokerOptions): Promise<Broker> {
  const { dataDir, clock = systemClock, settings, required = [], log: sink = () => undefined } = options;
  const log = logTo(sink);
  const limits = readLimits(options.limits);
  const services = new ServiceManager({
    clock,
    settings,
    log: sink,
    brokerFor: (id, scope) => accessFor(core, api, id, scope),
  });
  const adapters = new Adapters(services);
  const origin = { idPrefix: '', read: adapters.read.bind(adapters) };
  for (const loader of options.loaders) await services.addLoader(loader);
  for (const id of required) services.resolve(id);

  createDataFolder(dataDir);
  const store = await SqliteStore.open(dataDir, origin, clock, log);
  let core: Core;
  let api: ApiHost;
  const running: { dispose(): void }[] = [];
  const stop = async (): Promise<void> => {
    await stopServices(services, OUTER_KINDS);
    for (const part of running) part.dispose();
    await stopServices(services, INNER_KINDS);
    removeAddress(dataDir);
    await store.close();
  };

  try {
    const token = loadAdminToken(dataDir);
    const [identity, choices] = await Promise.all([loadIdentity(store), ServiceChoices.load(store)]);
    origin.idPrefix = `${identity.id}-`;
    const counters = new Counters();
    const notify = new NotifyManager(
      services,
      log,
      counters.counter('unsent', 'Notifications that no channel could send'),
    );
    const pipeline = new Pipeline({ services, store, identity, origin, notify, limits, clock, log });
    running.push(pipeline);
    const subscriptions = new SubscriptionManager(pipeline.engine, services, pipeline.journal, () =>
      identity.revisions.next(),
    );
    const queues = await Queues.load(store, identity.positions, clock);
    const gate = new Gate(token);
    core = {
      started: clock.now(),
      clock,
      limits,
      store,
      identity,
      services,
      choices,
      adapters,
      pipeline,
      subscriptions,
      notify,
      queues,
      gate,
      counters,
    };
    api = createApiHost(core);
    connect(core);

    for (const id of choices.active.values()) if (services.ids.includes(id)) services.activate(id);
    await startServices(core, INNER_KINDS, required);
    subscriptions.restore(await pipeline.journal.load());
    await pipeline.journal.replay();
    pipeline.start();
    await startServices(core, OUTER_KINDS, required);
    const follow = (): void => {
      pipeline.between(() => subscriptions.reconcileAll());
      writeAddress(dataDir, services.ports);
    };
    running.unshift(services.changed.listen(follow));
    writeAddress(dataDir, services.ports);

    let stopped: Promise<void> | undefined;
    return {
      token,
      api,
      get ports() {
        return services.ports;
      },
      stop: () => (stopped ??= stop()),
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
