import { elapsed, type Clock } from './clock.ts';

/** Spreads work out to a rate, in a second. */
export class RateLimiter {
  private due = 0;

  constructor(
    private readonly clock: Clock,
    private readonly rate: number,
  ) {}

  /** Milliseconds until more may go. Timers are coarse, so a little may always go early. */
  get wait(): number {
    return Math.max(0, this.due - elapsed(this.clock) - 10);
  }

  take(count: number): void {
    this.due = Math.max(this.due, elapsed(this.clock)) + (1000 * count) / this.rate;
  }
}
