import { toMatchEvent } from '../../../engine/detection/match-maker.ts';
import { placesOf } from '../../../engine/detection/match-note.ts';
import { viewTree } from '../../../engine/detection/tree-view.ts';
import { InputError, TocsinEvent, formatTime, isRecord, plural, stringifyJson } from '../../../sdk/internal.ts';
import type { Disposable, Match, Provenance, Subscription, WhyStep } from '../../../sdk/internal.ts';
import { withActions } from '../../kernel/notify/action-trial.ts';
import type { AsideParts } from '../../kernel/subscribe/engine-aside.ts';
import type { BacktestMatch, BacktestResult, BacktestStep, Explanation, FieldSamples } from './api/index.ts';
import type { Effort } from './effort.ts';
import { Pass } from './pass.ts';
import type { Past } from './past.ts';
import { Sweep } from './sweep.ts';
import { Tape } from './tape.ts';
import { Plotter, timeOn } from './timeline.ts';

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

/** A traced pass over a part of the tape, and the index of the entry that it takes next. */
interface Playback {
  pass: Pass;
  part: Tape['part'];
  index: number;
}

/** A backtest inside the broker: what it has found, and its newest events, kept so that they can be stepped through. */
export class Trial implements Disposable {
  private readonly sweep: Sweep;
  private readonly tape: Tape;
  private readonly plotter: Plotter;
  private readonly matches: { match: Match; step: number }[] = [];
  /** The first match of each step that has one, for as long as the tape has that step. */
  private stops: { step: number; match: string }[] = [];
  /** Where the last step ended, so that the next need not begin again. */
  private resting: Playback | undefined;
  private disposed = false;

  /** @param fields Those of the past's sample. */
  constructor(
    private readonly kernel: AsideParts,
    readonly subscription: Subscription,
    private readonly past: Past,
    fields: FieldSamples[],
    plot: string | undefined,
  ) {
    const { pass } = (this.sweep = new Sweep(kernel, [subscription], past));
    this.tape = new Tape(past);
    this.plotter = new Plotter(past, pass.run, fields, plot);
    this.sweep.take = (entry) => {
      if (entry instanceof TocsinEvent) this.plotter.see(entry);
      return this.tape.record(entry, pass);
    };
    pass.onMatch = ({ match, event }) => {
      if (!match.cleared) this.plotter.mark(event.time);
      if (this.stops.at(-1)?.step !== pass.step) this.stops.push({ step: pass.step, match: match.id });
      if (this.matches.push({ match, step: pass.step }) >= 2 * MAX_MATCHES) this.matches.splice(0, MAX_MATCHES);
    };
  }

  get provenance(): Provenance {
    return this.past.provenance;
  }

  /** Goes on for up to so long, and gives all that it has found since its start. */
  async run(seconds: number, effort: Effort): Promise<Omit<BacktestResult, 'id'>> {
    this.dropResting();
    await this.sweep.advance(seconds, effort);
    const { progress, pass } = this.sweep;
    const { detection } = pass.run;
    const firstStep = this.tape.part.start.taken;
    this.stops = this.stops.filter(({ step }) => step >= firstStep);
    const result = {
      ...{ ...progress, firstStep, timeline: this.plotter.timeline, matches: [] as BacktestMatch[] },
      counters: { ...pass.run.counters },
      occurred: Object.fromEntries(detection.pattern.nodes.map((n) => [n.source.id, detection.occurrences[n.index]!])),
    };
    await effort.each(this.matches.slice(-MAX_MATCHES), ({ match, step }) => result.matches.push(briefOf(match, step)));
    return result;
  }

  stepNearest(time: number): number {
    const events = this.events();
    const distance = (index: number): number => Math.abs(timeOn(this.past, events[index]!) - time);
    const nearest = events.reduce((best, _, index) => (distance(index) < distance(best) ? index : best), 0);
    return this.tape.part.start.taken + nearest;
  }

