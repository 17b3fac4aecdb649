import type { Formula, PredicatePool, SharedPredicate } from '../../../sdk/internal.ts';

/** A decision: if the variable is true, go on with `high`, else with `low`. */
export interface Decision<Own> {
  readonly id: number;
  readonly variable: SharedPredicate<Own>;
  readonly low: Diagram<Own>;
  readonly high: Diagram<Own>;
  /** How many decisions and roots lead to it. */
  users: number;
  evaluatedAt: number;
  result: boolean;
}

export type Diagram<Own> = Decision<Own> | boolean;

class TooLarge extends Error {}

const idOf = <Own>(diagram: Diagram<Own>): number => (typeof diagram === 'boolean' ? Number(diagram) : diagram.id);
const keyOf = <Own>({ serial }: SharedPredicate<Own>, low: Diagram<Own>, high: Diagram<Own>): string =>
  `${serial} ${idOf(low)} ${idOf(high)}`;

/** The one order of all variables: the narrowest first, then the newest, so that the common ones end up in shared tails. */
function isAbove<Own>(a: SharedPredicate<Own>, b: SharedPredicate<Own>): boolean {
  return a.breadth === b.breadth ? a.serial > b.serial : a.breadth < b.breadth;
}

/** Reduced, ordered diagrams in one table, so that equal functions, and equal parts of them, are one object. */
export class Diagrams<Own> {
  private readonly unique = new Map<string, Decision<Own>>();
  private lastId = 1;
  /** Of the build that is under way. */
  private made: Decision<Own>[] = [];
  private variables: SharedPredicate<Own>[] = [];
  private stepsLeft = 0;

  constructor(private readonly pool: PredicatePool<Own>) {}

  get size(): number {
    return this.unique.size;
  }

  /** The formula's diagram, held for the caller to {@link release}; or nothing if it takes more than `maxSteps`. */
  build(formula: Formula, maxSteps: number): Decision<Own> | undefined {
    this.stepsLeft = maxSteps;
    try {
      // ANDs and ORs of variables are never constant.
      const root = this.translate(formula) as Decision<Own>;
      root.users++;
      return root;
    } catch (error) {
      if (error instanceof TooLarge) return undefined;
      throw error;
    } finally {
      // Each was held while it was being built on. Those that nothing else leads to go now.
      for (const decision of this.made.splice(0).reverse()) this.release(decision);
      for (const variable of this.variables.splice(0)) this.pool.release(variable);
    }
  }

  release(diagram: Diagram<Own>): void {
    if (typeof diagram === 'boolean' || --diagram.users > 0) return;
    const { variable, low, high } = diagram;
    this.unique.delete(keyOf(variable, low, high));
    this.pool.release(variable);
    this.release(low);
    this.release(high);
  }

  /** For the pool's present event. A decision that several diagrams share is made once. */
  evaluate(diagram: Diagram<Own>): boolean {
    if (typeof diagram === 'boolean') return diagram;
    if (diagram.evaluatedAt !== this.pool.stamp) {
      diagram.evaluatedAt = this.pool.stamp;
      diagram.result = this.evaluate(this.pool.holds(diagram.variable) ? diagram.high : diagram.low);
    }
    return diagram.result;
  }

  private translate(formula: Formula): Diagram<Own> {
    if (--this.stepsLeft < 0) throw new TooLarge();
    if (!('operands' in formula)) {
      const variable = this.pool.acquire(formula);
      this.variables.push(variable);
      return this.decide(variable, false, true);
    }
    const parts = formula.operands.map((operand) => this.translate(operand) as Decision<Own>);
    // From the bottom up, so that each new part is put on top of what there is and need not be pushed through it.
    parts.sort((a, b) => (a.variable === b.variable ? 0 : isAbove(a.variable, b.variable) ? 1 : -1));
    return parts.reduce<Diagram<Own>>(
      (all, part) => this.apply(formula.kind === 'or', part, all, new Map()),
      formula.kind === 'and',
    );
  }

  /** Bryant's apply. `decisive` is the value that settles the operation alone: true for OR, false for AND. */
  private apply(decisive: boolean, a: Diagram<Own>, b: Diagram<Own>, known: Map<string, Diagram<Own>>): Diagram<Own> {
    if (typeof a === 'boolean') return a === decisive ? a : b;
    if (typeof b === 'boolean' || a === b) return b === decisive ? b : a;
    const key = `${a.id} ${b.id}`;
    let result = known.get(key);
    if (result === undefined) {
      if (--this.stepsLeft < 0) throw new TooLarge();
      const variable = isAbove(a.variable, b.variable) ? a.variable : b.variable;
      const branch = (side: 'low' | 'high'): Diagram<Own> =>
        this.apply(decisive, a.variable === variable ? a[side] : a, b.variable === variable ? b[side] : b, known);
      known.set(key, (result = this.decide(variable, branch('low'), branch('high'))));
    }
    return result;
  }

  private decide(variable: SharedPredicate<Own>, low: Diagram<Own>, high: Diagram<Own>): Diagram<Own> {
    if (low === high) return low;
    const key = keyOf(variable, low, high);
    let decision = this.unique.get(key);
    if (!decision) {
      decision = { id: ++this.lastId, variable, low, high, users: 1, evaluatedAt: 0, result: false };
      this.unique.set(key, decision);
      this.made.push(decision);
      variable.users++;
      for (const next of [low, high]) if (typeof next !== 'boolean') next.users++;
    }
    return decision;
  }
}
