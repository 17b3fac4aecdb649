/** The calls about the tables that `lookup` reads. */
import { z } from 'zod';
import { nothing, type CallSpec } from '../../../sdk/api/call-spec.ts';
import { Table, conditional, revised } from '../../../sdk/api/index.ts';

const byName = z.strictObject({ name: z.string() });
const Cell = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const TableInfo = z.object({ name: z.string(), columns: Table.shape.columns, rowCount: z.number(), ...revised });
const changing = byName.extend(conditional);

export const TABLE_CALLS = {
  'tables.list': {
    summary: 'The lookup tables',
    role: 'operator',
    topics: 'none',
    http: { method: 'GET', path: '/api/tables' },
    input: nothing,
    output: z.array(TableInfo),
  },
  'tables.get': {
    summary: 'One lookup table, whole',
    role: 'analyst',
    topics: 'none',
    http: { method: 'GET', path: '/api/tables/{name}' },
    input: byName,
    output: Table.extend(revised),
  },
  'tables.page': {
    summary: 'Some rows of a lookup table, from one on',
    role: 'analyst',
    topics: 'none',
    http: { method: 'GET', path: '/api/tables/{name}/rows' },
    input: byName.extend({ from: z.int().min(0).default(0) }),
    output: Table.extend({ rowCount: z.number(), ...revised }),
  },
  'tables.import': {
    summary: 'Stores a lookup table given as CSV, xlsx or JSON records. The first column is the key',
    role: 'analyst',
    topics: { name: 'table' },
    changes: true,
    http: { method: 'PUT', path: '/api/tables/{name}', textBody: 'text', bytesBody: 'file' },
    input: changing.extend({
      text: z.string().optional(),
      file: z.string().optional().describe("Or a file's bytes, in base64"),
    }),
    output: TableInfo.extend({ remarks: z.array(z.string()).describe('What was assumed in reading it') }),
  },
  'tables.put': {
    summary: 'Stores a lookup table given as its columns and rows',
    role: 'analyst',
    topics: { name: 'table' },
    changes: true,
    unlogged: ['rows'],
    http: { method: 'PUT', path: '/api/tables/{name}/rows' },
    input: changing.extend({
      columns: z.array(z.string().min(1)).min(1).max(1000),
      rows: z.array(z.array(Cell)),
      exact: z.boolean().default(false).describe('Numbers stay as they are spelt'),
    }),
    output: TableInfo,
  },
  'tables.edit': {
    summary: 'Adds, replaces and removes rows, by key',
    role: 'analyst',
    topics: { name: 'table' },
    changes: true,
    http: { method: 'POST', path: '/api/tables/{name}/rows' },
    input: changing.extend({ put: z.array(z.array(Cell)).default([]), delete: z.array(Cell).default([]) }),
    output: TableInfo,
  },
  'tables.delete': {
    summary: 'Removes a lookup table, unless a subscription reads it',
    role: 'analyst',
    topics: { name: 'table' },
    changes: true,
    wipes: true,
    http: { method: 'DELETE', path: '/api/tables/{name}' },
    input: changing,
    output: byName,
  },
} as const satisfies Record<string, CallSpec>;

declare module '../../../sdk/api/calls.ts' {
  interface CallSpecs extends Specs<typeof TABLE_CALLS> {}
}
