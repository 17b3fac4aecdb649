import { expect, test } from 'vitest';
import { printShorthand } from '../../engine/language/index.ts';
import { subscriptionOf, thresholdFor } from './threshold.ts';

const MINUTE = 60_000;
const pointsOf = (values) => values.map((value, n) => ({ time: n * MINUTE, value, line: 'a' }));

test.each([
  ['a peak', [70, 72, 71, 75, 99, 98, 70, 69], 4, 5, { side: 'above', limit: 87, lasts: undefined }],
  ['a dip below zero', [1, 2, 1, 0, -30, -28, 2, 9], 4, 5, { side: 'below', limit: -15, lasts: undefined }],
  [
    'a long stay among spikes',
    [0, 10, 0, 0, 9, 9, 9, 9, 9, 9, 0, 10, 0, 0, 0],
    4,
    9,
    { side: 'above', limit: 4.5, lasts: '2m' },
  ],
  ['everything', [1, 2], 0, 1, undefined],
])('an incident that is %s gives its rule', (_name, values, from, to, wanted) => {
  expect(thresholdFor(pointsOf(values), from * MINUTE, to * MINUTE)).toEqual(wanted);
});

test("the rule has the chart's events and lines, and its source stays text", () => {
  const charted = {
    choice: { topic: 'plant/+', source: "it's", when: 'a OR b' },
    field: '"the value"',
    by: '$topic',
    isOld: true,
  };
  expect(printShorthand(subscriptionOf(charted, { side: 'below', limit: -2, lasts: '5m' }))).toBe(
    `[by $topic] [clock event] state(plant/+ [when $source = 'it''s' AND (a OR b)]) [when "the value" < -2] [for 5m]`,
  );
});
