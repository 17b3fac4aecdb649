import {
  defineService,
  formatDuration,
  plural,
  type Expression,
  type Place,
  type OperatorStep,
  type Rule,
  type RuleSetup,
} from '../../../sdk/internal.ts';
import { compileTally } from './tally.ts';

/** Up to here, reading every event again costs less than a cache for each key. */
const FEW_EVENTS = 8;
/** Taking the first item off a longer list moves all the rest, so there old events leave in batches. */
const LONG_LIST = 4096;
const BATCHES = 32;

/** What the two kinds of window share. The window is the end of the node's one list, from a position `from` on. */
class Window {
  readonly over: number;
  private readonly when;
  private readonly tally;

  /** @param holdsBoundary Whether an event that is exactly `over` old is still in it. */
  constructor(
    private readonly setup: RuleSetup,
    private readonly holdsBoundary: boolean,
  ) {
    this.over = setup.settings.over as number;
    this.when = setup.condition('when')!;
    this.tally = compileTally(setup.settings.when as Expression, setup);
  }

  /** Lets the old events go, and gives the position at which the window begins. */
  slide({ state, now }: OperatorStep): number {
    const events = state.waiting[0]!;
    let from = 0;
    for (let to = events.length; from < to;) {
      const middle = (from + to) >>> 1;
      const leaves = events[middle]!.end + this.over;
      if (leaves < now || (leaves === now && !this.holdsBoundary)) from = middle + 1;
      else to = middle;
    }
    if (from === 0 || (events.length > LONG_LIST && from < events.length / BATCHES)) return from;
    if (from === 1) events.shift();
    else events.splice(0, from);
    return 0;
  }

  test({ state, explain }: OperatorStep, from: number): boolean {
    const events = state.waiting[0]!;
    const newest = events.at(-1);
    const places = (): Place[] => events.slice(from).map((each) => each.places[0]!);
    const holds =
      this.tally && events.length > FEW_EVENTS
        ? this.tally(events, from)
        : this.when(newest?.places[0]!.event, places());
    if (!holds && newest) explain?.(newest, () => this.setup.whyNot('when', { ...newest, reads: places() }));
    return holds;
  }

  /** Makes the node occur or clear, with its newest event. Aggregates read the whole window. */
  tell(step: OperatorStep, what: 'occur' | 'clear', from: number): void {
    const events = step.state.waiting[0]!;
    if (what === 'occur' || this.setup.reportsCleared) step[what](events.slice(-1), events.slice(from));
  }
}

/** Its memory says that the test was true at the event before. */
function atEachEvent(window: Window): Rule {
  return {
    longestDelay: 0,
    keepsAll: true,
    reportsNewestOnly: true,
    isRaised: Boolean,
    accept(step, occurrence) {
      const { state } = step;
      const from = window.slide(step);
      state.waiting[0]!.push(occurrence);
      const holds = window.test(step, from);
      if (holds && state.memory) step.explain?.(occurrence, 'the test was true at the event before as well');
      else if (holds || state.memory) window.tell(step, holds ? 'occur' : 'clear', from);
      state.memory = holds || undefined;
      state.deadline = step.now + window.over;
    },
    deadline(step) {
      const { state } = step;
      if (state.memory) window.tell(step, 'clear', Infinity);
      state.waiting[0] = [];
      state.memory = undefined;
    },
    describe: ({ memory, waiting }) =>
      `the test to turn ${memory ? 'false' : 'true'}, over ${plural(waiting[0]!.length, 'event')}`,
  };
}

/** Its memory says that the last test was true, where someone is to hear of the first that is not. */
function atIntervals(window: Window, every: number, { reportsCleared }: RuleSetup): Rule {
  const testAfter = (time: number): number => (Math.floor(time / every) + 1) * every;
  return {
    longestDelay: window.over,
    keepsAll: true,
    reportsNewestOnly: true,
    isRaised: Boolean,
    accept(step, occurrence) {
      const { state, now } = step;
      window.slide(step);
      state.waiting[0]!.push(occurrence);
      if (state.deadline === Infinity) state.deadline = testAfter(now);
      step.explain?.(occurrence, `it joined the window, which is tested every ${formatDuration(every)}`);
    },
    deadline(step) {
      const { state } = step;
      const from = window.slide(step);
      const holds = window.test(step, from);
      if (holds || state.memory) window.tell(step, holds ? 'occur' : 'clear', from);
      state.memory = (holds && reportsCleared) || undefined;
      if (state.waiting[0]!.length) state.deadline = testAfter(step.now);
    },
    resume(state, now, downtime) {
      // A test that fell in a pause would report on events that it did not see.
      if (downtime === undefined && state.deadline <= now) state.deadline = testAfter(now);
    },
    describe: ({ waiting, deadline }) =>
      deadline === Infinity ? 'an event' : `the next test, over ${plural(waiting[0]!.length, 'event')}`,
  };
}

export const windowOperator = defineService({
  manifest: {
    kind: 'operator',
    name: 'window',
    version: '1.0.0',
    summary: 'Counts, sums and averages over recent events',
    runtimes: ['node', 'browser'],
    tags: [
      {
        name: 'window',
        place: 'pattern',
        title: 'Window',
        ends: true,
        summary: 'A test over the recent events turns true',
        // Lucide's chart-column (ISC licence).
        icon: 'M3 3v16a2 2 0 0 0 2 2h16M18 17V9M13 17V5M8 17v-3',
        sentence: '{when} over the last {over} of {$children}[, tested every {every}]',
        attributes: [
          { name: 'over', type: 'duration', summary: 'How far back it reaches', required: true, example: '5m' },
          {
            name: 'when',
            type: 'condition',
            summary: 'The test',
            required: true,
            example: 'count(*) >= 10',
            aggregates: true,
          },
          { name: 'every', type: 'duration', summary: 'Test at this interval, and occur each time that it is true' },
        ],
        children: { min: 1, max: 1, onlyEvents: true },
      },
    ],
  },
  start: () => ({
    rule(_tag, setup) {
      const every = setup.settings.every as number | undefined;
      return every === undefined
        ? atEachEvent(new Window(setup, false))
        : atIntervals(new Window(setup, true), every, setup);
    },
  }),
});
