import { systemClock, type Clock } from '../../sdk/internal.ts';

/** In milliseconds. */
const APART = 100;
const BURST = 10;

/**
 * When a lease's next entry with matches, or with what they have caused, may go. Every node reads every entry, and one from a node can
 * cause one in each partition, and each of those one in each shard. So after a burst they are kept apart, and grow instead.
 */
export class Tempo {
  private paidUntil = -Infinity;

  constructor(private readonly clock: Clock = systemClock) {}

  /** Takes a turn, and gives the milliseconds until it comes. */
  next(): number {
    const now = this.clock.now();
    // No wait is longer than one step, whatever the clock has done.
    this.paidUntil = Math.min(Math.max(this.paidUntil, now), now + BURST * APART) + APART;
    return Math.max(0, this.paidUntil - now - BURST * APART);
  }
}
