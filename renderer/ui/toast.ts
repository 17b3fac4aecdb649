import { create } from 'zustand';
import { messageOf } from '../../sdk/api/index.ts';

const MAX_SHOWN = 4;
const LIFETIMES = { done: 2500, notice: 12_000, failure: 20_000 };

export interface Toast {
  kind: keyof typeof LIFETIMES;
  title: string;
  text?: string;
  /** The match that a notice is about. */
  href?: string;
}

/** `replaced` counts the earlier toasts of the same title whose place this one took. */
type Shown = Toast & { id: number; replaced: number; timer: number };

export const useToasts = create<{ shown: Shown[] }>(() => ({ shown: [] }));

let lastId = 0;

export function dismiss(id: number): void {
  const { shown } = useToasts.getState();
  clearTimeout(shown.find((each) => each.id === id)?.timer);
  useToasts.setState({ shown: shown.filter((each) => each.id !== id) });
}

export function toast(added: Toast): void {
  const { shown } = useToasts.getState();
  const same = shown.find(({ title }) => title === added.title);
  const leaving = same ?? (shown.length === MAX_SHOWN ? shown[0] : undefined);
  if (leaving) dismiss(leaving.id);
  const id = same?.id ?? ++lastId;
  const timer = window.setTimeout(() => dismiss(id), LIFETIMES[added.kind]);
  const replaced = same ? same.replaced + 1 : 0;
  useToasts.setState((now) => ({ shown: [...now.shown, { ...added, id, replaced, timer }] }));
}

/** A handler for a rejected promise. */
export function showFailure(title: string): (error: unknown) => void {
  return (error) => toast({ kind: 'failure', title, text: messageOf(error) });
}
