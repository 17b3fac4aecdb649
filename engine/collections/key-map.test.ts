import { expect, test } from 'vitest';
import { seeded } from '../../conformance/seeded.ts';
import { KeyMap } from './key-map.ts';

test('it agrees with a Map while it grows and shrinks', () => {
  const [random, ours, theirs] = [seeded(1), new KeyMap(), new Map()];
  const keys = [null, '', 'null', ...Array.from({ length: 500 }, (_, at) => `ключ-${at}`)];
  const differences = [];
  for (let step = 0; step < 30_000; step++) {
    const key = keys[random(keys.length)];
    const item = theirs.get(key);
    if (ours.get(key) !== item || ours.size !== theirs.size) differences.push(step);
    const isGrowing = step % 10_000 < 5000;
    if (item && !isGrowing && theirs.delete(key)) ours.delete(item);
    else if (!item && isGrowing) ours.add(theirs.set(key, { key }).get(key));
    else ours.delete({ key, hash: item?.hash ?? 0 });
  }
  expect(differences).toEqual([]);
});
