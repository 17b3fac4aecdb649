import {
  InputError,
  TocsinError,
  UnavailableError,
  formatTime,
  messageOf,
  z,
  type BrokerAccess,
  type BrokerContext,
  type Clock,
  type Factory,
  type Manifest,
  type ServiceInfo,
  type ServiceKind,
  type ServiceRegistry,
} from '../../../sdk/internal.ts';
import { LiveSettings } from './live-settings.ts';
import { ServiceLogs, logTo, type LogSink } from './log.ts';
import { idOf, refuseMisfit } from './manifests.ts';
import { Registry, type Entry } from './registry.ts';
import { Scope } from './scope.ts';
import { Turns } from './turns.ts';

/** Zod would otherwise compile a parser, which pays only for a schema that is used often. */
const READ_ONCE = { jitless: true };

/** The kinds that hold something that only one can have, such as a port. An old version stops before the new one starts. */
const EXCLUSIVE_KINDS: readonly ServiceKind[] = ['protocol', 'collector', 'link', 'auth', 'channel'];

export interface ServiceManagerOptions {
  clock: Clock;
  log: LogSink;
  /** What a service is to be started with, before its schema has checked that. */
  settingsFor?(id: string, manifest: Manifest): unknown;
  /** Takes secrets out of an error's words. */
  hide?(text: string): string;
  /** Runs each start, and may refuse it or give it up. */
  supervise?<T>(id: string, start: () => Promise<T>): Promise<T>;
  /** Absent where only the engine runs, as in a backtest. */
  brokerFor?: BrokerFor;
}

type BrokerFor = (id: string, scope: Scope) => BrokerAccess;

/** The life cycle of the registered meta-services. */
export class ServiceManager extends Registry implements ServiceRegistry {
  /** Starts and stops take turns, so that none meets a service half way through another. */
  private readonly turns = new Turns();

  readonly logs: ServiceLogs;

  constructor(private readonly options: ServiceManagerOptions) {
    super();
    this.logs = new ServiceLogs(options);
  }

  /** Stops a service, and forgets it. */
  remove(id: string): Promise<void> {
    return this.turns.take(async () => {
      this.handOver(id);
      await this.stopNow(this.entry(id));
      this.entries.delete(id);
      for (const [kind, active] of this.inCharge) if (active === id) this.inCharge.delete(kind);
      this.announce(id, 'replaced');
    });
  }

  /**
   * Puts another version in a service's place, and gives the old one's factory. `verify` is called once the new one is
   * in place. If that throws, or the new one does not start, the old one goes on.
   */
  replace(factory: Factory, verify: () => void): Promise<Factory> {
    return this.turns.take(() => this.replaceNow(this.entry(idOf(factory.manifest)), factory, verify));
  }

  /** Has a running service read its settings again. It is started anew, unless it follows all those that have changed. */
  restart(id: string): Promise<unknown> {
    return this.turns.take(async () => {
      const entry = this.entry(id);
      const { settings, factory } = entry;
      const next = settings && this.settingsOf(entry.id, factory);
      if (!settings?.canTake(next)) return this.replaceNow(entry, factory, () => undefined);
      const old = settings.current;
      try {
        await this.supervised(entry.id, () => settings.take(next));
      } catch (error) {
        await this.supervised(entry.id, () => settings.take(old)).catch((cause: unknown) =>
          this.stopNow(entry, messageOf(cause)),
        );
        throw this.refusal(error, `${entry.id} cannot take these settings`);
      }
      this.logs.note(entry.id, 'info', 'It has taken its new settings.');
      // What waits for it to be set right goes at once, as after a restart.
      return this.announce(entry.id, 'state');
    });
  }

  /** Starts a running service anew, as it is. */
  renew(id: string): Promise<unknown> {
    return this.replace(this.entry(id).factory, () => undefined);
  }

  /** Starts a running service once more, on another broker. That start ends with the service, or when its scope is closed. */
  async startAgain(id: string, brokerFor: BrokerFor): Promise<{ instance: unknown; scope: Scope }> {
    const entry = this.entry(id);
    const [whole, scope] = [entry.scope!, entry.scope!.part()];
    try {
      return {
        scope,
        instance: await entry.factory.start(this.contextFor(entry, entry.settings!, whole, scope, brokerFor)),
      };
    } catch (error) {
      await scope.close();
      throw error;
    }
  }

