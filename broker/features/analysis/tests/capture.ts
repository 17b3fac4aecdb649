/** Makes a test from history: the fewest of a key's latest events that do again what happened. */
import { topicsReadBy } from '../../../../engine/detection/graph.ts';
import { readNote } from '../../../../engine/detection/match-note.ts';
import { Tables } from '../../../../engine/detection/tables.ts';
import {
  ConflictError,
  expressionsOf,
  formatDuration,
  formatTime,
  isRecord,
  partsOf,
  stringifyJson,
  toData,
  topicMatches,
} from '../../../../sdk/internal.ts';
import type { Data, Match, Subscription, TocsinEvent, TriedMatch, WhyStep } from '../../../../sdk/internal.ts';
import { seenBy } from '../../../kernel/control/past-range.ts';
import type { Rights } from '../../../kernel/interact/rights.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import { scan } from '../../../kernel/log/scan.ts';
import type { Entry } from '../../../kernel/subscribe/manager.ts';
import type { Effort } from '../effort.ts';
import { PastTables } from '../past-tables.ts';
import { expectationOf } from './failure.ts';
import type { Test, TestEvent } from './format.ts';
import { play, type Stage } from './play.ts';
import { Timeline } from './timeline.ts';

export type CaptureParts = Pick<Kernel, 'events' | 'limits' | 'pipeline' | 'services' | 'tables'>;

/** A longer test would be of no use to read. */
const MAX_EVENTS = 500;
const SECONDS = 5;

/** Notes the rows that are looked up, so that a test need not bring a whole table. */
class WatchedTables extends Tables {
  readonly read = new Map<string, Set<string>>();

  override lookup(name: string, key: string, column: string): ReturnType<Tables['lookup']> {
    this.read.set(name, (this.read.get(name) ?? new Set<string>()).add(key.trim()));
    return super.lookup(name, key, column);
  }

  /** A table has at least one row, which names its columns. */
  rowsOf(name: string, key: string | null): Record<string, string>[] {
    const { columns, rows } = this.get(name)!;
    const wanted = rows.filter(([own = '']) => own.trim() === key || this.read.get(name)?.has(own.trim()));
    return (wanted.length ? wanted : rows.slice(0, 1)).map((row) =>
      Object.fromEntries(columns.map((column, at) => [column, row[at]!])),
    );
  }
}

