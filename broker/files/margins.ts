/** A table's row of units and its row of totals, where no missing time gives them away. */
import { readNumber } from '../language/index.ts';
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
  private readonly sums = new Map<string, number>();
  private count = 0;

  /** @param names The columns to add up. By default, all. */
  constructor(private readonly names?: readonly string[]) {}

  add(record: FileRecord): void {
    const cells = cellsOf(record);
    this.count++;
    for (const name of this.names ?? Object.keys(cells)) {
      const number = Number(cells[name]);
      if (number) this.sums.set(name, (this.sums.get(name) ?? 0) + number);
    }
  }

  /** How many of the record's cells hold the sum of their column. */
  heldBy(record: FileRecord): number {
    const cells = cellsOf(record);
    return [...this.sums].filter(
      ([name, sum]) => Math.abs(Number(cells[name] || NaN) - sum) <= Math.abs(sum) * ROUNDING,
    ).length;
  }

  /** With no label to go by, a sum must be of several rows, and every number must be one. */
  areAll(record: FileRecord): boolean {
    const cells = cellsOf(record);
    const numbers = (this.names ?? Object.keys(cells)).filter((name) => Number(cells[name])).length;
    return this.count > 1 && numbers > 0 && this.heldBy(record) === numbers;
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
  const sums = new Sums();
  /** What follows it decides. */
  let held: { record: FileRecord; as: 'units' | 'totals' } | undefined;
  let [isFirst, hasKeptTotals] = [true, false];

  function keep(record: FileRecord, as?: 'units' | 'totals'): FileRecord {
    sums.add(record);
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
      else if (!Object.values(cellsOf(record))[0] && sums.areAll(record)) held = { record, as: 'totals' };
      else kept.push(keep(record));
      isFirst = false;
    }
    yield kept;
  }
  if (held?.as === 'totals' && sums.heldBy(held.record))
    remark(held.record.line, 'This row of totals is skipped. To keep it, move it up.');
  else if (held) yield [keep(held.record, held.as)];
}
