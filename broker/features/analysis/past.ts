/** What a backtest runs over, and the one that a file makes. */
import { topicsReadBy } from '../../../engine/detection/graph.ts';
import { timesItems } from '../../../engine/detection/items.ts';
import { timingOf } from '../../../engine/detection/timing.ts';
import { Hints } from '../../../formats/files/index.ts';
import { FROM_NO_TOPIC, TocsinEvent, topicMatches } from '../../../sdk/internal.ts';
import type { Provenance, Reader, Subscription, Table } from '../../../sdk/internal.ts';
import { ALL_RIGHTS } from '../../kernel/interact/rights.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { Effort } from './effort.ts';
import { spreadOver } from './samples.ts';
import type { TimedEvent } from './upload.ts';

/** Lookup tables by name. One that does not exist has none. */
export type TableSet = ReadonlyMap<string, Table | undefined>;

/** An event, a mark of the broker's downtime or of its clock, or the mark of a change to a table, with all tables after it. */
export type Entry = TocsinEvent | { mark: TocsinEvent; tables?: TableSet };

export interface Past {
  /** When the clock starts and stops. */
  from: number;
  to: number;
  clock: Subscription['clock'];
  /** The broker's topics that the events so far come from. */
  provenance: Provenance;
  /** Whose rights choose them. */
  reader: Reader;
  /** As they were at the start. Without them, the broker's own. */
  tables?: TableSet;
  /** All of it is in memory in any case. */
  isHeld: boolean;
  /** Some events, to tell which fields there are. */
  sample: readonly TocsinEvent[];
  /** The next of those on the subscription's topics, in order of arrival. Undefined after the last. */
  read(effort: Effort): Promise<Entry[] | undefined>;
  /** Some of them are known only at the end. */
  notes(): string[];
}

export function topicTest(filters: string[]): (topic: string) => boolean {
  const known = new Map<string, boolean>();
  const test = (topic: string): boolean => filters.some((filter) => topicMatches(filter, topic));
  return (topic) => known.get(topic) ?? known.set(topic, test(topic)).get(topic)!;
}

/** Each record arrives at its own time, in order, so the two clocks are one. */
export async function pastOfFile(
  { origin, pipeline }: Pick<Kernel, 'origin' | 'pipeline'>,
  read: TimedEvent[],
  subscription: Subscription,
  effort: Effort,
): Promise<Past> {
  const [wanted, hints] = [topicTest(topicsReadBy(subscription)), new Hints([subscription])];
  const make = (init: TimedEvent, sequence: number): TocsinEvent =>
    new TocsinEvent(init, sequence, init.time, 'backtest', { ...origin, isBacktest: true });
  const timing = timingOf(subscription);
  const records = timing ? [] : read;
  if (timing) {
    await effort.each(read, (init) =>
      records.push({
        ...init,
        time: timing(make(init, 0), records.at(-1)?.time ?? 0) ?? records.at(-1)?.time ?? init.time,
      }),
    );
    records.sort((a, b) => a.time - b.time);
  }
  const events: TocsinEvent[] = [];
  await effort.each(records, (init) => {
    hints.see(init);
    if (wanted(init.topic)) events.push(make(init, events.length + 1));
  });
  const from = records[0]?.time ?? pipeline.now();
  const unread = [events];
  return {
    from,
    to: records.at(-1)?.time ?? from,
    provenance: FROM_NO_TOPIC,
    reader: ALL_RIGHTS,
    clock: timesItems(subscription) ? 'event' : 'arrival',
    isHeld: true,
    sample: spreadOver(events),
    read: () => Promise.resolve(unread.pop()),
    notes: () => hints.list('form'),
  };
}
