import {
  ConflictError,
  InputError,
  NotFoundError,
  Signal,
  TocsinError,
  UnavailableError,
  formatTime,
  messageOf,
  quote,
  suggest,
  z,
  type BrokerAccess,
  type BrokerContext,
  type Clock,
  type Factory,
  type Instances,
  type Loader,
  type Manifest,
  type Running,
  type ServiceInfo,
  type ServiceKind,
  type ServiceRegistry,
  type Vocabulary,
} from '../sdk/index.ts';
import { logTo, type LogSink } from './log.ts';
import { Counters, Scope } from './scope.ts';
import { vocabularyOf } from './vocabulary.ts';

/** The kinds of which one service at a time is in charge. */
export const SINGLE_KINDS: readonly ServiceKind[] = ['filter', 'detector', 'auth'];

interface Entry {
  readonly id: string;
  readonly factory: Factory;
  readonly loader: string;
  readonly counters: Counters;
  state: ServiceInfo['state'];
  since?: number;
  error?: string;
  scope?: Scope;
  instance?: unknown;
}

export interface ServiceManagerOptions {
  clock: Clock;
  log: LogSink;
  /** By service id. */
  settings?: Record<string, unknown>;
  /** Absent where only the engine runs, as in a backtest. */
  brokerFor?(id: string, scope: Scope): BrokerAccess;
}

/** The registry of meta-services, and their life cycle. */
export class ServiceManager implements ServiceRegistry {
  readonly changed = new Signal();
  private readonly entries = new Map<string, Entry>();
  private readonly inCharge = new Map<ServiceKind, string>();
  private readonly runningByKind = new Map<ServiceKind, Running<never>[]>();
  private words: Vocabulary | undefined;
  /** Starts and stops take turns, so that none meets a service half way through another. */
  private lastTurn: Promise<unknown> = Promise.resolve();

  constructor(private readonly options: ServiceManagerOptions) {}

  get ids(): string[] {
    return [...this.entries.keys()];
  }

  /** Those of the protocols that run now. */
  get ports(): Record<string, number> {
    return Object.fromEntries(this.running('protocol').flatMap(({ instance }) => Object.entries(instance.ports)));
  }

  get vocabulary(): Vocabulary {
    const entries = [...this.entries.values()];
    return (this.words ??= vocabularyOf(
      entries.map(({ id, factory, state }) => ({ id, manifest: factory.manifest, running: state === 'running' })),
    ));
  }

  /** Registers all of a loader's factories, or none. */
  async addLoader(loader: Loader): Promise<void> {
    const factories = await loader.load();
    const ids = factories.map(({ manifest }) => `${manifest.kind}.${manifest.name}`);
    const taken = ids.find((id, index) => this.entries.has(id) || ids.indexOf(id) !== index);
    if (taken) throw new ConflictError(`There is a service ${taken} already. Give this one another name.`);
    for (const [index, factory] of factories.entries()) {
      const id = ids[index]!;
      const { kind } = factory.manifest;
      this.entries.set(id, { id, factory, loader: loader.id, counters: new Counters(), state: 'stopped' });
      if (SINGLE_KINDS.includes(kind) && !this.inCharge.has(kind)) this.inCharge.set(kind, id);
    }
    this.announce();
  }

  /** The id for an id or, given the kind, for a short name. */
  resolve(name: string, kind?: ServiceKind): string {
    const known = this.ids.filter((id) => !kind || id.startsWith(`${kind}.`));
    const id = known.find((each) => each === name || each === `${kind}.${name}`);
    if (id) return id;
    const short = kind && !name.includes('.') ? known.map((each) => each.slice(kind.length + 1)) : known;
    throw new NotFoundError(`There is no ${kind ?? 'service'} ${quote(name)}. ${suggest(name, short)}`);
  }

  manifest(id: string): Manifest {
    return this.entry(id).factory.manifest;
  }

  running<Kind extends ServiceKind>(kind: Kind): readonly Running<Kind>[] {
    let list = this.runningByKind.get(kind);
    if (!list) {
      const entries = [...this.entries.values()].filter(
        ({ state, factory }) => state === 'running' && factory.manifest.kind === kind,
      );
      list = entries.map(({ id, factory, instance }) => ({
        id,
        manifest: factory.manifest,
        instance: instance as never,
      }));
      this.runningByKind.set(kind, list);
    }
    return list;
  }

  instance<Kind extends ServiceKind>(kind: Kind, id = this.activeId(kind)): Instances[Kind] | undefined {
    return this.running(kind).find((each) => each.id === id)?.instance;
  }

