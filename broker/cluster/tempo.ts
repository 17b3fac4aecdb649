import { performance } from 'node:perf_hooks';
import { systemClock, type Clock } from '../../sdk/internal.ts';

/** In milliseconds: while the node is at work for half of its time or less, and when it never rests. */
const [APART, FURTHEST_APART] = [100, 400];
const BURST = 10;

let measured = { since: performance.eventLoopUtilization(), share: 0 };

/** How much of its time this thread has lately been at work, or waiting for a core. */
function utilization(): number {
  const { idle, active, utilization: share } = performance.eventLoopUtilization(measured.since);
  if (idle + active > FURTHEST_APART) measured = { since: performance.eventLoopUtilization(), share };
  return measured.share;
}

/**
 * When a lease's next entry with matches, or with what they have caused, may go. Every node reads every entry, and one from a node can
 * cause one in each partition, and each of those one in each shard. So after a burst they are kept apart, and grow instead. A busy node
 * keeps them further apart, which leaves it the time to take over from another.
 */
export class Tempo {
  /** In turns. */
  private owed = 0;
  private last = -Infinity;

  constructor(
    private readonly clock: Clock = systemClock,
    private readonly busy = utilization,
  ) {}

  /** Takes a turn, and gives the milliseconds until it comes. */
  next(): number {
    const now = this.clock.now();
    const step = APART + (FURTHEST_APART - APART) * Math.max(0, 2 * this.busy() - 1);
    // No wait is longer than one step, whatever the clock has done.
    this.owed = Math.min(Math.max(0, this.owed - Math.max(0, now - this.last) / step), BURST) + 1;
    this.last = now;
    return Math.max(0, this.owed - BURST) * step;
  }
}
