/** Starts the kernel and its features in order, and stops them in the reverse. */
import { computerClock } from './services/computer-clock.ts';
import { StoredLog } from './log/stored-log.ts';
import type { Store } from './store/store.ts';
import { SERVICE_KINDS, messageOf, type ApiHost, type ServiceChange, type ServiceKind } from '../../sdk/internal.ts';
import { configurablesOf, schemasOf, type Contribution, type Feature, type Load } from './control/feature.ts';
import { createApiHost } from './control/host.ts';
import type { Membership } from './control/membership.ts';
import { accessFor } from './control/service-access.ts';
import { assemble, type Kernel } from './kernel.ts';
import type { Broker, BrokerOptions } from './options.ts';
import { Adapters } from './publish/adapters.ts';
import { readLimits } from './services/limits.ts';
import { logTo, type LogSink } from './services/log.ts';
import { ServiceManager } from './services/manager.ts';
import { ServiceChoices } from './services/service-choices.ts';
import { LIMITS, SettingSources, type FileSettings } from './services/setting-sources.ts';
import { createDataFolder, loadAdminToken, removeAddress, writeAddress } from './store/data-folder.ts';
import { SqliteStore } from './store/sqlite-store.ts';

/** The kinds that bring events in. They start last and stop first, so that the rest is there whenever they run. */
const OUTER_KINDS: readonly ServiceKind[] = ['protocol', 'collector', 'link'];
const INNER_KINDS = SERVICE_KINDS.filter((kind) => !OUTER_KINDS.includes(kind));

const idsOf = (services: ServiceManager, kinds: readonly ServiceKind[]): string[] =>
  kinds.flatMap((kind) => services.ids.filter((id) => services.manifest(id).kind === kind));

export async function startServices(
  { services, choices, log, cluster }: Kernel,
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
export async function boot(
  options: BrokerOptions,
  features: readonly Feature[],
  cluster?: Membership,
): Promise<Broker> {
  const { dataDir, clock = computerClock(), config, applyConfig = false, ownsProcess = false } = options;
  let configuration: FileSettings | undefined;
  const hide = (text: string): string => configuration?.hide(text) ?? text;
  const sink: LogSink = (entry) => options.log?.({ ...entry, message: hide(entry.message) });
  const log = logTo(sink);
  const services = new ServiceManager({
    clock,
    hide,
    settingsFor: (id) => kernel.settings.valuesOf(id),
    log: sink,
    supervise: (id, start) => kernel.plugins.supervise(id, start),
    brokerFor: (id, scope) => accessFor(kernel, api, id, scope),
  });
  const adapters = new Adapters(services);
  const origin = { idPrefix: '', read: adapters.read.bind(adapters) };
  for (const loader of options.loaders) await services.addLoader(loader);

  createDataFolder(dataDir);
  const store =
    cluster?.openStore(origin, clock, log) ??
    (await SqliteStore.open(dataDir, schemasOf(features), origin, clock, log));
  let local: Store = store;
  let kernel: Kernel;
  let api: ApiHost;
  const extensions: Contribution[] = [];
  const running: { dispose(): void }[] = [];
  const stop = async (): Promise<void> => {
    for (const each of extensions.toReversed()) await each.close?.();
    await cluster?.retire();
    await stopServices(services, OUTER_KINDS);
    await cluster?.drain();
    for (const part of running) part.dispose();
    await stopServices(services, INNER_KINDS);
    removeAddress(dataDir);
    await store.close();
    if (local !== store) await local.close();
  };

  try {
    const loads: Load[] = [];
    const groundwork = { config, applyConfig, configurables: configurablesOf(features), store, log, cluster };
    for (const feature of features) {
      const begun = 'begin' in feature ? await feature.begin(groundwork) : { ...feature, settings: undefined };
      configuration ??= begun.settings;
      loads.push(begun.load);
    }
    const choices = await new ServiceChoices(store).load();
    await cluster?.settle(store, choices, configuration);
    const token = loadAdminToken(dataDir);
    const flags = { ...options.settings, [LIMITS]: options.limits };
    const settings = new SettingSources({ services, configuration, choices, flags });
    const limits = readLimits(settings.valuesOf(LIMITS));
    const usual = { maxAge: limits.historyAge, maxBytes: limits.historyBytes };
    const logIn = (where: Store): StoredLog => new StoredLog(where, origin, usual, () => clock.now());
    local = (await cluster?.openLocalStore(origin, clock, log)) ?? store;
    const events = (await cluster?.openLog(logIn(local), logIn(store))) ?? logIn(store);
    kernel = await assemble(
      {
        clock,
        log,
        limits,
        store,
        local,
        events,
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
        extensions,
      },
      cluster,
    );
    const { pipeline, subscriptions } = kernel;
    running.push(pipeline, kernel.rejections);
    for (const load of loads) extensions.push(await load(kernel));
    // With no feature that has rules for topics, the usual one must still reach the store.
    events.retain(events.retention.rules);
    const host = createApiHost(kernel, extensions, cluster);
    api = host.api;

    await kernel.plugins.restore();
    // Where no detector was chosen, an admin may have stopped the one that is now the usual one.
    const detector = services.ids.find((id) => id.startsWith('detector.') && choices.isStarted(id) !== false);
    if (detector) services.activate(detector);
    for (const id of choices.active.values()) if (services.ids.includes(id)) services.activate(id);
    const required = [
      ...extensions.flatMap((each) => each.prepare?.(host.callAs) ?? []),
      ...(options.required ?? []),
    ].map((id) => services.resolve(id));
    await startServices(kernel, INNER_KINDS, required);
    const saved = await pipeline.journal.load();
    const blank = saved.filter(({ snapshot }) => !snapshot);
    subscriptions.restore(saved.filter(({ snapshot }) => snapshot));
    await pipeline.journal.recover();
    await pipeline.savedTraffic.load(origin);
    pipeline.open();
    // Only now, since a part of the past would give them matches that never were.
    subscriptions.restore(blank);
    // Sessions and links on disk must have their receivers back before time moves on and overdue matches are published.
    await startServices(kernel, ['protocol', 'link'], required);
    pipeline.start();
    await cluster?.catchUp(kernel, api, extensions);
    for (const each of extensions) each.open?.();
    if (cluster?.isSteward ?? true) for (const each of extensions) each.lead?.();
    pipeline.between(() => subscriptions.open());
    kernel.authenticator.open();
    await startServices(kernel, ['collector'], required);
    const reconcile = (change?: ServiceChange): void => pipeline.between(() => subscriptions.reconcileAll(change));
    const advertise = (): void => writeAddress(dataDir, services.ports, log);
    running.unshift(
      services.changed.listen(reconcile),
      kernel.authenticator.changed.listen(() => reconcile()),
      services.changed.listen(advertise),
    );
    advertise();
    for (const each of extensions) await each.start?.();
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
