import {
  toConjunctions,
  toFormula,
  type ConditionIndex,
  type Expression,
  type Test,
  type TocsinEvent,
} from '../../../broker/sdk/index.ts';

interface Shared<Target> {
  readonly key: string;
  readonly test: Test;
  readonly users: Set<Conjunction<Target>>;
}

interface Conjunction<Target> {
  readonly target: Target;
  readonly predicates: Shared<Target>[];
}

/** Tests each distinct predicate once, and counts for each conjunction how many of its own were met. */
export class PredicateIndex<Target> implements ConditionIndex<Target> {
  private readonly predicates = new Map<string, Shared<Target>>();
  private readonly conjunctions = new Map<Target, Conjunction<Target>[]>();

  constructor(private readonly compile: (condition: Expression) => Test) {}

  add(condition: Expression, target: Target): void {
    const conjunctions = toConjunctions(toFormula(condition)).map((predicates) => {
      const shared = new Set(predicates.map(({ key, expression }) => this.share(key, expression)));
      const conjunction = { target, predicates: [...shared] };
      for (const { users } of shared) users.add(conjunction);
      return conjunction;
    });
    this.conjunctions.set(target, conjunctions);
  }

  remove(target: Target): void {
    for (const conjunction of this.conjunctions.get(target) ?? []) {
      for (const { key, users } of conjunction.predicates)
        if (users.delete(conjunction) && !users.size) this.predicates.delete(key);
    }
    this.conjunctions.delete(target);
  }

  match(event: TocsinEvent, found: Target[]): void {
    const counts = new Map<Conjunction<Target>, number>();
    const targets = new Set<Target>();
    for (const { test, users } of this.predicates.values()) {
      if (!test(event)) continue;
      for (const conjunction of users) {
        const count = (counts.get(conjunction) ?? 0) + 1;
        counts.set(conjunction, count);
        if (count === conjunction.predicates.length) targets.add(conjunction.target);
      }
    }
    for (const target of targets) found.push(target);
  }

  private share(key: string, expression: Expression): Shared<Target> {
    if (!this.predicates.has(key)) this.predicates.set(key, { key, test: this.compile(expression), users: new Set() });
    return this.predicates.get(key)!;
  }
}
