import { Parser, type CsvError, type Options } from 'csv-parse';
import { parse } from 'csv-parse/sync';
import { InputError, trimPadding } from '../../engine/contracts/index.ts';
import type { Peeked } from './bytes.ts';
import { HEADER_SEARCH_ROWS, findHeader, readTitle } from './header.ts';
import { LEVEL } from './log.ts';
import { readNumbers } from './numbers.ts';
import { MAX_RECORD_SIZE, countLineEnds, type Batches, type FileRecord, type Reading } from './record.ts';
import { filled, isValue, usedWidth, timeColumn, type Row } from './rows.ts';
import { readTable } from './table.ts';
import { hintsAtTime, namesOnlyTime, timeKind } from './time-like.ts';
import { withZone } from './zones.ts';

/** On a tie the earlier wins: a comma is the likeliest to stand inside a cell. */
const DELIMITERS = ['\t', ';', '|', ','];
/** Excel's way to name the delimiter. */
const SEP_LINE = /^"?sep=(.)"?\n/i;
const LENIENT: Options = { record_delimiter: '\n', relax_column_count: true, relax_quotes: true, ltrim: true };
/** Some exports put `'` before a cell that a spreadsheet would take for a formula, and do so outside its quotes. */
const GUARDED_QUOTE = /,'"(?=[-+=@])/g;

