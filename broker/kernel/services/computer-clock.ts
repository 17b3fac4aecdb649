import { uptime } from 'node:os';
import { systemClock, type Clock } from '../../../sdk/internal.ts';

/** Some systems give their uptime in whole seconds. */
const TOLERANCE = 2000;

/**
 * The process's monotonic clock stands still while the computer sleeps, and the system's uptime is slow to read. So the second is
 * asked only when the wall clock has parted from the first, to tell a sleep from a clock that was set.
 */
export function computerClock(): Clock {
  const lead = (): number => uptime() * 1000 - performance.now();
  let [offset, known, slept] = [Date.now() - performance.now(), lead(), 0];
  return {
    ...systemClock,
    uptime() {
      const steady = performance.now();
      if (Math.abs(Date.now() - steady - offset) > TOLERANCE) {
        const now = lead();
        if (now - known > TOLERANCE / 2) slept += now - known;
        [offset, known] = [Date.now() - steady, now];
      }
      return steady + slept;
    },
  };
}
