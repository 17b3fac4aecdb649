import type { Engine, Outcome } from '../../../engine/detection/engine.ts';
import { Explainer } from '../../../engine/detection/explainer.ts';
import { toMatchEvent } from '../../../engine/detection/match-maker.ts';
import { placesOf } from '../../../engine/detection/match-note.ts';
import type { Run } from '../../../engine/detection/run.ts';
import { viewTree } from '../../../engine/detection/tree-view.ts';
import {
  InputError,
  describeSkipped,
  formatTime,
  isRecord,
  stringifyJson,
  type Disposable,
  type Match,
  type Provenance,
  type Subscription,
  type TocsinEvent,
  type WhyStep,
} from '../../../sdk/internal.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { BacktestMatch, BacktestResult, BacktestStep, Explanation } from './api/index.ts';
import type { Effort } from './effort.ts';
import type { Past } from './past.ts';
import { Slots, seriesOf, spanOf, timeOn } from './timeline.ts';
import { engineAside } from '../../kernel/subscribe/engine-aside.ts';

type Parts = Pick<Kernel, 'limits' | 'origin' | 'services' | 'tables'>;

const MAX_MATCHES = 500;
const LONGEST_PREVIEW = 200;
/** Of one step. */
const MOST = { told: 100, matches: 10, places: 50, keys: 20 };

function briefOf({ id, time, key, cleared, fields, events }: Match, step: number): BacktestMatch {
  const last = events.at(-1)?.data ?? {};
  // A record of a file has these two, which the list shows anyway.
  const { time: _time, topic: _topic, ...data } = isRecord(last) ? last : { value: last };
  const preview = stringifyJson(Object.keys(fields).length ? fields : data).slice(0, LONGEST_PREVIEW);
  return { id, time, key, cleared, preview, eventCount: events.length, step };
}

/** One pass through a backtest's events, which can stop after any of them and go on later. */
class Pass {
  /** The step that comes next, or is being taken. */
  step = 0;
  readonly engine: Engine;
  readonly run: Run;
  onMatch?: (outcome: Outcome) => void;
  /** Whose fate is put into words, and who hears it. Only for a pass that is `traced`. */
  listener?: { wants(event: TocsinEvent): boolean; hear(event: TocsinEvent, step: WhyStep): void };
  private readonly explainer: Explainer | undefined;

  constructor(
    kernel: Parts,
    subscription: Subscription,
    private readonly past: Past,
    traced: boolean,
  ) {
    this.engine = engineAside(kernel, 'backtest', (outcome) => this.onMatch?.(outcome));
    try {
      this.engine.advance(past.from);
      this.run = this.engine.createRun({ ...subscription, clock: past.clock }, 1);
      this.run.reader = past.reader;
      this.engine.attach(this.run);
    } catch (error) {
      this.engine.dispose();
      throw error;
    }
    const wants = (event: TocsinEvent): boolean => this.listener?.wants(event) ?? false;
    if (traced) this.explainer = new Explainer(this.run, wants, (event, step) => this.listener?.hear(event, step));
  }

  /** Takes the steps up to and with `last`. It pauses at each deadline too, since any number may lie between two events. */
  *through(last: number): Generator<void> {
    const { engine, past } = this;
    for (; this.step <= last; this.step++) {
      const event = past.events[this.step];
      const time = event?.arrival ?? past.to;
      while (engine.nextWake <= time) yield engine.advance(engine.nextWake);
      engine.advance(time);
      if (event) {
        this.explainer?.arrives(event);
        yield engine.accept(event);
      }
      // No straggler can follow the end, so the newest events need not wait for one.
      else
        while (this.run.eventClock?.buffer.first && engine.nextWake < Infinity) yield engine.advance(engine.nextWake);
    }
  }
}

/** A backtest inside the broker: one subscription and the events that it was tried on, kept so that it can be stepped through. */
export class Trial implements Disposable {
  /** Where the last step ended, so that the next need not begin again. */
  private resting: Pass | undefined;
  private disposed = false;

  constructor(
    private readonly kernel: Parts,
    readonly subscription: Subscription,
    private readonly past: Past,
  ) {}

  get provenance(): Provenance {
    return this.past.provenance;
  }

