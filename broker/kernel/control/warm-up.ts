/** Starts a subscription from the past: it runs over the log first, and tells nobody of what it finds there. */
import { topicsReadBy } from '../../../engine/detection/graph.ts';
import { Replay } from '../../../engine/detection/replay.ts';
import { zeroCounters, type Run } from '../../../engine/detection/run.ts';
import { saveSnapshot, type Snapshot } from '../../../engine/detection/snapshot.ts';
import { ConflictError, formatTime, topicMatches } from '../../../sdk/internal.ts';
import type { Output, Subscription, TocsinEvent } from '../../../sdk/internal.ts';
import type { Kernel } from '../kernel.ts';
import { scan } from '../log/scan.ts';
import { engineAside } from '../subscribe/engine-aside.ts';
import { BROKER_MARKS, applyBrokerMark } from '../subscribe/marks.ts';
import type { Caller } from './handlers.ts';
import { findRange } from './past-range.ts';

export type WarmUpParts = Pick<Kernel, 'cluster' | 'events' | 'limits' | 'origin' | 'pipeline' | 'services' | 'tables'>;
export type Warmed = NonNullable<Output<'subscriptions.put'>['warmed']>;

/** It reads the log until it is this close to the present, or has tried so often. The rest it takes as it comes. */
const [NEAR, MAX_ROUNDS] = [10_000, 5];

/** Nobody was told of its matches, so none of them may hold a later one back, or be followed by its end. */
function untold(run: Run): Snapshot {
  const { head, keys } = saveSnapshot(run);
  return {
    head: { ...head, counters: zeroCounters(), lastMatch: undefined },
    keys: keys.map((key) => ({ ...key, marks: undefined })),
  };
}

/** @param store Called between two events, with the state that has seen every event so far. */
export async function warmUp<Result>(
  kernel: WarmUpParts,
  subscription: Subscription,
  from: string,
  { rights, signal }: Caller,
  store: (snapshot: Snapshot, warmed: Warmed) => Result,
): Promise<Result> {
  const { events, pipeline } = kernel;
  if (kernel.cluster) throw new ConflictError('A cluster cannot start a subscription from the past. Save it without.');
  const topics = topicsReadBy(subscription);
  const marks = `${BROKER_MARKS}+`;
  const { from: start, after: first, notes } = await findRange(kernel, topics, [marks], { from }, rights, signal);
  const engine = engineAside(kernel, 'warm-up');
  const live: TocsinEvent[] = [];
  let tapping: { dispose(): void } | undefined;
  try {
    engine.advance(start);
    const run = Object.assign(engine.createRun(subscription, 0), { reader: rights });
    engine.attach(run);
    const replay = new Replay(engine);
    const take = (event: TocsinEvent): void =>
      event.topic.startsWith(BROKER_MARKS) ? applyBrokerMark(event, replay, engine) : replay.take(event);
    const range = { topics: [...topics, marks] };
    for (let round = 1, after = first; !tapping; round++) {
      const last = pipeline.position().sequence;
      if (last - after <= NEAR || round === MAX_ROUNDS)
        tapping = pipeline.tap.listen(
          (event) => topics.some((it) => topicMatches(it, event.topic)) && live.push(event),
        );
      await scan(events, { ...range, after, before: last + 1 }, take, { signal });
      after = last;
    }
    return pipeline.between(() => {
      live.forEach(take);
      replay.finish(pipeline.now());
      const { events, matches } = run.counters;
      return store(untold(run), { from: formatTime(start), events, matches, notes });
    });
  } finally {
    tapping?.dispose();
    engine.dispose();
  }
}
