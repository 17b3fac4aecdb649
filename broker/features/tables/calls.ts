import { randomUUID } from 'node:crypto';
import { MAX_TABLE_ROWS } from '../../../engine/detection/tables.ts';
import { InputError, NAME_RULE, isName, pageOfTable, quote, type Table } from '../../../sdk/internal.ts';
import type { CallsOf } from '../../kernel/control/handlers.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { Collection } from '../../kernel/store/collection.ts';
import { asTableReader, refuseIfItBlinds } from './table-readers.ts';

const cellText = (cell: string | number | boolean | null): string => String(cell ?? '').trim();

export function tableCalls(
  tables: Collection<Table>,
  { pipeline, subscriptions, extensions }: Pick<Kernel, 'extensions' | 'pipeline' | 'subscriptions'>,
): CallsOf<'tables'> {
  // A change puts a new object in a table's place.
  const revisions = new WeakMap<Table, string>();

  const describe = (name: string): { name: string; columns: string[]; rowCount: number } => ({
    name,
    columns: tables.get(name).columns,
    rowCount: tables.get(name).rows.length,
  });

  /** A replay must read the table that the events met, so the journal is emptied with each change. */
  function change(name: string, next: Table | undefined): void {
    const old = tables.find(name);
    // Most changes are to rows, and need no look at the subscriptions.
    if (old && old.columns.join() !== next?.columns.join())
      refuseIfItBlinds(
        [
          ...subscriptions.all().flatMap(({ subscription }) => (subscription ? asTableReader(subscription) : [])),
          ...extensions.flatMap((each) => each.tableReaders?.() ?? []),
        ],
        name,
        old,
        next,
      );
    pipeline.between(() => {
      if (next) tables.put(name, next);
      else tables.delete(name);
      pipeline.journal.checkpoint();
    });
  }

  function put(name: string, table: Table): ReturnType<typeof describe> {
    if (!isName(name)) throw new InputError(`${quote(name)} is not a name. ${NAME_RULE}`);
    change(name, table);
    return describe(name);
  }

  return {
    'tables.list': () => tables.keys.map(describe),
    'tables.get': ({ name }) => tables.get(name),

    'tables.page'({ name, from }) {
      const table = tables.get(name);
      if (!revisions.has(table)) revisions.set(table, randomUUID());
      return { ...pageOfTable(table, from), revision: revisions.get(table)! };
    },

    async 'tables.import'({ name, text, file }) {
      if ((text === undefined) === (file === undefined)) throw new InputError('Give one of text and file.');
      // The file readers are large, and most brokers never need them.
      const { readLookupTable } = await import('../../../formats/files/lookup-table.ts');
      const remarks: string[] = [];
      const table = await readLookupTable(
        { name, bytes: text === undefined ? Buffer.from(file!, 'base64') : Buffer.from(text) },
        MAX_TABLE_ROWS,
        ({ message }) => remarks.push(message),
      );
      return { ...put(name, table), remarks };
    },

    async 'tables.put'({ name, columns, rows }) {
      const { spellTypedNumbers } = await import('../../../formats/files/cells.ts');
      const table = { columns: columns.map(cellText), rows: rows.map((row) => row.map(cellText)) };
      spellTypedNumbers(table, table.rows);
      return put(name, table);
    },

    async 'tables.edit'({ name, put: changed, delete: removed }) {
      const { spellTypedNumbers } = await import('../../../formats/files/cells.ts');
      const { columns, rows } = tables.get(name);
      const typed = changed.map((row) => row.map(cellText));
      const byKey = new Map([...rows, ...typed].map((row) => [row[0]?.trim(), row]));
      for (const key of removed) byKey.delete(cellText(key));
      const table = { columns, rows: [...byKey.values()] };
      spellTypedNumbers(table, typed);
      return put(name, table);
    },

    'tables.delete'({ name }) {
      tables.get(name);
      change(name, undefined);
      return { name };
    },
  };
}
