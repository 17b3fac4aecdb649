import { putInBag, takeFromBag, visitBag, type Bag } from '../engine/contracts/bag.ts';
import type { PredicatePool, SharedPredicate, Subject } from './predicate-pool.ts';
import type { Constant } from '../engine/contracts/predicate.ts';
import { textsOf, type Value } from '../engine/contracts/index.ts';
import { SpanIndex, type Span } from './span-index.ts';
import { WordIndex, type Filed } from './word-index.ts';

/** The predicates on one subject, by operator. */
class SubjectIndex<Own> {
  count = 0;
  equal: Map<Constant, Bag<SharedPredicate<Own>>> | undefined;
  ranges: SpanIndex<SharedPredicate<Own> & Span> | undefined;
  words: WordIndex<SharedPredicate<Own>> | undefined;
  opaque: SharedPredicate<Own> | undefined;

  constructor(readonly subject: Subject) {}
}

interface Finding<Own> {
  readonly pool: PredicatePool<Own>;
  readonly found: SharedPredicate<Own>[];
}

function takeIfTrue<Own>(predicate: SharedPredicate<Own>, { pool, found }: Finding<Own>): void {
  if (pool.holds(predicate)) found.push(predicate);
}

function takeAsTrue<Own>(predicate: SharedPredicate<Own>, { pool, found }: Finding<Own>): void {
  predicate.testedAt = pool.stamp;
  predicate.result = true;
  found.push(predicate);
}

/** `IN ('1', 1)` is filed under both of the constants that the untyped text 1 equals. */
function takeUnlessTaken<Own>(predicate: SharedPredicate<Own>, finding: Finding<Own>): void {
  if (!predicate.constants!.includes(predicate.subject.constant!)) takeAsTrue(predicate, finding);
}

function search<Item>(words: WordIndex<Item>, value: Value, found: Set<Item> | undefined): Set<Item> | undefined {
  if (value === null) return found;
  if (typeof value === 'string') return words.find(value, found);
  return textsOf(value).reduce((all, text) => words.find(text, all), found);
}

const isRange = <Own>(predicate: SharedPredicate<Own>): predicate is SharedPredicate<Own> & Span =>
  predicate.bounds !== undefined;

/** Finds, among some of a pool's predicates, those that are true of an event, without testing the others. */
export class PredicateLookup<Own> {
  private readonly bySubject = new Map<Subject, SubjectIndex<Own>>();
  /** The same as a list, which is made when an event needs it. */
  private listed: SubjectIndex<Own>[] | undefined;
  /** Beside each predicate's clues. */
  private filed: Map<SharedPredicate<Own>, Filed<SharedPredicate<Own>>[]> | undefined;

  constructor(private readonly pool: PredicatePool<Own>) {}

  /** A predicate is in a lookup once at most. */
  add(predicate: SharedPredicate<Own>): void {
    const { subject, constants, clues } = predicate;
    if (clues) {
      const filed = clues.map(({ subject, word }) =>
        (this.use(subject).words ??= new WordIndex()).add(word, predicate),
      );
      return void (this.filed ??= new Map()).set(predicate, filed);
    }
    const index = this.use(subject);
    if (isRange(predicate)) (index.ranges ??= new SpanIndex()).add(predicate);
    else if (!constants) index.opaque = predicate;
    else for (const constant of constants) putInBag((index.equal ??= new Map()), constant, predicate);
  }

  remove(predicate: SharedPredicate<Own>): void {
    const { subject, constants, clues } = predicate;
    if (clues) {
      for (const [at, filed] of this.filed!.get(predicate)!.entries())
        this.leave(clues[at]!.subject).words!.remove(filed);
      return void this.filed!.delete(predicate);
    }
    const index = this.leave(subject);
    if (isRange(predicate)) index.ranges!.remove(predicate);
    else if (!constants) index.opaque = undefined;
    else for (const constant of constants) takeFromBag(index.equal!, constant, predicate);
  }

  /** Those that are true of the pool's present event, each once. They are added to `found`. */
  findTrue(found: SharedPredicate<Own>[] = []): SharedPredicate<Own>[] {
    const { pool } = this;
    const finding: Finding<Own> = { pool, found };
    this.listed ??= [...this.bySubject.values()];
    let suspects: Set<SharedPredicate<Own>> | undefined;
    for (const { subject, equal, ranges, words, opaque } of this.listed) {
      if (opaque) takeIfTrue(opaque, finding);
      if (words) suspects = search(words, pool.read(subject).value, suspects);
      if (!equal && !ranges) continue;
      const { constant, otherConstant, number } = pool.read(subject);
      if (equal && constant !== undefined) visitBag(equal.get(constant), takeAsTrue, finding);
      if (equal && otherConstant !== undefined) visitBag(equal.get(otherConstant), takeUnlessTaken, finding);
      if (ranges && number !== undefined) ranges.visitNear(Number(number), takeIfTrue, finding);
    }
    if (suspects) for (const predicate of suspects) takeIfTrue(predicate, finding);
    return found;
  }

  private use(subject: Subject): SubjectIndex<Own> {
    const index = this.bySubject.get(subject) ?? new SubjectIndex(subject);
    if (index.count++ === 0) this.listed = void this.bySubject.set(subject, index);
    return index;
  }

  private leave(subject: Subject): SubjectIndex<Own> {
    const index = this.bySubject.get(subject)!;
    if (--index.count === 0) this.listed = void this.bySubject.delete(subject);
    return index;
  }
}
