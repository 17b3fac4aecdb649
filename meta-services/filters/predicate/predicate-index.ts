import {
  Breadth,
  PredicateLookup,
  PredicatePool,
  sizeOfBag,
  toConjunctions,
  toFormula,
  visitBag,
  withItem,
  withoutItem,
  type Bag,
  type Compile,
  type ConditionIndex,
  type Expression,
  type SharedPredicate,
  type TocsinEvent,
} from '../../../sdk/internal.ts';

/** A predicate that this many conjunctions count is crowded: an event that meets it must visit them all. */
const CROWD = 8;

/** A predicate's own part is the conjunctions that count it. */
type Shared<Target> = SharedPredicate<Bag<Conjunction<Target>>>;

interface Conjunction<Target> {
  readonly target: Target;
  /** Only if it has other conjunctions too. Most have none, and finding them then takes no trip to it in memory. */
  readonly condition: Condition<Target> | undefined;
  /** The first `counted` are found through the index and counted. The rest are tested when those are all met. */
  readonly predicates: Shared<Target>[];
  readonly counted: number;
  /** The first of the rest. Most conjunctions fail there, which then takes no trip to the list in memory. */
  readonly firstTested: Shared<Target> | undefined;
  met: number;
  metAt: number;
}

interface Condition<Target> {
  conjunctions: Conjunction<Target>[];
  foundAt: number;
}

const loadOf = <Target>({ own }: Shared<Target>): number => sizeOfBag(own);
/** Thousands of rules may all say `EventID = 1`, and are then told apart only by their words. */
const rankOf = <Target>(predicate: Shared<Target>): number =>
  predicate.breadth === Breadth.equals && loadOf(predicate) >= CROWD ? Breadth.words : predicate.breadth;

/**
 * The counting algorithm. A condition is an OR of conjunctions; the index gives the predicates that an event meets,
 * each adds one to its conjunctions, and one that has them all is true.
 *
 * Counting everything fails at scale: in a million conditions `symbol = ... AND price > 50`, the second predicate
 * would add to a million counters. So a conjunction counts only its narrowest kind of predicate, and of those only
 * the least used and any that are not crowded. An event then costs a look-up for each indexed field, plus a step for
 * each conjunction whose narrowest predicate it meets.
 */
export class PredicateIndex<Target> implements ConditionIndex<Target> {
  private readonly pool: PredicatePool<Bag<Conjunction<Target>>>;
  private readonly lookup: PredicateLookup<Bag<Conjunction<Target>>>;
  private readonly conditions = new Map<Target, Condition<Target>>();
  /** Empty between events. It is kept so that its room is not made anew for each. */
  private readonly met: Shared<Target>[] = [];

  constructor(compile: Compile) {
    this.pool = new PredicatePool(compile);
    this.lookup = new PredicateLookup(this.pool);
  }

  add(expression: Expression, target: Target): void {
    const condition: Condition<Target> = { conjunctions: [], foundAt: 0 };
    const all = toConjunctions(toFormula(expression));
    condition.conjunctions = all.map((each) =>
      this.enrol(target, all.length > 1 ? condition : undefined, this.pool.acquireAll(each)),
    );
    this.conditions.set(target, condition);
  }

  remove(target: Target): void {
    for (const conjunction of this.conditions.get(target)?.conjunctions ?? []) {
      for (const predicate of conjunction.predicates) {
        if (predicate.own && !(predicate.own = withoutItem(predicate.own, conjunction))) this.lookup.remove(predicate);
        this.pool.release(predicate);
      }
    }
    this.conditions.delete(target);
  }

  match(event: TocsinEvent, found: Target[]): void {
    this.pool.begin(event);
    const met = this.lookup.findTrue(this.met);
    while (met.length) visitBag(met.pop()!.own, this.count, found);
  }

  private readonly count = (conjunction: Conjunction<Target>, found: Target[]): void => {
    const { pool } = this;
    const { stamp } = pool;
    const { condition, predicates, counted, firstTested } = conjunction;
    if (counted > 1) {
      conjunction.met = conjunction.metAt === stamp ? conjunction.met + 1 : 1;
      conjunction.metAt = stamp;
      if (conjunction.met < counted) return;
    }
    if (firstTested) {
      if (!pool.holds(firstTested)) return;
      for (let next = counted + 1; next < predicates.length; next++) if (!pool.holds(predicates[next]!)) return;
    }
    if (condition?.foundAt !== stamp) found.push(conjunction.target);
    if (condition) condition.foundAt = stamp;
  };

  private enrol(
    target: Target,
    condition: Condition<Target> | undefined,
    predicates: Shared<Target>[],
  ): Conjunction<Target> {
    predicates.sort((a, b) => rankOf(a) - rankOf(b) || loadOf(a) - loadOf(b));
    const { breadth } = predicates[0]!;
    // An opaque predicate in the index is tested for every event, so no more go there than must.
    const alike =
      breadth === Breadth.opaque ? [] : predicates.filter((each) => each.breadth === breadth && loadOf(each) < CROWD);
    const counted = Math.max(1, alike.length);
    const conjunction = { target, condition, predicates, counted, firstTested: predicates[counted], met: 0, metAt: 0 };
    for (const predicate of predicates.slice(0, counted)) {
      if (!predicate.own) this.lookup.add(predicate);
      predicate.own = withItem(predicate.own, conjunction);
    }
    return conjunction;
  }
}
