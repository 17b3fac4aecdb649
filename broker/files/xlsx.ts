import { once } from 'node:events';
import { createRequire } from 'node:module';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { InputError } from '../api/index.ts';
import { quote, suggest } from '../language/index.ts';
import { readAll } from './bytes.ts';
import { findHeader, remarkOnTitle } from './header.ts';
import { readNumbers } from './numbers.ts';
import type { FileRecord, Reading } from './record.ts';
import type { Row } from './rows.ts';
import { readTable } from './table.ts';
import type { PackedSheet } from './workbook-thread.ts';

/** A workbook is read whole, so it has a limit, which holds both packed and unpacked. */
const MAX_WORKBOOK_SIZE = 256 * 2 ** 20;
const ZIP_ENTRY = Buffer.from('PK\x01\x02', 'latin1');
const ZIP_ENTRY_SIZE_FIELD = 24;

interface Sheet {
  name: string;
  /** The first of its rows, among which the header is. */
  rows: Row[];
  parts: string[];
}

function unpackedSize(zip: Buffer): number {
  let size = 0;
  // The directory's entries follow one another, and the record at the end says where they start.
  const end = zip.lastIndexOf('PK\x05\x06', -22, 'latin1');
  let at = end < 0 ? -1 : zip.indexOf(ZIP_ENTRY, zip.readUInt32LE(end + 16));
  for (; at >= 0 && at + ZIP_ENTRY_SIZE_FIELD + 4 <= end; at = zip.indexOf(ZIP_ENTRY, at + 1)) {
    size += zip.readUInt32LE(at + ZIP_ENTRY_SIZE_FIELD);
  }
  return size;
}

async function readSheets(bytes: AsyncIterable<Buffer>, { file, maxUnpacked }: Reading): Promise<Sheet[]> {
  const most = maxUnpacked?.workbook ?? MAX_WORKBOOK_SIZE;
  const tooLarge = `${file}: A workbook can unpack to ${most / 2 ** 20} MiB at most. Save it as CSV, which is smaller.`;
  const zip = await readAll(bytes, most, tooLarge);
  // Such a file begins with its type, unpacked.
  if (zip.subarray(0, 128).includes('opendocument'))
    throw new InputError(`${file}: This is an OpenDocument file, such as .ods. Save it as xlsx or CSV.`);
  if (unpackedSize(zip) > most) throw new InputError(tooLarge);
  const worker = new Worker(createRequire(import.meta.url).resolve('#dist/workbook-thread.js'), {
    workerData: zip,
    execArgv: [],
  });
  const [sheets] = (await once(worker, 'message').catch(() => {
    throw new InputError(`${file}: This is no xlsx workbook, or a damaged one. Unpack it, or save it as xlsx or CSV.`);
  })) as [PackedSheet[]];
  return sheets.map((sheet) => ({ ...sheet, rows: JSON.parse(sheet.parts[0] ?? '[]') as Row[] }));
}

async function* rowsFrom(firstLine: number, parts: string[]): AsyncGenerator<Row[]> {
  for (const part of parts) {
    await nextTurn();
    yield (JSON.parse(part) as Row[]).filter(({ line }) => line >= firstLine);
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
  const isTable = ({ rows }: Sheet): boolean => rows.filter(({ cells }) => cells.filter(Boolean).length > 1).length > 1;
  const sheet = used.find(isNamed) ?? used.find(isTable) ?? used[0];
  if (used.length > 1)
    reading.onRemark({ file, message: `Only the sheet ${quote(sheet!.name)} is read. For another, give --sheet.` });
  return sheet;
}

export async function* readXlsx(bytes: AsyncIterable<Buffer>, reading: Reading): AsyncGenerator<FileRecord[]> {
  const { rows = [], parts = [] } = chooseSheet(await readSheets(bytes, reading), reading) ?? {};
  const header = findHeader(rows, reading);
  if (!header) return;
  remarkOnTitle(rows, header, reading);
  // A sheet's own numbers have a point, whatever the language that it is shown in.
  yield* readNumbers(readTable(rowsFrom(header.line, parts), reading), reading, 'point');
}
