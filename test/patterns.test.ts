import { describe, expect, test } from 'vitest';
import { cases } from './cases/patterns.json';
import { pairs } from './detection/rig.ts';
import { backtest } from './support/backtest.ts';

const sorted = (matches) => matches.map((match) => JSON.stringify(match)).sort();

describe.each(pairs)('$filter with $detector', (pair) => {
  test.each(cases)('$name', async ({ subscription, events, until, matches: expected }) => {
    const { matches } = await backtest(subscription, events, { ...pair, until });
    const found = matches.map(({ key, time, events }) => ({ key, time, events: events.map(({ id }) => id) }));
    expect(sorted(found)).toEqual(sorted(expected));
  });
});