  /** Marks a service that does not run as failed, so that it is shown with the reason. */
  bar(id: string, reason: string): void {
    this.moveTo(this.entry(id), 'failed', reason);
  }

  /** Starts what it depends on first. Rejects if it fails, which leaves it marked as failed. */
  start(id: string): Promise<void> {
    return this.turns.take(() => this.startNow(this.entry(id), []));
  }

  /** Stops those that depend on it first. */
  stop(id: string): Promise<void> {
    return this.turns.take(() => this.stopNow(this.entry(id)));
  }

  fail(id: string, error: unknown): void {
    const entry = this.entry(id);
    const { scope } = entry;
    this.logs.sink({ level: 'error', service: id, message: messageOf(error) });
    void this.turns.take(async () => {
      if (entry.scope !== scope || entry.state !== 'running') return;
      this.handOver(id);
      await this.stopNow(entry, messageOf(error));
    });
  }

  describe(id: string): Omit<ServiceInfo, 'usedBy' | 'load'> {
    const { factory, loader, state, error, since, counters } = this.entry(id);
    const { kind, name, version, summary, dependencies = [], tags = [] } = factory.manifest;
    return {
      ...{ id, kind, name, state, version, summary, loader, error },
      active: this.inCharge.has(kind) ? this.inCharge.get(kind) === id : undefined,
      since: since === undefined ? undefined : formatTime(since),
      dependencies: [...dependencies],
      tags: tags.map((tag) => tag.name),
      ports: kind === 'protocol' ? this.instance(kind, id)?.ports : undefined,
      counters: counters.list(),
      errors: this.logs.faultsOf(id),
      configurable: factory.manifest.settings !== undefined,
    };
  }

  /** If a filter or a detector that is in charge must go, any other that runs gives the same matches. */
  private handOver(id: string): void {
    const { kind } = this.manifest(id);
    const other =
      kind === 'auth' || this.inCharge.get(kind) !== id ? undefined : this.running(kind).find((each) => each.id !== id);
    if (!other) return;
    this.inCharge.set(kind, other.id);
    this.logs.sink({ level: 'warn', service: other.id, message: `It takes over from ${id}.` });
    this.announce(other.id, 'state');
  }

  private moveTo(entry: Entry, state: Entry['state'], error?: string): void {
    const matters = state === 'running' || entry.state === 'running';
    Object.assign(entry, {
      state,
      error: error && (this.options.hide?.(error) ?? error),
      since: this.options.clock.now(),
    });
    if (state === 'running' || state === 'stopped') this.logs.note(entry.id, 'info', `It is ${state}.`);
    if (matters) this.announce(entry.id, 'state');
  }

  private async startNow(entry: Entry, waiting: string[]): Promise<void> {
    if (entry.state === 'running') return;
    const chain = [...waiting, entry.id];
    if (waiting.includes(entry.id)) throw new InputError(`These services depend on each other: ${chain.join(' → ')}.`);
    this.moveTo(entry, 'starting');
    try {
      Object.assign(entry, await this.instantiate(entry, entry.factory, chain));
    } catch (error) {
      this.moveTo(entry, 'failed', messageOf(error));
      this.logs.note(entry.id, 'error', messageOf(error));
      throw error;
    }
    this.moveTo(entry, 'running');
  }

  /** Starts a factory after what it depends on. If that fails, nothing that it opened is left. */
  private async instantiate(
    entry: Entry,
    factory: Factory,
    chain: string[],
  ): Promise<{ scope: Scope; settings: LiveSettings; instance: unknown }> {
    const { id } = entry;
    const scope = new Scope(logTo(this.logs.sink, id));
    try {
      for (const other of factory.manifest.dependencies ?? []) await this.startNow(this.entry(other), chain);
      const settings = new LiveSettings(this.settingsOf(id, factory));
      const instance = await this.supervised(id, async () => factory.start(this.contextFor(entry, settings, scope)));
      refuseMisfit(factory.manifest, instance);
      return { scope, settings, instance };
    } catch (error) {
      await scope.close();
      throw this.refusal(error, `${id} failed to start`);
    }
  }

