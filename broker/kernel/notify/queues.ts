import { ConflictError, quote, type Clock, type QueueOptions } from '../../../sdk/internal.ts';
import type { Positions } from '../store/identity.ts';
import type { Store } from '../store/store.ts';
import { DURABLE_PREFIX, EventQueue, keyOf, type QueueDependencies } from './queue.ts';
import type { Spill } from './spill.ts';

/** Every queue of the broker, whether a service has it open or it only lies on disk. */
export class Queues {
  private readonly queues = new Map<string, EventQueue>();
  private droppedByGone = 0;
  private readonly dependencies: QueueDependencies;

  /** @param shard The name of the cluster's shard whose queues they are. */
  constructor(
    store: Store,
    positions: Positions,
    clock: Clock,
    readonly spill: Spill,
    shard = '',
  ) {
    const gone = (queue: EventQueue): void => {
      const key = keyOf(queue.options.kind, queue.options.name);
      if (this.queues.get(key) !== queue) return;
      this.queues.delete(key);
      this.droppedByGone += queue.counts.dropped;
    };
    this.dependencies = { store, positions, clock, spill, gone, shard };
  }

  /** Reads only the sizes, so a start takes no longer for a million waiting events than for none. */
  async load(): Promise<void> {
    for (const [log, size] of await this.dependencies.store.sizes(DURABLE_PREFIX)) {
      const [kind, name] = JSON.parse(log.slice(DURABLE_PREFIX.length, -2)) as [string, string];
      const queue = this.obtain({
        kind,
        name,
        durable: true,
        maxEvents: Infinity,
        maxBytes: Infinity,
        whenFull: 'refuse',
      });
      queue.backlog.adopt(Number(log.at(-1)), size);
    }
  }

  /** By all queues since the start, those that are gone included. */
  get dropped(): number {
    return this.all().reduce((sum, { counts }) => sum + counts.dropped, this.droppedByGone);
  }

  all(): EventQueue[] {
    return [...this.queues.values()];
  }

  find(kind: string, name: string): EventQueue | undefined {
    return this.queues.get(keyOf(kind, name));
  }

  open(options: QueueOptions): EventQueue {
    const old = this.find(options.kind, options.name);
    if (old?.open) throw new ConflictError(`The queue ${quote(options.name)} is open already.`);
    // What an earlier, durable queue of this name left behind is not this one's.
    if (!options.durable) old?.destroy();
    return this.obtain(options).openWith(options);
  }

  sweep(now: number): void {
    for (const queue of this.queues.values()) queue.sweep(now);
  }

  private obtain(options: QueueOptions): EventQueue {
    const key = keyOf(options.kind, options.name);
    if (!this.queues.has(key)) this.queues.set(key, new EventQueue(options, this.dependencies));
    return this.queues.get(key)!;
  }
}
