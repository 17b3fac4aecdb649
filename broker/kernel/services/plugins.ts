import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import {
  ConflictError,
  NotFoundError,
  TocsinError,
  UnavailableError,
  fromProblemDetails,
  messageOf,
  quote,
  toProblemDetails,
  type Clock,
  type Log,
  type PluginInfo,
  type Storage,
} from '../../../sdk/internal.ts';
import type { ClusterNode } from './cluster-node.ts';
import { CULPRIT_FILE, LOADING, RUNNING, pluginFolderIn } from './culprit.ts';
import type { ServiceManager } from './manager.ts';
import { idOf } from './manifests.ts';
import { PACKED, PLUGINS, PluginCopies, packageIn, type Plugin } from './plugin-copies.ts';
import { copyPackage, importPackage, packCopy, readMainModule, unpackPackage } from './plugin-package.ts';
import type { ServiceChoices } from './service-choices.ts';
import { survivePlugins } from './survive.ts';
import { Turns } from './turns.ts';

const START_TIMEOUT = 30_000;

interface Parts {
  dataDir: string;
  store: Storage;
  services: ServiceManager;
  choices: ServiceChoices;
  /** What a new version must not break. */
  subscriptions: { watchRunning(): () => { stored: { id: string }; reason?: string } | undefined };
  clock: Clock;
  log: Log;
  /** The broker has the process to itself, and may guard it against plug-ins. */
  ownsProcess: boolean;
  cluster?: ClusterNode | undefined;
}

const loaderOf = (name: string): string => `plug-in ${name}`;

/** The packages of meta-services that an admin has loaded. Each is a loader, and comes back at the next start. */
export class Plugins {
  readonly copies: PluginCopies;
  private readonly plugins = new Map<string, Plugin>();
  private readonly code = new WeakMap<Plugin, string | undefined>();
  private readonly turns = new Turns();

  constructor(private readonly parts: Parts) {
    // A node keeps clear of the copies of the single broker that the data folder may have been.
    this.copies = new PluginCopies(resolve(parts.dataDir, parts.cluster ? 'node' : '', 'plugins'), parts.store);
  }

  list(): PluginInfo[] {
    return [...this.plugins.keys()].map((name) => this.get(name));
  }

  get(name: string): PluginInfo {
    const plugin = this.plugins.get(name);
    if (!plugin) throw new NotFoundError(`No plug-in ${quote(name)} is loaded.`);
    return {
      name,
      version: plugin.version,
      error: plugin.error,
      services: this.parts.services.idsFrom(loaderOf(name)),
    };
  }

  /** Where the broker's copy of it lies, which differs each time that it is loaded. */
  folderOf(name: string): string | undefined {
    const plugin = this.plugins.get(name);
    return plugin && this.copies.pathOf(plugin);
  }

  /** The main module of the plug-in that brought this service, for a proxy that accepts code. */
  codeOf(service: string): string | undefined {
    const plugin = this.bringerOf(service);
    if (plugin && !this.code.has(plugin)) this.code.set(plugin, readMainModule(this.copies.pathOf(plugin)));
    return plugin && this.code.get(plugin);
  }

  /** Registers the stored plug-ins. What was under way when the broker last ended is not tried again by itself. */
  async restore(): Promise<void> {
    const { store, services, log, cluster } = this.parts;
    for (const [name, plugin] of await store.list<Plugin>(PLUGINS)) {
      this.plugins.set(name, plugin);
      const marker = this.culpritFileOf(plugin);
      const culprit = existsSync(marker) ? readFileSync(marker, 'utf8') : undefined;
      try {
        if (cluster) await this.copies.provide(plugin);
        if (culprit === LOADING)
          throw new Error('The broker hung or ended while it was being loaded. Load it again to try.');
        services.register(
          loaderOf(name),
          await this.watch(plugin, LOADING, () => importPackage(this.copies.pathOf(plugin))),
        );
        if (!culprit) continue;
        // Until an admin starts it, at however many starts of the broker.
        writeFileSync(marker, culprit);
        const reason = `The broker hung or ended while this was ${culprit === RUNNING ? RUNNING : 'starting'}, so it was left stopped. Start it to try again.`;
        for (const id of this.get(name).services) if (culprit === RUNNING || culprit === id) services.bar(id, reason);
      } catch (error) {
        log.error(`The plug-in ${name} is not loaded: ${(plugin.error = messageOf(error))}`);
      }
    }
    // Those that were removed or replaced while this node was away.
    if (cluster) await this.copies.keepOnly((folder) => this.keptIn(folder) !== undefined);
  }

