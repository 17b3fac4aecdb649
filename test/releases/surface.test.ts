import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { breaks, surface } from './surface.ts';

const RECORD = join(import.meta.dirname, 'surface.txt');

test('the exports, flags, routes, settings and tags that are recorded still work, and all new ones are recorded', async () => {
  const now = await surface();
  expect(breaks(readFileSync(RECORD, 'utf8').split('\n').filter(Boolean), now)).toEqual([]);
  // npm test -- unit surface --update adds them. It cannot remove any, since the line above fails first.
  await expect(`${now.join('\n')}\n`).toMatchFileSnapshot(RECORD);
});

test('a removal and a new demand are breaks, and an addition or a demand that is dropped is not', () => {
  const recorded = ['f', 'f: a', 'f: a is required', 'f: b', 'g'];
  const now = ['f', 'f: a', 'f: b', 'f: b is required', 'f: c', 'h', 'h: a', 'h: a is required'];
  expect(breaks(recorded, now)).toEqual(['gone: g', 'new: f: b is required']);
});
