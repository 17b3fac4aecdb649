import {
  InputError,
  describeDuration,
  formatTime,
  parseDuration,
  quote,
  readTime,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import type { EventRange } from '../blocks/protocol.ts';
import { shortestAge } from '../blocks/retention.ts';
import { checkTopicFilter } from '../interact/session.ts';
import type { Kernel } from '../kernel.ts';
import { scan } from '../log/scan.ts';
import { readCondition } from './event-views.ts';
import type { Caller } from './handlers.ts';

/** A range of just the age that is kept has slipped past it by the time it is searched, which is not worth a note. */
const SLACK = 60_000;

export interface Choice {
  topic: string;
  when?: string | undefined;
  source?: string | undefined;
  after?: number | undefined;
  before?: number | undefined;
  from?: string | undefined;
  to?: string | undefined;
  order?: 'newest' | 'oldest';
  seconds: number;
}

export interface Searched {
  newest: number;
  forgotten: number;
  notes: string[];
  /** Present if its time ran out. */
  next: number | undefined;
}

/** A time as a caller writes it: ISO 8601, an epoch number, or how long ago. `name` is for a refusal. */
export function readMoment(text: string, name: string, now: number): number;
export function readMoment(text: string | undefined, name: string, now: number): number | undefined;
export function readMoment(text: string | undefined, name: string, now: number): number | undefined {
  if (text === undefined) return undefined;
  try {
    // As an epoch number it would be in the first days of 1970, so its unit was forgotten.
    if (/^[1-9]\d{0,4}$/.test(text)) return now - parseDuration(text);
    // In a query, the plus of an offset that was not escaped comes as a space.
    return readTime(text.replace(/(?<=T.*) (?=\d\d:?\d\d$)/, '+')) ?? now - parseDuration(text.replace(/^-/, ''));
  } catch {
    throw new InputError(
      `${name} is ${quote(text)}, which is no time. Write one as 2026-03-01T08:00Z, or how long ago, as 2h.`,
    );
  }
}

export function readSpan(given: Pick<Choice, 'from' | 'to'>, now: number): Pick<EventRange, 'from' | 'to'> {
  const [from, to] = [readMoment(given.from, 'from', now), readMoment(given.to, 'to', now)];
  if (from !== undefined && to !== undefined && from > to)
    throw new InputError(`from, ${formatTime(from)}, is after to, ${formatTime(to)}. Swap them.`);
  return { from, to };
}

/** What a range lacks, in words, and up to which sequence number it has been trimmed. */
export async function lacksOf(
  { events, pipeline }: Pick<Kernel, 'events' | 'pipeline'>,
  { topics, after = 0, before = Infinity, from, to = Infinity }: EventRange & { topics: readonly string[] },
): Promise<Pick<Searched, 'forgotten' | 'notes'>> {
  const gaps = await events.gaps(topics);
  const age = shortestAge(events.retention, topics);
  const notes = gaps
    .filter(({ first, last, since, until }) => last > after && first < before && until >= (from ?? 0) && since < to)
    .map(({ first, since, until }) =>
      first === 0
        ? `Some events from up to ${formatTime(until)} are no longer kept.`
        : `Some events from ${formatTime(since)} to ${formatTime(until)} could not be kept.`,
    );
  if (age === 0) notes.push('No history is kept for some or all of these topics.');
  else if (from !== undefined && from < pipeline.now() - age - SLACK)
    notes.push(`Events are kept for ${describeDuration(age)}.`);
  return { forgotten: gaps[0].last, notes: [...new Set(notes)] };
}

/** Shows `take` the events that fit, as the caller may have them, until it gives false. */
export async function searchHistory(
  kernel: Pick<Kernel, 'events' | 'pipeline'>,
  { topic, when, source, after, before = Infinity, order, seconds, ...span }: Choice,
  { rights, signal }: Caller,
  expected: number | undefined,
  take: (event: TocsinEvent) => boolean,
): Promise<Searched> {
  const { pipeline, events } = kernel;
  checkTopicFilter(topic);
  const condition = readCondition(when);
  const meets = condition ? pipeline.engine.repository.condition(condition) : () => true;
  const newest = pipeline.position().sequence;
  const range = {
    ...{ topics: [topic], after, before: Math.min(before, newest + 1), newestFirst: order !== 'oldest' },
    ...readSpan(span, pipeline.now()),
  };
  let reached: number | undefined;
  const visit = (whole: TocsinEvent): boolean => {
    const event = (source ?? whole.source) === whole.source && rights.mayReadTopic(whole.topic) && rights.see(whole);
    if (!event || !meets(event) || take(event)) return true;
    reached = whole.sequence;
    return false;
  };
  const next = await scan(events, range, visit, { signal, seconds, expected });
  // Only what lies in the part that was read can be missing from the answer.
  const read = {
    ...range,
    [range.newestFirst ? 'after' : 'before']: reached ?? next ?? (range.newestFirst ? after : before),
  };
  const { forgotten, notes } = await lacksOf(kernel, read);
  if (next !== undefined) notes.push(`The search stopped after ${describeDuration(seconds * 1000)}, before its end.`);
  return { newest, forgotten, notes, next };
}
