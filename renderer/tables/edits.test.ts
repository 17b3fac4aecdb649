import { expect, test } from 'vitest';
import { inSlices } from '../ui/slices.ts';
import { addRow, changesOf, faultOf, findRows, makeKey, removeColumn, setCells, withoutBlankRows } from './edits.ts';

const stored = {
  columns: ['key', 'max'],
  rows: [
    ['a', '1'],
    ['b', '2'],
  ],
};

test('a pasted block grows the table, and a save sends only the rows that changed', async () => {
  expect(setCells(stored, 1, 1, [['3', 'x'], ['4']])).toEqual({
    columns: ['key', 'max', 'column3'],
    rows: [
      ['a', '1', ''],
      ['b', '3', 'x'],
      ['', '4', ''],
    ],
  });
  expect(await inSlices(changesOf(stored, withoutBlankRows(addRow(setCells(stored, 1, 0, [['c']])))))).toEqual({
    put: [['c', '2']],
    delete: ['b'],
  });
  expect(await inSlices(changesOf(stored, removeColumn(stored, 1)))).toBeUndefined();
  expect(makeKey(stored, 1)).toMatchObject({ columns: ['max', 'key'], rows: { 0: ['1', 'a'] } });
});

test('what cannot be saved is named with its row', async () => {
  expect(await inSlices(faultOf(addRow(stored)))).toBeUndefined();
  expect(await inSlices(faultOf(setCells(stored, 2, 1, [['9']])))).toEqual({
    row: 2,
    text: expect.stringContaining('no key'),
  });
  expect((await inSlices(faultOf({ ...stored, columns: ['key', 'KEY'] }))).text).toContain('same name');
});

test('a search goes through every batch of rows, and keeps the row that is being typed in', async () => {
  const rows = Array.from({ length: 1300 }, (_row, n) => [`Key-${n}.`]);
  expect(await inSlices(findRows(rows, 'key-1234.', 700))).toEqual([700, 1234]);
});
