import { expect, test } from 'vitest';
import { inFormWords } from './refusal.ts';

test.each([
  ['zone is wrong: No such zone.', '“Time zone” is wrong: No such zone.'],
  ['addresses.0.smtpHost is wrong: Too long.', '“Addresses 1 › SMTP host” is wrong: Too long.'],
  ['The input is wrong: Too long.', 'The input is wrong: Too long.'],
])('%s', (refusal, shown) => {
  expect(inFormWords(refusal, (path) => (path === 'zone' ? 'Time zone' : undefined))).toBe(shown);
});
