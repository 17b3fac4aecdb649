import { formatDuration, type AttributeSpec } from '../language/index.ts';
import { combine, lastEventOf, type Occurrence } from './occurrence.ts';
import type { NodeState, OperatorStep, RuleSetup } from './operator.ts';

const RAISED = 'raised';

export const LATCH_ATTRIBUTES: AttributeSpec[] = [
  { name: 'for', type: 'duration', summary: 'How long it must last', default: '0s', min: 0 },
  { name: 'until', type: 'condition', summary: 'What ends it; otherwise, failing `when`', example: 'value < 85' },
  { name: 'settle', type: 'duration', summary: 'How long its end must last', example: '1m', min: 0 },
];

/** What is said of an occurrence is said of the event that was tested, and not of those that were remembered. */
const newestOf = (occurrence: Occurrence): Occurrence => ({ ...occurrence, places: occurrence.places.slice(-1) });

const nameOf = (occurrence: Occurrence): string => {
  const event = lastEventOf(occurrence);
  return event ? `event ${event.ownId}` : 'a test of the empty window';
};

/**
 * What `when`, `for`, `until` and `settle` make of a row of tests: the node occurs once, and clears once. Its `memory` says
 * that it is raised, and `waiting[0]` has the occurrence that began a rise or an end which has yet to last.
 */
export class Latch {
  readonly lasts: number;
  private readonly settles: number;
  private readonly ending: 'when' | 'until';

  /** @param noun What it is called when someone asks why. */
  constructor(
    private readonly setup: RuleSetup,
    private readonly noun: string,
  ) {
    this.lasts = setup.settings.for as number;
    this.settles = (setup.settings.settle as number | undefined) ?? 0;
    this.ending = setup.settings.until ? 'until' : 'when';
  }

  /** Whether it does more than follow `when`. */
  get isSet(): boolean {
    return this.lasts > 0 || this.settles > 0 || this.ending === 'until';
  }

  /** The attribute whose truth {@link hear} is to be told. */
  testOf({ memory }: NodeState): 'when' | 'until' {
    return memory ? this.ending : 'when';
  }

  /** When {@link pass} is to be called. */
  dueAt({ waiting, memory }: NodeState): number {
    return (waiting[0]![0]?.end ?? Infinity) + (memory ? this.settles : this.lasts);
  }

  hear(step: OperatorStep, occurrence: Occurrence, truth: boolean): void {
    if (!step.state.memory) return truth ? this.rise(step, occurrence) : this.interrupt(step, occurrence);
    if (truth === (this.ending === 'until')) this.fall(step, occurrence);
    else this.keepUp(step, occurrence);
  }

  /** There is nothing left to test, which ends it as an event would. */
  lapse(step: OperatorStep, occurrence: Occurrence): void {
    const { state, explain } = step;
    const first = state.waiting[0]![0];
    if (state.memory) return this.fall(step, occurrence, `it was the last to leave the ${this.noun}, which ended it`);
    if (first)
      explain?.(newestOf(first), `the ${this.noun} was empty before it had lasted ${formatDuration(this.lasts)}`);
    state.waiting[0] = [];
  }

  pass(step: OperatorStep): void {
    // An edit of the children may have dropped the occurrence.
    this.turn(step, step.state.waiting[0]![0] ?? combine([], step));
  }

  /** After a pause it counts afresh, since an event in the pause may have interrupted it. */
  restart({ waiting }: NodeState, now: number): void {
    waiting[0] = waiting[0]!.map((first) => ({ ...first, end: now }));
  }

  /** Undefined while it waits only for `when` to turn true. */
  describe({ memory, waiting }: NodeState): string | undefined {
    const { noun, ending } = this;
    if (waiting[0]!.length)
      return `the ${noun} to ${memory ? 'settle for' : 'last'} ${formatDuration(memory ? this.settles : this.lasts)}`;
    return memory ? `an event that ${ending === 'until' ? 'meets' : 'fails'} \`${ending}\`` : undefined;
  }

  private turn(step: OperatorStep, occurrence: Occurrence): void {
    const { state } = step;
    if (state.memory) step.clear([occurrence]);
    else step.occur([occurrence]);
    state.memory = state.memory ? undefined : RAISED;
    if (state.waiting[0]!.length) state.waiting[0] = [];
  }

  private rise(step: OperatorStep, occurrence: Occurrence): void {
    const { state, explain } = step;
    const first = state.waiting[0]![0];
    if (first) return explain?.(newestOf(occurrence), `it kept up the ${this.noun} that ${nameOf(first)} began`);
    if (this.lasts === 0) return this.turn(step, occurrence);
    explain?.(newestOf(occurrence), `it began the ${this.noun}, which must last ${formatDuration(this.lasts)}`);
    state.waiting[0] = [occurrence];
  }

  private interrupt({ state, explain }: OperatorStep, occurrence: Occurrence): void {
    const first = state.waiting[0]![0];
    explain?.(newestOf(occurrence), () => this.setup.whyNot('when', occurrence));
    if (!first) return;
    explain?.(
      newestOf(first),
      () =>
        `it did not last ${formatDuration(this.lasts)}: at ${nameOf(occurrence)}, ${this.setup.whyNot('when', occurrence)}`,
    );
    state.waiting[0] = [];
  }

  private keepUp({ state, explain }: OperatorStep, occurrence: Occurrence): void {
    const first = state.waiting[0]![0];
    explain?.(newestOf(occurrence), () => {
      const why = this.ending === 'until' ? `: ${this.setup.whyNot('until', occurrence)}` : '';
      return `the ${this.noun} has occurred already and not ended${why}`;
    });
    if (!first) return;
    explain?.(newestOf(first), `the ${this.noun} did not settle: ${nameOf(occurrence)} kept it up`);
    state.waiting[0] = [];
  }

  private fall(step: OperatorStep, occurrence: Occurrence, how?: string): void {
    const { state, explain } = step;
    const { noun, ending, settles } = this;
    if (settles === 0) {
      explain?.(
        newestOf(occurrence),
        how ?? `it ended the ${noun}, by ${ending === 'until' ? 'meeting' : 'failing'} \`${ending}\``,
      );
      this.turn(step, occurrence);
    } else if (state.waiting[0]!.length) explain?.(newestOf(occurrence), `it came while the ${noun} was settling`);
    else {
      explain?.(
        newestOf(occurrence),
        `it began the end of the ${noun}, which must settle for ${formatDuration(settles)}`,
      );
      state.waiting[0] = [occurrence];
    }
  }
}
