import { InputError } from '../api/index.ts';
import { plural, quote } from '../language/index.ts';
import type { Batches, FileRecord, Reading } from './record.ts';

/** How far down a header is looked for. */
export const HEADER_SEARCH_ROWS = 100;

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
const filled = ({ cells }: Row): number => cells.filter(Boolean).length;
const reach = ({ cells }: Row): number => cells.findLastIndex(Boolean) + 1;

/** Details such as "Exported,2026-03-01" are as wide as a narrow table. An empty row, and then only words, ends them. */
function belowDetails(rows: Row[], first: Row): Row | undefined {
  if (!first.cells.some(isDate)) return undefined;
  const next = rows.find(({ line }, index) => line > first.line && line > rows[index - 1]!.line + 1);
  return next && filled(next) >= filled(first) && !next.cells.some(isValue) ? next : undefined;
}

/** A group's name stands over the first of its columns. The full row below it has words where all later ones have values. */
function belowGroups(rows: Row[], first: Row): Row | undefined {
  const [next, ...rest] = rows.slice(rows.indexOf(first) + 1);
  const hasGap = first.cells.slice(1, reach(first)).includes('');
  if (!hasGap || !next || !rest.length || filled(next) < reach(first) || next.cells.some(isValue)) return undefined;
  return next.cells.some((_, index) => rest.every(({ cells }) => isValue(cells[index] ?? ''))) ? next : undefined;
}

/** Which of a table's first rows holds the column names. Above it may be a title, export details or group names. */
export function findHeader(sample: Row[], { headerLine, knownColumns = [] }: Reading): Row | undefined {
  if (headerLine !== undefined) return sample.find(({ line }) => line >= headerLine);
  const rows = sample.filter(filled).slice(0, HEADER_SEARCH_ROWS);
  // The lower rows tell the table's width, since a title may be long and a bad row may be longer.
  const lower = rows.slice(rows.length >> 1).sort((a, b) => reach(a) - reach(b));
  const usual = lower[(lower.length - 1) >> 1];
  if (!usual) return undefined;
  const wide = rows.filter((row) => filled(row) * 2 > filled(usual));
  const named = wide.filter(({ cells }) => cells.some((cell) => knownColumns.includes(cell.toLowerCase())));
  const [fullest] = named.filter(({ cells }) => !cells.some(isValue)).sort((a, b) => filled(b) - filled(a));
  const covers = (row: Row): boolean => reach(row) >= reach(usual);
  const first = wide.find(covers);
  return (
    fullest ??
    named.find(covers) ??
    (first && (belowDetails(rows, first) ?? belowGroups(rows, first))) ??
    first ??
    rows[0]
  );
}

function columnNames({ line, cells }: Row, reading: Reading): string[] {
  const { file } = reading;
  if (reading.headerLine === undefined && (cells.every(isValue) || DATE.test(cells[0]!))) {
    throw new InputError(`${file}:${line}: The table has no column names. Add a line such as time,value above it.`);
  }
  const seen = new Map<string, number>();
  return cells.map((cell, index) => {
    const given = cell.replace(/\s+/g, ' ') || `column${index + 1}`;
    let name = given;
    while (seen.has(name)) name = `${given}_${seen.set(given, seen.get(given)! + 1).get(given)}`;
    seen.set(name, 1);
    if (name !== given)
      reading.onRemark({
        file,
        line,
        message: `Another column is named ${quote(given)}, so this one is ${quote(name)}.`,
      });
    return name;
  });
}

function recordMaker(header: Row, reading: Reading): (row: Row) => FileRecord | undefined {
  const { file } = reading;
  const names = columnNames(header, reading);
  const width = reach(header);
  reading.onColumns?.(names.filter((_, index) => header.cells[index]));
  // Copying keeps a column named __proto__ an ordinary field. A column with no name appears only where it has a value.
  const blank = Object.fromEntries(names.filter((_, index) => header.cells[index]).map((name) => [name, '']));
  return (row) => {
    const { line, cells } = row;
    const last = reach(row);
    // The header comes again where files were joined.
    if (!last || cells.every((cell, index) => cell === header.cells[index])) return undefined;
    if (last > names.length || cells.length < width) {
      const bad = last > names.length;
      const advice = bad ? 'Put quotes around a cell that holds the separator.' : 'The rest are read as empty.';
      const message = `This row has ${plural(cells.length, 'cell')}, and the header has ${names.length}. ${advice}`;
      reading.onRemark({ file, line, message, bad });
      if (bad) return undefined;
    }
    const data = { ...blank };
    let size = names.length * 16;
    for (let index = 0; index < last; index++) {
      const cell = cells[index]!;
      if (cell) data[names[index]!] = cell;
      size += cell.length;
    }
    return { line, data, untyped: true, size };
  };
}

/** Turns rows into records. The first row is the header. */
export async function* readTable(rows: Batches<Row>, reading: Reading): AsyncGenerator<FileRecord[]> {
  let toRecord: ReturnType<typeof recordMaker> | undefined;
  for await (const batch of rows) {
    if (!toRecord && batch.length) toRecord = recordMaker(batch.shift()!, reading);
    if (toRecord) yield batch.map(toRecord).filter((record) => record !== undefined);
  }
}

export function remarkOnTitle(sample: Row[], header: Row, reading: Reading): void {
  if (reading.headerLine !== undefined || !sample.some((row) => row.line < header.line && filled(row))) return;
  const message =
    'This line is read as the header, and those above it are skipped. If that is wrong, give --header-line.';
  reading.onRemark({ file: reading.file, line: header.line, message });
}
