/** The cells of a lookup table, spelt so that a condition finds the numbers among them. */
import { InputError, quote, type Table } from '../../engine/contracts/index.ts';
import { plainNumber, readingsOf } from './numbers.ts';

const isPrice = (cell: string): boolean => /\p{Sc}/u.test(cell);

/** The places of the columns, other than the key, in which at least half of what is given counts. */
function columnsOf({ columns, rows }: Table, counts: (cell: string) => boolean): number[] {
  return [...columns.keys()].slice(1).filter((index) => {
    const given = rows.map((row) => row[index]!).filter(Boolean);
    return given.filter(counts).length * 2 >= given.length;
  });
}

export function spellNumbers(table: Table): void {
  for (const index of columnsOf(table, (cell) => plainNumber(cell) !== undefined))
    for (const row of table.rows) row[index] = plainNumber(row[index]!) ?? row[index]!;
}

/**
 * For rows of the table that someone has just typed. A cell with a unit stays text where that is the column's way, since
 * it may be meant for a message.
 */
export function spellTypedNumbers(table: Table, typed: string[][]): void {
  const isBare = (cell: string): boolean => !isPrice(cell) && readingsOf(cell).some(({ unit }) => !unit);
  for (const index of columnsOf(table, isBare))
    for (const row of typed.filter((each) => each[index])) {
      const cell = row[index]!;
      const plain = isBare(cell) ? plainNumber(cell) : undefined;
      const meant = readingsOf(cell).map(({ number }) => number);
      if (plain !== undefined) row[index] = plain;
      else if (meant.length)
        throw new InputError(
          `In the row ${quote(row[0]!)} and the column ${quote(table.columns[index]!)}, ${quote(cell)} would not compare as a number. Write ${meant.join(' or ')}.`,
        );
    }
}
