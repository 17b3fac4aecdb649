import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RECIPES } from '../../renderer/draft/recipes.ts';
import { compileCondition, parseCondition } from '../../sdk/internal.ts';
import { backtest } from '../support/backtest.ts';
import { eventOf } from '../support/conditions.ts';
import { SHARED_DATA, needs } from '../support/needs.ts';

const OVER = 30;
const when = fc.constantFrom(
  'count(a) > 14 AND v > 0',
  'count(DISTINCT a.v) >= 6',
  'sum(a.v) > 12 OR a.v IS NULL',
  'avg(a.v WHERE v > 0) > 2',
  'sum(DISTINCT a.v) > 8.3',
  'max(a.v) - min(a.v) > 6',
  'percentile(a.v, 50) >= 1 AND first(a.v) < last(a.v)',
  'length(list(DISTINCT a.v)) > 6',
  'count(* WHERE v > a.v) > 4',
);
const rows = fc.array(fc.tuple(fc.nat(3), fc.constantFrom(0.1, 0.2, 1, 2, 3, 5, -2, null, 'x')), {
  minLength: 40,
  maxLength: 120,
});

test('a long window, which reads each event once, agrees with reading them all at each event', async () => {
  let count = 0;
  await fc.assert(
    fc.asyncProperty(when, rows, async (text, steps) => {
      let time = 0;
      const events = steps.map(([gap, v], n) => ({ id: `e${n}`, topic: 'A', time: (time += gap), v }));
      const plain = compileCondition(parseCondition(text, { readable: new Set(['a']) }), {
        aliases: new Map([['a', [0]]]),
      });
      const truths = events.map((last, n) => {
        const seen = events.slice(0, n + 1).filter(({ time }) => last.time - time < OVER);
        return plain(
          eventOf(last),
          seen.map((row) => ({ node: 0, event: eventOf(row) })),
        );
      });
      const { matches } = await backtest(`window(A [as a]) [over ${OVER}ms] [when ${text}]`, events, {
        caps: { maxWaiting: 12 },
      });
      expect(matches.map(({ events }) => events[0].id)).toEqual(
        events.filter((_, n) => truths[n] && !truths[n - 1]).map(({ id }) => id),
      );
      count += matches.length;
    }),
    { numRuns: 100 },
  );
  expect(count).toBeGreaterThan(200);
});

test('a window of 30,000 events gives the aggregates of all of them, also as the old ones leave', async () => {
  const values = fc.sample(fc.integer({ min: -1000, max: 1000 }), 40_000);
  const events = values.map((v, n) => ({ id: `e${n}`, topic: 'A', time: n, v: v / 8 }));
  const inside = events.slice(-30_000).map(({ v }) => v);
  const sorted = inside.toSorted((a, b) => a - b);
  const sum = inside.reduce((total, v) => total + v);
  const truths = [
    'count(a) = 30000',
    `sum(v) = ${sum} AND avg(v) = ${sum / 30_000}`,
    `min(v) = ${sorted[0]} AND max(v) = ${sorted.at(-1)}`,
    `percentile(v, 50) = ${(sorted[14_999] + sorted[15_000]) / 2}`,
    `first(v) = ${inside[0]} AND count(DISTINCT v) = ${new Set(inside).size}`,
  ];
  const texts = truths.flatMap((truth, n) => [
    `[id at${n}] window(A [as a]) [over 30s] [when ${truth} AND $time = 39999]`,
    `[id every${n}] window(A [as a]) [over 30s] [every 40s] [when ${truth}]`,
  ]);
  const { matches, counters } = await backtest(texts, events, { until: 40_000 });
  expect(matches.map(({ events }) => events[0].id)).toEqual(texts.map(() => 'e39999'));
  expect(counters.droppedOccurrences).toBe(0);
});

test('a huge value that has left a long window leaves no error in its sum', async () => {
  const events = Array.from({ length: 2000 }, (_, n) => ({ id: `e${n}`, topic: 'A', time: n, v: n ? 0.1 : 1e15 }));
  const { matches } = await backtest('window(A) [over 1s] [when sum(v) = 100]', events);
  expect(matches.map(({ events }) => events[0].id)).toEqual(['e1000']);
});

function realReadings(context, topic) {
  const file = join(SHARED_DATA, 'machine-temperature.csv');
  context.skip(!existsSync(file) && !!process.env.GITHUB_ACTIONS, 'the public data sets are not in the repository');
  needs(context, existsSync(file), 'the public data sets');
  const lines = readFileSync(file, 'utf8').trim().split('\n').slice(1);
  return lines.map((line, n) => {
    const [time, value] = line.split(',');
    return { id: `e${n}`, topic, time: Date.parse(`${time}Z`), value: Number(value) };
  });
}

test.for([12, 200])(
  "on real readings, the cookbook's unusual ones among %i are those worked out plainly",
  async (last, context) => {
    const events = realReadings(context, 'plant/machine/temp').sort((a, b) => a.time - b.time);
    const isUnusual = events.map(({ value }, n) => {
      if (n < last - 1) return false;
      const others = events.slice(n - last + 1, n).map((each) => each.value);
      const mean = others.reduce((a, b) => a + b) / others.length;
      return Math.abs(value - mean) > 4 * Math.sqrt(others.reduce((sum, v) => sum + (v - mean) ** 2, 0) / (last - 2));
    });
    const wanted = events.filter((_, n) => isUnusual[n] && !isUnusual[n - 1]).map(({ id }) => id);
    const recipe = RECIPES.find(({ xml }) => xml.includes('zscore')).xml;
    const { matches } = await backtest(recipe.replace('last="12"', `last="${last}"`), events);
    expect(wanted.length).toBeGreaterThan(50);
    expect(matches.map(({ events }) => events[0].id)).toEqual(wanted);
  },
);

test('on real readings that all fall on a boundary, each is in exactly one window', async (context) => {
  const events = realReadings(context, 'A');
  const periods = new Map();
  for (const { time, value } of events) periods.set(time, [...(periods.get(time) ?? []), value]);
  const hot = [...periods].filter(([, values]) => values.reduce((a, b) => a + b) / values.length > 90);
  const until = events.at(-1).time + 300_000;
  const { matches } = await backtest('window(A) [over 5m] [every 5m] [when avg(value) > 90]', events, { until });
  expect(hot.length).toBeGreaterThan(10_000);
  expect(matches.map(({ time }) => Date.parse(time))).toEqual(hot.map(([time]) => time + 300_000));
});
