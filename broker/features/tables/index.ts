import { TABLES } from '../../../engine/detection/tables.ts';
import { plural, type Table } from '../../../sdk/internal.ts';
import type { Feature } from '../../kernel/control/feature.ts';
import { drawLookups } from '../../kernel/drawing.ts';
import { isVisible } from '../../kernel/interact/subscription-rights.ts';
import { TABLE_CALLS } from './api.ts';
import { tableCalls } from './calls.ts';
import { table as configurable } from './configurable.ts';
import { asTableReader, refuseIfReserved } from './table-readers.ts';

const MAX_TABLES = 1000;

/** Stores the tables that `lookup` reads. */
export const tables: Feature = {
  name: 'tables',
  configurables: [configurable],
  async load(kernel) {
    const stored = await kernel.collections.open<Table>({
      ...{ name: TABLES, noun: 'lookup table', max: MAX_TABLES },
      index: (name, table) => (table ? kernel.tables.set(name, table) : kernel.tables.delete(name)),
    });
    return {
      calls: TABLE_CALLS,
      handlers: tableCalls(stored, kernel),
      guards: { table: (name: string, { rights }) => refuseIfReserved(kernel.subscriptions.all(), name, rights) },
      *draw({ rights }) {
        for (const [name, { rows }] of stored.entries())
          yield { node: `table:${name}`, note: plural(rows.length, 'row') };
        for (const entry of kernel.subscriptions.all())
          if (entry.subscription && isVisible(entry, rights))
            yield* drawLookups(`subscription:${entry.stored.id}`, asTableReader(entry.subscription).expressions);
      },
    };
  },
};
