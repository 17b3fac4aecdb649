import {
  defineService,
  formatDuration,
  plural,
  type Expression,
  type Occurrence,
  type Place,
  type OperatorStep,
  type Rule,
  type RuleSetup,
} from '../../../broker/sdk/index.ts';
import { compileTally } from './tally.ts';

/** Up to here, reading every event again costs less than a cache for each key. */
const FEW_EVENTS = 8;

/** What the two kinds of window share. */
class Window {
  readonly over: number;
  private readonly when;
  private readonly tally;

  constructor(private readonly setup: RuleSetup) {
    this.over = setup.settings.over as number;
    this.when = setup.condition('when')!;
    this.tally = compileTally(setup.settings.when as Expression, setup);
  }

  /** The events that are less than `over` old. */
  slide({ state, now }: OperatorStep): Occurrence[] {
    const events = state.waiting[0]!;
    while (events.length && events[0]!.end + this.over <= now) events.shift();
    return events;
  }

  test({ explain }: OperatorStep, events: Occurrence[]): boolean {
    const newest = events.at(-1);
    const places = (): Place[] => events.map((each) => each.places[0]!);
    const holds =
      this.tally && events.length > FEW_EVENTS ? this.tally(events) : this.when(newest?.places[0]!.event, places());
    if (!holds && newest) explain?.(newest, () => this.setup.whyNot('when', { ...newest, reads: places() }));
    return holds;
  }
}

/** Its memory says that the test was true at the event before. */
function atEachEvent(window: Window): Rule {
  return {
    longestDelay: 0,
    accept(step, occurrence) {
      const { state } = step;
      const events = window.slide(step);
      events.push(occurrence);
      const holds = window.test(step, events);
      if (holds && state.memory) step.explain?.(occurrence, 'the test was true at the event before as well');
      else if (holds) step.occur([occurrence], events);
      state.memory = holds || undefined;
      state.deadline = step.now + window.over;
    },
    deadline({ state }) {
      state.waiting[0] = [];
      state.memory = undefined;
    },
    describe: ({ memory, waiting }) =>
      `the test to turn ${memory ? 'false' : 'true'}, over ${plural(waiting[0]!.length, 'event')}`,
  };
}

function atIntervals(window: Window, every: number): Rule {
  return {
    longestDelay: window.over,
    accept(step, occurrence) {
      const { state, now } = step;
      window.slide(step).push(occurrence);
      if (state.deadline === Infinity) state.deadline = Math.ceil((now + window.over) / every) * every;
      step.explain?.(occurrence, `it joined the window, which is tested every ${formatDuration(every)}`);
    },
    deadline(step) {
      const events = window.slide(step);
      if (window.test(step, events)) step.occur(events.slice(-1), events);
      if (events.length) step.state.deadline = step.now + every;
    },
    describe: ({ waiting }) => `the next test, over ${plural(waiting[0]!.length, 'event')}`,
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
        summary: 'A test over the recent events turns true',
        attributes: [
          { name: 'over', type: 'duration', summary: 'How far back it reaches', required: true, example: '5m' },
          { name: 'when', type: 'condition', summary: 'The test', required: true, example: 'count(*) >= 10' },
          { name: 'every', type: 'duration', summary: 'Test at this interval, and occur each time that it is true' },
        ],
        children: { min: 1, max: 1, onlyEvents: true },
      },
    ],
  },
  start: () => ({
    rule(_tag, setup) {
      const every = setup.settings.every as number | undefined;
      return every === undefined ? atEachEvent(new Window(setup)) : atIntervals(new Window(setup), every);
    },
  }),
});
