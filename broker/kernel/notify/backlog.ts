import type { Data, TocsinEvent } from '../../../sdk/internal.ts';
import type { Positions } from '../store/identity.ts';
import type { LogSize, Store } from '../store/store.ts';
import { Lane, newItem, type Item } from './lane.ts';
import type { Spill } from './spill.ts';

/** How much of a durable lane is in memory, at most. */
export const PAGE = { maxCount: 2000, maxBytes: 4 * 2 ** 20 };
/** For a queue that has all its events in memory, once it has read them back. */
export const WHOLE = { maxCount: 2 ** 30, maxBytes: Infinity };

/** The events of one queue, by priority and then by age, wherever they are kept. It knows nothing of consumers. */
export class Backlog {
  /** The highest priority first. */
  lanes: Lane[] = [];
  /** With those that are taken and not yet discarded. */
  count = 0;
  bytes = 0;
  /** Of those, the ones that are only on disk. */
  readonly spilled: LogSize = { count: 0, bytes: 0 };
  page = PAGE;
  /** Stored items up to this position are on disk. */
  savedThrough = 0;
  private lastStored = 0;
  private awaitsDisk = false;

  /**
   * @param spill For a queue that is not durable, whose events are on disk only while memory has no room for them.
   * @param progress Called when more can be delivered: something reached the disk, or came from it.
   */
  constructor(
    private readonly logPrefix: string,
    readonly store: Store,
    private readonly positions: Positions,
    private readonly spill: Spill | undefined,
    private readonly progress: () => void,
  ) {}

  /** Takes over what an earlier run left in one lane's log. */
  adopt(priority: number, { count, bytes }: LogSize): void {
    this.countSpilled(this.lane(priority), count, bytes);
    this.count += count;
    this.bytes += bytes;
    this.savedThrough = this.positions.last;
  }

  lane(priority: number): Lane {
    for (const lane of this.lanes) if (lane.priority === priority) return lane;
    const lane = new Lane(priority, `${this.logPrefix}${priority}`);
    this.lanes = [...this.lanes, lane].sort((a, b) => b.priority - a.priority);
    return lane;
  }

  /** Whether a durable lane has no room in memory for another. Once one is on disk alone, all behind it must be. */
  wouldSpill(lane: Lane): boolean {
    return lane.spilled > 0 || lane.count >= this.page.maxCount || lane.bytes >= this.page.maxBytes;
  }

  add(lane: Lane, event: TocsinEvent, note: Data | undefined, where: 'memory' | 'both' | 'disk'): void {
    const position = this.positions.next();
    const { size } = event;
    this.count++;
    this.bytes += size;
    if (where === 'disk') this.countSpilled(lane, 1, size);
    else {
      lane.insert(newItem(position, event, note, where === 'both'));
      lane.loadedThrough = position;
    }
    if (where === 'memory') return;
    const entry = { position, event, note, expires: event.expires };
    if (this.spill) this.spill.append(lane.log, entry, size);
    else this.store.append(lane.log, entry);
    this.lastStored = position;
    this.awaitDisk();
  }

  /** For an item that has been taken out of its lane. */
  discard(lane: Lane, { stored, position, size }: Item): void {
    if (stored) this.store.remove(lane.log, position);
    this.count--;
    this.bytes -= size;
  }

  /** Reads the next page, if the lane has more on disk and has run low. */
  refill(lane: Lane): void {
    if (!lane.spilled) return;
    const { spill, page } = this;
    const [maxCount, maxBytes] = [page.maxCount / 2, page.maxBytes / 2];
    if (lane.count > maxCount || lane.bytes > maxBytes) return;
    this.onDisk(lane, async () => {
      const entries = await this.store.read(lane.log, { after: lane.loadedThrough, maxCount, maxBytes });
      if (!this.lanes.includes(lane) || !entries.length) return;
      const { bytes: before } = lane;
      for (const { position, event, note } of entries) lane.insert(newItem(position, event!, note, !spill));
      const read = { count: entries.length, bytes: lane.bytes - before };
      this.countSpilled(lane, -read.count, -read.bytes);
      lane.loadedThrough = entries.at(-1)!.position;
      this.savedThrough = Math.max(this.savedThrough, lane.loadedThrough);
      spill?.truncate(lane.log, lane.loadedThrough);
      spill?.free(read);
    });
  }

  /** Removes what has expired and is only on disk, and reports how many that was. */
  expireSpilled(lane: Lane, now: number, report: (count: number) => void): void {
    if (!lane.spilled) return;
    this.onDisk(lane, async () => {
      const { count, bytes } = await this.store.expire(lane.log, now, lane.loadedThrough);
      if (!this.lanes.includes(lane)) return;
      this.countSpilled(lane, -count, -bytes);
      this.spill?.free({ count, bytes });
      this.count -= count;
      this.bytes -= bytes;
      report(count);
    });
  }

  /** The first waiting events, in the order that they would be delivered. */
  async browse(limit: number): Promise<TocsinEvent[]> {
    const events: TocsinEvent[] = [];
    for (const lane of this.lanes) {
      events.push(
        ...lane
          .items()
          .slice(0, limit - events.length)
          .map(({ event }) => event),
      );
      if (!lane.spilled || events.length === limit) continue;
      const entries = await this.store.read(lane.log, {
        after: lane.loadedThrough,
        maxCount: limit - events.length,
        maxBytes: PAGE.maxBytes,
      });
      events.push(...entries.map(({ event }) => event!));
    }
    return events;
  }

  /** Forgets everything, taken or not. */
  clear(): void {
    const { spill, spilled } = this;
    for (const lane of this.lanes) if (this.lastStored || this.savedThrough) (spill ?? this.store).truncate(lane.log);
    spill?.free(spilled);
    this.lanes = [];
    this.count = this.bytes = spilled.count = spilled.bytes = 0;
  }

  private countSpilled(lane: Lane, count: number, bytes: number): void {
    lane.spilled += count;
    this.spilled.count += count;
    this.spilled.bytes += bytes;
  }

  private awaitDisk(): void {
    if (this.awaitsDisk) return;
    this.awaitsDisk = true;
    // At the end of the turn, so that one callback serves all that the turn has added.
    queueMicrotask(() => {
      const through = this.lastStored;
      this.awaitsDisk = false;
      this.store.whenSaved(() => {
        this.savedThrough = Math.max(this.savedThrough, through);
        this.progress();
      });
    });
  }

  private onDisk(lane: Lane, work: () => Promise<void>): void {
    if (lane.work) return;
    // While the disk refuses writes the log lacks its newest entries, and reading it again and again would find nothing.
    const ready = this.store.failure
      ? new Promise<void>((resolve) => this.store.whenSaved(resolve))
      : Promise.resolve();
    lane.work = ready.then(work).then(
      () => {
        lane.work = undefined;
        this.progress();
      },
      // The next wake or sweep tries again.
      () => (lane.work = undefined),
    );
  }
}
