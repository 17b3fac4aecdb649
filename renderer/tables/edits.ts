/** What the editor does to a lookup table. Rows that are not changed stay the same arrays, which is how a save finds the others. */
import type { Table } from '../../sdk/api/index.ts';
import { quote } from '../../engine/language/index.ts';
import { inBatches, type Work } from '../ui/slices.ts';

/** So many rows are gone through between two chances to pause. */
const BATCH = 500;

const blankRow = ({ columns }: Table): string[] => columns.map(() => '');

export const addRow = (table: Table): Table => ({ ...table, rows: [...table.rows, blankRow(table)] });

export function addColumn({ columns, rows }: Table): Table {
  let number = columns.length + 1;
  while (columns.includes(`column${number}`)) number++;
  return { columns: [...columns, `column${number}`], rows: rows.map((row) => row.concat('')) };
}

export const removeColumn = ({ columns, rows }: Table, index: number): Table => ({
  columns: columns.toSpliced(index, 1),
  rows: rows.map((row) => row.toSpliced(index, 1)),
});

export function makeKey({ columns, rows }: Table, index: number): Table {
  const moved = (cells: string[]): string[] => [cells[index]!, ...cells.toSpliced(index, 1)];
  return { columns: moved(columns), rows: rows.map(moved) };
}

/** Writes a block of cells from one on, adding rows and columns where it reaches beyond the table. */
export function setCells(original: Table, top: number, left: number, block: string[][]): Table {
  let table = original;
  const width = block.reduce((most, { length }) => Math.max(most, left + length), 0);
  while (table.columns.length < width) table = addColumn(table);
  const rows = [...table.rows];
  for (const [offset, cells] of block.entries())
    rows[top + offset] = (rows[top + offset] ?? blankRow(table)).toSpliced(left, cells.length, ...cells);
  return { ...table, rows };
}

export const withoutBlankRows = (table: Table): Table => ({
  ...table,
  rows: table.rows.filter((row) => row.some(Boolean)),
});

/** The first thing that keeps the table from being saved, and in which row. */
export function* faultOf({ columns, rows }: Table): Work<{ text: string; row?: number } | undefined> {
  if (columns.some((name) => !name.trim())) return { text: 'A column has no name. Give it one.' };
  if (new Set(columns.map((name) => name.toLowerCase())).size < columns.length)
    return { text: 'Two columns have the same name. Rename one.' };
  const seen = new Map<string, number>();
  for (const [row, cells] of rows.entries()) {
    if (row % BATCH === 0) yield;
    const key = cells[0]!;
    if (!cells.some(Boolean)) continue;
    if (!key) return { text: `Row ${row + 1} has no key. Fill in its first cell.`, row };
    if (seen.has(key))
      return { text: `Rows ${seen.get(key)! + 1} and ${row + 1} both have the key ${quote(key)}. Change one.`, row };
    seen.set(key, row);
  }
  return undefined;
}

/** The rows to put and the keys to delete, so that another user's changes to other rows stay. Undefined if the columns differ. */
export function* changesOf(stored: Table, edited: Table): Work<{ put: string[][]; delete: string[] } | undefined> {
  if (stored.columns.join('\n') !== edited.columns.join('\n')) return undefined;
  const left = new Map<string, string[]>();
  const put: string[][] = [];
  yield* inBatches(stored.rows, BATCH, (batch) => batch.forEach((row) => left.set(row[0]!, row)));
  yield* inBatches(edited.rows, BATCH, (batch) => {
    for (const row of batch) {
      if (left.get(row[0]!) !== row) put.push(row);
      left.delete(row[0]!);
    }
  });
  return { put, delete: [...left.keys()] };
}

/** The numbers of the rows that have `wanted`, which is in lower case, in a cell; and `kept`, whatever it has. */
export function* findRows(rows: string[][], wanted: string, kept: number | undefined): Work<number[]> {
  const found: number[] = [];
  yield* inBatches(rows, BATCH, (batch, from) => {
    for (const [at, row] of batch.entries())
      if (from + at === kept || row.some((cell) => cell.toLowerCase().includes(wanted))) found.push(from + at);
  });
  return found;
}
