import type { SharedTape } from '../../../engine/detection/shared-tape.ts';
import { reviveTape, tapeRecord, type TapeRecord } from '../../../engine/detection/snapshot-records.ts';
import type { EventOrigin } from '../../../sdk/internal.ts';
import type { Store } from '../store/store.ts';

export const stretchesOf = (tape: string): string => `tapes/${tape}`;

interface Saved {
  /** The tape's count at each record that the store has, in rising order. */
  counts: number[];
  first: number;
  shifts: number;
}

/** The shared tapes of durable subscriptions. A tape only grows at one end, so each checkpoint adds one record. */
export class SavedTapes {
  private readonly saved = new Map<SharedTape, Saved>();
  private readonly loading = new Map<string, Promise<SharedTape>>();

  constructor(
    private readonly store: Store,
    private readonly origin: EventOrigin,
  ) {}

  /** All who ask for one name get the same tape. */
  load(name: string): Promise<SharedTape> {
    if (!this.loading.has(name)) this.loading.set(name, this.read(name));
    return this.loading.get(name)!;
  }

  /** How many of its events the store lacks. */
  unsaved(tape: SharedTape): number {
    return Math.min(tape.size, tape.count - (this.saved.get(tape)?.counts.at(-1) ?? 0));
  }

  /** Makes the store have just these. */
  save(tapes: readonly SharedTape[]): void {
    const { store, saved } = this;
    this.loading.clear();
    for (const [tape, { shifts }] of saved) {
      if (tapes.includes(tape) && shifts === tape.shifts) continue;
      store.clear(stretchesOf(tape.name));
      saved.delete(tape);
    }
    for (const tape of tapes) this.extend(tape);
  }

  private extend(tape: SharedTape): void {
    const { store } = this;
    const collection = stretchesOf(tape.name);
    const { counts = [], first = NaN } = this.saved.get(tape) ?? {};
    const isGrown = counts.at(-1) !== tape.count;
    if (!isGrown && first === (tape.first?.step ?? tape.count + 1)) return;
    if (isGrown) counts.push(tape.count);
    const record = tapeRecord(tape, counts.at(-2) ?? 0);
    store.put(collection, `${tape.count}`, record);
    while (counts.length > 1 && counts[0]! < record.first) store.delete(collection, `${counts.shift()}`);
    this.saved.set(tape, { counts, first: record.first, shifts: tape.shifts });
  }

  private async read(name: string): Promise<SharedTape> {
    const records = [...(await this.store.list<TapeRecord>(stretchesOf(name))).values()];
    const tape = reviveTape(name, records, this.origin);
    this.saved.set(tape, { counts: records.map(({ count }) => count).sort((a, b) => a - b), first: NaN, shifts: 0 });
    return tape;
  }
}
