import { basename } from 'node:path';
import { InputError, TocsinError, type Table } from '../sdk/api/index.ts';
import { questionIn, reword, rewordError } from '../formats/files/advice.ts';
import type { DecimalMark } from '../formats/files/choices.ts';
import { STDIN, formatRemark, readLookupTable } from '../formats/files/index.ts';
import { plural } from '../engine/language/index.ts';
import { MAX_TABLE_ROWS, Tables } from '../engine/detection/tables.ts';
import { MAX_REMARKS } from './input.ts';
import { say } from './output.ts';

/** The flags describe the events. `--decimal` holds for a table only if that leaves its own mark open. */
export async function readTable(path: string, decimal: DecimalMark | undefined): Promise<Table> {
  async function read(choices: { decimal?: DecimalMark }): Promise<Table> {
    const remarks: string[] = [];
    const table = await readLookupTable(
      path,
      MAX_TABLE_ROWS,
      (remark) => remarks.push(formatRemark(reword(remark, 'edits'))),
      choices,
    );
    for (const remark of remarks.slice(0, MAX_REMARKS)) say(remark);
    if (remarks.length > MAX_REMARKS) say(`Not shown: ${plural(remarks.length - MAX_REMARKS, 'more remark')}.`);
    return table;
  }
  try {
    return await read({});
  } catch (error) {
    if (questionIn(error)?.choice !== 'decimal' || path === STDIN) throw rewordError(error, 'edits');
    if (!decimal) throw error;
    return read({ decimal });
  }
}

/** The lookup tables of `--table NAME=FILE` and `--table FILE`. */
export async function readTables(given: string[] = [], decimal?: DecimalMark): Promise<Tables> {
  const tables = new Tables();
  for (const argument of given) {
    const [, name, path = ''] = /^(?:([^=/\\]+)=)?(.*)$/s.exec(argument)!;
    const table = await readTable(path, decimal);
    try {
      tables.set(name ?? basename(path).split('.')[0]!, table);
    } catch (error) {
      throw error instanceof TocsinError ? new InputError(`${path}: ${error.message}`) : error;
    }
  }
  return tables;
}
