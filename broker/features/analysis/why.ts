/** Answers "why?" by replaying history through a traced copy of a subscription. The running one is not touched. */
import { Engine, type Outcome } from '../../../engine/detection/engine.ts';
import { Explainer } from '../../../engine/detection/explainer.ts';
import { topicsReadBy } from '../../../engine/detection/graph.ts';
import type { Position, RewindPoint } from '../../../engine/detection/rewind.ts';
import type { Run } from '../../../engine/detection/run.ts';
import { loadSnapshot } from '../../../engine/detection/snapshot.ts';
import { FROM_NO_TOPIC, TocsinEvent, TopicTree, formatTime, type WhyStep } from '../../../sdk/internal.ts';
import type { Caller } from '../../kernel/control/handlers.ts';
import type { Rights } from '../../kernel/interact/rights.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import { inSlices } from '../../kernel/services/slices.ts';
import type { Explanation } from './api/index.ts';

type Parts = Pick<Kernel, 'identity' | 'limits' | 'origin' | 'pipeline' | 'services' | 'tables'>;

const MAX_STEPS = 200;

interface Plan {
  point?: RewindPoint | undefined;
  end: Position;
  caveat?: string;
}

/** An engine with the broker's services, tables and caps, whose matches reach nobody but `onMatch`. */
export function engineAside(
  { services, limits, tables, origin }: Pick<Kernel, 'limits' | 'origin' | 'services' | 'tables'>,
  storeId: string,
  onMatch: (outcome: Outcome) => void = () => undefined,
): Engine {
  return new Engine({
    ...{ services, tables, storeId, caps: limits, onMatch },
    createEvent: (init, arrival) => new TocsinEvent(init, 0, arrival, '', origin),
    onFault(_run, error) {
      throw error;
    },
  });
}

function planReplay({ pipeline }: Pick<Kernel, 'pipeline'>, run: Run, { sequence }: TocsinEvent): Plan {
  const track = pipeline.rewinds.trackOf(run);
  const now = pipeline.position();
  const supposed = (when: string): Plan => ({
    end: now,
    caveat: `The event came ${when}. This is what would have become of it, had this version run over all of history.`,
  });
  if (!track || sequence > (track.until?.sequence ?? Infinity))
    return supposed('while the subscription was not running');
  if (sequence <= track.from.sequence)
    return supposed(`before ${formatTime(track.from.time)}, when the subscription was last saved or switched on`);
  const point = track.points.findLast(
    (each) => each.sequence < sequence && each.sequence >= pipeline.history.forgottenThrough,
  );
  const caveat = point
    ? undefined
    : 'What waited before the oldest event in history is no longer known, so this leaves it out.';
  return { point, end: track.until ?? now, caveat };
}

function eventsToReplay(
  { pipeline }: Pick<Kernel, 'pipeline'>,
  run: Run,
  target: TocsinEvent,
  { point, end }: Plan,
  rights: Rights,
): TocsinEvent[] {
  const filters = new TopicTree<true>();
  for (const topic of topicsReadBy(run.subscription)) filters.set(topic, true);
  const range = { after: point?.sequence, before: end.sequence + 1 };
  const events = [...pipeline.history.read(range, (topic) => filters.match(topic).length > 0)]
    .filter(({ expires, arrival, sequence }) => sequence !== target.sequence && expires > arrival)
    // History may hold matches from before the subscription was made, which it has never read.
    .flatMap((event) => (rights.covers(event.provenance ?? FROM_NO_TOPIC) ? event : (rights.see(event) ?? [])));
  return [...events, target].sort((a, b) => a.sequence - b.sequence);
}

function* replay(events: TocsinEvent[], engine: Engine, explainer: Explainer): Generator<void> {
  for (const event of events) {
    engine.advance(event.arrival);
    explainer.arrives(event);
    yield engine.accept(event);
  }
}

export async function explainEvent(
  kernel: Parts,
  run: Run,
  target: TocsinEvent,
  { rights, signal }: Caller,
): Promise<Pick<Explanation, 'steps' | 'caveat'>> {
  if (target.expires <= target.arrival) {
    return {
      steps: [
        {
          node: null,
          label: '',
          key: null,
          time: formatTime(target.arrival),
          outcome: 'failed',
          text: 'it had expired when it came',
        },
      ],
    };
  }
  const plan = planReplay(kernel, run, target);
  const events = eventsToReplay(kernel, run, target, plan, rights);
  const engine = engineAside(kernel, kernel.identity.id);
  const steps: WhyStep[] = [];
  let leftOut = 0;
  try {
    engine.advance(plan.point?.time ?? events[0]!.arrival);
    const copy = engine.createRun(run.subscription, run.revision);
    copy.reader = run.reader;
    if (plan.point) loadSnapshot(copy, plan.point.snapshot);
    const explainer = new Explainer(
      copy,
      (event) => event.sequence === target.sequence,
      (_event, step) => {
        // The end matters most, so it is the middle that goes.
        if (steps.push(step) > MAX_STEPS && ++leftOut) steps.splice(MAX_STEPS / 2, 1);
      },
    );
    engine.attach(copy);
    await inSlices(replay(events, engine, explainer), (slice) => (signal?.throwIfAborted(), slice()));
    engine.advance(plan.end.time);
    const { buffer, ahead } = copy.eventClock ?? {};
    const held = [...(buffer?.all() ?? []), ...(ahead?.all() ?? [])].find(
      ({ event }) => event.sequence === target.sequence,
    );
    if (held?.leaves.length) {
      const text = `it waits for the event clock to reach ${formatTime(held.event.time)}`;
      steps.push({ node: null, label: '', key: null, time: formatTime(plan.end.time), outcome: 'waiting', text });
    }
  } finally {
    engine.dispose();
  }
  const caveats = [plan.caveat, leftOut > 0 && `${leftOut} steps in the middle are left out.`].filter(Boolean);
  return { steps, caveat: caveats.join(' ') || undefined };
}
