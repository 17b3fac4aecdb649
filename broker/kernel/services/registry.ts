import {
  InputError,
  NotFoundError,
  Signal,
  quote,
  suggest,
  type Factory,
  type Instances,
  type Loader,
  type Manifest,
  type Running,
  type ServiceChange,
  type ServiceInfo,
  type ServiceKind,
  type Vocabulary,
} from '../../../sdk/internal.ts';
import type { LiveSettings } from './live-settings.ts';
import { idOf, refuseClashes } from './manifests.ts';
import { Counters, type Scope } from './scope.ts';
import { vocabularyOf } from './vocabulary.ts';

/** The kinds of which one service at a time is in charge. */
export const SINGLE_KINDS: readonly ServiceKind[] = ['filter', 'detector', 'auth'];

export interface Entry {
  readonly id: string;
  factory: Factory;
  readonly loader: string;
  readonly counters: Counters;
  state: ServiceInfo['state'];
  since?: number;
  error?: string;
  scope?: Scope;
  settings?: LiveSettings;
  instance?: unknown;
}

/** Which meta-services there are, which of them run, and which is in charge of its kind. It starts and stops none. */
export class Registry {
  readonly changed = new Signal<ServiceChange>();
  protected readonly entries = new Map<string, Entry>();
  protected readonly inCharge = new Map<ServiceKind, string>();
  private readonly runningByKind = new Map<ServiceKind, Running<never>[]>();
  private words: Vocabulary | undefined;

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

  async addLoader(loader: Loader): Promise<void> {
    this.register(loader.id, await loader.load());
  }

  idsFrom(loader: string): string[] {
    return [...this.entries.values()].filter((entry) => entry.loader === loader).map(({ id }) => id);
  }

  /** Throws if these factories cannot stand beside those of the other loaders. */
  vet(loader: string, factories: readonly Factory[]): void {
    const others = [...this.entries.values()].filter((entry) => entry.loader !== loader);
    refuseClashes([...others.map(({ factory }) => factory), ...factories].map(({ manifest }) => manifest));
  }

  /** Registers those that are new: all of them, or none. */
  register(loader: string, factories: readonly Factory[]): void {
    this.vet(loader, factories);
    for (const factory of factories) {
      const id = idOf(factory.manifest);
      const { kind } = factory.manifest;
      if (this.entries.has(id)) continue;
      this.entries.set(id, { id, factory, loader, counters: new Counters(), state: 'stopped' });
      if (SINGLE_KINDS.includes(kind) && !this.inCharge.has(kind)) this.inCharge.set(kind, id);
      this.announce(id, 'replaced');
    }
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

  /** What the present start of a service has opened. */
  scopeOf(id: string): Scope | undefined {
    return this.entry(id).scope;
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

  /** Puts a service in charge of its kind. What runs on the old one stays there until it is moved. */
  activate(id: string): void {
    const { kind } = this.manifest(id);
    if (!this.inCharge.has(kind))
      throw new InputError(`All running services of the kind ${kind} are active. Start or stop ${id} instead.`);
    this.inCharge.set(kind, id);
    this.announce(id, 'activated');
  }

  /** The running services that would stop with this one. */
  dependants(id: string): string[] {
    const direct = [...this.entries.values()].filter(
      ({ state, factory }) => state === 'running' && factory.manifest.dependencies?.includes(id),
    );
    return [...new Set(direct.flatMap((entry) => [...this.dependants(entry.id), entry.id]))];
  }

  protected entry(id: string): Entry {
    return this.entries.get(id) ?? this.entries.get(this.resolve(id))!;
  }

  protected announce(id: string, what: ServiceChange['what']): void {
    this.words = undefined;
    this.runningByKind.clear();
    this.changed.emit({ id, what });
  }
}
