import { MAX_TABLE_ROWS } from '../../../engine/detection/tables.ts';
import {
  InputError,
  NAME_RULE,
  isName,
  pageOfTable,
  quote,
  type Output,
  type Precondition,
  type Table,
} from '../../../sdk/internal.ts';
import type { CallsOf } from '../../kernel/control/handlers.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { Collection } from '../../kernel/store/collection.ts';
import { asTableReader, refuseIfItBlinds } from './table-readers.ts';

const cellText = (cell: string | number | boolean | null): string => String(cell ?? '').trim();

export function tableCalls(
  tables: Collection<Table>,
  { pipeline, subscriptions, extensions }: Pick<Kernel, 'extensions' | 'pipeline' | 'subscriptions'>,
): CallsOf<'tables'> {
  const describe = (name: string): Output<'tables.put'> => ({
    name,
    columns: tables.get(name).columns,
    rowCount: tables.get(name).rows.length,
    revision: tables.revisionOf(name),
  });

  /** A replay must read the table that the events met, so the log notes the old one, and a checkpoint follows. */
  function change(name: string, next: Table | undefined, ifRevision?: Precondition): void {
    tables.refuseIfStale(name, ifRevision);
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
      pipeline.rewinds.markTable(name);
      if (next) tables.put(name, next);
      else tables.delete(name);
      pipeline.journal.checkpoint();
    });
  }

  function put(name: string, table: Table, ifRevision?: Precondition): Output<'tables.put'> {
    if (!isName(name)) throw new InputError(`${quote(name)} is not a name. ${NAME_RULE}`);
    change(name, table, ifRevision);
    return describe(name);
  }

  return {
    'tables.list': () => tables.keys.map(describe),
    'tables.get': ({ name }) => ({ ...tables.get(name), revision: tables.revisionOf(name) }),
    'tables.page': ({ name, from }) => ({ ...pageOfTable(tables.get(name), from), revision: tables.revisionOf(name) }),

    async 'tables.import'({ name, text, file, ifRevision }) {
      if ((text === undefined) === (file === undefined)) throw new InputError('Give one of text and file.');
      // The file readers are large, and most brokers never need them.
      const { readLookupTable } = await import('../../../formats/files/lookup-table.ts');
      const remarks: string[] = [];
      const table = await readLookupTable(
        { name, bytes: text === undefined ? Buffer.from(file!, 'base64') : Buffer.from(text) },
        MAX_TABLE_ROWS,
        ({ message }) => remarks.push(message),
      );
      return { ...put(name, table, ifRevision), remarks };
    },

    async 'tables.put'({ name, columns, rows, exact, ifRevision }) {
      const { spellTypedNumbers } = await import('../../../formats/files/cells.ts');
      const table = { columns: columns.map(cellText), rows: rows.map((row) => row.map(cellText)) };
      if (!exact) spellTypedNumbers(table, table.rows);
      return put(name, table, ifRevision);
    },

    async 'tables.edit'({ name, put: changed, delete: removed, ifRevision }) {
      const { spellTypedNumbers } = await import('../../../formats/files/cells.ts');
      tables.refuseIfStale(name, ifRevision);
      const { columns, rows } = tables.get(name);
      const typed = changed.map((row) => row.map(cellText));
      const byKey = new Map([...rows, ...typed].map((row) => [row[0]?.trim(), row]));
      for (const key of removed) byKey.delete(cellText(key));
      const table = { columns, rows: [...byKey.values()] };
      spellTypedNumbers(table, typed);
      return put(name, table);
    },

    'tables.delete'({ name, ifRevision }) {
      tables.get(name);
      change(name, undefined, ifRevision);
      return { name };
    },
  };
}
