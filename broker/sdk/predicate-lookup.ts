import IntervalTree from '@flatten-js/interval-tree';
import { asNumber } from '../language/index.ts';
import type { PredicatePool, SharedPredicate, Subject } from './predicate-pool.ts';
import type { Bound, Constant } from './predicate.ts';

/** The predicates on one subject, by operator. */
interface Shelf<Own> {
  count: number;
  equal?: Map<Constant, SharedPredicate<Own>[]>;
  ranges?: IntervalTree<SharedPredicate<Own>>;
  opaque?: SharedPredicate<Own>;
}

/** A closed span of doubles that holds the range. What it lets through is then tested exactly. */
function spanOf(bounds: readonly Bound[]): [number, number] {
  const end = (side: string, none: number): number =>
    Number(bounds.find(({ operator }) => operator.startsWith(side))?.value ?? none);
  const low = end('>', -Infinity);
  return [low, Math.max(low, end('<', Infinity))];
}

/** Finds, among some of a pool's predicates, those that are true of an event, without testing the others. */
export class PredicateLookup<Own> {
  private readonly shelves = new Map<Subject, Shelf<Own>>();

  constructor(private readonly pool: PredicatePool<Own>) {}

  /** A predicate is in a lookup once at most. */
  add(predicate: SharedPredicate<Own>): void {
    const { subject, constants, bounds } = predicate;
    const shelf = this.shelves.get(subject) ?? { count: 0, equal: undefined, ranges: undefined, opaque: undefined };
    this.shelves.set(subject, shelf);
    shelf.count++;
    if (bounds) (shelf.ranges ??= new IntervalTree()).insert(spanOf(bounds), predicate);
    else if (!constants) shelf.opaque = predicate;
    for (const constant of constants ?? []) {
      const same = (shelf.equal ??= new Map<Constant, SharedPredicate<Own>[]>()).get(constant);
      if (same) same.push(predicate);
      else shelf.equal.set(constant, [predicate]);
    }
  }

  remove(predicate: SharedPredicate<Own>): void {
    const { subject, constants, bounds } = predicate;
    const shelf = this.shelves.get(subject)!;
    if (--shelf.count === 0) this.shelves.delete(subject);
    if (bounds) shelf.ranges!.remove(spanOf(bounds), predicate);
    else if (!constants) shelf.opaque = undefined;
    for (const constant of constants ?? []) {
      const same = shelf.equal!.get(constant)!;
      if (same.length === 1) shelf.equal!.delete(constant);
      else same.splice(same.lastIndexOf(predicate), 1);
    }
  }

  /** Those that are true of the pool's present event, each once. */
  findTrue(): SharedPredicate<Own>[] {
    const { pool } = this;
    const found: SharedPredicate<Own>[] = [];
    for (const [subject, { equal, ranges, opaque }] of this.shelves) {
      if (opaque && pool.holds(opaque)) found.push(opaque);
      if (equal) this.findEqual(equal, pool.constantsOf(subject), found);
      const number = ranges && asNumber(pool.valueOf(subject));
      if (number === undefined) continue;
      for (const predicate of ranges!.search([Number(number), Number(number)]))
        if (pool.holds(predicate)) found.push(predicate);
    }
    return found;
  }

  private findEqual(
    equal: Map<Constant, SharedPredicate<Own>[]>,
    [first, second]: Constant[],
    found: SharedPredicate<Own>[],
  ): void {
    const { stamp } = this.pool;
    for (const predicate of (first !== undefined && equal.get(first)) || []) {
      predicate.testedAt = stamp;
      predicate.result = true;
      found.push(predicate);
    }
    // `IN ('1', 1)` is filed under both of the constants that the untyped text 1 equals.
    for (const predicate of (second !== undefined && equal.get(second)) || [])
      if (!predicate.constants!.includes(first!)) found.push(predicate);
  }
}
