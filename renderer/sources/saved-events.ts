/** Events kept for sending again. They are in this browser, or in this app's profile, and all its windows share them. */
import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import { PreconditionError, type Precondition } from '../../sdk/api/index.ts';
import type { Publication } from './publications.ts';

const MAX_SAVED = 100;
const KEY = 'tocsin.saved-events';

export interface SavedEvent {
  name: string;
  publication: Publication;
}

export const useSaved = create(persist<{ saved: SavedEvent[] }>(() => ({ saved: [] }), { name: KEY }));

window.addEventListener('storage', ({ key }) => key === KEY && void useSaved.persist.rehydrate());

/** It never leaves the browser, so the content itself will do. */
export const revisionOf = ({ publication }: SavedEvent): string => JSON.stringify(publication);

/** Saves one, or without a publication deletes it. It refuses as the broker does if that one is not as expected. */
export function storeSaved(name: string, publication: Publication | undefined, ifRevision: Precondition): void {
  // The list is written whole, so it must first hold what other windows have saved. The browser's storage answers at once.
  void useSaved.persist.rehydrate();
  const { saved } = useSaved.getState();
  const old = saved.find((each) => each.name === name);
  if (!old && !publication) return;
  const revision = old ? revisionOf(old) : null;
  if (revision !== ifRevision) throw new PreconditionError('It was changed in another window.', { revision });
  const others = saved.filter((each) => each !== old);
  if (publication && others.length >= MAX_SAVED) throw new Error(`${MAX_SAVED} can be saved. Delete one first.`);
  try {
    useSaved.setState({ saved: publication ? [{ name, publication }, ...others] : others });
  } catch (error) {
    // The storage is full, and the list must not show what it does not hold.
    useSaved.setState({ saved });
    throw error;
  }
}
