import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AGGREGATES } from '../../engine/language/aggregates/kinds.ts';
import { Tally } from '../../engine/language/aggregates/tally.ts';
import { calendarOf } from '../../engine/language/index.ts';
import { endOfPeriod, periodOf } from '../detection/oracle.ts';

/** The values below are whole multiples of 2^-60, so as big integers their sums and products have no error. */
const SCALE = 2 ** 60;
const exact = (number) => BigInt(number * SCALE);
const total = (numbers) => numbers.reduce((sum, each) => sum + each, 0n);
const comoment = (xs, ys) => BigInt(xs.length) * total(xs.map((x, n) => x * ys[n])) - total(xs) * total(ys);
const deviation = (xs) => Math.sqrt(Number(comoment(xs, xs)) / (xs.length * (xs.length - 1))) / SCALE;
const growth = (xs) => Number(total(xs.slice(1).map((x, n) => (x < xs[n] ? x : x - xs[n])))) / SCALE;

function percentile(values, rank) {
  const sorted = values.toSorted((a, b) => a - b);
  const at = ((values.length - 1) * rank) / 100;
  return sorted[Math.floor(at)] + (sorted[Math.ceil(at)] - sorted[Math.floor(at)]) * (at % 1);
}

/** Each aggregate as the manual words it, over one or more values. What is not finite is NULL. */
const PLAIN = {
  count: (values) => values.length,
  sum: (values) => Number(total(values.map(exact))) / SCALE,
  avg: (values) => PLAIN.sum(values) / values.length,
  min: (values) => Math.min(...values),
  max: (values) => Math.max(...values),
  first: (values) => values[0],
  last: (values) => values.at(-1),
  latest: (values) => values.at(-1),
  list: (values) => values,
  median: (values) => percentile(values, 50),
  percentile: (values, _times, rank) => percentile(values, rank),
  stddev: (values) => deviation(values.map(exact)),
  zscore(values) {
    const others = values.slice(0, -1).map(exact);
    return (
      Number(exact(values.at(-1)) * BigInt(others.length) - total(others)) / others.length / SCALE / deviation(others)
    );
  },
  increase: (values) => (values.length < 2 ? null : growth(values.map(exact))),
  rate: (values, times) => growth(values.map(exact)) / ((times.at(-1) - times[0]) / 1000),
  slope(values, times) {
    const ts = times.map(BigInt);
    return (1000 * Number(comoment(ts, values.map(exact)))) / Number(comoment(ts, ts)) / SCALE;
  },
  top(values, _times, most) {
    const count = (value) => values.filter((each) => each === value).length;
    return [...new Set(values)].sort((a, b) => count(b) - count(a)).slice(0, most);
  },
};

/** Values that cancel, that differ only in their last digits, and that swamp the rest. */
const value = fc.constantFrom(0, 1, 2, 3, -2, 0.1, 0.2, 0.3, 1e9 + 0.1, 1e9 + 0.2, 1e14 + 0.5, -1e14, null);
const steps = fc.array(
  fc.record({ value, gap: fc.constantFrom(0, 1, 1000, 60_000), leaving: fc.constantFrom(0, 0, 0, 1, 2, 9) }),
  {
    minLength: 30,
    maxLength: 60,
  },
);

test.each(Object.keys(AGGREGATES))(
  '%s, kept up as values enter and leave, is that of the values that are there',
  (name) => {
    fc.assert(
      fc.property(steps, fc.boolean(), fc.constantFrom(1, 3, 95, 100), (steps, distinct, argument) => {
        const tally = new Tally({ name, distinct, argument });
        const rows = [];
        let [time, from] = [1.8e12, 0];
        for (const [row, { value, gap, leaving }] of steps.entries()) {
          rows.push({ value, time: (time += gap) });
          tally.enter(value, time, row);
          tally.leaveBefore((from = Math.min(row + 1, from + leaving)));
          const inside = rows
            .slice(from)
            .filter(
              ({ value }, n, all) =>
                value !== null && (!distinct || all.findIndex((each) => each.value === value) === n),
            );
          const [values, times] = [inside.map(({ value }) => value), inside.map(({ time }) => time)];
          const plain =
            values.length || name === 'count' || name === 'list' ? PLAIN[name](values, times, argument) : null;
          const [wanted, got] = [typeof plain === 'number' && !Number.isFinite(plain) ? null : plain, tally.result()];
          // Only the last division and root may round differently.
          const isNear =
            typeof wanted === 'number' &&
            got !== null &&
            Math.abs(got - wanted) <= Math.abs(wanted) * (name === 'sum' ? 0 : 1e-15);
          expect(isNear ? wanted : got).toEqual(wanted);
        }
      }),
      { numRuns: 40 },
    );
  },
);

test('a calendar period begins and ends where the zone says, also as its clocks change', () => {
  // Lord Howe moves by half an hour, Santiago and Havana at midnight, and Apia left out a day.
  const changes = fc.constantFrom(
    ['Europe/Berlin', '2026-03-29T01:00Z'],
    ['Europe/Berlin', '2026-10-25T01:00Z'],
    ['America/Santiago', '2026-09-06T04:00Z'],
    ['America/Santiago', '2026-04-05T03:00Z'],
    ['America/Havana', '2026-11-01T05:00Z'],
    ['Australia/Lord_Howe', '2026-04-04T15:00Z'],
    ['Australia/Lord_Howe', '2026-10-03T15:30Z'],
    ['Pacific/Apia', '2011-12-30T10:00Z'],
    ['Asia/Kathmandu', '2027-01-01T00:00Z'],
    ['UTC', '2028-03-01T00:00Z'],
  );
  const offset = fc.tuple(
    fc.integer({ min: -8, max: 8 }),
    fc.constantFrom(900_000, 14_400_000),
    fc.constantFrom(0, -1),
  );
  fc.assert(
    fc.property(
      changes,
      fc.constantFrom('hour', 'day', 'week', 'month'),
      offset,
      ([zone, change], unit, [count, size, less]) => {
        const time = Date.parse(change) + count * size + less;
        const { start, end } = calendarOf(unit, zone)(time);
        expect(end).toBe(endOfPeriod(time, unit, zone));
        const isInside = (moment) => periodOf(moment, unit, zone) === periodOf(time, unit, zone);
        expect([isInside(start - 1), isInside(start)]).toEqual([false, true]);
      },
    ),
    { numRuns: 600 },
  );
});
