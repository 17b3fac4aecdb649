/** A lookup table as a file of a configuration. */
import { isDeepStrictEqual } from 'node:util';
import { CsvError, parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { MAX_TABLE_ROWS } from '../../../engine/detection/tables.ts';
import { formatRemark, readLookupTable } from '../../../formats/files/index.ts';
import { InputError, type Table } from '../../../sdk/internal.ts';

/** A spreadsheet would run it, unless an apostrophe stands before it. */
const FORMULA = /^'*(?:[=+@\t\r]|-(?!\d+(?:\.\d+)?$))/;

export async function readTable(
  file: { name: string; bytes: Buffer },
  exact: boolean,
  remark: (text: string) => void,
): Promise<Table> {
  if (!exact) return readLookupTable(file, MAX_TABLE_ROWS, (each) => remark(formatRemark(each)));
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(file.bytes);
    const [columns = [], ...rows] = parse(text, { skip_empty_lines: true }).map((row) =>
      row.map((cell) => (cell.startsWith("'") && FORMULA.test(cell) ? cell.slice(1) : cell)),
    );
    return { columns, rows };
  } catch (error) {
    const reason = error instanceof CsvError ? `:${String(error.lines)}: ${error.message}` : ': It is not UTF-8';
    throw new InputError(`${file.name}${reason}. Mend that, or remove exact="true".`);
  }
}

export async function writeTable({ columns, rows }: Table): Promise<{ text: string; options: { exact: boolean } }> {
  const text = stringify(
    [columns, ...rows].map((row) => row.map((cell) => (FORMULA.test(cell) ? `'${cell}` : cell))),
    { quoted_match: /[\r\n]/, quoted_empty: columns.length === 1 },
  );
  let isInDoubt = false;
  const guessed = await readTable(
    { name: 'table.csv', bytes: Buffer.from(text) },
    false,
    () => (isInDoubt = true),
  ).catch(() => undefined);
  return { text, options: { exact: isInDoubt || !isDeepStrictEqual(guessed, { columns, rows }) } };
}
