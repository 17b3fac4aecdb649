import { CONDITIONS, COUNTS, type Facts, type Found } from './list.ts';

/** What one node has found wrong with itself in one look. */
export interface Report {
  /** The conditions that hold. */
  holding: Sighting[];
  /** The counts that have grown. */
  grown: Sighting[];
}

export interface Sighting extends Found {
  kind: string;
}

export const keyOf = ({ kind, name }: Sighting): string => (name === undefined ? kind : `${kind}:${name}`);

/** Looks through the list of troubles, on this node. */
export class Findings {
  private counts = new Map<string, number>();

  /** Some counts outlive a restart, and what they stand at now is no news. */
  constructor(private readonly facts: Facts) {
    this.look().told();
  }

  /** A count is reported as grown until `told` is called. */
  look(): Report & { told: () => void } {
    const { facts } = this;
    const holding = CONDITIONS.flatMap((each) => each.find(facts).map((found) => ({ ...found, kind: each.kind })));
    const counts = COUNTS.flatMap((each) => each.find(facts).map((found) => ({ ...found, kind: each.kind })));
    return {
      holding,
      grown: counts.filter((each) => each.count > (this.counts.get(keyOf(each)) ?? 0)),
      told: () => (this.counts = new Map(counts.map((each) => [keyOf(each), each.count]))),
    };
  }
}
