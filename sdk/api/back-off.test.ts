import { expect, test } from 'vitest';
import { backOffDelay } from './back-off.ts';

test('the delay doubles up to the longest, and jitter only shortens it', () => {
  const policy = { first: 100, longest: 500 };
  expect([0, 1, 2, 3, 5000].map((retries) => backOffDelay(policy, retries))).toEqual([100, 200, 400, 500, 500]);
  expect([0, 1].map((random) => backOffDelay({ ...policy, jitter: 0.5 }, 9, random))).toEqual([500, 250]);
});
