import { identityOf } from '../value-text.ts';
import { asNumber, compareValues, toData, type Numeric, type Value } from '../value.ts';
import { calculate } from './arithmetic.ts';
import type { Aggregate, AggregateName } from './expression.ts';

/** With a plain loop, since a window goes through thousands at each event. */
function numbersOf(values: Value[]): Numeric[] {
  let plain = 0;
  while (plain < values.length && typeof values[plain] === 'number') plain++;
  return plain === values.length ? (values as number[]) : values.map(asNumber).filter((number) => number !== undefined);
}

function sum(numbers: Numeric[]): Numeric | null {
  let total: Numeric | null = numbers.length ? 0 : null;
  for (const number of numbers) {
    if (total === null) break;
    const rough: number = typeof total === 'number' && typeof number === 'number' ? total + number : NaN;
    total = Math.abs(rough) <= Number.MAX_SAFE_INTEGER ? rough : calculate('+', total, number);
  }
  return total;
}

/** Where some are numbers, text among them such as "n/a" is skipped like a NULL. */
function extreme(values: Value[], sign: 1 | -1): Value {
  const numbers = numbersOf(values);
  let best: Value = null;
  for (const value of numbers.length ? numbers : values) {
    if (best === null || compareValues(value, best) * sign > 0) best = value;
  }
  return best;
}

/** Interpolates between the two nearest values, as spreadsheets and SQL's PERCENTILE_CONT do. */
export function percentileOf(sorted: ArrayLike<number>, rank: number): number | null {
  if (!sorted.length) return null;
  const position = ((sorted.length - 1) * rank) / 100;
  const below = sorted[Math.floor(position)]!;
  return below + (sorted[Math.ceil(position)]! - below) * (position % 1);
}

const REDUCERS: Record<AggregateName, (values: Value[], rank: number) => Value> = {
  count: (values) => values.length,
  sum: (values) => sum(numbersOf(values)),
  avg(values) {
    const numbers = numbersOf(values);
    const total = sum(numbers);
    return total === null ? null : calculate('/', total, numbers.length);
  },
  min: (values) => extreme(values, -1),
  max: (values) => extreme(values, 1),
  first: (values) => values[0] ?? null,
  last: (values) => values.at(-1) ?? null,
  list: (values) => values.map(toData),
  percentile: (values, rank) => percentileOf(Float64Array.from(numbersOf(values), Number).sort(), rank),
};

/** `values` are in order of time and hold no NULL. */
export function reduce({ name, distinct, rank }: Aggregate, values: Value[]): Value {
  const counted = distinct ? [...new Map(values.map((value) => [identityOf(value), value])).values()] : values;
  return REDUCERS[name](counted, rank ?? 0);
}
