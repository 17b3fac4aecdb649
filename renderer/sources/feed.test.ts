import { expect, test } from 'vitest';
import { fill, itemsOf, trim } from './feed.ts';

const events = (...sequences) => sequences.map((sequence) => ({ sequence }));
const page = (sequences, rest = {}) => ({ events: events(...sequences), more: false, forgotten: 0, ...rest });

test('what did not fit in an answer stands as a gap, until it is fetched', () => {
  const items = [...itemsOf(page([8, 9], { more: true }), { after: 3, before: 10 }), ...events(3)];
  expect(items).toEqual([...events(9, 8), { after: 3, before: 8 }, ...events(3)]);
  expect(fill(items, items[2], page([5, 7]))).toEqual(events(9, 8, 7, 5, 3));
});

test('a gap that history has let go of is marked as lost, unless the disk had it', () => {
  const gap = { after: 3, before: 10 };
  expect(itemsOf(page([7], { forgotten: 6 }), gap)).toEqual([...events(7), { after: 3, before: 7, lost: true }]);
  expect(itemsOf(page([], { forgotten: 50 }), gap)).toEqual([{ ...gap, lost: true }]);
  expect(itemsOf(page([5, 7], { forgotten: 6 }), gap)).toEqual(events(7, 5));
  expect(itemsOf(page([7], { forgotten: 3 }), gap)).toEqual(events(7));
});

test('trimming leaves one gap for all that went', () => {
  const items = [...events(9, 8), { after: 5, before: 8 }, ...events(5, 4, 3)];
  expect(trim(items, 3)).toEqual([...events(9, 8), { after: 0, before: 8 }]);
  expect(trim(items, 6)).toBe(items);
});
