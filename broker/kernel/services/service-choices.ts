import { Signal, type Manifest, type ServiceKind, type Storage } from '../../../sdk/internal.ts';

export const [STATES, ACTIVE, SETTINGS] = ['services', 'active-services', 'service-settings'];

type Values = Record<string, unknown>;

export interface Choices {
  started: [id: string, started: boolean][];
  active: [kind: string, id: string][];
  settings: [id: string, values: Values][];
}

/** What an admin has decided about services: which are started or stopped, which are in charge, and their settings. */
export class ServiceChoices {
  readonly changed = new Signal();
  active: ReadonlyMap<string, string> = new Map();
  private started = new Map<string, boolean>();
  private settings = new Map<string, Values>();

  constructor(private readonly storage: Storage) {}

  async load(): Promise<this> {
    const { storage } = this;
    [this.started, this.active, this.settings] = await Promise.all([
      storage.list<boolean>(STATES),
      storage.list<string>(ACTIVE),
      storage.list<Values>(SETTINGS),
    ]);
    return this;
  }

  /** In a cluster: takes the steward's in place of its own. */
  follow({ started, active, settings }: Choices): void {
    [this.started, this.active, this.settings] = [new Map(started), new Map(active), new Map(settings)];
  }

  /** Undefined if nobody has decided. */
  isStarted(id: string): boolean | undefined {
    return this.started.get(id);
  }

  shouldRun(id: string, { startsStopped }: Manifest): boolean {
    return this.isStarted(id) ?? !startsStopped;
  }

  setStarted(id: string, started: boolean): void {
    this.started.set(id, started);
    this.storage.put(STATES, id, started);
    this.changed.emit();
  }

  /** Those that were set in the console. The id `limits` stands for the broker's own. */
  settingsOf(id: string): Values | undefined {
    return this.settings.get(id);
  }

  setSettings(id: string, values: Values | undefined): void {
    if (values && Object.keys(values).length) {
      this.settings.set(id, values);
      this.storage.put(SETTINGS, id, values);
    } else if (this.settings.delete(id)) this.storage.delete(SETTINGS, id);
    this.changed.emit();
  }

  setActive(kind: ServiceKind, id: string): void {
    this.storage.put(ACTIVE, kind, id);
  }
}
