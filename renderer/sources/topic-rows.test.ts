import { expect, it } from 'vitest';
import { filterOf, topicRows } from './topic-rows.ts';

const topics = ['line/10', 'line/9', 'line', 'door'].map((topic) => ({
  topic,
  rate: 1,
  simulated: topic === 'line/9',
}));

it('sorts levels by name, sums rates, and calls a branch simulated only if all of it is', () => {
  expect(topicRows(topics, '', new Map()).map((row) => [filterOf(row), row.rate, row.simulated])).toEqual([
    ['door', 1, false],
    ['line/#', 3, false],
    ['line/9', 1, true],
    ['line/10', 1, false],
  ]);
});

it('hides what a closed branch holds, unless a search finds it', () => {
  const paths = (search) => topicRows(topics, search, new Map([['line', false]])).map(({ path }) => path);
  expect(paths('')).toEqual(['door', 'line']);
  expect(paths('E/9')).toEqual(['line', 'line/9']);
});
