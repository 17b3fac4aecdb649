import { useCallback, useEffect, useState } from 'react';
import type { Problem } from '../../engine/language/index.ts';
import { useRepeat, type Step } from '../connection/calls.ts';

const TYPING_PAUSE = 250;
/** A lookup table or a recipient may come or go while the text stays the same. */
const RECHECK = 5000;

/** A text as it was when it last rested for a moment. */
export function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), TYPING_PAUSE);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

/**
 * The broker knows more than the console's own check, such as its lookup tables, and looks deeper. Its problems take
 * the place of the `local` ones once it has answered for this very text.
 */
export function useProblems(text: string, local: Problem[]): Problem[] {
  const settled = useSettled(text);
  const [checked, setChecked] = useState<{ text: string; problems: Problem[] }>();
  const step = useCallback<Step>(
    (api, signal) =>
      api.call('subscriptions.check', { text: settled }, signal).then(
        ({ problems }) => setChecked({ text: settled, problems }),
        // An operator may not make this call. The local check stands, and a save says what is refused.
        () => undefined,
      ),
    [settled],
  );
  const sound = !local.some(isError);
  useRepeat(sound && settled === text ? step : undefined, RECHECK);
  return sound && checked?.text === text ? checked.problems : local;
}

export const isError = ({ severity }: Problem): boolean => severity === 'error';

export const toneOf = (problems: Problem[]): 'bad' | 'wait' => (problems.some(isError) ? 'bad' : 'wait');
