import { expect, test } from 'vitest';
import { Ledger } from '../../bench/soak/ledger.js';

/** The numbers 1 to 3 are owed, and 4 is a decoy. */
function verdict(arrivals, promises) {
  const ledger = new Ledger(promises);
  for (const owed of [true, true, true, false]) ledger.next(owed);
  for (const number of arrivals) ledger.arrive(number);
  return ledger.sound;
}

test.each([
  ['all, once', [1, 2, 3], { ordered: true }, true],
  ['keys, which come as text', ['1', '2', '3'], { ordered: true }, true],
  ['a loss', [1, 3], {}, false],
  ['a repeat', [1, 2, 2, 3], {}, false],
  ['a repeat where one is allowed', [1, 2, 2, 3], { mayRepeat: true }, true],
  ['a decoy', [1, 2, 3, 4], { mayRepeat: true }, false],
  ['what was never sent', [1, 2, 3, undefined], { mayRepeat: true }, false],
  ['a change of order', [2, 1, 3], { ordered: true }, false],
  ['a change of order where none is promised', [2, 1, 3], {}, true],
])("the soak's ledger judges %s", (_title, arrivals, promises, sound) => {
  expect(verdict(arrivals, promises)).toBe(sound);
});
