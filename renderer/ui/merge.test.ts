import fc from 'fast-check';
import { expect, test } from 'vitest';
import { printShorthand, readDocument } from '../../engine/language/index.ts';
import { mergeTables } from '../tables/merge.ts';
import { merge } from './merge.ts';

test.each([
  [
    '(A; B) [within 1m]',
    '(A; B) [within 2m]',
    '(A [when v > 1]; B; C) [within 1m]',
    '(A [when v > 1]; B; C) [within 2m]',
    0,
  ],
  ['A; B', 'A [as a]; B', 'A [when v > 1]; B', 'A [as a] [when v > 1]; B', 0],
  ['A; B; C', 'A; C', 'X; A; B; C', 'X; A; C', 0],
  ['A; B', 'A; B; C', 'A; B; C', 'A; B; C', 0],
  ['A [when v > 1]', 'A [when v > 2]', 'A [when v > 3] [as a]', 'A [when v > 2] [as a]', 1],
  ['A; B; C', 'A; C', 'A; B [as b]; C', 'A; C', 1],
  ['A', 'A; B', 'A [as a]', 'A; B', 1],
  ['A', 'A; B', 'A | C', 'A; B', 1],
])('of %s, mine %s and theirs %s give %s', (base, mine, theirs, wanted, clashes) => {
  const found = merge(...[base, mine, theirs].map((text) => readDocument(text).document.root), ({ tag }) => tag);
  expect([printShorthand(found.merged), found.clashes.length]).toEqual([wanted, clashes]);
});

test('a list of words keeps what either has added, and loses what either has removed', () => {
  const words = fc.subarray([...'abcdefg']);
  fc.assert(
    fc.property(words, words, words, (base, mine, theirs) => {
      const wanted = [...'abcdefg'].filter((word) =>
        base.includes(word)
          ? mine.includes(word) && theirs.includes(word)
          : mine.includes(word) || theirs.includes(word),
      );
      expect(merge(base, mine, theirs).merged.toSorted()).toEqual(wanted);
    }),
  );
});

test('tables are joined cell by cell, with the rows and columns of both', () => {
  const table = (text) => {
    const [columns, ...rows] = text.split(' ').map((row) => row.split(','));
    return { columns, rows };
  };
  const found = mergeTables(
    table('k,max 9,1 2,2 c,3'),
    table('k,max 9,5 2,7 c,3 d,4'),
    table('k,max,unit 9,1,C 2,8, e,6,F'),
  );
  expect(found.merged).toEqual(table('k,max,unit 9,5,C 2,7, d,4, e,6,F'));
  expect(found.clashes).toEqual(['max of 2']);
  expect([found.before, found.after]).toEqual([
    'k | max\n9 | 1\n2 | 2\nc | 3',
    'k | max | unit\n9 | 1 | C\n2 | 8 | \ne | 6 | F',
  ]);
});
