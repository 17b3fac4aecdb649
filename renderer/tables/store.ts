/** The tables that have unsaved changes. They outlast a visit to another view. */
import { create } from 'zustand';
import type { FileChoices, FileReading } from '../../broker/features/analysis/api/index.ts';
import { messageOf, type Table } from '../../sdk/api/index.ts';
import { upload } from '../files/upload.ts';
import { call, change } from '../connection/calls.ts';
import { inSlices, nextTask } from '../ui/slices.ts';
import { changesOf, faultOf, withoutBlankRows } from './edits.ts';

export interface Unsaved {
  /** Absent while a file is being read, or cannot be. */
  table?: Table;
  /** What the edits began from. Absent if the table is new, or comes from a file. */
  base?: Table;
  imported?: Partial<FileReading> & { file: File; choices: FileChoices; error?: string };
}

export const useUnsaved = create<ReadonlyMap<string, Unsaved>>(() => new Map());

// They can be too large for the browser's storage, so it asks before a reload or a close drops them.
window.addEventListener('beforeunload', (event) => {
  if ([...useUnsaved.getState().values()].some(({ table }) => table)) event.preventDefault();
});

export function setUnsaved(name: string, unsaved: Unsaved | undefined): void {
  const all = new Map(useUnsaved.getState());
  if (unsaved) all.set(name, unsaved);
  else all.delete(name);
  useUnsaved.setState(all, true);
}

/** The file's rows take the table's place in the editor, to be looked over before they are saved. */
export async function importTable(name: string, file: File, choices: FileChoices = {}): Promise<void> {
  const reading = { imported: { file, choices } };
  setUnsaved(name, reading);
  const isWanted = (): boolean => useUnsaved.getState().get(name) === reading;
  let read: Unsaved;
  try {
    const id = await upload(file);
    const { table: first, ...rest } = await call('files.table', { id, choices });
    while (first && first.rows.length < first.rowCount && isWanted())
      first.rows.push(...(await call('files.rows', { id, from: first.rows.length })).rows);
    read = { table: first && { columns: first.columns, rows: first.rows }, imported: { file, choices, ...rest } };
  } catch (error) {
    read = { imported: { file, choices, error: messageOf(error) } };
  }
  if (isWanted()) setUnsaved(name, read);
}

/** A call can be 16 MiB at most, unless the broker's limits say otherwise. */
const MAX_BYTES = 15 * 2 ** 20;

export async function saveTable(name: string, unsaved: Unsaved): Promise<Table> {
  // The editor's own check may still be under way.
  const fault = await inSlices(faultOf(unsaved.table!));
  if (fault) throw new Error(fault.text);
  const table = withoutBlankRows(unsaved.table!);
  const changes = unsaved.base && (await inSlices(changesOf(unsaved.base, table)));
  await nextTask();
  if (new Blob([JSON.stringify(changes ?? table)]).size > MAX_BYTES)
    throw new Error(`More than ${MAX_BYTES / 2 ** 20} MiB cannot be saved at once. Split the table.`);
  await nextTask();
  await (changes ? change('tables.edit', { name, ...changes }) : change('tables.put', { name, ...table }));
  if (useUnsaved.getState().get(name) === unsaved) setUnsaved(name, undefined);
  return table;
}
