import { TocsinEvent } from '../../../sdk/internal.ts';
import { startOf, type Checkpoint, type Pass } from './pass.ts';
import type { Entry, Past } from './past.ts';

/** Of one stretch. The tape has the last two. */
const [MAX_ENTRIES, MAX_BYTES] = [50_000, 16 * 2 ** 20];

/** The newest entries of a backtest, with the state before them, so that they can be stepped through. */
export class Tape {
  /** When the older stretch goes, this is replaced and not changed, so whoever is reading it can go on. */
  part: { start: Checkpoint; entries: Entry[] };
  private newer: { start: Checkpoint; index: number; bytes: number };

  constructor(private readonly past: Past) {
    this.part = { start: startOf(past), entries: [] };
    this.newer = { start: this.part.start, index: 0, bytes: 0 };
  }

  /** Gives the pass an entry, and keeps it. */
  *record(entry: Entry, pass: Pass): Generator<void> {
    const { start, index, bytes } = this.newer;
    const isFull = this.part.entries.length - index >= MAX_ENTRIES || bytes >= MAX_BYTES;
    if (isFull && !this.past.isHeld && !pass.joins(entry)) {
      const checkpoint = yield* pass.checkpoint();
      this.part = { start, entries: this.part.entries.slice(index) };
      this.newer = { start: checkpoint, index: this.part.entries.length, bytes: 0 };
    }
    yield* pass.take(entry);
    this.part.entries.push(entry);
    this.newer.bytes += (entry instanceof TocsinEvent ? entry : entry.mark).size;
  }
}
