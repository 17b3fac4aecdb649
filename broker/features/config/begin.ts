import type { Disposable } from '../../../sdk/internal.ts';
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
  const offered = cluster?.isSteward ? await OfferedFiles.load(store, shared) : undefined;
  const followed = cluster?.isSteward === false ? new FollowedConfiguration(shared) : undefined;
  const send = (offer: Offer): Promise<unknown> => offered?.take(offer) ?? cluster!.askSteward(OFFER, offer);
  const offerer = cluster && own ? new Offerer(own, cluster.name, send, log) : undefined;

  let manager: ConfigurationManager | undefined;
  if (!cluster) manager = await ConfigurationManager.begin(own!, store, applyConfig);
  else if (offered) {
    // A node that is alone, with the cluster's first file, starts as that says, as a single broker does.
    const isFounder = cluster.isAlone && !offered.exists;
    if (isFounder) await offerer?.offerNow().catch(() => undefined);
    manager = offered.manager = await (isFounder && offered.exists
      ? ConfigurationManager.begin(offered, store, applyConfig)
      : ConfigurationManager.resume(offered, store));
  }

  const running: Disposable[] = [];
  let stock: Stock;
  const load: Load = (kernel) => ({
    calls: CONFIGURATION_CALLS,
    handlers: configurationCalls(kernel, () => stock, manager, offerer),
    beforeForward: (call) => (call === 'configuration.apply' ? offerer?.offerNow() : undefined),
    problem: () => offerer?.problem ?? followed?.problem,
    prepare(callAs) {
      stock = new Stock(configurables, callAs, kernel.extensions);
      return manager?.prepare(kernel, stock) ?? [];
    },
    async start() {
      await manager?.start();
      running.push(kernel.pipeline.beat.listen(() => [manager, offerer].forEach((each) => void each?.look())));
      if (offered) running.push(cluster!.answer<Offer>(OFFER, (offer) => offered.take(offer)));
    },
    async close() {
      for (const each of running) each.dispose();
      await manager?.close();
    },
  });
  return { settings: manager ?? followed, load };
}
