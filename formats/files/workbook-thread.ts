/** Parses a workbook, which the library does in one piece. On a thread of its own, that holds up no broker's events. */
import { buffer } from 'node:stream/consumers';
import { parentPort, workerData } from 'node:worker_threads';
import { SSF, read, type CellObject, type WorkSheet } from '@e965/xlsx';
import { zipSync } from 'fflate';
import { fromBufferPromise } from 'yauzl';
import type { Row } from './rows.ts';

const ROWS_IN_A_PART = 1000;
const [HOUR, DAY] = [3_600_000, 86_400_000];
/** The days from which a workbook may count. */
const [FROM_1900, FROM_1904] = [Date.UTC(1899, 11, 30), Date.UTC(1904, 0, 1)];
/** In days. A "date" in the count's first year is a time of day, or a duration. */
const LONGEST_DURATION = 366;
/** A format such as `[h]:mm`, whose hours go on past a day. */
const ELAPSED = /\[(?:h+|m+|s+)\]/i;

export interface WorkbookJob {
  zip: Uint8Array;
  /** The most bytes that it may unpack to, which also bounds the cells that its rows span. */
  most: number;
}

/** Its rows that hold anything come in parts, each as JSON, so that they can be taken in one at a time. */
export interface PackedSheet {
  name: string;
  /** Of its widest row. */
  width: number;
  parts: string[];
}

export type WorkbookAnswer = PackedSheet[] | 'too large' | 'OpenDocument';

const { zip, most } = workerData as WorkbookJob;
const { is_date: isDateFormat } = SSF as { is_date: (format: string) => boolean };

/** A count of days as a CSV file would hold it. A sheet's dates have no zone. */
function timeText(days: number, format: string, start: number): string {
  const span = Math.round(Math.abs(days) * DAY);
  const date = new Date(start + span);
  if (Number.isNaN(date.getTime())) return '#VALUE!';
  const isDuration = days < LONGEST_DURATION || ELAPSED.test(format);
  const text = date.toISOString().replace(/\.000Z$|Z$/, '');
  if (!isDuration) return text.replace(/T00:00:00$/, '');
  return text.replace(/^.*T\d\d/, (days < 0 ? '-' : '') + String(Math.floor(span / HOUR)).padStart(2, '0'));
}

function cellText(cell: CellObject | undefined, start: number): string {
  if (cell?.v === undefined || cell.t === 'e') return '';
  const { v: value, z: format } = cell;
  if (typeof value === 'number' && typeof format === 'string' && isDateFormat(format))
    return timeText(value, format, start);
  return String(value).trim().normalize();
}

/** Only the cells that are there count. The size that a sheet states is often wrong, or takes in all that is coloured. */
function pack(name: string, sheet: WorkSheet | undefined, start: number, room: { cells: number }): PackedSheet {
  // The library leaves out a sheet that it cannot read.
  if (!sheet) throw new Error(`The sheet ${name} is damaged.`);
  const packed: PackedSheet = { name, width: 0, parts: [] };
  const rows: Row[] = [];
  sheet['!data']?.forEach((row, index) => {
    if ((room.cells -= row.length) < 0) return;
    const cells = Array.from(row, (cell) => cellText(cell, start));
    cells.length = cells.findLastIndex(Boolean) + 1;
    packed.width = Math.max(packed.width, cells.length);
    if (cells.length && rows.push({ line: index + 1, cells }) === ROWS_IN_A_PART)
      packed.parts.push(JSON.stringify(rows.splice(0)));
  });
  if (rows.length) packed.parts.push(JSON.stringify(rows));
  return packed;
}

async function readWorkbook(): Promise<WorkbookAnswer> {
  // The workbook library unpacks without a bound. This one stops at an entry that is larger than it says.
  const archive = await fromBufferPromise(Buffer.from(zip.buffer, zip.byteOffset, zip.length));
  const files: Record<string, Uint8Array> = {};
  let size = 0;
  for await (const entry of archive.eachEntry()) {
    if (entry.fileName === 'mimetype') return 'OpenDocument';
    if (!/\.(?:xml|rels)$/i.test(entry.fileName)) continue;
    if ((size += entry.uncompressedSize) > most) return 'too large';
    files[entry.fileName] = await buffer(await archive.openReadStreamPromise(entry));
  }
  const { SheetNames, Sheets, Workbook } = read(Buffer.from(zipSync(files, { level: 0 }).buffer), {
    ...{ dense: true, cellNF: true, cellText: false, cellFormula: false, cellHTML: false, UTC: true },
  });
  const start = Workbook?.WBProps?.date1904 ? FROM_1904 : FROM_1900;
  // One cell far to the right makes a row of thousands.
  const room = { cells: most / 4 };
  const sheets = SheetNames.map((name) => pack(name, Sheets[name], start, room));
  return room.cells < 0 ? 'too large' : sheets;
}

parentPort!.postMessage(await readWorkbook());
