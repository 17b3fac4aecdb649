/** Finds the part of the event log that a backtest, or a warm-up, is of. */
import { formatTime, plural, type TocsinEvent } from '../../../sdk/internal.ts';
import type { EventRange } from '../blocks/protocol.ts';
import { shortestAge } from '../blocks/retention.ts';
import { lacksOf, readSpan } from './history-search.ts';
import type { Rights } from '../interact/rights.ts';
import type { Kernel } from '../kernel.ts';
import { findEvent, scan } from '../log/scan.ts';
import { BROKER_MARKS, type BrokerNote } from '../subscribe/marks.ts';

type Parts = Pick<Kernel, 'events' | 'pipeline'>;

export interface Wanted {
  from?: string | undefined;
  to?: string | undefined;
  last?: number | undefined;
}

export interface PastRange {
  /** When the clock starts and stops. */
  from: number;
  to: number;
  /** Sequence numbers, since times of arrival are out of order where the clock was set. */
  after: number;
  before: number;
  notes: string[];
}

/** The event as a subscription of this caller's would get it, if at all. */
export const seenBy = (rights: Rights, event: TocsinEvent): TocsinEvent | undefined =>
  event.expires > event.arrival ? rights.see(event) : undefined;

/** Before this, one of the filters has lost all its events, and their absence would make matches that never were. */
async function heardSince({ events, pipeline }: Parts, topics: string[]): Promise<number> {
  let since = -Infinity;
  for (const topic of topics) {
    const [trimmed] = await events.gaps([topic]);
    const aged = pipeline.now() - shortestAge(events.retention, [topic]);
    const whole = Math.max(aged, trimmed.last ? trimmed.until + 1 : -Infinity);
    const oldest = await findEvent(events, { topics: [topic] });
    since = Math.max(since, Math.min(whole, oldest?.arrival ?? Infinity));
  }
  return since;
}

/** The mark of a downtime has the time at which that began, so one in which a range begins lies before the range. */
async function upSince({ events }: Parts, after: number): Promise<number> {
  const range = { topics: [`${BROKER_MARKS}+`], before: after + 1, newestFirst: true };
  const note = (await findEvent(events, range))?.native as BrokerNote | undefined;
  return note && 'until' in note ? note.until : -Infinity;
}

/** @param marks The filters of the marks that are read along with the events. */
export async function findRange(
  kernel: Parts,
  topics: string[],
  marks: string[],
  { last, ...span }: Wanted,
  rights: Rights,
  signal: AbortSignal | undefined,
): Promise<PastRange> {
  const { events, pipeline } = kernel;
  const [now, newest] = [pipeline.now(), pipeline.position().sequence];
  const asked = readSpan(span, now);
  const isSeen = (event: TocsinEvent): boolean => !!seenBy(rights, event);
  async function find(range: EventRange, wanted: typeof isSeen = () => true): Promise<TocsinEvent | undefined> {
    let found: TocsinEvent | undefined;
    const visit = (event: TocsinEvent): boolean => !(wanted(event) && (found = event));
    await scan(events, { ...range, byArrival: true }, visit, { signal, expected: 1 });
    return found;
  }
  const all = [...topics, ...marks];

  let [to, before] = [now, newest + 1];
  if (asked.to !== undefined && asked.to < now) {
    to = asked.to;
    const final = await find({ topics, to, newestFirst: true });
    before = (await find({ topics: all, after: final?.sequence, from: to }))?.sequence ?? before;
  }

  const since = await heardSince(kernel, topics);
  const earliest = Math.max(asked.from ?? -Infinity, since);
  const first = await find({ topics, from: earliest, before }, isSeen);
  // Nothing was heard before the broker's first start, and that is no silence. A hidden event must not date it.
  const birth = async (): Promise<number> =>
    (await find({ includesAged: true }, (event) => !!rights.see(event)))?.arrival ?? now;
  let from = asked.from === undefined ? (first?.arrival ?? to) : Math.max(earliest, await birth());
  let after =
    ((await find({ topics: all, from: Math.min(from, first?.arrival ?? to), before }))?.sequence ?? before) - 1;
  from = Math.min(Math.max(from, await upSince(kernel, after)), first?.arrival ?? to);

  const notes: string[] = [];
  let [count, oldest, isCut] = [0, first, false];
  const take = (event: TocsinEvent): boolean => {
    if (isSeen(event) && !(isCut = ++count > last!)) oldest = event;
    return !isCut;
  };
  if (last)
    await scan(events, { topics, after, before, newestFirst: true }, take, {
      signal,
      expected: last + 1,
    });
  if (isCut) {
    [from, after] = [oldest!.arrival, oldest!.sequence - 1];
    notes.push(`Only the newest ${plural(last!, 'event')} are used, from ${formatTime(from)} on.`);
  }
  const lacks = await lacksOf(kernel, { topics, before, to: asked.to, from: isCut ? from : asked.from });
  notes.push(...lacks.notes);
  if (!isCut && since > (asked.from ?? -Infinity) && (await find({ topics, to: since, from: asked.from }, isSeen)))
    notes.push(`It begins at ${formatTime(from)}, since history lacks some of its topics before that.`);
  return { from, to, after, before, notes };
}
