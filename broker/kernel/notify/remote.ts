import type { Consumer, Consumption, EventInit, Queue, QueueOptions } from '../../../sdk/internal.ts';

/** In a cluster, the way to what is kept in shards. All that goes this way is stored with the events of the same turn. */
export interface Remote {
  /** Throws if the point-to-point queue is known to have no room. */
  vet(event: EventInit): void;
  enqueue(event: EventInit, source: string): Promise<void>;
  consume(topic: string, consumer: Consumer): Consumption;
  /** For one that is `shared`. */
  openQueue(options: QueueOptions): Queue;
  /** Has the answer for a purpose carried out once: by the steward, in the shard of a name, or in every shard. */
  tell(whom: 'steward' | 'shards' | { name: string }, purpose: string, note: unknown): void;
  /** Resolves once all that was sent is stored. */
  saved(): Promise<void>;
}