  /** Loads a package, or a new version of one. If any part fails, all is as it was. With `packed`, the path is another node's. */
  load(path: string, packed?: string): Promise<PluginInfo> {
    return this.turns.take(async () => {
      const folder = randomBytes(8).toString('hex');
      const target = this.copies.pathOf({ folder });
      try {
        const { name, version } = await (packed ? unpackPackage(packed, target) : copyPackage(path, target));
        const plugin = { name, version, folder };
        const shared = this.parts.cluster && (packed ?? (await packCopy(target)));
        await this.install(plugin);
        await this.record(name, plugin, shared);
        return this.get(name);
      } catch (error) {
        await this.copies.discard({ folder });
        const details = toProblemDetails(error);
        throw fromProblemDetails({ ...details, detail: `${path} was not loaded. ${details.detail}` });
      }
    });
  }

  remove(name: string): Promise<void> {
    return this.turns.take(async () => {
      for (const id of this.get(name).services) await this.parts.services.remove(id);
      await this.record(name, undefined);
    });
  }

  /** On a node of a cluster: does as the steward has done. If that fails here, the old version goes on, with the reason. */
  follow(name: string, plugin: Plugin | undefined, packed: string | undefined): Promise<void> {
    return this.turns.take(async () => {
      const { services, log } = this.parts;
      const old = this.plugins.get(name);
      if (old?.folder === plugin?.folder && !old?.error) return;
      try {
        if (plugin) await this.copies.provide(plugin, packed).then(() => this.install(plugin));
        else for (const id of this.get(name).services) await services.remove(id);
        if (plugin) this.plugins.set(name, plugin);
        else this.plugins.delete(name);
        if (old && old.folder !== plugin?.folder) await this.copies.discard(old);
      } catch (error) {
        this.plugins.set(name, { ...(old ?? plugin!), error: messageOf(error) });
        log.error(`The plug-in ${name} is not as on the steward: ${messageOf(error)}`);
      }
    });
  }

  /** For the service manager: runs the start of any service. */
  supervise<T>(id: string, start: () => Promise<T>): Promise<T> {
    const plugin = this.bringerOf(id);
    return plugin ? this.watch(plugin, id, start) : start();
  }

  /** An error whose stack leads into a plug-in's folder is that plug-in's, and its services are marked as failed. */
  blame(error: unknown): boolean {
    const plugin = this.ownerOf(error instanceof Error ? (error.stack ?? '') : '');
    for (const id of plugin ? this.get(plugin.name).services : []) this.parts.services.fail(id, error);
    return plugin !== undefined;
  }

  /** For when the process is ending: notes the plug-in whose code, by this stack, is ending it. */
  noteCulprit(stack: string): void {
    const plugin = this.ownerOf(stack);
    const note = plugin && this.culpritFileOf(plugin);
    if (note && !existsSync(note)) writeFileSync(note, RUNNING);
  }

  private bringerOf(service: string): Plugin | undefined {
    return [...this.plugins.values()].find(({ name }) => this.parts.services.idsFrom(loaderOf(name)).includes(service));
  }

  private ownerOf(stack: string): Plugin | undefined {
    return this.keptIn(pluginFolderIn(stack));
  }

