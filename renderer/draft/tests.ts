/** The draft's tests: those that are stored with its subscription, until they are edited. */
import { useCallback } from 'react';
import type { Output } from '../../sdk/api/index.ts';
import { call, change, useAnswer, type Ask } from '../connection/calls.ts';
import { saveOrAsk } from '../ui/conflict.ts';
import { typeTests, useDraft } from './draft.ts';
import { useSettled } from './problems.ts';

export interface Tests {
  text: string;
  isEdited: boolean;
  /** Undefined until the stored ones are known, since an edit would then replace them. */
  type: ((text: string) => void) | undefined;
  /** Only while they are those of the present texts. */
  outcome: Output<'tests.run'> | undefined;
  error: string | undefined;
}

/** @param isSound The draft has no error, and so can be run. */
export function useTests(isSound: boolean): Tests {
  const { text: pattern, stored: id, tests: edited } = useDraft();
  const askStored = useCallback<Ask<Output<'tests.get'> & { id: string }>>(
    async (api, signal) => ({ id: id!, ...(await api.call('tests.get', { id: id! }, signal)) }),
    [id],
  );
  const kept = useAnswer(id === undefined ? undefined : askStored, 5000);
  const stored = id === undefined ? { text: '', revision: null } : kept.data?.id === id ? kept.data : undefined;
  const text = edited?.text ?? stored?.text ?? '';

  const wanted = isSound && text.trim() ? JSON.stringify({ text: pattern, tests: text }) : '';
  const settled = useSettled(wanted);
  const askRun = useCallback<Ask<Output<'tests.run'> & { of: string }>>(
    async (api, signal) => ({ of: settled, ...(await api.call('tests.run', JSON.parse(settled) as never, signal)) }),
    [settled],
  );
  const run = useAnswer(settled ? askRun : undefined, Infinity);
  const opened = edited ? edited.opened : stored?.revision;
  return {
    text,
    isEdited: edited !== undefined && edited.text !== stored?.text,
    type: opened === undefined ? undefined : (typed) => typeTests({ text: typed, opened }),
    outcome: run.data?.of === wanted ? run.data : undefined,
    error: (edited || stored ? undefined : kept.error) ?? (wanted && wanted === settled ? run.error : undefined),
  };
}

/** @param from The subscription that the draft was opened from. Saved under another name, it takes that one's tests along. */
export async function saveTests(id: string, from: string | undefined): Promise<void> {
  const { tests } = useDraft.getState();
  const isCopy = from !== undefined && from !== id;
  const text =
    tests?.text ??
    (isCopy ? (await call('tests.get', { id: from }).catch(() => undefined))?.text || undefined : undefined);
  if (text === undefined) return;
  const saved = await saveOrAsk({
    what: `the tests of ${id}`,
    opened: from === id ? tests!.opened : null,
    send: (ifRevision) => change('tests.put', { id, text, ifRevision }),
    reload: () => typeTests(undefined),
  });
  // What has been typed meanwhile goes on from this save.
  const now = useDraft.getState().tests;
  if (saved) useDraft.setState({ tests: now && now !== tests ? { ...now, opened: saved.revision } : undefined });
}

export const failedOf = (outcome: Tests['outcome']): number =>
  outcome?.results.filter(({ failures }) => failures.length).length ?? 0;
