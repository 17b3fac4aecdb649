import { expect, test } from 'vitest';
import { checkSubscription } from '../../engine/language/index.ts';
import { vocabulary } from '../../test/support/vocabulary.ts';
import { fieldToChart, originOf, rangeFor } from './origin.ts';

const read = (by: string, pattern = '<state when="heat > 90"><event topic="plant/+"/></state>') =>
  checkSubscription(`<subscription id="s" by="${by}">${pattern}</subscription>`, vocabulary).subscription!;

test.each([
  ['press', "o'clock", { topic: 'plant/+', when: "press = 'o''clock'" }],
  ['press', '7', { topic: 'plant/+', when: "(press = '7' OR press = 7)" }],
  ['site, press', 'north/a', { topic: 'plant/+', when: "site = 'north' AND press = 'a'" }],
  ['site, press', 'north/a/b', { topic: 'plant/+', when: undefined }],
  ['$topic', 'plant/a', { topic: 'plant/a' }],
])('the events of an alarm by %s with the key %s', (by, key, origin) =>
  expect(originOf(read(by), key)).toMatchObject(origin),
);

test('of several topics, it takes that of the last event', () => {
  const pair = read('id', '<seq within="1m"><event topic="a"/><event topic="b/#"/></seq>');
  expect(originOf(pair, 'x', 'b/c').topic).toBe('b/#');
});

test('the chart is of the number that is tested, and never of the key', () => {
  const origin = originOf(read('press'), '7');
  expect(fieldToChart(origin, ['press', 'speed', 'heat'])).toBe('heat');
  expect(fieldToChart(origin, ['press', 'speed'])).toBe('speed');
  expect(fieldToChart(origin, ['press'])).toBeUndefined();
});

test('the range shows how the alarm began', () =>
  expect([1, 50, 100_000].map((minutes) => rangeFor(minutes * 60_000))).toEqual([undefined, '6h', '30d']));
