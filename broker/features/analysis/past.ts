/** The events that a backtest runs over: those of a file, or of the broker's history. */
import { topicsReadBy } from '../../../engine/detection/graph.ts';
import { Hints } from '../../../formats/files/index.ts';
import {
  FROM_NO_TOPIC,
  TocsinEvent,
  joinProvenance,
  listWords,
  plural,
  provenanceOf,
  topicMatches,
  type Provenance,
  type Reader,
  type Subscription,
} from '../../../sdk/internal.ts';
import { scan } from '../../kernel/log/scan.ts';
import { ALL_RIGHTS, type Rights } from '../../kernel/interact/rights.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { Effort } from './effort.ts';
import type { TimedEvent } from './upload.ts';

const MAX_EVENTS = 100_000;
const MAX_BYTES = 32 * 2 ** 20;

export interface Past {
  /** Those on the subscription's topics, in order of arrival. */
  events: TocsinEvent[];
  /** When the clock starts and stops. */
  from: number;
  to: number;
  clock: Subscription['clock'];
  notes: string[];
  /** The broker's topics that they come from. */
  provenance: Provenance;
  /** Whose rights chose them. */
  reader: Reader;
}

export function topicTest(filters: string[]): (topic: string) => boolean {
  const known = new Map<string, boolean>();
  const test = (topic: string): boolean => filters.some((filter) => topicMatches(filter, topic));
  return (topic) => known.get(topic) ?? known.set(topic, test(topic)).get(topic)!;
}

/** Each record arrives at its own time, in order, so the two clocks are one. */
export async function pastOfFile(
  { origin, pipeline }: Pick<Kernel, 'origin' | 'pipeline'>,
  records: TimedEvent[],
  subscription: Subscription,
  effort: Effort,
): Promise<Past> {
  const [wanted, hints] = [topicTest(topicsReadBy(subscription)), new Hints([subscription])];
  const events: TocsinEvent[] = [];
  await effort.each(records, (init) => {
    hints.see(init);
    if (wanted(init.topic))
      events.push(new TocsinEvent(init, events.length + 1, init.time, 'backtest', { ...origin, isBacktest: true }));
  });
  const from = records[0]?.time ?? pipeline.now();
  return {
    events,
    from,
    to: records.at(-1)?.time ?? from,
    provenance: FROM_NO_TOPIC,
    reader: ALL_RIGHTS,
    clock: 'arrival',
    notes: hints.list('form'),
  };
}

/** The newest events on some topics, newest first. `cut` if there were too many. */
export async function newestEvents(
  kernel: Pick<Kernel, 'events'>,
  topics: string[],
  rights: Rights,
  limit: number,
  effort: Effort,
): Promise<{ events: TocsinEvent[]; cut: boolean }> {
  const events: TocsinEvent[] = [];
  let [bytes, cut] = [0, false];
  const take = (whole: TocsinEvent): boolean => {
    const event = whole.expires > whole.arrival && rights.see(whole);
    if (event && !(cut = events.length >= limit || bytes >= MAX_BYTES)) bytes += events[events.push(event) - 1]!.size;
    return !cut;
  };
  await scan(kernel.events, { topics, newestFirst: true }, take, { expected: limit + 1, signal: effort.signal });
  return { events, cut };
}

export async function pastOfHistory(
  kernel: Pick<Kernel, 'events' | 'pipeline'>,
  subscription: Subscription,
  rights: Rights,
  effort: Effort,
): Promise<Past> {
  const filters = topicsReadBy(subscription);
  const to = kernel.pipeline.now();
  const { events, cut } = await newestEvents(kernel, filters, rights, MAX_EVENTS, effort);
  events.reverse();
  const hints = new Hints([subscription]);
  const unheard = new Set(filters);
  await effort.each(events, ({ topic, data, form, headers }) => {
    for (const filter of unheard) if (topicMatches(filter, topic)) unheard.delete(filter);
    // A match's fields, and a body that is one value, are not read by the names in their data.
    if (form !== 'match' && typeof data === 'object') hints.see({ topic, data, form, headers });
  });
  const notes = [
    cut && `Only the newest ${plural(events.length, 'event')} are used.`,
    unheard.size > 0 && `History holds nothing on ${listWords([...unheard])}.`,
    ...hints.list('flags', 'event'),
  ].filter((note) => typeof note === 'string');
  const wholes = events.flatMap(({ provenance, sharing }) => (sharing === 'redacted' ? [] : (provenance ?? [])));
  const provenance = [...new Set(wholes)].reduce(joinProvenance, provenanceOf(filters));
  return { events, provenance, reader: rights, from: events[0]?.arrival ?? to, to, clock: subscription.clock, notes };
}
