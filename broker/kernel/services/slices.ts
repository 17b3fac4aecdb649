import { setImmediate as nextTurn } from 'node:timers/promises';

/** How long events may be kept waiting, in milliseconds. It decides only when work pauses, never what it does. */
const SLICE = 4;
/** Where events already wait long for each other, a slice grows with them up to this, or the work would never end. */
const LONGEST_SLICE = 25;
const SHARE = 1 / 4;

/** Does long work a slice at a time, with the broker's other work in between. `around` wraps each slice. */
export async function inSlices(steps: Iterator<unknown>, around: <T>(slice: () => T) => T): Promise<void> {
  let length = SLICE;
  const slice = (): boolean => {
    for (const end = performance.now() + length; performance.now() < end;) if (steps.next().done) return true;
    return false;
  };
  while (!around(slice)) {
    const paused = performance.now();
    await nextTurn();
    length = Math.min(Math.max(SHARE * (performance.now() - paused), SLICE), LONGEST_SLICE);
  }
}
