import type { Table } from '../../../sdk/internal.ts';
import { Tables } from '../../../engine/detection/tables.ts';
import type { Blob, Blobs } from '../nats/blobs.ts';
import { readFrame, writeFrame } from '../nats/frame.ts';
import type { Placement } from './placement.ts';

/** NATS keeps a note of every message that was removed after one that stays, so no blob may stay for long. */
const MAX_AGE = 3_600_000;

interface Saved {
  placements: Placement[];
  tables: [string, Table][];
}

/** The subscriptions and lookup tables as they are at one place in the stream. A replay needs those of its own time. */
export class Definitions {
  readonly placements: Map<string, Placement>;
  readonly tables = new Tables();
  private saved: Promise<Blob> | undefined;
  private savedAt = 0;

  constructor({ placements, tables }: Saved = { placements: [], tables: [] }) {
    this.placements = new Map(placements.map((placement) => [placement.stored.id, placement]));
    for (const [name, table] of tables) this.tables.set(name, table);
  }

  static async load(blobs: Blobs, blob: Blob, signal: AbortSignal): Promise<Definitions> {
    return new Definitions(readFrame<Saved>(await blobs.get(blob, signal)).head);
  }

  /** Writes them only if they have changed, since they may be far larger than what waits. */
  save(blobs: Blobs, signal: AbortSignal): Promise<Blob> {
    const { placements, tables } = this;
    const frame = (): Buffer =>
      writeFrame({
        placements: [...placements.values()],
        tables: tables.names.map((name) => [name, tables.get(name)]),
      });
    if (this.saved && performance.now() - this.savedAt < MAX_AGE) return this.saved;
    this.savedAt = performance.now();
    return (this.saved = blobs.put('definitions', [frame()], signal));
  }

  place(id: string, placement: Placement | undefined): void {
    this.saved = undefined;
    if (placement) this.placements.set(id, placement);
    else this.placements.delete(id);
  }

  setTable(name: string, table: Table | undefined): void {
    this.saved = undefined;
    if (table) this.tables.set(name, table);
    else this.tables.delete(name);
  }
}
