import { InputError, type Table } from '../api/index.ts';
import { isRecord, toText } from '../language/index.ts';
import type { Source } from './bytes.ts';
import { formatRemark, type ReadOptions, type Remark } from './record.ts';
import { readRecords } from './records.ts';

/** A file of records as a lookup table. A row that cannot be read refuses the whole, since a table with gaps misleads. */
export async function readLookupTable(
  source: Source,
  maxRows: number,
  onRemark: (remark: Remark) => void,
  options: Omit<ReadOptions, 'onRemark'> = {},
): Promise<Table> {
  const records: Record<string, string>[] = [];
  const columns = new Set<string>();
  const remark = (each: Remark): void => {
    if (each.bad) throw new InputError(formatRemark(each), { line: each.line });
    onRemark(each);
  };
  for await (const batch of readRecords(source, {
    ...options,
    onRemark: remark,
    onColumns: (names) => names.forEach((name) => columns.add(name)),
  })) {
    for (const { data, line } of batch) {
      if (!isRecord(data)) throw new InputError(`Line ${line} is one value, not a row with named columns.`, { line });
      for (const name of Object.keys(data)) columns.add(name);
      records.push(
        Object.fromEntries(Object.entries(data).map(([name, value]) => [name, value === null ? '' : toText(value)])),
      );
    }
    // One row too many is enough for it to be refused.
    if (records.length > maxRows) break;
  }
  if (!columns.size)
    throw new InputError('The table is empty. Give a line of column names, with the key first, and then the rows.');
  return {
    columns: [...columns],
    rows: records.map((record) => [...columns].map((name) => (Object.hasOwn(record, name) ? record[name]! : ''))),
  };
}
