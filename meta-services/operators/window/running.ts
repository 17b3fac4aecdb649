/**
 * Aggregates that are kept up as values enter and leave a window, so that a long one costs no more for each event than a
 * short one. Each result depends only on the values that are there, and not on those that have left.
 */
import { identityOf, percentileOf, type Aggregate, type Value } from '../../../sdk/internal.ts';
import { Queue } from './queue.ts';

export interface Running {
  enter(value: Value): void;
  /** Of the oldest value. */
  leave(value: Value): void;
  /** Undefined where it cannot tell, and all the values must be read. */
  result(): Value | undefined;
}

interface OfNumbers {
  enter(number: number): void;
  leave(number: number): void;
  result(count: number): number | undefined;
}

/** Beyond this, whole numbers are to be added as big integers, and others could overflow. */
const LARGEST = Number.MAX_SAFE_INTEGER;

/** A sum with no rounding, as parts that do not overlap (Shewchuk, 1997), so that what leaves takes all its digits along. */
class ExactSum {
  private readonly parts: number[] = [];

  get value(): number {
    const { parts } = this;
    let total = 0;
    for (let at = parts.length - 1; at >= 0; at--) {
      const rounded = total + parts[at]!;
      const lost = parts[at]! - (rounded - total);
      total = rounded;
      if (lost === 0) continue;
      // Exactly half way between two numbers, the smaller parts decide.
      const isTie = total + 2 * lost - total === 2 * lost;
      return isTie && Math.sign(parts[at - 1] ?? 0) === Math.sign(lost) ? total + 2 * lost : total;
    }
    return total;
  }

  add(number: number): void {
    const { parts } = this;
    let kept = 0;
    for (let at = 0; at < parts.length; at++) {
      const part = parts[at]!;
      const rounded = number + part;
      const lost = Math.abs(number) < Math.abs(part) ? number - (rounded - part) : part - (rounded - number);
      if (lost !== 0) parts[kept++] = lost;
      number = rounded;
    }
    parts[kept] = number;
    parts.length = kept + 1;
  }
}

function summing(averages: boolean): OfNumbers {
  const sum = new ExactSum();
  return {
    enter: (number) => sum.add(number),
    leave: (number) => sum.add(-number),
    result(count) {
      const { value } = sum;
      return Math.abs(value) > LARGEST ? undefined : averages ? value / count : value;
    },
  };
}

/** Keeps only the numbers that no later one beats. */
function extreme(sign: 1 | -1): OfNumbers {
  const leaders = new Queue<number>();
  return {
    enter(number) {
      while (leaders.length && leaders.last! * sign < number * sign) leaders.pop();
      leaders.push(number);
    },
    leave(number) {
      if (leaders.first === number) leaders.shift();
    },
    result: () => leaders.first,
  };
}

function percentile(rank: number): OfNumbers {
  const sorted: number[] = [];
  const placeOf = (number: number): number => {
    let low = 0;
    for (let high = sorted.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (sorted[middle]! > number) high = middle;
      else low = middle + 1;
    }
    return low;
  };
  return {
    enter: (number) => void sorted.splice(placeOf(number), 0, number),
    leave: (number) => void sorted.splice(placeOf(number) - 1, 1),
    result: () => percentileOf(sorted, rank) ?? undefined,
  };
}

/** Values that are no numbers are skipped, as they are where all are read. */
function ofNumbers(inner: OfNumbers): Running {
  const counts = { usual: 0, huge: 0 };
  const move = (value: Value, way: 'enter' | 'leave'): void => {
    if (typeof value !== 'number' && typeof value !== 'bigint') return;
    const isUsual = typeof value === 'number' && Math.abs(value) <= LARGEST;
    counts[isUsual ? 'usual' : 'huge'] += way === 'enter' ? 1 : -1;
    if (isUsual) inner[way](value);
  };
  return {
    enter: (value) => move(value, 'enter'),
    leave: (value) => move(value, 'leave'),
    result: () => (counts.usual && !counts.huge ? inner.result(counts.usual) : undefined),
  };
}

function countingDistinct(): Running {
  const times = new Map<string, number>();
  const count = (value: Value, change: number): void => {
    const identity = identityOf(value);
    const left = (times.get(identity) ?? 0) + change;
    if (left) times.set(identity, left);
    else times.delete(identity);
  };
  return { enter: (value) => count(value, 1), leave: (value) => count(value, -1), result: () => times.size };
}

/** Undefined for an aggregate that has no such form. `values` is kept up by the caller. */
export function runningFor({ name, distinct, rank }: Aggregate, values: Queue<Value>): Running | undefined {
  if (name === 'min' || name === 'max') return ofNumbers(extreme(name === 'max' ? 1 : -1));
  if (distinct) return name === 'count' ? countingDistinct() : undefined;
  if (name === 'sum' || name === 'avg') return ofNumbers(summing(name === 'avg'));
  if (name === 'percentile') return ofNumbers(percentile(rank!));
  if (name === 'list') return undefined;
  const nothing = (): void => undefined;
  return { enter: nothing, leave: nothing, result: () => (name === 'count' ? values.length : (values[name] ?? null)) };
}
