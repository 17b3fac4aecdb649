import type { Clock, Disposable } from '../../../sdk/internal.ts';

/** In milliseconds. */
const [LONGEST_WAIT, TRIED_EVERY] = [100, 10_000];
/** In events a millisecond. Fewer cost little, even one by one. */
const BUSY = 0.5;

/**
 * Says when a batch goes. Each costs every node the same, however small it is. So on a busy node a batch waits until it is larger than
 * the last, and they grow until they are {@link LONGEST_WAIT} apart. Publishers who wait for their acknowledgements would only be
 * slowed by that, and show it by falling silent.
 */
export class Pacer {
  private waiting = 0;
  private last = { count: 0, time: -Infinity, rate: 0 };
  private wanted = 0;
  /** Until then a batch waits only for those whom the last one has released. */
  private waryUntil = -Infinity;
  private held: { timer: Disposable; go: () => void } | undefined;

  constructor(private readonly clock: Clock) {}

  added(): void {
    if (++this.waiting >= this.wanted) this.hurry();
  }

  /** Resolves when the events that wait should go. */
  async due(): Promise<void> {
    const half = Math.min(LONGEST_WAIT, this.last.time + LONGEST_WAIT - this.clock.now()) / 2;
    if (half <= 0 || !(await this.wait(half))) return;
    const before = this.waiting;
    if ((await this.wait(half)) && this.waiting === before && half > LONGEST_WAIT / 4)
      this.waryUntil = this.clock.now() + TRIED_EVERY;
  }

  hurry(): void {
    this.wanted = 0;
    this.held?.go();
  }

  sent(count: number): void {
    const time = this.clock.now();
    this.hurry();
    this.waiting -= count;
    this.last = { count, time, rate: count / Math.max(1, time - this.last.time) };
  }

  /** The batch that was sent is stored, or never will be. */
  landed(): void {
    const { waiting, last } = this;
    const mayGrow = last.rate >= BUSY && this.clock.now() >= this.waryUntil;
    this.wanted = last.rate >= BUSY ? last.count + waiting + Number(mayGrow) : 0;
  }

  /** False if enough events have come. */
  private async wait(time: number): Promise<boolean> {
    if (this.waiting >= this.wanted) return false;
    await new Promise<void>((go) => (this.held = { go, timer: this.clock.after(time, go) }));
    this.held!.timer.dispose();
    this.held = undefined;
    return this.waiting < this.wanted;
  }
}
