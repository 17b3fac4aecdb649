import { basename } from 'node:path';
import { InputError, TocsinError } from '../broker/api/index.ts';
import { formatRemark, readLookupTable } from '../broker/files/index.ts';
import { MAX_TABLE_ROWS, Tables } from '../broker/subscribe/tables.ts';
import { say } from './output.ts';

/** The lookup tables of `--table NAME=FILE` and `--table FILE`. */
export async function readTables(given: string[] = []): Promise<Tables> {
  const tables = new Tables();
  for (const argument of given) {
    const [, name, path = ''] = /^(?:([^=/\\]+)=)?(.*)$/s.exec(argument)!;
    const table = await readLookupTable(path, MAX_TABLE_ROWS, (remark) => say(formatRemark(remark)));
    try {
      tables.set(name ?? basename(path).split('.')[0]!, table);
    } catch (error) {
      throw error instanceof TocsinError ? new InputError(`${path}: ${error.message}`) : error;
    }
  }
  return tables;
}
