import { cluesOf, shortestOf } from '../engine/contracts/clues.ts';
import type { TocsinEvent } from '../engine/contracts/event.ts';
import type { Compile } from '../engine/contracts/filter.ts';
import {
  UntypedText,
  asTruth,
  compare,
  printExpression,
  type Evaluate,
  type Expression,
  type Numeric,
  type Value,
} from '../engine/contracts/index.ts';
import { toConstant, type Bound, type Constant, type Predicate } from '../engine/contracts/predicate.ts';

/** A field, or any expression, that predicates compare with constants. It is read once for an event. */
export class Subject {
  users = 0;
  readAt = 0;
  value: Value = null;
  number: Numeric | undefined;
  /** The constants that the value equals. Untyped text can equal two: as text, and as a number or a truth. */
  constant: Constant | undefined;
  otherConstant: Constant | undefined;

  constructor(
    readonly key: string,
    readonly evaluate: Evaluate,
  ) {}

  take(value: Value): void {
    this.value = value;
    if (value instanceof UntypedText) {
      const typed = (this.number = value.number) ?? value.boolean;
      this.constant = value.text;
      this.otherConstant = typed === undefined ? undefined : toConstant(typed);
    } else {
      this.number = typeof value === 'number' || typeof value === 'bigint' ? value : undefined;
      this.constant = typeof value === 'object' ? undefined : toConstant(value);
      this.otherConstant = undefined;
    }
  }
}

/** How much of all events a predicate is likely to let through, the least first. */
export const Breadth = { equals: 0, words: 1, between: 2, oneBound: 3, opaque: 4 } as const;

/** A word of so many characters is in few texts. */
const TELLING_WORD = 4;

/** One predicate, however many conditions have it. `own` is the filter's, to hang what it needs on. */
export class SharedPredicate<Own> {
  users = 0;
  testedAt = 0;
  result = false;
  own: Own | undefined;
  /** For a range, a closed span of doubles that holds it. Only a number at its very ends needs a look at the bounds. */
  readonly low: number | undefined;
  readonly high: number | undefined;

  /** @param subject For an opaque one, the predicate itself. */
  constructor(
    readonly key: string,
    /** Rises in the order of their making. */
    readonly serial: number,
    readonly subject: Subject,
    readonly constants: readonly Constant[] | undefined,
    readonly bounds: readonly Bound[] | undefined,
    /** For one on text: it is true only if one of these subjects holds its word. */
    readonly clues: readonly { subject: Subject; word: string }[] | undefined,
  ) {
    if (!bounds) return;
    const end = (side: string, none: number): number =>
      Number(bounds.find(({ operator }) => operator.startsWith(side))?.value ?? none);
    this.low = end('>', -Infinity);
    this.high = Math.max(this.low, end('<', Infinity));
  }

  get breadth(): number {
    if (this.constants) return Breadth.equals;
    if (this.clues) return shortestOf(this.clues) >= TELLING_WORD ? Breadth.words : Breadth.oneBound;
    return !this.bounds ? Breadth.opaque : this.bounds.length > 1 ? Breadth.between : Breadth.oneBound;
  }
}

/** The distinct predicates of one index. Each is tested at most once for an event, and only if someone asks. */
export class PredicatePool<Own> {
  /** Counts the events. Whatever is stamped with it was worked out for the present one. */
  stamp = 0;
  private event: TocsinEvent | undefined;
  private readonly predicates = new Map<string, SharedPredicate<Own>>();
  private readonly subjects = new Map<string, Subject>();
  private lastSerial = 0;

  constructor(private readonly compile: Compile) {}

  get size(): number {
    return this.predicates.size;
  }

  acquire(predicate: Predicate): SharedPredicate<Own> {
    let shared = this.predicates.get(predicate.key);
    if (!shared) {
      const constants = predicate.kind === 'equals' ? predicate.constants : undefined;
      const bounds = predicate.kind === 'range' ? predicate.bounds : undefined;
      const isOpaque = predicate.kind === 'opaque';
      const subject = isOpaque
        ? this.subjectOf(predicate.expression, predicate.key)
        : this.subjectOf(predicate.subject);
      const clues = (isOpaque ? cluesOf(predicate.expression) : undefined)?.map(({ subject, word }) => {
        return { subject: this.subjectOf(subject), word };
      });
      shared = new SharedPredicate(predicate.key, ++this.lastSerial, subject, constants, bounds, clues);
      this.predicates.set(predicate.key, shared);
    }
    shared.users++;
    return shared;
  }

  /** Each once, though a conjunction may say the same thing twice. */
  acquireAll(predicates: readonly Predicate[]): SharedPredicate<Own>[] {
    return [...new Map(predicates.map((predicate) => [predicate.key, predicate])).values()].map((each) =>
      this.acquire(each),
    );
  }

  release(shared: SharedPredicate<Own>): void {
    if (--shared.users > 0) return;
    this.predicates.delete(shared.key);
    for (const { subject } of [shared, ...(shared.clues ?? [])])
      if (--subject.users === 0) this.subjects.delete(subject.key);
  }

  begin(event: TocsinEvent): void {
    this.event = event;
    this.stamp++;
  }

  /** The subject, with its value for the present event. */
  read(subject: Subject): Subject {
    if (subject.readAt !== this.stamp) {
      subject.readAt = this.stamp;
      subject.take(subject.evaluate(this.event));
    }
    return subject;
  }

  holds(predicate: SharedPredicate<Own>): boolean {
    if (predicate.testedAt !== this.stamp) {
      predicate.testedAt = this.stamp;
      predicate.result = this.test(predicate);
    }
    return predicate.result;
  }

  private test({ subject, constants, bounds, low, high }: SharedPredicate<Own>): boolean {
    const { value, number, constant, otherConstant } = this.read(subject);
    if (constants) {
      for (const each of constants) if (each === constant || each === otherConstant) return true;
      return false;
    }
    if (!bounds) return asTruth(value) === true;
    if (number === undefined) return false;
    if (typeof number === 'number' && number !== low && number !== high) return number > low! && number < high!;
    for (const bound of bounds) if (!compare(bound.operator, number, bound.value)) return false;
    return true;
  }

  private subjectOf(expression: Expression, key = printExpression(expression)): Subject {
    const subject = this.subjects.get(key) ?? new Subject(key, this.compile(expression));
    this.subjects.set(key, subject);
    subject.users++;
    return subject;
  }
}
