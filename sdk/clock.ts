import { disposable, type Disposable } from '../engine/contracts/disposable.ts';

/** The only source of time. Tests and backtests hand in one that they move themselves. */
export interface Clock {
  /** Epoch milliseconds. */
  now(): number;
  /** Milliseconds on a clock that nobody sets, and that goes on while the computer sleeps. */
  uptime?(): number;
  /** Calls back once, no sooner than `delay` milliseconds from now. */
  after(delay: number, callback: () => void): Disposable;
}

/** For measuring a wait, which setting the wall clock must not change. Only the difference of two readings means anything. */
export const elapsed = (clock: Clock): number => clock.uptime?.() ?? clock.now();

export function every(clock: Clock, interval: number, callback: () => void): Disposable {
  const tick = (): void => {
    timer = clock.after(interval, tick);
    callback();
  };
  let timer = clock.after(interval, tick);
  return disposable(() => timer.dispose());
}

/** A longer delay makes `setTimeout` fire at once. */
const LONGEST_TIMEOUT = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  uptime: () => performance.now(),
  after(delay, callback) {
    let timer: ReturnType<typeof setTimeout>;
    const wait = (left: number): void => {
      timer =
        left > LONGEST_TIMEOUT ? setTimeout(wait, LONGEST_TIMEOUT, left - LONGEST_TIMEOUT) : setTimeout(callback, left);
    };
    wait(Math.max(0, delay));
    return { dispose: () => clearTimeout(timer) };
  },
};

/** A clock that moves only when told to. */
export class ManualClock implements Clock {
  private readonly timers = new Set<{ due: number; callback: () => void }>();

  private setBy = 0;

  constructor(private time = 0) {}

  /** How many timers are set, so that a test can see a leak. */
  get pending(): number {
    return this.timers.size;
  }

  now(): number {
    return this.time + this.setBy;
  }

  uptime(): number {
    return this.time;
  }

  after(delay: number, callback: () => void): Disposable {
    const timer = { due: this.time + Math.max(0, delay), callback };
    this.timers.add(timer);
    return { dispose: () => this.timers.delete(timer) };
  }

  /** Moves on, and calls each timer at its own time. */
  advance(duration: number): void {
    const target = this.time + duration;
    for (;;) {
      const [next] = [...this.timers].filter(({ due }) => due <= target).sort((a, b) => a.due - b.due);
      if (!next) break;
      this.timers.delete(next);
      this.time = Math.max(this.time, next.due);
      next.callback();
    }
    this.time = target;
  }

  /** Sets the wall clock forward or back, while no time passes. */
  step(duration: number): void {
    this.setBy += duration;
  }

  /** Moves on without calling any timer, as when the computer sleeps. */
  jump(duration: number): void {
    this.time += duration;
  }
}
