/** How every editor saves: never over someone else's change, unless the user says so. */
import { create } from 'zustand';
import { PreconditionError, type Precondition } from '../../sdk/api/index.ts';

export type Way = 'keep' | 'reload' | 'merge' | 'overwrite';

/** What someone else has done since the edits began. */
export interface Comparison {
  before: string;
  after: string;
  /** The parts that both have changed, in words. A merge keeps the user's. */
  clashes: string[];
  /** Puts both changes in the editor, to be looked over and saved. */
  merge(): void;
}

export interface Conflict {
  what: string;
  kind: 'changed' | 'deleted' | 'taken';
  canReload: boolean;
  comparison: Comparison | undefined;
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
  compare?: (() => Promise<Comparison>) | undefined;
}

/** Gives what `send` gave, or nothing if the user chose not to save. */
export async function saveOrAsk<Saved>({
  what,
  opened,
  send,
  reload,
  compare,
}: Saving<Saved>): Promise<Saved | undefined> {
  for (let expected = opened; ;) {
    try {
      return await send(expected);
    } catch (error) {
      if (!(error instanceof PreconditionError)) throw error;
      const present = error.extras.revision ?? null;
      const kind = present === null ? 'deleted' : expected === null ? 'taken' : 'changed';
      // If the two cannot be compared, the other ways are still open.
      const comparison = kind === 'changed' ? await compare?.().catch(() => undefined) : undefined;
      const way = await ask({ what, kind, comparison, canReload: reload !== undefined && present !== null });
      if (way === 'reload') await reload?.();
      if (way === 'merge') comparison!.merge();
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
