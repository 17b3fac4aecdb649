import type { TocsinEvent } from '../../sdk/internal.ts';
import type { EventRange, Gap, Usage } from '../kernel/blocks/protocol.ts';
import type { Retention, Rule } from '../kernel/blocks/retention.ts';
import type { EventLog, EventPage } from '../kernel/log/event-log.ts';
import { findEvent } from '../kernel/log/scan.ts';
import type { StoredLog } from '../kernel/log/stored-log.ts';
import type { Place } from './records.ts';

/**
 * A node's event log. Its own database has every event that it has read from the stream. The topics that have a rule are in the
 * cluster's store too, so that they outlive any node. Recovery needs neither, since partitions replay the stream.
 */
export class NodeLog implements EventLog {
  /** Every event waits for NATS. */
  readonly isBehind = true;

  private constructor(
    private readonly own: StoredLog,
    private readonly shared: StoredLog,
    private readonly isSteward: boolean,
    /** A node may read some of the stream again when it starts. */
    private readonly hadThrough: number,
  ) {}

  /** @param from Where it will read on. */
  static async open(own: StoredLog, shared: StoredLog, isSteward: boolean, from: Place): Promise<NodeLog> {
    const { sequence = 0, arrival = 0 } = (await findEvent(own, { newestFirst: true, includesAged: true })) ?? {};
    if (sequence && sequence < from.sequence)
      own.lacks({ topic: '', first: sequence + 1, last: from.sequence, since: arrival, until: from.time });
    return new NodeLog(own, shared, isSteward, sequence);
  }

  get retention(): Retention {
    return this.own.retention;
  }

  get skipped(): number {
    return this.own.skipped;
  }

  append(event: TocsinEvent): void {
    if (event.sequence > this.hadThrough) this.own.append(event);
  }

  commit(event: TocsinEvent): void {
    if (this.isSteward) this.shared.commit(event);
  }

  require(): void {}

  release(): void {
    for (const log of [this.own, this.shared]) log.release();
  }

  mark(): void {}

  async page(range: EventRange, maxCount: number): Promise<EventPage> {
    const pages = await Promise.all([this.own, this.shared].map((log) => log.page(range, maxCount)));
    const sign = range.newestFirst ? -1 : 1;
    // Beyond the nearer of their ends, one of them has not been read.
    const end = Math.min(...pages.map(({ next }) => (next === undefined ? Infinity : sign * next)));
    const events = new Map(pages.flatMap((page) => [...page.events]).map((event) => [event.sequence, event]));
    return {
      events: [...events.values()]
        .filter(({ sequence }) => sign * sequence <= end)
        .sort((a, b) => sign * (a.sequence - b.sequence)),
      next: end === Infinity ? undefined : sign * end,
    };
  }

  gaps(topics: readonly string[] | undefined): Promise<[Gap, ...Gap[]]> {
    return this.own.gaps(topics);
  }

  async usage(): Promise<Usage[]> {
    const [own, shared] = await Promise.all([this.own.usage(), this.shared.usage()]);
    return [own[0]!, ...shared.slice(1)];
  }

  retain(rules: Rule[]): void {
    for (const log of this.written) log.retain(rules);
  }

  erase(filter: string, through: number): void {
    for (const log of this.written) log.erase(filter, through);
  }

  beat(count: number, isTimeInDoubt: boolean): void {
    for (const log of this.written) log.beat(count, isTimeInDoubt);
  }

  private get written(): StoredLog[] {
    return this.isSteward ? [this.own, this.shared] : [this.own];
  }
}
