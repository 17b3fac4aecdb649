import { ALARM_TOPICS, filtersOverlap, fromRecord } from '../../../sdk/internal.ts';
import type { EventOrigin, EventRecord, TocsinEvent } from '../../../sdk/internal.ts';
import type { Retained } from '../../kernel/publish/retained.ts';

const FILTER = `${ALARM_TOPICS}#`;

/** A node has the alarms' retained values only once somebody there has asked for some. From then on it follows them all. */
export class AlarmValues {
  /** Until the shards have answered, the topics that have had an event, which is as new as their answer. */
  private changed: Set<string> | undefined;
  private gathering: Promise<void> | undefined;

  /** @param shards `ask` resolves once the node has read as far as the shards had written. */
  constructor(
    private readonly retained: Retained,
    private readonly origin: EventOrigin,
    private readonly shards: { want(filter: string): void; ask(): Promise<EventRecord[]> },
  ) {}

  /** Gives what to wait for, if the values of these topic filters are not all here yet. */
  provide(filters: readonly string[]): Promise<void> | undefined {
    if (!filters.some((filter) => filtersOverlap(filter, FILTER))) return undefined;
    this.gathering ??= this.gather();
    return this.changed && this.gathering;
  }

  follow(event: TocsinEvent): void {
    if (!this.gathering) return;
    this.changed?.add(event.topic);
    this.retained.follow(event);
  }

  private async gather(): Promise<void> {
    const changed = (this.changed = new Set());
    this.shards.want(FILTER);
    for (const record of await this.shards.ask())
      if (!changed.has(record.topic)) this.retained.follow(fromRecord(record, this.origin));
    this.changed = undefined;
  }
}
