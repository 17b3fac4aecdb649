import { Adapters } from '../broker/kernel/publish/adapters.ts';
import {
  ForbiddenError,
  Signal,
  messageOf,
  stringifyJson,
  type Assembly,
  type Clock,
  type EventOrigin,
  type Factory,
  type ServiceRegistry,
} from '../sdk/internal.ts';
import { ServiceManager } from '../broker/kernel/services/manager.ts';
import { idOf } from '../broker/kernel/services/manifests.ts';
import { Turns } from '../broker/kernel/services/turns.ts';
import { BUILT_IN } from './services.ts';

export interface AssemblerOptions {
  clock: Clock;
  acceptCode: boolean;
  own: readonly Factory[];
  onError(error: unknown): void;
}

/** Runs the meta-services that the broker's assembly names. */
export class Assembler {
  assembly: Assembly | undefined;
  /** Why a part of it does not run. */
  error: string | undefined;
  /** Emitted when the new services run and the old ones still do, so that state can move from one to the other. */
  readonly changed = new Signal<Assembly>();
  /** The ids of the services that it has without being sent any code. */
  readonly has: string[];
  /** With the broker's words, since a subscription also names notifiers and channels, which never run here. */
  readonly services: ServiceRegistry;
  readonly origin: EventOrigin;
  private readonly manager: ServiceManager;
  private readonly turns = new Turns();
  /** The code and the settings that each service was last started with. */
  private readonly versions = new Map<string, string>();
  private readonly settings = new Map<string, unknown>();

  constructor(private readonly options: AssemblerOptions) {
    const manager = (this.manager = new ServiceManager({
      clock: options.clock,
      log: ({ level, service, message }) => level === 'error' && this.fault(`${service}: ${message}`),
      settingsFor: (id) => this.settings.get(id),
    }));
    manager.register('client', [...BUILT_IN, ...options.own]);
    this.has = manager.ids;
    const vocabulary = { get: () => this.assembly?.vocabulary ?? manager.vocabulary };
    this.services = Object.create(manager, { vocabulary }) as ServiceRegistry;
    const adapters = new Adapters(manager);
    this.origin = { idPrefix: '', read: (event) => adapters.read(event) };
  }

  get running(): string[] {
    const { manager } = this;
    return manager.ids.filter((id) => manager.instance(manager.manifest(id).kind, id));
  }

  /** A part that fails is left out, and told of. */
  apply(assembly: Assembly): Promise<void> {
    return this.turns.take(async () => {
      const { manager } = this;
      this.error = undefined;
      for (const service of assembly.services)
        await this.start(service).catch((error) => this.fault(`${service.id} does not run here: ${messageOf(error)}`));
      const { running } = this;
      for (const id of [assembly.filter, assembly.detector]) if (id && running.includes(id)) manager.activate(id);
      this.changed.emit((this.assembly = assembly));
      const kept = [...assembly.services.map(({ id }) => id), manager.activeId('filter'), manager.activeId('detector')];
      for (const id of running) if (!kept.includes(id)) await manager.stop(id);
    });
  }

  /** Resolves when every assembly that has come is in force. */
  settled(): Promise<void> {
    return this.turns.take(() => Promise.resolve());
  }

  fault(message: string): void {
    this.error = message.slice(0, 2000);
    this.options.onError(new Error(message));
  }

  close(): Promise<void> {
    return this.turns.take(async () => {
      for (const id of this.running) await this.manager.stop(id);
    });
  }

  private async start({ id, code, settings }: Assembly['services'][number]): Promise<void> {
    const { manager, versions } = this;
    const version = stringifyJson([code, settings]);
    this.settings.set(id, settings);
    if (code !== undefined && versions.get(id) !== version) {
      const factory = await this.load(id, code);
      if (manager.ids.includes(id)) await manager.replace(factory, () => undefined);
      else manager.register(id, [factory]);
    } else if ((versions.get(id) ?? version) !== version) await manager.restart(id);
    versions.set(id, version);
    await manager.start(id);
  }

  private async load(id: string, code: string): Promise<Factory> {
    // The broker sends none unasked, but a client does not take a broker's word for that.
    if (!this.options.acceptCode) throw new ForbiddenError('This client accepts no code.');
    const factories = await (await import('./code.ts')).importFactories(code);
    const factory = factories.find(({ manifest }) => idOf(manifest) === id);
    if (!factory) throw new Error('Its code does not export it.');
    return factory;
  }
}
