import type { ServiceKind, Storage } from '../sdk/index.ts';

const [STATES, ACTIVE] = ['services', 'active-services'];

/** What an admin has decided about services: which are started or stopped, and which are in charge. */
export class ServiceChoices {
  private constructor(
    private readonly storage: Storage,
    private readonly started: Map<string, boolean>,
    readonly active: ReadonlyMap<string, string>,
  ) {}

  static async load(storage: Storage): Promise<ServiceChoices> {
    return new ServiceChoices(
      storage,
      ...(await Promise.all([storage.list<boolean>(STATES), storage.list<string>(ACTIVE)])),
    );
  }

  /** Undefined if nobody has decided. */
  isStarted(id: string): boolean | undefined {
    return this.started.get(id);
  }

  setStarted(id: string, started: boolean): void {
    this.started.set(id, started);
    this.storage.put(STATES, id, started);
  }

  setActive(kind: ServiceKind, id: string): void {
    this.storage.put(ACTIVE, kind, id);
  }
}
