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
import { searchArchive } from '../../kernel/extension.ts';
import { ALL_RIGHTS, type Rights } from '../../kernel/interact/rights.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { Effort } from './effort.ts';
import type { TimedEvent } from './upload.ts';

const MAX_EVENTS = 100_000;
const MAX_BYTES = 32 * 2 ** 20;
/** History may not be added to while it is read, so it is read in stretches of this many sequence numbers. */
const STRETCH = 1000;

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

/** The newest events on some topics, from memory and then from disk, newest first. `cut` if there were too many. */
export async function newestEvents(
  { pipeline, extensions, identity }: Pick<Kernel, 'extensions' | 'identity' | 'pipeline'>,
  filters: string[],
  rights: Rights,
  limit: number,
  effort: Effort,
): Promise<{ events: TocsinEvent[]; fromDisk: number; cut: boolean }> {
  const { history } = pipeline;
  const wanted = topicTest(filters);
  const events: TocsinEvent[] = [];
  let bytes = 0;
  let before = identity.events.last + 1;
  const isFull = (): boolean => events.length >= limit || bytes >= MAX_BYTES;
  function* fromMemory(): Generator<void> {
    for (let oldest; (oldest = history.oldest) !== undefined && before > oldest; yield) {
      const range = { after: Math.max(oldest, before - STRETCH) - 1, before, newestFirst: true };
      for (const whole of history.read(range, wanted)) {
        const event = rights.see(whole);
        if (!event) continue;
        if (isFull()) return;
        bytes += event.size;
        if (event.expires > event.arrival) events.push(event);
      }
      before = range.after + 1;
    }
  }
  await effort.run(fromMemory());
  const search = { before, limit: limit - events.length, now: pipeline.now() };
  const fits = (event: TocsinEvent): boolean =>
    wanted(event.topic) && rights.maySee(event) && event.expires > event.arrival && (bytes += event.size) < MAX_BYTES;
  const older = new Map<number, TocsinEvent>();
  for (const topic of filters)
    for (const event of isFull() ? [] : await searchArchive(extensions, { ...search, topic }, fits))
      older.set(event.sequence, rights.see(event)!);
  const fromDisk = [...older.values()].sort((a, b) => b.sequence - a.sequence).slice(0, search.limit);
  for (const event of fromDisk) events.push(event);
  return { events, fromDisk: fromDisk.length, cut: isFull() };
}

export async function pastOfHistory(
  kernel: Pick<Kernel, 'extensions' | 'identity' | 'pipeline'>,
  subscription: Subscription,
  rights: Rights,
  effort: Effort,
): Promise<Past> {
  const filters = topicsReadBy(subscription);
  const to = kernel.pipeline.now();
  const { events, fromDisk, cut } = await newestEvents(kernel, filters, rights, MAX_EVENTS, effort);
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
    fromDisk > 0 &&
      filters.length > 1 &&
      `The oldest ${plural(fromDisk, 'event')} come from disk, which has only the topics that are kept.`,
    unheard.size > 0 && `History holds nothing on ${listWords([...unheard])}.`,
    ...hints.list('flags', 'event'),
  ].filter((note) => typeof note === 'string');
  const wholes = events.flatMap(({ provenance, sharing }) => (sharing === 'redacted' ? [] : (provenance ?? [])));
  const provenance = [...new Set(wholes)].reduce(joinProvenance, provenanceOf(filters));
  return { events, provenance, reader: rights, from: events[0]?.arrival ?? to, to, clock: subscription.clock, notes };
}
