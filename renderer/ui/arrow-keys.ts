import type { KeyboardEvent } from 'react';

/** For a list's `onKeyDown`: Up and Down move among its `data-item` elements, and choose the one they reach. */
export function chooseWithArrows(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step) return;
  const items = [...event.currentTarget.querySelectorAll<HTMLElement>('[data-item]')];
  const next = items[items.indexOf(event.target as HTMLElement) + step];
  event.preventDefault();
  next?.focus();
  next?.click();
}
