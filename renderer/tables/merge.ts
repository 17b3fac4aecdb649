import type { Table } from '../../sdk/api/index.ts';
import type { Comparison } from '../ui/conflict.ts';
import { merge } from '../ui/merge.ts';

/** Before each key, so that one which is a number keeps its place, and none is a name that objects have. */
const MARK = ':';

/** By key and column, with no empty cell, so that a new column is no change to a row that has nothing in it. */
const recordOf = ({ columns, rows }: Table): Record<string, Record<string, string>> =>
  Object.fromEntries(
    rows.map((row) => [
      MARK + row[0],
      Object.fromEntries(columns.flatMap((name, at) => (row[at] ? [[MARK + name, row[at]]] : []))),
    ]),
  );

/** Its heading, and the rows that the other has not. */
function linesNotIn(table: Table, other: Table): string {
  const others = new Set(other.rows.map((row) => row.join(' | ')));
  return [
    table.columns.join(' | '),
    ...table.rows.map((row) => row.join(' | ')).filter((line) => !others.has(line)),
  ].join('\n');
}

export function mergeTables(base: Table, mine: Table, theirs: Table): Omit<Comparison, 'merge'> & { merged: Table } {
  const columns = merge(base.columns, mine.columns, theirs.columns).merged;
  const { merged, clashes } = merge(recordOf(base), recordOf(mine), recordOf(theirs));
  return {
    merged: { columns, rows: Object.values(merged).map((row) => columns.map((name) => row[MARK + name] ?? '')) },
    clashes: clashes.map((path) =>
      path
        .map((step) => step.slice(1))
        .reverse()
        .join(' of '),
    ),
    before: linesNotIn(base, theirs),
    after: linesNotIn(theirs, base),
  };
}
