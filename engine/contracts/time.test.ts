import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatTime, readTime } from './index.ts';

test('a time is written as Date writes it, whatever was written before', () => {
  const steps = fc.array(fc.oneof(fc.integer({ min: -4e6, max: 4e6 }), fc.constantFrom(0, 0.5, -0.5, 3_600_000)));
  fc.assert(
    fc.property(fc.oneof(fc.constant(0), fc.integer({ min: -1e15, max: 1e15 })), steps, (start, steps) => {
      for (const step of steps) expect(formatTime(start + step)).toBe(new Date(start + step).toISOString());
    }),
    { seed: 1 },
  );
});

test.each([
  1767571200,
  '1767571200000',
  1767571200000000,
  '1767571200000000000',
  '134120448000000000',
  '639031680000000000',
])('%s is told by its size', (count) => {
  expect(formatTime(readTime(count))).toBe('2026-01-05T00:00:00.000Z');
});
