/**
 * Each tab has a draft of its own, which a reload keeps. A new tab begins with the one that was edited last, and can take over
 * any that another has left, so that closing a tab loses nothing.
 */
import type { StateStorage } from 'zustand/middleware';

const [TAB, LEFT] = ['tocsin.tab', 'tocsin.drafts'];
const MOST_LEFT = 8;

export interface Left<Draft> {
  tab: string;
  time: number;
  draft: Draft;
}

/** A copy of a tab gets its storage, but not the name of its window. */
function tabName(): string {
  if (!window.name.startsWith(TAB)) window.name = `${TAB}.${Math.random().toString(36).slice(2)}`;
  return window.name;
}

export function draftsOfOtherTabs<Draft>(): Left<Draft>[] {
  try {
    return (JSON.parse(localStorage.getItem(LEFT) ?? '[]') as Left<Draft>[]).filter(({ tab }) => tab !== tabName());
  } catch {
    return [];
  }
}

const contentOf = (stored: string | null): string => {
  const { past: _past, ...draft } = (JSON.parse(stored ?? '{}') as { state?: { past?: unknown } }).state ?? {};
  return JSON.stringify(draft);
};

export const tabStorage: StateStorage = {
  getItem(name) {
    const own = sessionStorage.getItem(name) ?? localStorage.getItem(name);
    if (own !== null) sessionStorage.setItem(name, own);
    return own;
  },
  setItem(name, value) {
    const [before, now] = [contentOf(sessionStorage.getItem(name)), contentOf(value)];
    sessionStorage.setItem(name, value);
    // Only an edit makes it the last one, and not a click on a node.
    if (before === now) return;
    const all = [{ tab: tabName(), time: Date.now(), draft: JSON.parse(now) as unknown }, ...draftsOfOtherTabs()];
    localStorage.setItem(name, value);
    localStorage.setItem(LEFT, JSON.stringify(all.slice(0, MOST_LEFT)));
  },
  removeItem: (name) => sessionStorage.removeItem(name),
};
