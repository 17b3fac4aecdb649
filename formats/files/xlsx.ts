import { once } from 'node:events';
import { createRequire } from 'node:module';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { InputError, quote, suggest } from '../../engine/contracts/index.ts';
import { advise } from './advice.ts';
import { readAll } from './bytes.ts';
import { findHeader, readTitle } from './header.ts';
import { readNumbers } from './numbers.ts';
import { holdsEvents, type FileRecord, type Reading } from './record.ts';
import { filled, timeColumn, type Row } from './rows.ts';
import { readTable } from './table.ts';
import type { PackedSheet, WorkbookAnswer, WorkbookJob } from './workbook-thread.ts';
import { withZone } from './zones.ts';

/** A workbook is read whole, so it has a limit, which holds both packed and unpacked. */
const MAX_WORKBOOK_SIZE = 256 * 2 ** 20;
/** One stray cell in a sheet's last column must not widen every row by thousands. */
const WIDEST_TABLE = 256;

interface Sheet extends PackedSheet {
  /** The first of its rows, among which the header is. */
  rows: Row[];
}

async function readSheets(bytes: AsyncIterable<Buffer>, { file, maxUnpacked }: Reading): Promise<Sheet[]> {
  const most = maxUnpacked?.workbook ?? MAX_WORKBOOK_SIZE;
  const tooLarge = `${file}: A workbook can unpack to ${most / 2 ** 20} MiB at most. Save it as CSV, which is smaller.`;
  const zip = await readAll(bytes, most, tooLarge);
  const worker = new Worker(createRequire(import.meta.url).resolve('#dist/workbook-thread.js'), {
    workerData: { zip, most } satisfies WorkbookJob,
    execArgv: [],
  });
  const [sheets] = (await once(worker, 'message').catch(() => {
    throw new InputError(`${file}: This is no xlsx workbook, or a damaged one. Unpack it, or save it as xlsx or CSV.`);
  })) as [WorkbookAnswer];
  if (sheets === 'too large') throw new InputError(tooLarge);
  if (sheets === 'OpenDocument')
    throw new InputError(`${file}: This is an OpenDocument file, such as .ods. Save it as xlsx or CSV.`);
  return sheets.map((sheet) => ({ ...sheet, rows: JSON.parse(sheet.parts[0] ?? '[]') as Row[] }));
}

/** A sheet stores no empty cells at the end of a row, and a table would miss them. */
function widen({ line, cells }: Row, width: number): Row {
  while (cells.length < width) cells.push('');
  return { line, cells };
}

async function* rowsFrom(header: Row, { parts, width }: Sheet): AsyncGenerator<Row[]> {
  const usual = Math.max(header.cells.length, Math.min(width, WIDEST_TABLE));
  for (const part of parts) {
    await nextTurn();
    const rows = (JSON.parse(part) as Row[]).filter(({ line }) => line >= header.line);
    yield rows.map((row) => widen(row, row.line === header.line ? width : usual));
  }
}

function chooseSheet(sheets: Sheet[], reading: Reading): Sheet | undefined {
  const { file, sheet: wanted, knownColumns = [] } = reading;
  if (wanted !== undefined) {
    const sheet = sheets.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
    if (sheet) return sheet;
    const names = sheets.map(({ name }) => name);
    throw new InputError(`${file}: It has no sheet ${quote(wanted)}. ${suggest(wanted, names, quote)}`);
  }
  const used = sheets.filter(({ rows }) => rows.length);
  const isNamed = ({ rows }: Sheet): boolean | undefined =>
    findHeader(rows, reading)?.cells.some((cell) => knownColumns.includes(cell.toLowerCase()));
  // A cover or a page of notes seldom has a second column.
  const isTable = ({ rows }: Sheet): boolean => rows.filter((row) => filled(row) > 1).length > 1;
  const hasTimes = ({ rows }: Sheet): boolean =>
    holdsEvents(reading) && rows.filter((row) => timeColumn(row) >= 0).length * 2 > rows.length;
  const tables = used.filter(isTable);
  const sheet =
    used.find((each) => each.rows.length > 1 && isNamed(each)) ??
    tables.find(hasTimes) ??
    used.find(isNamed) ??
    tables[0] ??
    used[0];
  if (used.length > 1)
    reading.onRemark({
      file,
      ...advise(`Only the sheet ${quote(sheet!.name)} is read. For another,`, { choice: 'sheet' }),
    });
  return sheet;
}

export async function* readXlsx(bytes: AsyncIterable<Buffer>, reading: Reading): AsyncGenerator<FileRecord[]> {
  const sheet = chooseSheet(await readSheets(bytes, reading), reading);
  const header = sheet && findHeader(sheet.rows, reading);
  if (!header) return;
  const zone = readTitle(sheet.rows, header, reading);
  // A sheet's own numbers have a point, whatever the language that it is shown in.
  yield* withZone(readNumbers(readTable(rowsFrom(header, sheet), reading), reading, 'point'), zone);
}