  private supervised<T>(id: string, work: () => Promise<T>): Promise<T> {
    return this.options.supervise?.(id, work) ?? work();
  }

  private refusal(error: unknown, what: string): TocsinError {
    const refusal = error instanceof TocsinError ? error : new UnavailableError(`${what}: ${messageOf(error)}`);
    refusal.message = this.options.hide?.(refusal.message) ?? refusal.message;
    return refusal;
  }

  private async replaceNow(entry: Entry, factory: Factory, verify: () => void): Promise<Factory> {
    const old = { factory: entry.factory, scope: entry.scope, settings: entry.settings, instance: entry.instance };
    const use = (version: typeof old): void => {
      Object.assign(entry, version, { since: this.options.clock.now() });
      this.announce(entry.id, 'replaced');
    };
    if (entry.state !== 'running') use({ ...old, factory });
    else if (EXCLUSIVE_KINDS.includes(factory.manifest.kind)) await this.restartAs(entry, factory);
    else {
      const fresh = { factory, ...(await this.instantiate(entry, factory, [entry.id])) };
      try {
        use(fresh);
        verify();
      } catch (error) {
        use(old);
        await fresh.scope.close();
        throw error;
      }
      await old.scope!.close();
    }
    return old.factory;
  }

  private async restartAs(entry: Entry, factory: Factory): Promise<void> {
    const [old, dependants] = [entry.factory, this.dependants(entry.id)];
    await this.stopNow(entry);
    try {
      await this.startNow(Object.assign(entry, { factory }), []);
    } catch (error) {
      // With the same factory it is the settings that are new, and whoever changed them has to put them back first.
      if (factory !== old) await this.startNow(Object.assign(entry, { factory: old }), []);
      throw error;
    } finally {
      for (const id of entry.state === 'running' ? dependants : []) await this.startNow(this.entry(id), []);
    }
  }

  private async stopNow(entry: Entry, error?: string): Promise<void> {
    for (const id of this.dependants(entry.id)) await this.stopNow(this.entry(id));
    // Its users hear of this first, and can still take their state from it.
    this.moveTo(entry, 'stopping');
    await entry.scope?.close();
    entry.scope = entry.settings = entry.instance = undefined;
    this.moveTo(entry, error === undefined ? 'stopped' : 'failed', error);
  }

  private settingsOf(id: string, { manifest }: Factory): unknown {
    const parsed = manifest.settings?.safeParse(this.options.settingsFor?.(id, manifest) ?? {}, READ_ONCE);
    if (parsed?.error) throw new InputError(`The settings of ${id} are wrong: ${z.prettifyError(parsed.error)}`);
    return parsed?.data;
  }

  /** `whole` is the service's own scope, and `scope` that or a part of it. */
  private contextFor(
    entry: Entry,
    settings: LiveSettings,
    whole: Scope,
    scope = whole,
    brokerFor = this.options.brokerFor,
  ): BrokerContext {
    const { options } = this;
    const { id, counters } = entry;
    let broker: BrokerAccess | undefined;
    return {
      get settings() {
        return settings.current;
      },
      followSettings: (names, listener) => settings.follow(names, listener),
      part: () => {
        const part = scope.part();
        return Object.assign(this.contextFor(entry, settings, whole, part, brokerFor), {
          dispose: () => part.dispose(),
        });
      },
      clock: options.clock,
      log: logTo(this.logs.sink, id),
      own: (resource) => scope.own(resource),
      counter: (name, summary) => counters.counter(name, summary),
      fail: (error) => {
        // In its turn, since a service may fail while it is still starting.
        void this.turns.take(() => Promise.resolve(this.entries.get(id)?.scope === whole && this.fail(id, error)));
      },
      get broker() {
        if (!brokerFor) throw new UnavailableError(`${id} needs a broker, and there is none here.`);
        return (broker ??= brokerFor(id, scope));
      },
    };
  }
}
