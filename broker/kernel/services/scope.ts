import { messageOf, type CounterInfo, type Counter, type Log } from '../../../sdk/internal.ts';

type Resource = { dispose(): void | Promise<void> };

/** Counters by name. They outlive the start that made them, so that a restart does not hide a drop. */
export class Counters {
  private readonly all = new Map<string, CounterInfo>();

  counter(name: string, summary: string): Counter {
    const info = this.all.get(name) ?? { name, summary, value: 0 };
    this.all.set(name, info);
    return { add: (amount = 1) => void (info.value += amount) };
  }

  list(): CounterInfo[] {
    return [...this.all.values()].map((info) => ({ ...info }));
  }
}

/** All that one start of one service has opened. */
export class Scope {
  private readonly resources = new Set<Resource>();
  private closed = false;
  /** What the sessions that it has closed had published. */
  publishedBefore = 0;

  constructor(private readonly log: Log) {}

  get owned(): Iterable<Resource> {
    return this.resources;
  }

  own<T extends Resource>(resource: T): T {
    // A start that is slow may still open something after it was given up.
    if (this.closed) void this.release(resource);
    else this.resources.add(resource);
    return resource;
  }

  /** For what comes and goes while the service runs, such as a client's session. */
  disown(resource: Resource): boolean {
    return this.resources.delete(resource);
  }

  async close(): Promise<void> {
    this.closed = true;
    for (const resource of [...this.resources].reverse()) await this.release(resource);
    this.resources.clear();
  }

  private async release(resource: Resource): Promise<void> {
    try {
      await resource.dispose();
    } catch (error) {
      this.log.error(`Could not release something at its stop: ${messageOf(error)}`);
    }
  }
}
