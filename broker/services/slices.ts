import { setImmediate as nextTurn } from 'node:timers/promises';

/** How long events may be kept waiting, in milliseconds. It decides only when work pauses, never what it does. */
const SLICE = 4;

/** Does long work a slice at a time, with the broker's other work in between. `around` wraps each slice. */
export async function inSlices(steps: Iterator<unknown>, around: <T>(slice: () => T) => T): Promise<void> {
  const slice = (): boolean => {
    for (const end = performance.now() + SLICE; performance.now() < end;) if (steps.next().done) return true;
    return false;
  };
  while (!around(slice)) await nextTurn();
}
