import { setImmediate as nextTurn } from 'node:timers/promises';
import { Signal } from '../../../sdk/internal.ts';
import { until } from '../until.ts';
import type { Entry, Stream } from './stream.ts';

const MAX_RECENT_BYTES = 16 * 2 ** 20;
/** About what an entry takes beside its bytes. */
const ENTRY_BYTES = 1000;
/** A reader that has much to catch up on lets heartbeats and clients have a turn this often, in milliseconds. */
const SLICE = 3;
/** A reader that is behind is shown so many entries before their turn. */
const FORESIGHT = 64;

/**
 * The node's one reader of the stream. It keeps the newest entries, so that all the parts of the node that are up to date
 * share them, and an event's body is parsed once. A part that is further behind reads from NATS by itself.
 */
export class Tail {
  readonly moved = new Signal();
  /** Of all that it has read. */
  bytes = 0;
  /** That of the newest entry. */
  time = 0;
  private readonly recent = new Map<number, Entry>();
  private recentBytes = 0;

  constructor(
    private readonly stream: Stream,
    public position: number,
  ) {}

  /** Reads until the signal aborts. `take` gets each entry before any other reader does. */
  async run(take: (entry: Entry) => Promise<void> | void, signal: AbortSignal): Promise<void> {
    for await (const entry of this.stream.read(this.position, signal)) {
      await take(entry);
      this.recent.set(entry.position, entry);
      this.bytes += entry.bytes.length + ENTRY_BYTES;
      this.recentBytes += entry.bytes.length + ENTRY_BYTES;
      ({ position: this.position, time: this.time } = entry);
      while (this.recentBytes > MAX_RECENT_BYTES && this.recent.size > 1) {
        const oldest = this.position - this.recent.size + 1;
        this.recentBytes -= this.recent.get(oldest)!.bytes.length + ENTRY_BYTES;
        this.recent.delete(oldest);
      }
      this.moved.emit();
    }
  }

  /** Every entry after a position, until the signal aborts. With `foresee`, what they need can be fetched many at a time. */
  async *after(position: number, signal: AbortSignal, foresee?: (entry: Entry) => void): AsyncGenerator<Entry> {
    let rested = performance.now();
    for await (const entries of this.runs(position, signal)) {
      if (foresee && entries.length > 1) entries.forEach(foresee);
      for (const entry of entries) {
        if (performance.now() - rested > SLICE) {
          await nextTurn();
          rested = performance.now();
        }
        if (signal.aborted) return;
        yield entry;
      }
    }
  }

  private async *runs(after: number, signal: AbortSignal): AsyncGenerator<Entry[]> {
    while (!signal.aborted) {
      const run: Entry[] = [];
      for (let entry; run.length < FORESIGHT && (entry = this.recent.get(after + 1)); after++) run.push(entry);
      if (run.length) yield run;
      else if (after >= this.position) await until(this.moved, () => this.position > after, signal);
      else {
        for await (const old of this.stream.read(after, signal)) {
          const isLast = this.recent.has(++after + 1) || after >= this.position;
          if (run.push(old) === FORESIGHT || isLast) yield run.splice(0);
          if (isLast) break;
        }
      }
    }
  }
}