async function* unguard(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let held = '';
  for await (const chunk of chunks) {
    const text = held + chunk;
    held = /,(?:'"?)?$/.exec(text.slice(-3))?.[0] ?? '';
    yield text.slice(0, text.length - held.length).replace(GUARDED_QUOTE, ',"');
  }
  yield held;
}

/** The parser leaves the quotes on a cell that has spaces after them, and `="007"` keeps a spreadsheet from making it 7. */
function tidyCell(raw: string): string {
  const cell = raw.endsWith('\0') ? trimPadding(raw) : raw;
  return (cell[0] === '"' || cell[0] === '=' ? cell.replace(/^"(.*)"\s+$|^="([^"]*)"$/s, '$1$2') : cell).trim();
}

/** Numbers rows by their first line. The parser can tell only the last, and that at a high price for each row. */
class RowCounter {
  constructor(public line: number) {}

  next(raw: string[]): Row {
    const { line } = this;
    this.line++;
    for (const cell of raw) if (cell.includes('\n')) this.line += countLineEnds(cell);
    return { line, cells: raw.map(tidyCell) };
  }
}

function sampleRows(head: string, delimiter: string): Row[] {
  const counter = new RowCounter(1);
  // The head may end inside quotes.
  const rows = parse(head.replace(GUARDED_QUOTE, ',"'), {
    ...LENIENT,
    delimiter,
    to: HEADER_SEARCH_ROWS * 2,
    skip_records_with_error: true,
  });
  return rows.map((cells) => counter.next(cells));
}

/** Many programs end each row with a delimiter, but not the header. */
const fits = (row: Row, { cells }: Row): boolean => row.cells.length >= cells.length && usedWidth(row) <= cells.length;

/** A delimiter is right if it cuts a header and most rows below it into the same number of cells. */
function fitness(sample: Row[], reading: Reading): number {
  const header = findHeader(sample, reading);
  if (!header || header.cells.length < 2) return 0;
  const rows = sample.filter(({ line, cells }) => line >= header.line && cells.some(Boolean));
  const isNamed = header.cells.some((cell) => reading.knownColumns?.includes(cell.toLowerCase()));
  return rows.filter((row) => fits(row, header)).length + (isNamed ? 1000 : 0);
}

function findDelimiter(head: string, reading: Reading): string {
  const scores = DELIMITERS.map((delimiter) =>
    head.includes(delimiter) ? fitness(sampleRows(head, delimiter), reading) : 0,
  );
  const best = Math.max(...scores);
  return best ? DELIMITERS[scores.indexOf(best)]! : ',';
}

async function* skipLines(chunks: AsyncIterable<string>, count: number): AsyncGenerator<string> {
  for await (const chunk of chunks) {
    let from = 0;
    for (; count > 0 && chunk.includes('\n', from); count--) from = chunk.indexOf('\n', from) + 1;
    if (!count) yield chunk.slice(from);
  }
}

async function* readRows(
  chunks: AsyncIterable<string>,
  delimiter: string,
  firstLine: number,
  reading: Reading,
): AsyncGenerator<Row[]> {
  const { file } = reading;
  const counter = new RowCounter(firstLine);
  const parser = new Parser({ ...LENIENT, delimiter, max_record_size: MAX_RECORD_SIZE });
  const rows: Row[] = [];
  parser.on('data', (raw: string[]) => {
    const row = counter.next(raw);
    // A quote that is never closed runs on to the next one, and the parser then keeps both as text.
    if (!row.cells.some((cell) => cell[0] === '"' && cell.includes('\n') && cell.includes(delimiter)))
      return rows.push(row);
    const message = `A quote opens in this row and is not closed, so it runs on to line ${counter.line - 1}. Close it.`;
    reading.onRemark({ file, line: row.line, message, bad: true });
  });
  // Each failure also reaches the callback of the write that caused it.
  parser.on('error', () => {});

  async function take(chunk?: string): Promise<Row[]> {
    const error = await new Promise((done) => (chunk === undefined ? parser.end(done) : parser.write(chunk, done)));
    await new Promise(setImmediate);
    if (!error) return rows.splice(0);
    const isLong = (error as CsvError).code === 'CSV_MAX_RECORD_SIZE';
    const what = isLong
      ? 'This row is longer than 16 MiB. Is a quote left open?'
      : 'A quote opens in this row and is never closed. Close it.';
    throw new InputError(`${file}:${counter.line}: ${what}`);
  }

  for await (const chunk of unguard(chunks)) yield await take(chunk);
  yield await take();
}

/**
 * Whether lines that could be a log's are rows of a table: they have a header, or mostly numbers.
 * @param timed The numbers of the lines that have a time.
 */
export function isTable(text: string, timed: ReadonlySet<number>, reading: Reading): boolean {
  const head = text.replace(SEP_LINE, '\n');
  const sample = sampleRows(head, SEP_LINE.exec(text)?.[1] ?? findDelimiter(head, reading));
  const header = findHeader(sample, reading);
  if (!header) return false;
  const isRecord = timed.has(header.line);
  const isNamed = (cell: string): boolean =>
    namesOnlyTime(cell) || !!reading.knownColumns?.includes(cell.toLowerCase());
  const rows = sample.filter(({ line }) => line >= header.line && timed.has(line));
  const isUncut = rows.length > 0 && rows.every((row) => usedWidth(row) === 1 && timeColumn(row) < 0);
  if (!isRecord && !isUncut && filled(header) > 1 && header.cells.some(isNamed)) return true;
  // In a table a time has a cell to itself.
  if (rows.every((row) => timeColumn(row) < 0)) return false;
  const fitting = rows.filter((row) => fits(row, header));
  if (header.cells.length < 2) return fitting.filter((row) => timeColumn(row) === 0).length * 2 > rows.length;
  if (!rows.length || !fitting.includes(rows[0]!) || fitting.length * 4 < rows.length) return false;
  // Many loggers put a comma before the milliseconds.
  const isCutInTime = ({ cells }: Row): boolean => /:\d\d$/.test(cells[0]!) && /^\d{3}\]? +\S/.test(cells[1]!);
  if (fitting.every(isCutInTime)) return false;
  const hasLevels = fitting.filter(({ cells }) => cells.some((cell) => LEVEL.test(cell))).length * 2 > fitting.length;
  if (!isRecord) {
    // A log's banner, or a line of a stack trace, may happen to have as many delimiters as its records.
    const at = timeColumn(rows[0]!);
    const isAmidRecords = sample.some((row) => row.line < header.line && !at && !timeColumn(row) && fits(row, header));
    const namesLevel = header.cells.some((cell) => /level|sever|prio|type|status/i.test(cell));
    return !isAmidRecords && (!hasLevels || namesLevel || hintsAtTime(header.cells[at] ?? ''));
  }
  const others = fitting.flatMap(({ cells }) => cells.filter((cell) => cell && !timeKind(cell, 'time')));
  return !hasLevels && fitting.length * 2 > rows.length && others.filter(isValue).length * 2 >= others.length;
}

export function readCsv(text: Peeked<string>, reading: Reading): Batches<FileRecord> {
  const head = text.head.replace(SEP_LINE, '\n');
  const delimiter = reading.delimiter ?? SEP_LINE.exec(text.head)?.[1] ?? findDelimiter(head, reading);
  const sample = sampleRows(head, delimiter);
  const header = findHeader(sample, reading);
  const zone = header && readTitle(sample, header, reading);
  const line = reading.headerLine ?? header?.line ?? 1;
  const rows = readRows(skipLines(text.all, line - 1), delimiter, line, reading);
  // Spreadsheets write semicolons where the decimal mark is a comma.
  return withZone(readNumbers(readTable(rows, reading), reading, delimiter === ';' ? undefined : 'point'), zone);
}
