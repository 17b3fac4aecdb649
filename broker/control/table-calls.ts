import { randomUUID } from 'node:crypto';
import type { Core } from '../core.ts';
import {
  InputError,
  LimitError,
  NAME_RULE,
  NotFoundError,
  isName,
  pageOfTable,
  quote,
  suggest,
  type Table,
} from '../sdk/index.ts';
import { asTableReader, refuseIfItBlinds } from '../subscribe/table-readers.ts';
import { MAX_TABLE_ROWS, TABLES } from '../subscribe/tables.ts';
import type { CallsOf } from './handlers.ts';

const MAX_TABLES = 1000;

const cellText = (cell: string | number | boolean | null): string => String(cell ?? '').trim();

export function tableCalls({ tables, store, pipeline, subscriptions, reach }: Core): CallsOf<'tables'> {
  // A change puts a new object in a table's place.
  const revisions = new WeakMap<Table, string>();

  function get(name: string): Table {
    const table = tables.get(name);
    if (!table)
      throw new NotFoundError(
        `There is no lookup table ${quote(name)}.${tables.names.length ? ` ${suggest(name, tables.names)}` : ''}`,
      );
    return table;
  }

  const describe = (name: string): { name: string; columns: string[]; rowCount: number } => ({
    name,
    columns: get(name).columns,
    rowCount: get(name).rows.length,
  });

  /** A replay must read the table that the events met, so the journal is emptied with each change. */
  function change(name: string, next: Table | undefined, make: () => void): void {
    const old = tables.get(name);
    // Most changes are to rows, and need no look at the subscriptions.
    if (old && old.columns.join() !== next?.columns.join())
      refuseIfItBlinds(
        [
          ...subscriptions.all().flatMap(({ subscription }) => (subscription ? asTableReader(subscription) : [])),
          ...reach.businesses.all().flatMap((each) => each.tableReaders()),
        ],
        name,
        old,
        next,
      );
    pipeline.between(() => {
      make();
      pipeline.journal.checkpoint();
    });
  }

  function put(name: string, table: Table): ReturnType<typeof describe> {
    if (!isName(name)) throw new InputError(`${quote(name)} is not a name. ${NAME_RULE}`);
    if (!tables.get(name) && tables.names.length >= MAX_TABLES)
      throw new LimitError(`There are ${MAX_TABLES} lookup tables, which is the limit. Delete one.`);
    change(name, table, () => {
      tables.set(name, table);
      store.put(TABLES, name, table);
    });
    return describe(name);
  }

  return {
    'tables.list': () => tables.names.sort().map(describe),
    'tables.get': ({ name }) => get(name),

    'tables.page'({ name, from }) {
      const table = get(name);
      if (!revisions.has(table)) revisions.set(table, randomUUID());
      return { ...pageOfTable(table, from), revision: revisions.get(table)! };
    },

    async 'tables.import'({ name, text, file }) {
      if ((text === undefined) === (file === undefined)) throw new InputError('Give one of text and file.');
      // The file readers are large, and most brokers never need them.
      const { readLookupTable } = await import('../files/lookup-table.ts');
      const remarks: string[] = [];
      const table = await readLookupTable(
        { name, bytes: text === undefined ? Buffer.from(file!, 'base64') : Buffer.from(text) },
        MAX_TABLE_ROWS,
        ({ message }) => remarks.push(message),
      );
      return { ...put(name, table), remarks };
    },

    async 'tables.put'({ name, columns, rows }) {
      const { spellTypedNumbers } = await import('../files/cells.ts');
      const table = { columns: columns.map(cellText), rows: rows.map((row) => row.map(cellText)) };
      spellTypedNumbers(table, table.rows);
      return put(name, table);
    },

    async 'tables.edit'({ name, put: changed, delete: removed }) {
      const { spellTypedNumbers } = await import('../files/cells.ts');
      const { columns, rows } = get(name);
      const typed = changed.map((row) => row.map(cellText));
      const byKey = new Map([...rows, ...typed].map((row) => [row[0]?.trim(), row]));
      for (const key of removed) byKey.delete(cellText(key));
      const table = { columns, rows: [...byKey.values()] };
      spellTypedNumbers(table, typed);
      return put(name, table);
    },

    'tables.delete'({ name }) {
      get(name);
      change(name, undefined, () => {
        tables.delete(name);
        store.delete(TABLES, name);
      });
      return { name };
    },
  };
}
