import type { BrokerLimits } from '../services/limits.ts';
import type { LogEntry, LogSize, Store } from '../store/store.ts';

/** Begins the name of each log that a queue which is not durable spills into. */
export const SPILL_PREFIX = 'spill/';
/** About what an entry takes on disk beside its event's body and headers. */
const ENTRY_BYTES = 256;
/** With this much on its way to the disk, publishers wait for it, or memory would fill in the disk's place. */
const MAX_UNSAVED_BYTES = 32 * 2 ** 20;

const weightOf = ({ count, bytes }: LogSize): number => bytes + count * ENTRY_BYTES;

/** The room on disk for what the queues that are not durable cannot hold in memory. None of it outlasts the run. */
export class Spill {
  /** What all of them have there. */
  bytes = 0;
  private unwritten: [log: string, entry: LogEntry][] = [];
  private unsavedBytes = 0;

  constructor(
    readonly store: Store,
    private readonly limits: Pick<BrokerLimits, 'maxSpillBytes' | 'maxTotalSpillBytes'>,
  ) {}

  /** Removes what a run that crashed has left. */
  async clear(): Promise<void> {
    for (const log of (await this.store.sizes(SPILL_PREFIX)).keys()) this.store.truncate(log);
  }

  /** Whether a queue that has spilled so much may add an event of this size. */
  hasRoom(spilled: LogSize, size: number): boolean {
    const { maxSpillBytes, maxTotalSpillBytes } = this.limits;
    const room = Math.min(maxSpillBytes - weightOf(spilled), maxTotalSpillBytes - this.bytes);
    return !this.store.failure && size + ENTRY_BYTES <= room;
  }

  append(log: string, entry: LogEntry, size: number): void {
    this.bytes += size + ENTRY_BYTES;
    // Only once the publish has returned, since a publisher waits for every write that its event causes.
    if (this.unwritten.push([log, entry]) === 1) queueMicrotask(() => this.write());
    if (this.unsavedBytes > MAX_UNSAVED_BYTES) this.write();
  }

  /** Removes a log's entries up to and at a position, or all of them. */
  truncate(log: string, through?: number): void {
    this.write();
    this.store.truncate(log, through);
  }

  /** Gives back the room of entries that have left the disk. */
  free(size: LogSize): void {
    this.bytes -= weightOf(size);
  }

  private write(): void {
    const { store, unwritten } = this;
    if (!unwritten.length) return;
    this.unwritten = [];
    let bytes = 0;
    for (const [log, entry] of unwritten) {
      store.append(log, entry);
      bytes += entry.event!.size + ENTRY_BYTES;
    }
    this.unsavedBytes += bytes;
    store.whenSaved(() => (this.unsavedBytes -= bytes));
  }
}
