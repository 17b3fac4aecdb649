import { asNumber, asTruth, compare, printExpression, type Evaluate, type Value } from '../language/index.ts';
import type { TocsinEvent } from './event.ts';
import type { Compile } from './filter.ts';
import { constantsEqualTo, type Bound, type Constant, type Predicate } from './predicate.ts';

/** A field, or any expression, that predicates compare with constants. It is read once for an event. */
export interface Subject {
  readonly key: string;
  readonly read: Evaluate;
  users: number;
  readAt: number;
  value: Value;
  constants: Constant[] | undefined;
}

/** How much of all events a predicate is likely to let through, the least first. */
export const Breadth = { equals: 0, between: 1, oneBound: 2, opaque: 3 } as const;

/** One predicate, however many conditions have it. `own` is the filter's, to hang what it needs on. */
export class SharedPredicate<Own> {
  users = 0;
  testedAt = 0;
  result = false;
  own: Own | undefined;

  /** @param subject For an opaque one, the predicate itself. */
  constructor(
    readonly key: string,
    /** Rises in the order of their making. */
    readonly serial: number,
    readonly subject: Subject,
    readonly constants: readonly Constant[] | undefined,
    readonly bounds: readonly Bound[] | undefined,
  ) {}

  get breadth(): number {
    if (this.constants) return Breadth.equals;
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
      shared = new SharedPredicate(predicate.key, ++this.lastSerial, this.subjectOf(predicate), constants, bounds);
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
    if (--shared.subject.users === 0) this.subjects.delete(shared.subject.key);
  }

  begin(event: TocsinEvent): void {
    this.event = event;
    this.stamp++;
  }

  valueOf(subject: Subject): Value {
    if (subject.readAt !== this.stamp) {
      subject.readAt = this.stamp;
      subject.value = subject.read(this.event);
      subject.constants = undefined;
    }
    return subject.value;
  }

  /** The constants that the subject's value equals. */
  constantsOf(subject: Subject): Constant[] {
    const value = this.valueOf(subject);
    return (subject.constants ??= constantsEqualTo(value));
  }

  holds(predicate: SharedPredicate<Own>): boolean {
    if (predicate.testedAt !== this.stamp) {
      predicate.testedAt = this.stamp;
      predicate.result = this.test(predicate);
    }
    return predicate.result;
  }

  private test({ subject, constants, bounds }: SharedPredicate<Own>): boolean {
    if (constants) return this.constantsOf(subject).some((constant) => constants.includes(constant));
    if (!bounds) return asTruth(this.valueOf(subject)) === true;
    const number = asNumber(this.valueOf(subject));
    return number !== undefined && bounds.every(({ operator, value }) => compare(operator, number, value));
  }

  private subjectOf(predicate: Predicate): Subject {
    const expression = predicate.kind === 'opaque' ? predicate.expression : predicate.subject;
    const key = predicate.kind === 'opaque' ? predicate.key : printExpression(expression);
    const subject = this.subjects.get(key) ?? {
      key,
      read: this.compile(expression),
      users: 0,
      readAt: 0,
      value: null,
      constants: undefined,
    };
    this.subjects.set(key, subject);
    subject.users++;
    return subject;
  }
}
