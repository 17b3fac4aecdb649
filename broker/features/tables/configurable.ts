import { Table, z } from '../../../sdk/internal.ts';
import { configurable } from '../../kernel/control/configurable.ts';

export const table = configurable({
  ...{ tag: 'table', plural: 'tables', key: 'name' },
  summary: 'A lookup table, from a CSV, xlsx or JSON file. The first column is the key',
  shape: z.strictObject({ name: z.string(), ...Table.shape }),
  calls: { list: 'tables.list', put: 'tables.put', delete: 'tables.delete' },
  attachment: {
    fields: ['columns', 'rows'],
    extension: '.csv',
    options: z.strictObject({
      exact: z.boolean().default(false).describe('The file is CSV in UTF-8, and nothing about it is guessed or tidied'),
    }),
    read: async (file, { exact }, remark) => (await import('./table-file.ts')).readTable(file, exact === true, remark),
    write: async (whole) => (await import('./table-file.ts')).writeTable(whole),
  },
  show: async ({ name }, call) => ({ name, ...(await call('tables.get', { name })) }),
  put: (whole, call) => call('tables.put', { ...whole, exact: true }),
});
