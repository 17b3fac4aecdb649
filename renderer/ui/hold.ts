import { useEffect, type DOMAttributes } from 'react';

/**
 * Handlers for a live list that must not move under the pointer. It takes a movement to hold the list, so that one
 * which turns up beneath a resting pointer, as when a dialog closes, stays live.
 */
export function useHold(onHold: (held: boolean) => void): DOMAttributes<HTMLElement> {
  useEffect(() => () => onHold(false), [onHold]);
  return { onPointerMove: () => onHold(true), onPointerLeave: () => onHold(false) };
}