  async step(step: number, effort: Effort): Promise<BacktestStep> {
    const event = step === this.sweep.eventCount ? undefined : this.eventAt(step);
    const playback = this.playbackFor(step);
    const { pass } = playback;
    const [told, matches]: [BacktestStep['told'], BacktestStep['matches']] = [[], []];
    try {
      await effort.run(this.through(playback, step - 1));
      pass.listener = {
        wants: (about) => told.length < (about === event ? 2 : 1) * MOST.told,
        hear: (about, said) => told.push({ ...said, event: about.id, own: about === event }),
      };
      pass.onMatch = ({ match: whole, notify, event }) => {
        const { events: _events, ...match } = withActions(whole, notify);
        if (matches.length < MOST.matches)
          matches.push({ ...match, places: placesOf(event, this.subscription).slice(-MOST.places) });
      };
      await effort.run(this.through(playback, step));
    } catch (error) {
      pass.engine.dispose();
      throw error;
    }
    const { run, engine } = pass;
    const now = formatTime(run.eventClock && run.detection.now > -Infinity ? run.detection.now : engine.now);
    const { tree } = viewTree(run, MOST.keys);
    this.rest(playback);
    const [previous, next] = [
      this.stops.findLast((stop) => stop.step < step),
      this.stops.find((stop) => stop.step > step),
    ];
    return {
      step,
      now,
      event: event && toMatchEvent(event),
      told,
      matches,
      previous,
      next,
      keyed: this.subscription.keyed,
      tree,
    };
  }

  async why(step: number, effort: Effort): Promise<Explanation> {
    const event = this.eventAt(step);
    const steps: WhyStep[] = [];
    const playback = this.newPlayback();
    const { pass } = playback;
    pass.listener = {
      wants: (about) => about === event && steps.length <= MOST.told,
      hear: (_about, said) => steps.push(said),
    };
    await effort.run(this.through(playback, this.sweep.eventCount)).finally(() => pass.engine.dispose());
    const caveat = steps.length > MOST.told ? `Only the first ${MOST.told} steps are told.` : undefined;
    return { event: toMatchEvent(event), steps: steps.slice(0, MOST.told), places: [], caveat };
  }

  dispose(): void {
    this.disposed = true;
    this.dropResting();
    this.sweep.dispose();
  }

  private events(): TocsinEvent[] {
    return this.tape.part.entries.filter((entry) => entry instanceof TocsinEvent);
  }

  private eventAt(step: number): TocsinEvent {
    const [first, count] = [this.tape.part.start.taken, this.sweep.eventCount];
    if (step >= count)
      throw new InputError(`There is no event at step ${step}: the backtest has ${count}, counted from 0.`);
    if (step >= first) return this.events()[step - first]!;
    throw new InputError(
      `Only the last ${plural(count - first, 'event')} can be stepped through. Run the backtest on a range that ends sooner.`,
    );
  }

  /** Takes the steps up to and with `last`. */
  private *through(playback: Playback, last: number): Generator<void> {
    const { pass, part } = playback;
    while (pass.taken <= last && playback.index < part.entries.length)
      yield yield* pass.take(part.entries[playback.index++]!);
    if (pass.taken <= last) yield* pass.end(this.sweep.reached);
    else if (!pass.joins(part.entries[playback.index])) pass.settle();
  }

  private newPlayback(): Playback {
    const { part } = this.tape;
    return { pass: new Pass(this.kernel, [this.subscription], this.past, part.start, true), part, index: 0 };
  }

  private playbackFor(step: number): Playback {
    if (this.resting && this.resting.pass.taken > step) this.dropResting();
    const playback = this.resting ?? this.newPlayback();
    this.resting = undefined;
    return playback;
  }

  private rest(playback: Playback): void {
    const { pass, part } = playback;
    pass.listener = pass.onMatch = undefined;
    if (this.disposed || this.resting || part !== this.tape.part) pass.engine.dispose();
    else this.resting = playback;
  }

  private dropResting(): void {
    this.resting?.pass.engine.dispose();
    this.resting = undefined;
  }
}
