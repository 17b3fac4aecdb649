import {
  combine,
  type Evaluate,
  type NodeState,
  type Occurrence,
  type OperatorStep,
  type RuleSetup,
} from '../../../sdk/internal.ts';

const nodeOf = ({ places }: Occurrence): number => places[0]!.node;

/** Keeps in a state's `held` the newest event of each child, and the older ones that still give a `latest` its value. */
export class Sources {
  private constructor(
    private readonly count: number,
    private readonly latests: Evaluate[],
  ) {}

  /** Undefined for a state that reads only the event at hand, and so can forget a key while all is well. */
  static neededFor(setup: RuleSetup): Sources | undefined {
    const latests = setup.aggregates.filter(({ name }) => name === 'latest').map((each) => setup.compile(each));
    const count = setup.childDelays.length;
    return count > 1 || latests.length ? new Sources(count, latests) : undefined;
  }

  remember(state: NodeState, arrived: Occurrence): void {
    const held = [...(state.held ?? []), arrived];
    const givers = this.latests.map((latest) => held.findLast(({ places }) => latest(undefined, places) !== null));
    state.held = held.filter((each, at) => givers.includes(each) || isNewest(held, at));
  }

  occurrence(step: OperatorStep): Occurrence {
    const held = step.state.held!;
    const newest = combine(
      held.filter((_, at) => isNewest(held, at)),
      step,
    );
    if (newest.places.length === held.length) return newest;
    const reads = held.map(({ places }, at) =>
      isNewest(held, at) ? places[0]! : { ...places[0]!, isSuperseded: true },
    );
    return { ...newest, reads };
  }

  areAllHeard({ places, reads = places }: Occurrence): boolean {
    return places.length === this.count && this.latests.every((latest) => latest(undefined, reads) !== null);
  }
}

function isNewest(held: readonly Occurrence[], at: number): boolean {
  return held.findLastIndex((each) => nodeOf(each) === nodeOf(held[at]!)) === at;
}