  async run(plot: string | undefined, effort: Effort): Promise<Omit<BacktestResult, 'id'>> {
    const { past } = this;
    const span = spanOf(past);
    const marks = new Slots(span);
    const matches: { match: Match; step: number }[] = [];
    const pass = new Pass(this.kernel, this.subscription, past, false);
    pass.onMatch = ({ match, event }) => {
      if (!match.cleared) marks.count(event.time);
      matches.push({ match, step: pass.step });
      if (matches.length >= 2 * MAX_MATCHES) matches.splice(0, MAX_MATCHES);
    };
    await this.finish(pass, effort);
    const { counters, detection } = pass.run;
    const { points } = marks;
    const briefs: BacktestMatch[] = [];
    await effort.each(matches.slice(-MAX_MATCHES), ({ match, step }) => briefs.push(briefOf(match, step)));
    return {
      eventCount: past.events.length,
      counters,
      matches: briefs,
      occurred: Object.fromEntries(detection.pattern.nodes.map((n) => [n.source.id, detection.occurrences[n.index]!])),
      timeline: {
        ...{ from: span.from, to: Math.max(span.to, points.at(-1)?.[0] ?? -Infinity), matches: points },
        ...(await seriesOf(past, pass.run, plot, effort)),
      },
      notes: [...past.notes, ...pass.run.skipped.list().map(describeSkipped)],
    };
  }

  stepNearest(time: number): number {
    const { past } = this;
    const distance = (step: number): number => Math.abs(timeOn(past, past.events[step]!) - time);
    return past.events.reduce((best, _, step) => (distance(step) < distance(best) ? step : best), 0);
  }

  async step(step: number, effort: Effort): Promise<BacktestStep> {
    const event = step === this.past.events.length ? undefined : this.eventAt(step);
    const pass = this.takePass(step);
    const [told, matches]: [BacktestStep['told'], BacktestStep['matches']] = [[], []];
    try {
      await effort.run(pass.through(step - 1));
      pass.listener = {
        wants: (about) => told.length < (about === event ? 2 : 1) * MOST.told,
        hear: (about, said) => told.push({ ...said, event: about.id, own: about === event }),
      };
      pass.onMatch = ({ match: { events: _events, ...match }, event }) => {
        if (matches.length < MOST.matches)
          matches.push({ ...match, places: placesOf(event, this.subscription).slice(-MOST.places) });
      };
      await effort.run(pass.through(step));
    } catch (error) {
      pass.engine.dispose();
      throw error;
    }
    const { run, engine } = pass;
    const now = formatTime(run.eventClock && run.detection.now > -Infinity ? run.detection.now : engine.now);
    const { tree } = viewTree(run, MOST.keys);
    this.rest(pass);
    return { step, now, event: event && toMatchEvent(event), told, matches, keyed: this.subscription.keyed, tree };
  }

  async why(step: number, effort: Effort): Promise<Explanation> {
    const event = this.eventAt(step);
    const steps: WhyStep[] = [];
    const pass = new Pass(this.kernel, this.subscription, this.past, true);
    pass.listener = {
      wants: (about) => about === event && steps.length <= MOST.told,
      hear: (_about, said) => steps.push(said),
    };
    await this.finish(pass, effort);
    const caveat = steps.length > MOST.told ? `Only the first ${MOST.told} steps are told.` : undefined;
    return { event: toMatchEvent(event), steps: steps.slice(0, MOST.told), places: [], caveat };
  }

  dispose(): void {
    this.disposed = true;
    this.resting?.engine.dispose();
  }

  private eventAt(step: number): TocsinEvent {
    const { events } = this.past;
    if (step < events.length) return events[step]!;
    throw new InputError(`There is no event at step ${step}: the backtest has ${events.length}, counted from 0.`);
  }

  private finish(pass: Pass, effort: Effort): Promise<void> {
    return effort.run(pass.through(this.past.events.length)).finally(() => pass.engine.dispose());
  }

  private takePass(step: number): Pass {
    const { resting } = this;
    this.resting = undefined;
    if (resting && resting.step <= step) return resting;
    resting?.engine.dispose();
    return new Pass(this.kernel, this.subscription, this.past, true);
  }

  private rest(pass: Pass): void {
    pass.listener = pass.onMatch = undefined;
    if (this.disposed || this.resting) pass.engine.dispose();
    else this.resting = pass;
  }
}
