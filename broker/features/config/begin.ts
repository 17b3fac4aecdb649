import { Signal, type Disposable } from '../../../sdk/internal.ts';
import type { Groundwork, Load } from '../../kernel/control/feature.ts';
import type { FileSettings } from '../../kernel/services/setting-sources.ts';
import { CONFIGURATION_CALLS } from './api.ts';
import { configurationCalls } from './calls.ts';
import { filesOnDisk } from './files.ts';
import { ConfigurationManager } from './manager.ts';
import { thisProcess } from './read.ts';
import { FollowedConfiguration, OfferedFiles, Offerer, type Offer } from './shared.ts';
import { Stock } from './stock.ts';

const OFFER = 'offer';

/** A single broker follows its file. In a cluster each node offers its own, and only the steward applies one. */
export async function begin({
  config,
  applyConfig,
  configurables,
  store,
  log,
  cluster,
}: Groundwork): Promise<{ settings: FileSettings | undefined; load: Load }> {
  const own = config === undefined ? undefined : filesOnDisk(config, thisProcess(configurables));
  const shared = { ...thisProcess(configurables), isShared: true };
  const followed = cluster && new FollowedConfiguration(shared);
  let offered: OfferedFiles | undefined;
  let manager: ConfigurationManager | undefined;
  let prepare: (() => string[]) | undefined;
  const send = (offer: Offer): Promise<unknown> => offered?.take(offer) ?? cluster!.askSteward(OFFER, offer);
  const offerer = cluster && own ? new Offerer(own, cluster.name, send, log) : undefined;
  const changed = new Signal();

  if (!cluster) manager = await ConfigurationManager.begin(own!, store, applyConfig);
  await cluster?.whenSteward(async () => {
    const files = await OfferedFiles.load(store, shared);
    // A node that starts alone, with the cluster's first file, starts as that says, as a single broker does.
    const isFounder = !prepare && cluster.isAlone && !files.exists;
    if (isFounder) await ((offered = files), offerer?.offerNow().catch(() => undefined));
    manager = files.manager = await (isFounder && files.exists
      ? ConfigurationManager.begin(files, store, applyConfig)
      : ConfigurationManager.resume(files, store));
    offered = files;
    manager.changed.listen(() => changed.emit());
    prepare?.();
  });

  const inCharge = (): FileSettings => manager ?? followed!;
  const settings: FileSettings = {
    limits: (overrides) => inCharge().limits(overrides),
    settings: (...asked) => inCharge().settings(...asked),
    namesOf: (id) => inCharge().namesOf(id),
    hide: (text) => inCharge().hide(text),
    follow: (text) => followed?.follow(text),
    changed,
    get inForce() {
      return manager?.inForce;
    },
  };

  const running: Disposable[] = [];
  let stock: Stock;
  const load: Load = (kernel) => ({
    calls: CONFIGURATION_CALLS,
    handlers: configurationCalls(
      kernel,
      () => stock,
      () => manager,
      offerer,
    ),
    beforeForward: (call) => (call === 'configuration.apply' ? offerer?.offerNow() : undefined),
    problem: () => offerer?.problem ?? (manager ? undefined : followed?.problem),
    prepare(callAs) {
      stock = new Stock(configurables, callAs, kernel.extensions);
      return (prepare = () => manager?.prepare(kernel, stock) ?? [])();
    },
    async start() {
      await manager?.start();
      running.push(kernel.pipeline.beat.listen(() => [manager, offerer].forEach((each) => void each?.look())));
      if (cluster) running.push(cluster.answer<Offer>(OFFER, (offer) => offered!.take(offer)));
    },
    async close() {
      for (const each of running) each.dispose();
      await manager?.close();
    },
  });
  return { settings, load };
}