function bodyOf(event: TocsinEvent): Pick<TestEvent, 'data' | 'body' | 'type'> {
  const { data, form, contentType, body } = event;
  const typed = (names: string[]): Record<string, Data> =>
    Object.fromEntries(names.map((name) => [name, toData(event.field(name))]));
  // A subscription reads a match's fields beside its own names.
  if (form === 'match' && isRecord(data)) return { data: { ...data, ...typed(Object.keys(data.fields as object)) } };
  if (form === 'untyped' && isRecord(data)) return { data: typed(Object.keys(data)) };
  const text = new TextDecoder().decode(body);
  if (!body.length) return {};
  return /^\s*[[{]/.test(text) && !event.fault
    ? { data }
    : text.includes('\uFFFD')
      ? { data }
      : { body: text, type: contentType };
}

/** With only those of its properties that the subscription can tell. */
function writerFor(subscription: Subscription): (event: TocsinEvent, start: number) => TestEvent {
  const parts = expressionsOf(subscription).flatMap(([, expressions]) => expressions.flatMap(partsOf));
  const reads = (name: string): boolean => parts.some((part) => part.kind === 'property' && part.name === name);
  return (event, start) => {
    const { topic, arrival, time, source, priority, retained } = event;
    const headers = Object.entries(event.headers).map(([name]) => [name, toData(event.field(name))] as const);
    return {
      ...{ at: formatDuration(arrival - start), topic, ...bodyOf(event) },
      ...(headers.length && { headers: Object.fromEntries(headers) as TestEvent['headers'] }),
      ...(time !== arrival && subscription.clock === 'event' && { time: formatTime(time) }),
      ...(reads('id') && { id: event.ownId }),
      ...(reads('source') && { source }),
      ...(reads('priority') && { priority }),
      ...(reads('retained') && { retained }),
    };
  };
}

const gistOf = ({ time, key, cleared, topic, fields, events }: Match): string =>
  stringifyJson([time, key, !!cleared, topic, fields, events.length]);
const fateOf = (steps: WhyStep[]): string =>
  steps.flatMap(({ node, outcome }) => (node === null ? [] : `${node} ${outcome}`)).join();

/** @param steps What became of the `target`, unless it is a match of this subscription. */
export async function captureTest(
  kernel: CaptureParts,
  { stored, subscription, run }: Entry,
  target: TocsinEvent,
  steps: WhyStep[] | undefined,
  rights: Rights,
  effort: Effort,
): Promise<Test> {
  if (!subscription || !run) throw new ConflictError('The subscription cannot run now, so no test can be made of it.');
  const match = steps ? undefined : (target.data as unknown as Match);
  const key = match ? match.key : (steps!.find((step) => step.key !== null)?.key ?? null);
  const isOnEventClock = subscription.clock === 'event';
  const end = Math.max(target.arrival, ...(isOnEventClock ? [] : (steps ?? []).map(({ time }) => Date.parse(time))));
  const isOfKey = (event: TocsinEvent): boolean =>
    event.sequence === target.sequence ||
    run.detection.pattern.leaves.some(
      ({ source, keyOf }) =>
        topicMatches(source.topic, event.topic) && (!keyOf || !!source.each || keyOf(event) === key),
    );

  /** Newest first. */
  const events: TocsinEvent[] = [];
  const visit = (whole: TocsinEvent): boolean => {
    const event = readNote(whole) && whole.source === target.source && match ? undefined : seenBy(rights, whole);
    return !event || !isOfKey(event) || events.push(event) < MAX_EVENTS;
  };
  const range = { topics: topicsReadBy(subscription), newestFirst: true };
  const bound = match || end === target.arrival ? { before: target.sequence + 1 } : { to: end + 1, byArrival: true };
  await scan(kernel.events, { ...range, ...bound }, visit, { signal: effort.signal, seconds: SECONDS, expected: 100 });
  if (!match && !events.some(({ sequence }) => sequence === target.sequence) && events.length < MAX_EVENTS)
    events.unshift(target);

  const past = new PastTables(kernel, [subscription]);
  await past.moveTo(target.sequence);
  const write = writerFor(subscription);

  /** Undefined unless the newest so many do it again. With none, `wait` is how long before the match the clock starts. */
  async function attempt(count: number, wait = 0): Promise<{ test: Test; matches: TriedMatch[] } | undefined> {
    const taken = events.slice(0, count).reverse();
    const start = taken[0]?.arrival ?? end - wait;
    const draft = {
      name: '',
      start: formatTime(start),
      events: taken.map((event) => write(event, start)),
      until: formatDuration(end - start),
      matches: [],
    };
    const timeline = new Timeline(draft, undefined, (_path, message) => new ConflictError(message));
    const tables = new WatchedTables(past.tables);
    const stage: Stage = {
      ...{ services: kernel.services, caps: kernel.limits, tables, isLive: true },
      sources: [{ text: stored.xml, fallbackId: stored.id }],
    };
    const [position, heard] = [taken.findIndex(({ sequence }) => sequence === target.sequence) + 1, [] as WhyStep[]];
    const { matches } = await effort.finish(
      play(stage, timeline, {
        wanted: ({ sequence }) => sequence === position,
        onStep: (_event, step) => heard.push(step),
        onPlaces: () => undefined,
      }),
    );
    if (match ? !matches.some((each) => gistOf(each) === gistOf(match)) : fateOf(heard) !== fateOf(steps!))
      return undefined;
    const rows = past.tables.names.map((name) => [name, tables.rowsOf(name, key)] as const);
    const { name, start: _start, ...rest } = draft;
    const expected = matches.map((each) => expectationOf(each, timeline));
    return {
      matches,
      test: {
        name,
        start: draft.start,
        ...(rows.length && { tables: Object.fromEntries(rows) }),
        ...rest,
        matches: expected,
      },
    };
  }

  // A silence of a key that was never heard counts from the start.
  const waits = subscription.nodes.flatMap((node) =>
    node.kind === 'operator' && typeof node.settings.for === 'number' ? node.settings.for : [],
  );
  let found: Awaited<ReturnType<typeof attempt>>;
  for (const wait of match?.events.length === 0 ? waits : []) found ??= await attempt(0, wait);
  const least = Math.max(
    1,
    events.findIndex(({ sequence }) => sequence === target.sequence) + 1,
    match?.events.length ?? 0,
  );
  for (
    let count = least;
    !found && count < 1.2 * events.length + 1;
    count = Math.max(count + 1, Math.floor(count * 1.2))
  )
    found = await attempt(count);
  if (!found)
    throw new ConflictError(
      `The last ${MAX_EVENTS} events that history has of it do not do that again. It may rest on older ones, on a pause, or on an earlier version of the subscription.`,
    );
  const what = match ? (match.cleared ? 'the end' : 'the match') : `what became of ${target.topic}`;
  return {
    ...found.test,
    name: `${what}${key === null ? '' : ` for ${key}`} at ${match?.time ?? formatTime(target.arrival)}`,
  };
}
