import { TABLES } from '../../../engine/detection/tables.ts';
import type { Table } from '../../../sdk/internal.ts';
import type { Feature } from '../../kernel/control/feature.ts';
import { TABLE_CALLS } from './api.ts';
import { tableCalls } from './calls.ts';
import { table as configurable } from './configurable.ts';
import { refuseIfReserved } from './table-readers.ts';

const MAX_TABLES = 1000;

/** Stores the tables that `lookup` reads. */
export const tables: Feature = {
  name: 'tables',
  configurables: [configurable],
  async load(kernel) {
    const stored = await kernel.collections.open<Table>({
      ...{ name: TABLES, noun: 'lookup table', max: MAX_TABLES, onEveryNode: true },
      index: (name, table) => (table ? kernel.tables.set(name, table) : kernel.tables.delete(name)),
    });
    return {
      calls: TABLE_CALLS,
      handlers: tableCalls(stored, kernel),
      guards: { table: (name: string, { rights }) => refuseIfReserved(kernel.subscriptions.all(), name, rights) },
    };
  },
};
