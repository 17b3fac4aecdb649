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

/** All that one start of one service has opened, or one part of it. */
export class Scope {
  private readonly resources = new Set<Resource>();
  private closed = false;
  private published = 0;

  constructor(
    private readonly log: Log,
    private readonly parent?: Scope,
  ) {}

  /** What the sessions that the service has closed had published. */
  get publishedBefore(): number {
    return this.parent?.publishedBefore ?? this.published;
  }

  set publishedBefore(count: number) {
    if (this.parent) this.parent.publishedBefore = count;
    else this.published = count;
  }

  /** With what its parts own. */
  get owned(): Resource[] {
    return [...this.resources].flatMap((each) => (each instanceof Scope ? each.owned : each));
  }

  part(): Scope {
    return this.own(new Scope(this.log, this));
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
    await this.dispose();
  }

  /** Within this turn, as far as no resource has to be waited for. */
  dispose(): void | Promise<void> {
    this.closed = true;
    return this.releaseAll([...this.resources]);
  }

  private releaseAll(left: Resource[]): void | Promise<void> {
    for (let last; (last = left.pop());) {
      const releasing = this.release(last);
      if (releasing) return releasing.then(() => this.releaseAll(left));
    }
    this.resources.clear();
    this.parent?.disown(this);
  }

  private release(resource: Resource): void | Promise<void> {
    const failed = (error: unknown): void =>
      this.log.error(`Could not release something at its stop: ${messageOf(error)}`);
    try {
      const result = resource.dispose();
      if (result) return Promise.resolve(result).catch(failed);
    } catch (error) {
      failed(error);
    }
  }
}
