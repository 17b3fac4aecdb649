import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileCondition, parseCondition } from '../../broker/sdk/index.ts';
import { backtest } from '../support/backtest.ts';
import { eventOf } from '../support/conditions.ts';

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
    fc.asyncProperty(when, rows, fc.constantFrom(12, 10_000), async (text, steps, maxWaiting) => {
      let time = 0;
      const events = steps.map(([gap, v], n) => ({ id: `e${n}`, topic: 'A', time: (time += gap), v }));
      const plain = compileCondition(parseCondition(text, { readable: new Set(['a']) }), {
        aliases: new Map([['a', [0]]]),
      });
      const truths = events.map((last, n) => {
        const seen = events.slice(Math.max(0, n - maxWaiting), n + 1).filter(({ time }) => last.time - time < OVER);
        return plain(
          eventOf(last),
          seen.map((row) => ({ node: 0, event: eventOf(row) })),
        );
      });
      const { matches } = await backtest(`window(A [as a]) [over ${OVER}ms] [when ${text}]`, events, {
        caps: { maxWaiting },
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
