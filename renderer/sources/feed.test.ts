import { expect, test } from 'vitest';
import { fill, itemsOf, trim } from './feed.ts';

const events = (...sequences) => sequences.map((sequence) => ({ sequence }));
const page = (sequences, rest = {}) => ({ events: events(...sequences), forgotten: 0, notes: [], ...rest });

test('what did not fit in an answer stands as a gap, until it is fetched', () => {
  const items = [...itemsOf(page([8, 9], { next: 8 }), { after: 3, before: 10 }), ...events(3)];
  expect(items).toEqual([...events(9, 8), { after: 3, before: 8 }, ...events(3)]);
  expect(fill(items, items[2], page([5, 7]))).toEqual(events(9, 8, 7, 5, 3));
});

test('a search that ran out of time goes on from where it stopped', () => {
  expect(itemsOf(page([], { next: 6 }), { after: 3, before: 10 })).toEqual([{ after: 3, before: 6 }]);
});

test('a gap is marked as lost if history lacks a part of it, within the range of time', () => {
  const [gap, notes] = [{ after: 3, before: 10 }, ['Some events are no longer kept.']];
  const lost = (before) => ({ after: 3, before, lost: true });
  expect(itemsOf(page([7], { forgotten: 6, notes }), gap)).toEqual([...events(7), lost(7)]);
  expect(itemsOf(page([], { forgotten: 50, notes }), gap)).toEqual([lost(10)]);
  // A rare topic outlasts a busy one under the same filter.
  expect(itemsOf(page([5, 7], { forgotten: 6, notes }), gap)).toEqual([...events(7, 5), lost(5)]);
  expect(itemsOf(page([7], { forgotten: 3, notes }), gap)).toEqual(events(7));
  expect(itemsOf(page([7], { forgotten: 6 }), gap)).toEqual(events(7));
});

test('trimming leaves one gap for all that went', () => {
  const items = [...events(9, 8), { after: 5, before: 8 }, ...events(5, 4, 3)];
  expect(trim(items, 3)).toEqual([...events(9, 8), { after: 0, before: 8 }]);
  expect(trim(items, 6)).toBe(items);
});
