/** The tables that have unsaved changes. They outlast a visit to another view. */
import { create } from 'zustand';
import type { FileChoices, FileReading } from '../../broker/features/analysis/api/index.ts';
import { messageOf, type Precondition, type Revised, type Table } from '../../sdk/api/index.ts';
import { upload } from '../files/upload.ts';
import { call, change } from '../connection/calls.ts';
import { saveOrAsk, type Comparison } from '../ui/conflict.ts';
import { inSlices, nextTask } from '../ui/slices.ts';
import { readTable } from './use-stored.ts';
import { changesOf, faultOf, withoutBlankRows } from './edits.ts';

export interface Unsaved {
  /** Absent while a file is being read, or cannot be. */
  table?: Table;
  /** What the edits began from. Absent if the table is new, or comes from a file. */
  base?: Table;
  /** The revision that it is to replace, or null if it is new. */
  opened: Precondition;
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
export async function importTable(
  name: string,
  opened: Precondition,
  file: File,
  choices: FileChoices = {},
): Promise<void> {
  const reading = { opened, imported: { file, choices } };
  setUnsaved(name, reading);
  const isWanted = (): boolean => useUnsaved.getState().get(name) === reading;
  let read: Unsaved;
  try {
    const id = await upload(file);
    const { table: first, ...rest } = await call('files.table', { id, choices });
    while (first && first.rows.length < first.rowCount && isWanted())
      first.rows.push(...(await call('files.rows', { id, from: first.rows.length })).rows);
    read = {
      opened,
      table: first && { columns: first.columns, rows: first.rows },
      imported: { file, choices, ...rest },
    };
  } catch (error) {
    read = { opened, imported: { file, choices, error: messageOf(error) } };
  }
  if (isWanted()) setUnsaved(name, read);
}

/** A call can be 16 MiB at most, unless the broker's limits say otherwise. */
const MAX_BYTES = 15 * 2 ** 20;

/** Gives nothing if someone else has changed it, and the user chose not to overwrite that. */
export async function saveTable(name: string, unsaved: Unsaved): Promise<Revised<Table> | undefined> {
  // The editor's own check may still be under way.
  const fault = await inSlices(faultOf(unsaved.table!));
  if (fault) throw new Error(fault.text);
  const table = withoutBlankRows(unsaved.table!);
  const { base, opened } = unsaved;
  async function send(ifRevision: Precondition): Promise<{ revision: string }> {
    // The rows that differ say nothing of a table that someone else has changed, so that is overwritten whole.
    const changes = base && ifRevision === opened ? await inSlices(changesOf(base, table)) : undefined;
    await nextTask();
    if (new Blob([JSON.stringify(changes ?? table)]).size > MAX_BYTES)
      throw new Error(`More than ${MAX_BYTES / 2 ** 20} MiB cannot be saved at once. Split the table.`);
    await nextTask();
    const { columns, rows } = table;
    return changes
      ? change('tables.edit', { name, ...changes, ifRevision })
      : change('tables.put', { name, columns, rows, ifRevision });
  }
  async function compare(): Promise<Comparison> {
    const [{ revision, ...theirs }, { mergeTables }] = await Promise.all([
      readTable({ call }, name),
      import('./merge.ts'),
    ]);
    const { merged, ...comparison } = mergeTables(base!, table, theirs);
    return { ...comparison, merge: () => setUnsaved(name, { table: merged, base: theirs, opened: revision }) };
  }
  const reload = (): void => setUnsaved(name, undefined);
  const saved = await saveOrAsk({ what: `the table ${name}`, opened, send, reload, compare: base && compare });
  if (!saved) return undefined;
  const now = useUnsaved.getState().get(name);
  if (now === unsaved) setUnsaved(name, undefined);
  // What was typed during the save goes on from it.
  else if (now?.opened === opened) setUnsaved(name, { ...now, base: now.base && table, opened: saved.revision });
  return { ...table, revision: saved.revision };
}
