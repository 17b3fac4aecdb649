/** A table's row of units and its row of totals, where no missing time gives them away. */
import { readNumber } from '../../engine/contracts/index.ts';
import type { Batches, FileRecord } from './record.ts';

const TOTAL = /^(?:(?:grand |sub)?totals?|sum|summe|gesamt|totale?|totaal|итого|合计|合計|합계):?$/i;
/** A spreadsheet shows a sum rounded, and the numbers above it too. */
const ROUNDING = 0.001;
/** Below events, where a row has no time, these are as sure a sign. */
const SUMMARY = /^(?:total|sum|average|avg|mean|min|max|minimum|maximum|count|mittelwert|durchschnitt)\b\D*$/i;

export const isSummaryLabel = (cell: string): boolean => TOTAL.test(cell) || SUMMARY.test(cell);
export const isTotalLabel = (cell: string): boolean => TOTAL.test(cell);

const cellsOf = ({ data }: FileRecord): Record<string, string> => data as Record<string, string>;
const isNumber = (cell: string | undefined): boolean => cell !== undefined && readNumber(cell) !== undefined;

function mayBeUnits(record: FileRecord): boolean {
  const cells = Object.values(cellsOf(record));
  return /^-?$/.test(cells[0] ?? '') && !cells.some(isNumber);
}

function standsOverNumber(record: FileRecord, below: FileRecord): boolean {
  return Object.entries(cellsOf(record)).some(([name, cell]) => cell && isNumber(cellsOf(below)[name]));
}

/** The sums of a table's columns so far. */
export class Sums {
  private readonly columns: { name: string; sum: number; count: number }[];

  constructor(names: readonly string[]) {
    this.columns = names.map((name) => ({ name, sum: 0, count: 0 }));
  }

  add(record: FileRecord): void {
    const cells = cellsOf(record);
    for (const column of this.columns) {
      const number = Number(readNumber(cells[column.name] ?? ''));
      if (!number) continue;
      column.sum += number;
      column.count++;
    }
  }

  /** How many of the record's cells hold the sum of their column, if that is of at least so many numbers. */
  heldBy(record: FileRecord, least = 1): number {
    const cells = cellsOf(record);
    return this.columns.filter(
      ({ name, sum, count }) =>
        count >= least && Math.abs(Number(cells[name] || NaN) - sum) <= Math.abs(sum) * ROUNDING,
    ).length;
  }

  /** With no label to go by, every number must be a sum, and so many of them a sum of several. */
  areAll(record: FileRecord, ofSeveral = 1): boolean {
    const cells = cellsOf(record);
    const numbers = this.columns.filter(({ name }) => Number(cells[name])).length;
    return this.heldBy(record) >= numbers && this.heldBy(record, 2) >= ofSeveral;
  }
}

/**
 * "total" may well be a key, so its row is skipped only if it is the last and holds a column's sum.
 * @param concerns Whether a record could be such a row at all.
 */
export async function* withoutMargins(
  batches: Batches<FileRecord>,
  remark: (line: number, message: string) => void,
  concerns: (record: FileRecord, batch: FileRecord[]) => boolean = () => true,
): AsyncGenerator<FileRecord[]> {
  let sums: Sums | undefined;
  /** What follows it decides. */
  let held: { record: FileRecord; as: 'units' | 'totals' } | undefined;
  let [isFirst, hasKeptTotals] = [true, false];

  function keep(record: FileRecord, as?: 'units' | 'totals'): FileRecord {
    (sums ??= new Sums(Object.keys(cellsOf(record)))).add(record);
    if (as === 'totals' && !hasKeptTotals) {
      hasKeptTotals = true;
      remark(record.line, 'This row is read like any other. If it holds totals, delete it.');
    }
    return record;
  }

  for await (const batch of batches) {
    const kept: FileRecord[] = [];
    for (const record of batch) {
      if (held?.as === 'units' && standsOverNumber(held.record, record))
        remark(held.record.line, 'This row has no numbers and no first cell, so it is skipped as a row of units.');
      else if (held) kept.push(keep(held.record, held.as));
      held = undefined;
      if (!record.untyped || !concerns(record, batch)) kept.push(record);
      else if (isFirst && mayBeUnits(record)) held = { record, as: 'units' };
      else if (isTotalLabel(Object.values(cellsOf(record)).find(Boolean) ?? '')) held = { record, as: 'totals' };
      else if (!Object.values(cellsOf(record))[0] && sums?.areAll(record)) held = { record, as: 'totals' };
      else kept.push(keep(record));
      isFirst = false;
    }
    yield kept;
  }
  if (held?.as === 'totals' && sums?.heldBy(held.record))
    remark(held.record.line, 'This row of totals is skipped. To keep it, move it up.');
  else if (held) yield [keep(held.record, held.as)];
}
