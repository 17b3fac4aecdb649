import { expect, test } from 'vitest';
import { formatBriefTime, formatTime } from './format.ts';
import { rangeIn } from './range.ts';

test.each([formatTime, formatBriefTime])('a time has its date unless that is today', (format) => {
  expect(format('2020-06-15T12:00:00Z')).toMatch(/^1\d Jun 2020, \d\d:\d\d:00$/);
  expect(format(new Date().toISOString())).toMatch(/^[\d:.]+$/);
});

test('of the range in an address, only what is a time counts', () => {
  const [from, to] = ['2020-01-01T00:00:00Z', '2020-01-02T00:00:00Z'];
  expect(rangeIn({ from, to })).toEqual({ from, to });
  expect(rangeIn({ from: '1h', to })).toEqual({ from: '1h' });
  expect(rangeIn({ from: to, to: from })).toEqual({ from: to });
  for (const wrong of ['soon', 'constructor', '2020-99-99', '']) expect(rangeIn({ from: wrong, to })).toEqual({});
});
