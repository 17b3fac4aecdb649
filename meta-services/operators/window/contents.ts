import { Samples, combine, plural } from '../../../sdk/internal.ts';
import type { NodeState, Occurrence, OperatorStep, Place, RuleSetup, Sampling } from '../../../sdk/internal.ts';

/** What is in a window: its values in `samples`, and in `held` the newest event of each child, whole. */
export class Contents {
  private readonly sampling: Sampling;

  constructor({ sampling }: RuleSetup) {
    this.sampling = sampling;
  }

  /** An event that several children take is one row, which is added with the last of them. */
  add(state: NodeState, arrived: Occurrence, isLast: boolean): void {
    const { sampling } = this;
    const { node, event, arrival } = arrived.places[0]!;
    const others = sampling.nodes.length > 1 && state.held?.filter(({ places }) => places[0]!.node !== node);
    const held = (state.held = others ? [...others, arrived] : [arrived]);
    if (!isLast) return;
    let children = sampling.nodes.length === 1 ? 1 : 0;
    if (!children)
      for (const { places, endStep } of held)
        if (endStep === arrival.step) children |= 1 << sampling.nodes.indexOf(places[0]!.node);
    state.samples = (state.samples ?? Samples.empty(sampling)).with(
      sampling,
      event,
      arrival.time,
      arrival.step,
      children,
    );
  }

  /** Keeps only these rows. */
  keep(state: NodeState, samples: Samples | undefined): void {
    state.samples = samples?.length ? samples : undefined;
    const first = samples?.firstStep ?? Infinity;
    if (state.held && state.held[0]!.endStep < first)
      state.held = state.samples && state.held.filter(({ endStep }) => endStep >= first);
  }

  /** It holds the newest event. Aliases read the newest of each child, and aggregates all the rows. */
  occurrence(step: OperatorStep): Occurrence {
    const { held = [], samples } = step.state;
    const last = held[held.length - 1];
    if (last?.endStep === step.step && held.length === 1) {
      const { places, begin, beginStep, end, endStep } = last;
      const { node, event, arrival } = places[0]!;
      return { places, reads: [{ node, event, arrival, samples }], begin, beginStep, end, endStep };
    }
    const reads: Place[] = held.map((each) => {
      const { node, event, arrival } = each.places[0]!;
      return { node, event, arrival, samples: each === last ? samples : undefined };
    });
    const { places, begin, beginStep, end, endStep } = combine(
      held.length > 1 ? held.filter(({ endStep }) => endStep === last!.endStep) : held,
      step,
    );
    return { places, reads, begin, beginStep, end, endStep };
  }

  /** Store format 2 kept a window's events whole, in `waiting`. */
  migrate(state: NodeState): void {
    const events = state.waiting[0]!;
    if (!events.length || events[0]!.reads) return;
    state.waiting[0] = [];
    for (const each of events) this.add(state, each, true);
  }
}

export const countOf = ({ samples }: NodeState): string => plural(samples?.length ?? 0, 'event');
