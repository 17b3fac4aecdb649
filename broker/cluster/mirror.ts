import { Signal, type Disposable } from '../../sdk/internal.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { PACKED, PLUGINS, packageIn, type Plugin } from '../kernel/services/plugin-copies.ts';
import { SUBSCRIPTIONS } from '../kernel/subscribe/journal.ts';
import type { StoredSubscription } from '../kernel/subscribe/keeper.ts';
import type { Entry } from './nats/stream.ts';
import type { StewardRecord } from './records.ts';
import { SERVICES, SHARED, followServices, type SharedServices } from './shared-services.ts';
import { changesIn, documentsIn } from './store/batches.ts';

type Parts = Pick<
  Kernel,
  | 'choices'
  | 'collections'
  | 'configuration'
  | 'log'
  | 'pipeline'
  | 'plugins'
  | 'services'
  | 'settings'
  | 'subscriptions'
  | 'swap'
>;

/** Keeps in step with the steward's writes what a node needs in memory to serve its own clients. */
export class Mirror {
  private readonly stored = new Signal<Entry>();

  /** @param from The node has loaded what the entries up to here wrote. */
  constructor(
    private readonly self: string,
    private readonly from: number,
  ) {}

  onStored<T>(collection: string, listener: (key: string, value: T | undefined) => void): Disposable {
    return this.stored.listen((entry) => changesIn<T>(entry, collection).forEach((value, key) => listener(key, value)));
  }

  async take(kernel: Parts, entry: Entry): Promise<void> {
    const { batchBytes, holder } = entry.head as Entry<StewardRecord>['head'];
    if (!batchBytes || entry.position <= this.from || holder === this.self) return;
    const { collections, subscriptions, pipeline } = kernel;
    // First, since a subscription in the same batch may need a service.
    const services = changesIn<SharedServices>(entry, SHARED).get(SERVICES);
    if (services) await followServices(kernel, services);
    const plugins = changesIn<Plugin>(entry, PLUGINS);
    for (const [name, plugin] of plugins)
      await kernel.plugins.follow(
        name,
        plugin,
        plugin && changesIn<string>(entry, packageIn(plugin.folder)).get(PACKED),
      );
    // What was said of their services meant nothing until now.
    if (services && plugins.size) await followServices(kernel, services);
    this.stored.emit(entry);
    const { byName } = collections;
    for (const [name, key, item] of documentsIn(entry, (each) => byName.has(each))) byName.get(name)!.follow(key, item);
    for (const [id, stored] of changesIn<StoredSubscription>(entry, SUBSCRIPTIONS))
      pipeline.between(() =>
        stored ? subscriptions.take(stored) : subscriptions.find(id) && subscriptions.delete(id),
      );
  }
}
