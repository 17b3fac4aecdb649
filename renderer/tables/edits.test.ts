import { expect, test } from 'vitest';
import { addRow, changesOf, faultOf, makeKey, removeColumn, setCells, withoutBlankRows } from './edits.ts';

const stored = {
  columns: ['key', 'max'],
  rows: [
    ['a', '1'],
    ['b', '2'],
  ],
};

test('a pasted block grows the table, and a save sends only the rows that changed', () => {
  expect(setCells(stored, 1, 1, [['3', 'x'], ['4']])).toEqual({
    columns: ['key', 'max', 'column3'],
    rows: [
      ['a', '1', ''],
      ['b', '3', 'x'],
      ['', '4', ''],
    ],
  });
  expect(changesOf(stored, withoutBlankRows(addRow(setCells(stored, 1, 0, [['c']]))))).toEqual({
    put: [['c', '2']],
    delete: ['b'],
  });
  expect(changesOf(stored, removeColumn(stored, 1))).toBeUndefined();
  expect(makeKey(stored, 1)).toMatchObject({ columns: ['max', 'key'], rows: { 0: ['1', 'a'] } });
});

test('what cannot be saved is named with its row', () => {
  expect(faultOf(addRow(stored))).toBeUndefined();
  expect(faultOf(setCells(stored, 2, 1, [['9']]))).toEqual({ row: 2, text: expect.stringContaining('no key') });
  expect(faultOf({ ...stored, columns: ['key', 'KEY'] }).text).toContain('same name');
});