  activeId(kind: ServiceKind): string | undefined {
    return this.inCharge.get(kind);
  }

  /** Puts a service in charge of its kind. If whoever listens for changes throws, the old one stays. */
  activate(id: string): void {
    const { kind } = this.manifest(id);
    const old = this.inCharge.get(kind);
    if (old === undefined)
      throw new InputError(`All running services of the kind ${kind} are active. Start or stop ${id} instead.`);
    this.inCharge.set(kind, id);
    try {
      this.announce();
    } catch (error) {
      this.inCharge.set(kind, old);
      this.announce();
      throw error;
    }
  }

  /** The running services that would stop with this one. */
  dependants(id: string): string[] {
    const direct = [...this.entries.values()].filter(
      ({ state, factory }) => state === 'running' && factory.manifest.dependencies?.includes(id),
    );
    return [...new Set(direct.flatMap((entry) => [...this.dependants(entry.id), entry.id]))];
  }

  /** Starts what it depends on first. Rejects if it fails, which leaves it marked as failed. */
  start(id: string): Promise<void> {
    return this.inTurn(() => this.startNow(this.entry(id), []));
  }

  /** Stops those that depend on it first. */
  stop(id: string): Promise<void> {
    return this.inTurn(() => this.stopNow(this.entry(id)));
  }

  fail(id: string, error: unknown): void {
    const entry = this.entry(id);
    const { scope } = entry;
    this.options.log({ level: 'error', service: id, message: messageOf(error) });
    void this.inTurn(async () => {
      if (entry.scope === scope && entry.state === 'running') await this.stopNow(entry, messageOf(error));
    });
  }

  describe(id: string): Omit<ServiceInfo, 'usedBy'> {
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
    };
  }

  private entry(id: string): Entry {
    return this.entries.get(id) ?? this.entries.get(this.resolve(id))!;
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    const turn = this.lastTurn.then(work);
    this.lastTurn = turn.catch(() => undefined);
    return turn;
  }

  private announce(): void {
    this.words = undefined;
    this.runningByKind.clear();
    this.changed.emit();
  }

  private moveTo(entry: Entry, state: Entry['state'], error?: string): void {
    const matters = state === 'running' || entry.state === 'running';
    Object.assign(entry, { state, error, since: this.options.clock.now() });
    if (matters) this.announce();
  }

  private async startNow(entry: Entry, waiting: string[]): Promise<void> {
    if (entry.state === 'running') return;
    const chain = [...waiting, entry.id];
    if (waiting.includes(entry.id)) throw new InputError(`These services depend on each other: ${chain.join(' → ')}.`);
    const scope = (entry.scope = new Scope(logTo(this.options.log, entry.id)));
    this.moveTo(entry, 'starting');
    try {
      for (const id of entry.factory.manifest.dependencies ?? []) await this.startNow(this.entry(id), chain);
      entry.instance = await entry.factory.start(this.contextFor(entry, scope));
    } catch (error) {
      await scope.close();
      this.moveTo(entry, 'failed', messageOf(error));
      throw error instanceof TocsinError
        ? error
        : new UnavailableError(`${entry.id} failed to start: ${messageOf(error)}`);
    }
    this.moveTo(entry, 'running');
  }

  private async stopNow(entry: Entry, error?: string): Promise<void> {
    for (const id of this.dependants(entry.id)) await this.stopNow(this.entry(id));
    // Its users hear of this first, and can still take their state from it.
    this.moveTo(entry, 'stopping');
    await entry.scope?.close();
    entry.scope = entry.instance = undefined;
    this.moveTo(entry, error === undefined ? 'stopped' : 'failed', error);
  }

  private contextFor({ id, factory, counters }: Entry, scope: Scope): BrokerContext {
    const { options } = this;
    const parsed = factory.manifest.settings?.safeParse(options.settings?.[id] ?? {});
    if (parsed?.error) throw new InputError(`The settings of ${id} are wrong: ${z.prettifyError(parsed.error)}`);
    let broker: BrokerAccess | undefined;
    return {
      settings: parsed?.data,
      clock: options.clock,
      log: logTo(options.log, id),
      own: (resource) => scope.own(resource),
      counter: (name, summary) => counters.counter(name, summary),
      fail: (error) => {
        if (this.entry(id).scope === scope) this.fail(id, error);
      },
      get broker() {
        if (!options.brokerFor) throw new UnavailableError(`${id} needs a broker, and there is none here.`);
        return (broker ??= options.brokerFor(id, scope));
      },
    };
  }
}
