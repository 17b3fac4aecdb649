import type { Storage } from '../../../sdk/internal.ts';
import type { Shape } from './errors.ts';

const READINGS = 'readings';

/** Of the last reading that was published to its end. */
export interface Reading {
  /** The headers that ask for the content only if it has changed since. */
  conditions: Record<string, string>;
  shape?: Shape;
}

export interface Seen {
  /** Of the record, without the fields that are ignored. */
  digest: string;
  /** When it was first seen as it is. */
  at: number;
}

/** What one poll has seen, in memory and on disk. */
export class Memory {
  private constructor(
    private readonly storage: Storage,
    private readonly id: string,
    public reading: Reading | null,
    readonly seen: Map<string, Seen>,
  ) {}

  static async load(storage: Storage, id: string): Promise<Memory> {
    const reading = (await storage.list<Reading | null>(READINGS)).get(id);
    if (reading === undefined) storage.put(READINGS, id, null);
    return new Memory(storage, id, reading ?? null, await storage.list<Seen>(`seen/${id}`));
  }

  /** Drops what is stored for any poll but these. */
  static async prune(storage: Storage, kept: ReadonlySet<string>): Promise<void> {
    for (const id of (await storage.list(READINGS)).keys()) {
      if (kept.has(id)) continue;
      storage.clear(`seen/${id}`);
      storage.delete(READINGS, id);
    }
  }

  see(key: string, seen: Seen): void {
    this.seen.set(key, seen);
    this.storage.put(`seen/${this.id}`, key, seen);
  }

  forget(key: string): void {
    this.seen.delete(key);
    this.storage.delete(`seen/${this.id}`, key);
  }

  finish(reading: Reading): void {
    if (JSON.stringify(reading) !== JSON.stringify(this.reading)) this.storage.put(READINGS, this.id, reading);
    this.reading = reading;
  }
}
