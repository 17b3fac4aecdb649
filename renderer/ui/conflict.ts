/** How every editor saves: never over someone else's change, unless the user says so. */
import { create } from 'zustand';
import { PreconditionError, type Precondition } from '../../sdk/api/index.ts';

export type Way = 'keep' | 'reload' | 'overwrite';

export interface Conflict {
  what: string;
  kind: 'changed' | 'deleted' | 'taken';
  canReload: boolean;
  answer: (way: Way) => void;
}

export const useConflict = create<{ open?: Conflict }>(() => ({}));

function ask(conflict: Omit<Conflict, 'answer'>): Promise<Way> {
  useConflict.getState().open?.answer('keep');
  return new Promise((resolve) => {
    const answer = (way: Way): void => {
      useConflict.setState({ open: undefined });
      resolve(way);
    };
    useConflict.setState({ open: { ...conflict, answer } });
  });
}

interface Saving<Saved> {
  /** As in a sentence, such as `the table limits`. */
  what: string;
  /** The revision that the edits began from, or null for something new. */
  opened: Precondition;
  send: (ifRevision: Precondition) => Saved | Promise<Saved>;
  /** Puts what is stored in the place of the user's edits. */
  reload?: () => unknown;
}

/** Gives what `send` gave, or nothing if the user chose not to save. */
export async function saveOrAsk<Saved>({ what, opened, send, reload }: Saving<Saved>): Promise<Saved | undefined> {
  for (let expected = opened; ;) {
    try {
      return await send(expected);
    } catch (error) {
      if (!(error instanceof PreconditionError)) throw error;
      const present = error.extras.revision ?? null;
      const kind = present === null ? 'deleted' : expected === null ? 'taken' : 'changed';
      const way = await ask({ what, kind, canReload: reload !== undefined && present !== null });
      if (way === 'reload') await reload?.();
      if (way !== 'overwrite') return undefined;
      // The user has agreed to overwrite this change, and not one that is made while they decide.
      expected = present;
    }
  }
}

/** For a `reload` that looks in a list, from which the thing may have gone meanwhile. */
export function stillThere<Thing>(found: Thing | undefined): Thing {
  if (found === undefined) throw new Error('It has been deleted since. Your edits are still here.');
  return found;
}
