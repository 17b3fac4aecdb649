import { InputError, isRecord, quote, toText, type Data, type Table } from '../../engine/contracts/index.ts';
import { ReadError, advise, reword, withEditsIfRefused } from './advice.ts';
import { fileName, type Source } from './bytes.ts';
import { spellNumbers } from './cells.ts';
import { MAX_FILE_BYTES } from './choices.ts';
import { readDateText } from './date-text.ts';
import { withoutMargins } from './margins.ts';
import type { Message, ReadOptions, Remark } from './record.ts';
import { readRecords } from './records.ts';
import { isValue } from './rows.ts';

/** JSON records that each bring names of their own would make as many columns as rows. */
const MAX_CELLS = 50_000_000;

const holdsRecords = (value: Data): boolean => isRecord(value) || (Array.isArray(value) && value.some(isRecord));

/** Conditions take a cell as it is written, which for these is seldom what its author meant. */
function caution(cell: string, isKey: boolean): string | undefined {
  if (isKey && /^\d+\.0$/.test(cell)) return `is compared as text, so ${cell.slice(0, -2)} does not find it`;
  const isDate = /\d{4}/.test(cell) && !/^\d{4}-\d\d-\d\d|^\d+$/.test(cell) && readDateText(cell);
  return isDate ? 'stays text. To compare it with other dates, write it like 2026-01-05' : undefined;
}

/** No name is known by which to tell a lookup table's header, so the wrong row may have been taken for it. */
function doubtOfHeader({ columns, rows }: Table): Message | undefined {
  const number = columns.find(isValue);
  if (number !== undefined && rows.some((row) => isValue(row[columns.indexOf(number)]!)))
    return { message: `${quote(number)} is read as a column's name. If the table has no line of names, add one.` };
  const [first, ...rest] = rows;
  const isOverValues = (cell: string, index: number): boolean => !!cell && rest.every((row) => isValue(row[index]!));
  return first && rest.length && !first.some(isValue) && first.some(isOverValues)
    ? advise(`The row ${quote(first[0]!)} is read as data. If it holds the names of the columns,`, {
        choice: 'headerLine',
      })
    : undefined;
}

async function read(source: Source, maxRows: number, options: ReadOptions): Promise<Table> {
  const file = fileName(source);
  const records: Record<string, string>[] = [];
  const columns = new Set<string>();
  const refusal = (line: number, message: string): InputError => new ReadError({ file, line, message }, { line });
  const remark = (line: number, message: string): void => options.onRemark({ file, line, message });
  let hasHeader = false;
  const all = readRecords(source, {
    ...options,
    purpose: 'rows',
    onRemark(each) {
      if (each.bad) throw new ReadError(each, { line: each.line });
      options.onRemark(each);
    },
    onColumns(names) {
      hasHeader = true;
      for (const name of names) columns.add(name);
    },
  });
  let wrapper: number | undefined;
  for await (const batch of withoutMargins(all, remark)) {
    for (const { data, line } of batch) {
      if (!isRecord(data)) throw new InputError(`Line ${line} is one value, not a row with named columns.`, { line });
      const cells = Object.entries(data).map(
        ([name, value]) => [name.trim(), value === null ? '' : toText(value).trim()] as const,
      );
      for (const [name] of cells) columns.add(name);
      if (!records.length) {
        if (Object.values(data).some(holdsRecords)) wrapper = line;
        const [key] = columns;
        for (const [name, cell] of cells) {
          const advice = caution(cell, name === key);
          if (advice) remark(line, `In the column ${quote(name)}, ${quote(cell)} ${advice}.`);
        }
      }
      if (records.push(Object.fromEntries(cells)) * columns.size > MAX_CELLS)
        throw refusal(line, `By here the table has ${columns.size} columns. Give every row the same few names.`);
    }
    // One row too many is enough for it to be refused.
    if (records.length > maxRows) break;
  }
  if (!columns.size)
    throw new InputError('The table is empty. Give a line of column names, with the key first, and then the rows.');
  if (wrapper !== undefined && records.length === 1)
    throw refusal(wrapper, 'This is one object, with others inside it. Give an array that has an object for each row.');
  const names = [...columns];
  const rows = records.map((record) => names.map((name) => (Object.hasOwn(record, name) ? record[name]! : '')));
  const table = { columns: names, rows };
  // JSON has numbers in quotes too, and a short table may have as many words in a column as numbers.
  spellNumbers(table);
  const doubt = hasHeader && options.headerLine === undefined ? doubtOfHeader(table) : undefined;
  if (doubt) options.onRemark({ file, ...doubt });
  return table;
}

/**
 * A file of records as a lookup table. A row that cannot be read refuses the whole, since a table with gaps misleads.
 * @param choices Absent for a file that comes whole in one call. Messages then say what to change in the file.
 */
export function readLookupTable(
  source: Source,
  maxRows: number,
  onRemark: (remark: Remark) => void,
  choices?: Omit<ReadOptions, 'onRemark'>,
): Promise<Table> {
  if (choices) return read(source, maxRows, { ...choices, onRemark });
  return withEditsIfRefused(
    read(source, maxRows, {
      maxUnpacked: { gzip: MAX_FILE_BYTES, workbook: MAX_FILE_BYTES },
      onRemark: (remark) => onRemark(reword(remark, 'edits')),
    }),
  );
}
