import {
  InputError,
  LimitError,
  plural,
  quote,
  untyped,
  type LookupTables,
  type Table,
  type Value,
} from '../contracts/index.ts';

/** The collection that they are stored in. */
export const TABLES = 'tables';
export const MAX_TABLE_ROWS = 200_000;

/** The lookup tables, indexed. A table's first column is its key, and its cells are text that came with no type. */
export class Tables implements LookupTables {
  revision = 0;
  private readonly tables: Map<string, { table: Table; columns: Map<string, number>; rows: Map<string, string[]> }>;

  /** It begins with the tables that `first` has now. */
  constructor(first?: Tables) {
    this.tables = new Map(first?.tables);
  }

  get names(): string[] {
    return [...this.tables.keys()];
  }

  get(name: string): Table | undefined {
    return this.tables.get(name)?.table;
  }

  columnsOf(name: string): readonly string[] | undefined {
    return this.get(name)?.columns;
  }

  keysOf(name: string): readonly string[] {
    return this.get(name)?.rows.flatMap(([key = '']) => key.trim() || []) ?? [];
  }

  /** Throws, and changes nothing, if a key or a column is there twice or a row has the wrong length. */
  set(name: string, table: Table): void {
    if (table.rows.length > MAX_TABLE_ROWS)
      throw new LimitError(`A lookup table can have ${MAX_TABLE_ROWS} rows at most. Split it.`);
    const columns = new Map(table.columns.map((column, index) => [column.toLowerCase(), index]));
    if (columns.size < table.columns.length) throw new InputError('Two columns have the same name. Rename one.');
    const rows = new Map<string, string[]>();
    for (const [index, row] of table.rows.entries()) {
      const [key = ''] = row;
      if (row.length !== columns.size)
        throw new InputError(
          `The row ${quote(key)} has ${plural(row.length, 'cell')}, not ${columns.size}. Give one for each column.`,
        );
      if (!key && rows.has(key))
        throw new InputError(
          `Several rows have nothing in the first column, ${quote(table.columns[0]!)}, which is the key. Fill it in, or put the key first.`,
        );
      if (rows.has(key))
        throw new InputError(`Row ${index + 1} has the key ${quote(key)}, which an earlier row has too. Remove one.`);
      rows.set(key, row);
    }
    // A key that was stored with spaces round it is found without them too.
    for (const [key, row] of rows) if (!rows.has(key.trim())) rows.set(key.trim(), row);
    this.revision++;
    this.tables.set(name, { table, columns, rows });
  }

  delete(name: string): void {
    this.revision++;
    this.tables.delete(name);
  }

  lookup(name: string, key: string, column: string): Value {
    const table = this.tables.get(name);
    const row = table?.rows.get(key) ?? table?.rows.get(key.trim());
    return untyped(row?.[table!.columns.get(column.toLowerCase()) ?? -1] ?? null);
  }
}
