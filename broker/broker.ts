import type { Membership } from './cluster/membership.ts';
import type { ConfigurationManager } from './config/manager.ts';
import { createApiHost } from './control/host.ts';
import { assemble, type Core } from './core.ts';
import { accessFor } from './interact/access.ts';
import { readLimits } from './limits.ts';
import type { Outbox } from './notify/outbox/outbox.ts';
import type { Broker, BrokerOptions } from './options.ts';
import { Adapters } from './publish/adapters.ts';
import {
  SERVICE_KINDS,
  messageOf,
  systemClock,
  type ApiHost,
  type ServiceChange,
  type ServiceKind,
} from './sdk/index.ts';
import { logTo, type LogSink } from './services/log.ts';
import { ServiceManager } from './services/manager.ts';
import { LIMITS, SettingSources, type FileSettings } from './services/setting-sources.ts';
import { createDataFolder, loadAdminToken, removeAddress, writeAddress } from './store/data-folder.ts';
import { ServiceChoices } from './store/service-choices.ts';
import { SqliteStore } from './store/sqlite-store.ts';

/** The kinds that bring events in. They start last and stop first, so that the rest is there whenever they run. */
const OUTER_KINDS: readonly ServiceKind[] = ['protocol', 'collector', 'link'];
const INNER_KINDS = SERVICE_KINDS.filter((kind) => !OUTER_KINDS.includes(kind));

const idsOf = (services: ServiceManager, kinds: readonly ServiceKind[]): string[] =>
  kinds.flatMap((kind) => services.ids.filter((id) => services.manifest(id).kind === kind));

async function startServices(
  { services, choices, log, cluster }: Core,
  kinds: readonly ServiceKind[],
  required: readonly string[],
): Promise<void> {
  const failures: unknown[] = [];
  const ids = idsOf(services, kinds).filter((id) => cluster?.runsHere(services.manifest(id)) ?? true);
  for (const id of new Set([...required.filter((each) => ids.includes(each)), ...ids])) {
    const wanted = choices.shouldRun(id, services.manifest(id)) && services.describe(id).state !== 'failed';
    if (!wanted && !required.includes(id)) continue;
    try {
      await services.start(id);
    } catch (error) {
      if (required.includes(id)) throw error;
      // It is marked as failed, with its error, and the rest carry on.
      failures.push(error);
    }
  }
  // Only now, since a start that fails altogether should give one reason.
  for (const error of failures) log.error(messageOf(error));
}

async function stopServices(services: ServiceManager, kinds: readonly ServiceKind[]): Promise<void> {
  for (const id of idsOf(services, kinds).reverse()) await services.stop(id);
}

/** Rejects with a `TocsinError` if the data folder cannot be used or a required service cannot start. */
export async function startBroker(options: BrokerOptions, cluster?: Membership): Promise<Broker> {
  const writes = cluster?.isSteward ?? true;
  const { dataDir, clock = systemClock, config, ownsProcess = false } = options;
  let configuration: ConfigurationManager | undefined;
  let fileSettings: FileSettings | undefined;
  const hide = (text: string): string => fileSettings?.hide(text) ?? text;
  const sink: LogSink = (entry) => options.log?.({ ...entry, message: hide(entry.message) });
  const log = logTo(sink);
  const services = new ServiceManager({
    clock,
    hide,
    settingsFor: (id) => core.settings.valuesOf(id),
    log: sink,
    supervise: (id, start) => core.plugins.supervise(id, start),
    brokerFor: (id, scope) => accessFor(core, api, id, scope),
  });
  const adapters = new Adapters(services);
  const origin = { idPrefix: '', read: adapters.read.bind(adapters) };
  for (const loader of options.loaders) await services.addLoader(loader);

  createDataFolder(dataDir);
  const store = cluster?.openStore(origin, clock, log) ?? (await SqliteStore.open(dataDir, origin, clock, log));
  let core: Core;
  let api: ApiHost;
  let outbox: Outbox | undefined;
  const running: { dispose(): void }[] = [];
  const stop = async (): Promise<void> => {
    await configuration?.close();
    await cluster?.retire();
    await outbox?.close();
    await stopServices(services, OUTER_KINDS);
    await cluster?.drain();
    for (const part of running) part.dispose();
    await stopServices(services, INNER_KINDS);
    removeAddress(dataDir);
    await store.close();
  };

  try {
    if (cluster) configuration = await cluster.openConfiguration(store);
    // Imported here, since it brings the file readers with it.
    else if (config)
      configuration = await (await import('./config/manager.ts')).ConfigurationManager.open(config, process, store);
    fileSettings = configuration ?? cluster?.followed;
    const choices = await ServiceChoices.load(store);
    await cluster?.settle(store, choices);
    const token = loadAdminToken(dataDir);
    const flags = { ...options.settings, [LIMITS]: options.limits };
    const settings = new SettingSources({ services, configuration: fileSettings, choices, flags });
    const limits = readLimits(settings.valuesOf(LIMITS));
    core = await assemble({
      clock,
      log,
      limits,
      store,
      services,
      adapters,
      origin,
      token,
      dataDir,
      configuration,
      ownsProcess,
      choices,
      settings,
      cluster,
    });
    api = createApiHost(core);
    ({ outbox } = core.reach);
    const { pipeline, subscriptions } = core;
    running.push(core.shadow, pipeline);

    await core.plugins.restore();
    for (const id of choices.active.values()) if (services.ids.includes(id)) services.activate(id);
    const required = [...(configuration?.prepare(core) ?? []), ...(options.required ?? [])].map((id) =>
      services.resolve(id),
    );
    await startServices(core, INNER_KINDS, required);
    subscriptions.restore(await pipeline.journal.load());
    await pipeline.journal.replay();
    pipeline.open();
    // Sessions and links on disk must have their receivers back before time moves on and overdue matches are published.
    await startServices(core, ['protocol', 'link'], required);
    pipeline.start();
    await cluster?.catchUp(core, api);
    if (writes) outbox.open();
    pipeline.between(() => subscriptions.open());
    core.gate.open();
    await startServices(core, ['collector'], required);
    const reconcile = (change?: ServiceChange): void => pipeline.between(() => subscriptions.reconcileAll(change));
    const advertise = (): void => writeAddress(dataDir, services.ports, log);
    running.unshift(
      services.changed.listen(reconcile),
      core.gate.changed.listen(() => reconcile()),
      services.changed.listen(advertise),
    );
    advertise();
    await configuration?.start();
    running.unshift(pipeline.beat.listen(() => void configuration?.look()));

    await cluster?.serve();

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
