import type { Data } from '../engine/contracts/index.ts';

/**
 * Named collections of small documents. A write is queued and returns at once. All the writes of one turn of the
 * event loop, by anyone, reach the disk together or not at all, and a later read sees them.
 */
export interface Storage {
  list<T = Data>(collection: string): Promise<Map<string, T>>;
  put(collection: string, key: string, value: unknown): void;
  delete(collection: string, key: string): void;
  clear(collection: string): void;
  /** Resolves when all that is queued is on disk. Rejects with an `UnavailableError` if the disk refuses it. */
  saved(): Promise<void>;
}
