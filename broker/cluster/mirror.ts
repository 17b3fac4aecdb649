import type { Core } from '../core.ts';
import { BUSINESSES } from '../people/businesses.ts';
import { TYPES, type Declaration } from '../publish/event-types.ts';
import { Signal, type BusinessSettings, type Disposable, type Table } from '../sdk/index.ts';
import { PACKED, PLUGINS, packageIn, type Plugin } from '../services/plugin-copies.ts';
import { SUBSCRIPTIONS } from '../store/journal.ts';
import type { StoredSubscription } from '../subscribe/keeper.ts';
import { TABLES } from '../subscribe/tables.ts';
import type { Entry } from './nats/stream.ts';
import type { FollowedConfiguration } from './shared-configuration.ts';
import { SERVICES, SHARED, followServices, type SharedServices } from './shared-services.ts';
import { changesIn } from './store/batches.ts';

/** Keeps in step with the steward's writes what a node needs in memory to serve its own clients. */
export class Mirror {
  private readonly stored = new Signal<Entry>();

  /** @param from The node has loaded what the entries up to here wrote. */
  constructor(
    private readonly from: number,
    private readonly configuration: FollowedConfiguration,
  ) {}

  onStored<T>(collection: string, listener: (key: string, value: T | undefined) => void): Disposable {
    return this.stored.listen((entry) => changesIn<T>(entry, collection).forEach((value, key) => listener(key, value)));
  }

  async take(core: Core, entry: Entry): Promise<void> {
    if (!entry.head.batchBytes || entry.position <= this.from) return;
    const { tables, types, reach, gate, subscriptions, pipeline } = core;
    // First, since a subscription in the same batch may need a service.
    const services = changesIn<SharedServices>(entry, SHARED).get(SERVICES);
    if (services) await followServices(core, this.configuration, services);
    const plugins = changesIn<Plugin>(entry, PLUGINS);
    for (const [name, plugin] of plugins)
      await core.plugins.follow(name, plugin, plugin && changesIn<string>(entry, packageIn(plugin.folder)).get(PACKED));
    // What was said of their services meant nothing until now.
    if (services && plugins.size) await followServices(core, this.configuration, services);
    this.stored.emit(entry);
    for (const [name, table] of changesIn<Table>(entry, TABLES)) {
      if (table) tables.set(name, table);
      else tables.delete(name);
    }
    for (const [key, declaration] of changesIn<Declaration>(entry, TYPES)) types.take(key, declaration);
    const businesses = changesIn<BusinessSettings>(entry, BUSINESSES);
    for (const [name, settings] of businesses) reach.businesses.take(name, settings);
    if (businesses.size) gate.refresh();
    for (const [id, stored] of changesIn<StoredSubscription>(entry, SUBSCRIPTIONS))
      pipeline.between(() =>
        stored ? subscriptions.take(stored) : subscriptions.find(id) && subscriptions.delete(id),
      );
  }
}
