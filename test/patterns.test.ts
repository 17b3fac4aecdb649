import { describe, expect, test } from 'vitest';
import { builtIn } from '../meta-services/index.ts';
import { cases } from './cases/patterns.json';
import { backtest } from './support/backtest.ts';

const manifests = (await builtIn.load()).map(({ manifest }) => manifest);
const namesOf = (kind) => manifests.filter((manifest) => manifest.kind === kind).map(({ name }) => name);
const pairs = namesOf('filter').flatMap((filter) => namesOf('detector').map((detector) => ({ filter, detector })));
const sorted = (matches) => matches.map((match) => JSON.stringify(match)).sort();

describe.each(pairs)('$filter with $detector', (pair) => {
  test.each(cases)('$name', async ({ subscription, events, until, matches: expected }) => {
    const { matches } = await backtest(subscription, events, { ...pair, until });
    const found = matches.map(({ key, time, events }) => ({ key, time, events: events.map(({ id }) => id) }));
    expect(sorted(found)).toEqual(sorted(expected));
  });
});
