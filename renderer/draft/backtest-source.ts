/** What the draft is tried on: the broker's history, or a file. A reload keeps the file, as long as the broker does. */
import { useMemo } from 'react';
import { create } from 'zustand';
import { createJSONStorage, persist } from 'zustand/middleware';
import type { FileChoices, FileEvents } from '../../broker/features/analysis/api/index.ts';
import { messageOf } from '../../sdk/api/index.ts';
import { call } from '../connection/calls.ts';
import { upload } from '../files/upload.ts';
import { useQuery } from '../navigation/route.ts';
import { rangeIn, type Range } from '../ui/range.ts';

export interface DataFile {
  name: string;
  /** It is a recipe's sample. */
  madeUp?: boolean;
  choices: FileChoices;
  /** The broker's name for it. */
  id?: string;
  /** One of these two, unless it is still being read. */
  read?: FileEvents;
  error?: string;
}

interface Source {
  file?: DataFile;
}

export const useSource = create<Source>()(
  persist(() => ({}), {
    name: 'tocsin.source',
    storage: createJSONStorage(() => sessionStorage),
    partialize: ({ file }: Source) => ({ file: file?.read && file }),
  }),
);

/** The part of history that the address names. Without one, its newest events. */
export function useRange(): Range {
  const { from, to } = useQuery();
  return useMemo(() => rangeIn({ from, to }), [from, to]);
}

/** The id under which the file's events can be used, once they can. */
export const readyId = (file: DataFile | undefined): string | undefined =>
  file?.read && !file.read.question ? file.id : undefined;

/** What a reload loses: the file's bytes, and what is to happen once it has first been read. */
let opened: { bytes: File; whenRead?: (id: string, read: FileEvents) => void } | undefined;

async function read({ name, madeUp, choices, id }: DataFile): Promise<void> {
  const file: DataFile = { name, madeUp, choices, id };
  const isCurrent = (): boolean => useSource.getState().file === file;
  useSource.setState({ file });
  try {
    const held = opened ? await upload(opened.bytes) : id!;
    const read = await call('files.events', { id: held, choices });
    if (!isCurrent()) return;
    useSource.setState({ file: { ...file, id: held, read } });
    if (read.question || !opened) return;
    opened.whenRead?.(held, read);
    opened.whenRead = undefined;
  } catch (error) {
    if (isCurrent()) useSource.setState({ file: { ...file, error: messageOf(error) } });
  }
}

export function tryOnFile(
  bytes: File,
  { madeUp, whenRead }: Pick<DataFile, 'madeUp'> & Omit<NonNullable<typeof opened>, 'bytes'> = {},
): void {
  opened = { bytes, whenRead };
  void read({ name: bytes.name, madeUp, choices: {} });
}

export function tryOnHistory(): void {
  opened = undefined;
  useSource.setState({ file: undefined });
}

/** With other choices, or because the broker has let go of it. */
export function readAgain(choices?: FileChoices): void {
  const { file } = useSource.getState();
  if (file) void read({ ...file, choices: choices ?? file.choices });
}
