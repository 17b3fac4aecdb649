/** What can be told of a table's row by looking at it. */
import { timeKind } from './time-like.ts';

/** A row of a CSV file or of a sheet. Its cells have no spaces around them. */
export interface Row {
  line: number;
  cells: string[];
}

/** No number or date is longer, and on a long run of digits the test for one would be slow. */
const MAX_VALUE_LENGTH = 100;
const VALUE = /^[-+−(]?[\d.,]*\d[\d\s.,:/)TZ+-]*$/;
const DATE = /^\d{1,4}([-/.])\d\d?\1\d{1,4}\b/;

export const isDate = (cell: string): boolean => DATE.test(cell);
export const isValue = (cell: string): boolean =>
  (cell.length <= MAX_VALUE_LENGTH && VALUE.test(cell)) || DATE.test(cell);
export const filled = ({ cells }: Row): number => cells.filter(Boolean).length;
export const usedWidth = ({ cells }: Row): number => cells.findLastIndex(Boolean) + 1;

/** The first column in which it has a time, or -1. */
export const timeColumn = ({ cells }: Row): number => cells.findIndex((cell) => timeKind(cell, 'time'));
/** As a header, a row of units and a note have. */
export const hasOnlyWords = (row: Row): boolean => !row.cells.some(isValue) && timeColumn(row) < 0;
export const isComment = ({ cells }: Row): boolean => /^#./.test(cells[0] ?? '');
