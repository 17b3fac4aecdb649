import { useCallback } from 'react';
import type { Api, Revised, Table } from '../../sdk/api/index.ts';
import { useAnswer, type Ask, type Polled } from '../connection/calls.ts';

/** A page at a time, since one answer of many megabytes would stall the window. */
export async function readTable(api: Pick<Api, 'call'>, name: string, signal?: AbortSignal): Promise<Revised<Table>> {
  const { columns, rows, rowCount, revision } = await api.call('tables.page', { name, from: 0 }, signal);
  while (rows.length < rowCount) {
    const page = await api.call('tables.page', { name, from: rows.length }, signal);
    if (page.revision !== revision) return api.call('tables.get', { name }, signal);
    rows.push(...page.rows);
  }
  return { columns, rows, revision };
}

/** The table as the broker has it. One that changes while it is read is asked for whole, so that it is of one moment. */
export function useStored(name: string): Polled<Revised<Table>> {
  const ask = useCallback<Ask<Revised<Table>>>((api, signal) => readTable(api, name, signal), [name]);
  return useAnswer(ask, Infinity);
}
