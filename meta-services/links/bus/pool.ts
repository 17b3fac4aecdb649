import { elapsed, RateLimiter, type Clock, type Disposable } from '../../../sdk/internal.ts';
import type { Pooling } from './configuration.ts';

/**
 * Gathers items into batches, the higher priorities first, and works on a bounded number at once. As in a Java thread
 * pool, a worker beyond the core is taken on only when the waiting line is full, and ends when it has been idle.
 * Whoever adds items bounds how many are here.
 */
export class Pool<Item> implements Disposable {
  /** By priority. */
  private readonly lines: Item[][] = Array.from({ length: 10 }, () => []);
  private readonly pace: RateLimiter;
  private count = 0;
  /** When the items that wait began to. */
  private since = 0;
  private busy = 0;
  private workers: number;
  private lastFull = 0;
  private timer: Disposable | undefined;
  private ended = false;

  constructor(
    private readonly clock: Clock,
    private readonly options: Pooling,
    private readonly work: (batch: Item[]) => Promise<void>,
  ) {
    this.pace = new RateLimiter(clock, options.rate);
    this.workers = options.corePoolSize;
  }

  get waiting(): number {
    return this.count;
  }

  add(item: Item, priority: number): void {
    if (this.count++ === 0) this.since = elapsed(this.clock);
    this.lines[priority]!.push(item);
    if (!this.timer || this.count % this.size === 0) this.dispatch();
  }

  dispose(): void {
    this.ended = true;
    this.timer?.dispose();
  }

  /** A batch is no more than a second's worth. */
  private get size(): number {
    return Math.min(this.options.batchSize, this.options.rate);
  }

  private hasWorker(now: number): boolean {
    const { corePoolSize, maximumPoolSize, maxQueueSize, keepAliveTime } = this.options;
    if (this.busy < this.workers && now - this.lastFull > keepAliveTime)
      this.workers = Math.max(corePoolSize, this.busy);
    if (this.busy === this.workers && this.workers < maximumPoolSize && this.count > maxQueueSize * this.size)
      this.workers++;
    return this.busy < this.workers;
  }

  private dispatch(): void {
    const now = elapsed(this.clock);
    this.timer?.dispose();
    this.timer = undefined;
    while (!this.ended && this.count && this.hasWorker(now)) {
      const wait = Math.max(this.pace.wait, this.count < this.size ? this.since + this.options.scheduleWait - now : 0);
      if (wait > 0) return void (this.timer = this.clock.after(wait, () => this.dispatch()));
      const batch: Item[] = [];
      for (const line of this.lines.toReversed())
        for (const item of line.splice(0, this.size - batch.length)) batch.push(item);
      this.count -= batch.length;
      this.pace.take(batch.length);
      if (++this.busy === this.workers) this.lastFull = now;
      void this.work(batch).finally(() => {
        if (this.busy-- === this.workers) this.lastFull = elapsed(this.clock);
        this.dispatch();
      });
    }
  }
}
