/** A table with only spaces between its cells, as IIS, firewalls and many instruments write. */
import { HEADER_SEARCH_ROWS, namesParts } from './header.ts';
import { NOTE, readLines } from './log.ts';
import { readNumbers } from './numbers.ts';
import type { Batches, FileRecord, Reading } from './record.ts';
import { hasOnlyWords, isValue, type Row } from './rows.ts';
import { readTable } from './table.ts';
import { namesOnlyTime, timeKind } from './time-like.ts';

/** How the W3C's extended log format, and Zeek, mark the header. */
export const FIELDS = /^#fields[:\t]/im;
const namesIn = (line: string): string[] => wordsOf(line.replace(FIELDS, '').replace(/^#|;(?= |$)/g, ''));

const wordsOf = (line: string): string[] =>
  line.match(/"[^"]*"(?=\s|$)|\S+/g)?.map((word) => word.replace(/^"(.*)"$/, '$1')) ?? [];

/** A date and a time of day may stand under one name. */
function cellsOf(line: string, width: number): string[] {
  const tabbed = line.split('\t');
  const words = tabbed.length === width ? tabbed.map((cell) => cell.trim()) : wordsOf(line);
  const at = words.length === width + 1 ? words.findIndex((word) => timeKind(word) === 'date') : -1;
  return at < 0 || timeKind(words[at + 1]) !== 'clock'
    ? words
    : words.toSpliced(at, 2, `${words[at]} ${words[at + 1]}`);
}

/** An instrument may write more numbers than it names. That the date and the time stand under their names shows the rest do. */
function widened(names: string[], words: string[]): string[] {
  const isAligned =
    names.length > 2 && names.slice(0, 2).every((name, at) => namesOnlyTime(name) && timeKind(words[at]));
  return isAligned && words.length > names.length && words.every(isValue)
    ? words.map((_, at) => names[at] ?? '')
    : names;
}

/**
 * A line above the first record that names the time, and has a word for each of the records' cells.
 * @param timed The numbers of the lines that have a time.
 */
export function findSpacedHeader(head: string, timed: ReadonlySet<number>): Row | undefined {
  const lines = head.split('\n', Math.max(...timed));
  const records = lines.filter((line, index) => timed.has(index + 1) && !NOTE.test(line));
  return lines
    .slice(0, Math.max(0, lines.indexOf(records[0]!)))
    .map((line, index) => ({ line: index + 1, cells: widened(namesIn(line), wordsOf(records[0]!)) }))
    .findLast((row) => {
      const width = row.cells.length;
      if (width < 2 || !row.cells.some(namesOnlyTime) || !hasOnlyWords(row)) return false;
      return records.filter((line) => cellsOf(line, width).length === width).length >= records.length * 0.9;
    });
}

/** Where each part of the time has a column, no line shows a time, so only the header tells. */
export function findSpacedParts(head: string): Row | undefined {
  if (head.includes('\t')) return undefined;
  const rows = head.split('\n', HEADER_SEARCH_ROWS).map((line, index) => ({ line: index + 1, cells: namesIn(line) }));
  const header = rows.find((row) => namesParts(row) && hasOnlyWords(row));
  const record = header && rows.slice(header.line).find(({ cells }) => cells.some(isValue));
  return record?.cells.length === header?.cells.length ? header : undefined;
}

async function* readRows(chunks: AsyncIterable<string>, header: Row, reading: Reading): AsyncGenerator<Row[]> {
  let [line, width] = [0, header.cells.length];
  for await (const lines of readLines(chunks, reading)) {
    const rows: Row[] = [];
    for (const text of lines) {
      if (++line === header.line) rows.push(header);
      else if (line < header.line) continue;
      else if (!NOTE.test(text)) rows.push({ line, cells: cellsOf(text, width) });
      // A server that restarts writes its header again, perhaps with other fields.
      else if (FIELDS.test(text)) {
        const cells = namesIn(text);
        width = cells.length;
        rows.push({ line, cells });
      }
    }
    yield rows;
  }
}

export function readSpaced(chunks: AsyncIterable<string>, header: Row, reading: Reading): Batches<FileRecord> {
  return readNumbers(readTable(readRows(chunks, header, reading), reading), reading, 'point');
}