  private keptIn(folder: string | undefined): Plugin | undefined {
    return [...this.plugins.values()].find((plugin) => plugin.folder === folder);
  }

  private culpritFileOf(plugin: Plugin): string {
    return join(this.copies.pathOf(plugin), CULPRIT_FILE);
  }

  /** Gives up on code that never answers, and leaves a trace of code that takes the whole broker with it. */
  private async watch<T>(plugin: Plugin, part: string, work: () => Promise<T>): Promise<T> {
    const marker = this.culpritFileOf(plugin);
    let giveUp!: (error: Error) => void;
    const timeout = new Promise<never>((_, reject) => (giveUp = reject));
    // Only now, so that a broker without plug-ins pays nothing for it.
    if (this.parts.ownsProcess) survivePlugins(this);
    writeFileSync(marker, part);
    const timer = this.parts.clock.after(START_TIMEOUT, () =>
      giveUp(
        new UnavailableError(
          `${part === LOADING ? 'Loading it' : `Starting ${part}`} took over ${START_TIMEOUT / 1000} seconds.`,
        ),
      ),
    );
    try {
      return await Promise.race([work(), timeout]);
    } finally {
      timer.dispose();
      rmSync(marker, { force: true });
    }
  }

  private async install(plugin: Plugin): Promise<void> {
    const { services, choices, cluster } = this.parts;
    const factories = await this.watch(plugin, LOADING, () => importPackage(this.copies.pathOf(plugin)));
    const loader = loaderOf(plugin.name);
    const [old, had] = [this.plugins.get(plugin.name), services.idsFrom(loader)];
    const ids = factories.map(({ manifest }) => idOf(manifest));
    const undo: (() => Promise<unknown>)[] = [];
    services.vet(loader, factories);
    this.plugins.set(plugin.name, plugin);
    try {
      for (const id of ids) if (!had.includes(id)) undo.push(() => services.remove(id));
      services.register(loader, factories);
      for (const factory of factories.filter(({ manifest }) => had.includes(idOf(manifest)))) {
        const before = await services.replace(factory, this.refuseSuspensions());
        undo.push(() => services.replace(before, () => undefined));
      }
      for (const [index, id] of ids.entries()) {
        const failed = services.describe(id).state === 'failed';
        const { manifest } = factories[index]!;
        if ((failed || choices.shouldRun(id, manifest)) && (cluster?.runsHere(manifest) ?? true))
          await services.start(id);
      }
    } catch (error) {
      for (const step of undo.reverse()) await step();
      throw error instanceof TocsinError ? error : new UnavailableError(messageOf(error));
    } finally {
      if (old) this.plugins.set(plugin.name, old);
      else this.plugins.delete(plugin.name);
    }
    for (const id of had) if (!ids.includes(id)) await services.remove(id);
  }

  /** Gives what throws if a subscription that runs now no longer does. */
  private refuseSuspensions(): () => void {
    const findBroken = this.parts.subscriptions.watchRunning();
    return () => {
      const broken = findBroken();
      if (broken)
        throw new ConflictError(
          `The subscription ${broken.stored.id} would not run on the new version: ${broken.reason}`,
        );
    };
  }

  /** The old copy goes only when the store no longer names it. */
  private async record(name: string, plugin: Plugin | undefined, packed?: string): Promise<void> {
    const { store, cluster } = this.parts;
    const old = this.plugins.get(name);
    if (old && cluster) store.delete(packageIn(old.folder), PACKED);
    if (packed) store.put(packageIn(plugin!.folder), PACKED, packed);
    if (plugin) {
      this.plugins.set(name, plugin);
      store.put(PLUGINS, name, plugin);
    } else {
      this.plugins.delete(name);
      store.delete(PLUGINS, name);
    }
    await store.saved().then(
      () => old && this.copies.discard(old),
      () => undefined,
    );
    // A subscription that needs it may come next, and each node must be able to run that from its first event.
    await cluster?.spread();
  }
}
