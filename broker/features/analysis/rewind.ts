/** A subscription's tree as it stood at some time, or just after some event. */
import { countKeys } from '../../../engine/detection/views.ts';
import { topicsReadBy } from '../../../engine/detection/graph.ts';
import { toMatchEvent } from '../../../engine/detection/match-maker.ts';
import { viewTree } from '../../../engine/detection/tree-view.ts';
import {
  InputError,
  NotFoundError,
  formatTime,
  printShorthand,
  type Input,
  type TocsinEvent,
  type WhyStep,
} from '../../../sdk/internal.ts';
import type { EventRange } from '../../kernel/blocks/protocol.ts';
import type { Caller } from '../../kernel/control/handlers.ts';
import { readSpan } from '../../kernel/control/history-search.ts';
import { seenBy } from '../../kernel/control/past-range.ts';
import type { Position } from '../../kernel/log/event-log.ts';
import { eventAt, findEvent, scan } from '../../kernel/log/scan.ts';
import { BROKER_MARKS, marksOfRun, type RewindPoint } from '../../kernel/subscribe/marks.ts';
import type { Rewound } from './api/index.ts';
import { Rerun, type RunHistory } from './rerun.ts';

const MOST = { keys: 20, steps: 100 };

export async function rewind(
  history: RunHistory,
  asked: Omit<Input<'subscriptions.rewind'>, 'id'>,
  { rights, signal }: Caller,
  earliest = -Infinity,
): Promise<Rewound> {
  const {
    kernel: { events, pipeline },
    entry,
    id,
  } = history;
  const end = { sequence: pipeline.position().sequence, time: pipeline.now() };
  const marks = { topics: [`${marksOfRun(id)}+`], after: (entry.stored.created ?? 0) - 1 };
  async function firstSeen(range: EventRange): Promise<TocsinEvent | undefined> {
    let found: TocsinEvent | undefined;
    await scan(events, range, (each) => !(found = seenBy(rights, each)), { signal, expected: 1 });
    return found;
  }

  /** The last entry that counts, and the time to which the clock then runs. */
  async function findPlace(): Promise<Position & { event?: TocsinEvent }> {
    if (asked.sequence !== undefined) {
      const whole = await eventAt(events, asked.sequence);
      const event = whole && seenBy(rights, whole);
      if (!event)
        throw new NotFoundError(`The event ${asked.sequence} is not in history: it is no longer kept, or never came.`);
      return { sequence: event.sequence, time: event.arrival, event };
    }
    if (asked.at === undefined) throw new InputError('Give a time with at, or an event with sequence.');
    const time = Math.min(end.time, readSpan({ from: asked.at }, end.time).from!);
    const later = await findEvent(events, { from: time + 1, byArrival: true, includesAged: true });
    const laterMark = await findEvent(events, {
      topics: [...marks.topics, `${BROKER_MARKS}+`],
      from: time + 1,
      byArrival: true,
    });
    return {
      sequence: Math.min(later?.sequence ?? Infinity, laterMark?.sequence ?? Infinity, end.sequence + 1) - 1,
      time,
    };
  }

  const { event, ...place } = await findPlace();
  const since = Math.max(earliest, (await findEvent(events, marks))?.arrival ?? entry.stored.saved);
  const frame = {
    since: formatTime(since),
    until: formatTime(end.time),
    at: formatTime(place.time),
    steps: [],
    keys: [],
    keyCount: 0,
    tree: null,
  };
  const after = { sequence: place.sequence + 1, time: place.time };
  const point = place.time < since ? undefined : await history.pointBefore(after);
  if (!point || !history.isOpenTo(rights, point))
    return { ...frame, now: frame.at, caveat: 'That is before any version of it that is kept, or that you may see.' };

  const subscription = history.versionAt(point);
  const topics = topicsReadBy(subscription);
  const opening = earliest > -Infinity && (await findEvent(events, { ...marks, from: earliest, byArrival: true }));
  const previous = await firstSeen({
    topics,
    after: opening ? opening.sequence : entry.stored.created,
    before: place.sequence + Number(!event),
    newestFirst: true,
  });
  const next = await firstSeen({ topics, after: place.sequence });
  const steps: WhyStep[] = [];
  const listener = {
    wants: ({ sequence }: TocsinEvent) => sequence === event?.sequence && steps.length < MOST.steps,
    hear: (step: WhyStep) => void steps.push(step),
  };
  // A mark of a pause has no state. What waits then is what waited when it began.
  let [start, stop]: [RewindPoint | undefined, Position] = [point, after];
  while (start && start.state !== 'running' && start.sequence > 0)
    [start, stop] = [await pipeline.rewinds.find(id, { before: start.sequence }), start];
  const isKnown =
    start?.state === 'running' && start.stored.revision === point.stored.revision && history.isOpenTo(rights, start);
  const from = isKnown ? start! : point;
  const rerun = (await Rerun.open(history, from, from.snapshot(), isKnown ? stop : after, listener))!;
  try {
    const { run, replay, blindBefore } = rerun;
    const isLost =
      !isKnown || (await rerun.read({ from: from.sequence + 1, before: stop.sequence, signal })) !== undefined;
    replay.settle(stop.time);
    const { id: _id, ...attributes } = subscription.root.attributes;
    const own = run.eventClock && run.detection.now > -Infinity ? run.detection.now : place.time;
    return {
      ...frame,
      ...(!isLost && viewTree(run, MOST.keys, asked.key)),
      ...{
        now: formatTime(own),
        keyCount: isLost ? 0 : countKeys(run.detection),
        steps,
        state: point.state,
        revision: point.stored.revision,
      },
      ...{ event: event && toMatchEvent(event), previous: previous?.sequence, next: next?.sequence },
      shorthand: printShorthand({ ...subscription.root, attributes }),
      caveat: isLost
        ? 'What waited then is no longer kept.'
        : blindBefore === undefined
          ? undefined
          : `What waited before ${formatTime(blindBefore)} is no longer kept, so this leaves it out.`,
    };
  } finally {
    rerun.engine.dispose();
  }
}
