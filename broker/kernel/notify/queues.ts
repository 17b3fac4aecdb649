import { ConflictError, quote, type Clock, type QueueOptions } from '../../../sdk/internal.ts';
import type { Sequence } from '../store/identity.ts';
import type { Store } from '../store/store.ts';
import { EventQueue, logPrefixOf, type QueueDependencies } from './queue.ts';

/** Every queue of the broker, whether a service has it open or it only lies on disk. */
export class Queues {
  private readonly queues = new Map<string, EventQueue>();
  private droppedByGone = 0;
  private readonly dependencies: QueueDependencies;

  private constructor(store: Store, positions: Sequence, clock: Clock) {
    const gone = (queue: EventQueue): void => {
      const key = logPrefixOf(queue.options.kind, queue.options.name);
      if (this.queues.get(key) !== queue) return;
      this.queues.delete(key);
      this.droppedByGone += queue.counts.dropped;
    };
    this.dependencies = { store, positions, clock, gone };
  }

  /** Reads only the sizes, so a start takes no longer for a million waiting events than for none. */
  static async load(store: Store, positions: Sequence, clock: Clock): Promise<Queues> {
    const queues = new Queues(store, positions, clock);
    for (const [log, size] of await store.sizes('queue/')) {
      const [kind, name] = JSON.parse(log.slice('queue/'.length, -2)) as [string, string];
      const queue = queues.obtain({
        kind,
        name,
        durable: true,
        maxEvents: Infinity,
        maxBytes: Infinity,
        whenFull: 'refuse',
      });
      queue.backlog.adopt(Number(log.at(-1)), size);
    }
    return queues;
  }

  /** By all queues since the start, those that are gone included. */
  get dropped(): number {
    return this.all().reduce((sum, { counts }) => sum + counts.dropped, this.droppedByGone);
  }

  all(): EventQueue[] {
    return [...this.queues.values()];
  }

  find(kind: string, name: string): EventQueue | undefined {
    return this.queues.get(logPrefixOf(kind, name));
  }

  open(options: QueueOptions): EventQueue {
    const queue = this.obtain(options);
    if (queue.open) throw new ConflictError(`The queue ${quote(options.name)} is open already.`);
    // What an earlier, durable queue of this name left behind is not this one's.
    if (!options.durable) queue.purge();
    return Object.assign(queue, { options, open: true });
  }

  sweep(now: number): void {
    for (const queue of this.queues.values()) queue.sweep(now);
  }

  private obtain(options: QueueOptions): EventQueue {
    const key = logPrefixOf(options.kind, options.name);
    if (!this.queues.has(key)) this.queues.set(key, new EventQueue(options, this.dependencies));
    return this.queues.get(key)!;
  }
}
