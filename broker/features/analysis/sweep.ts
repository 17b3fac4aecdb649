import { ConflictError, NotFoundError, describeSkipped, formatTime } from '../../../sdk/internal.ts';
import type { Disposable, Subscription } from '../../../sdk/internal.ts';
import type { AsideParts } from '../../kernel/subscribe/engine-aside.ts';
import type { BacktestProgress } from './api/index.ts';
import type { Effort } from './effort.ts';
import { Pass, startOf } from './pass.ts';
import type { Entry, Past } from './past.ts';

export const GONE = 'The broker no longer holds that backtest. Run it again.';

/** Takes one pass through all of a past, over as many calls as that needs. It holds one page of events at a time. */
export class Sweep implements Disposable {
  readonly pass: Pass;
  isDone = false;
  /** How each entry is given to the pass. */
  take = (entry: Entry): Generator<void> => this.pass.take(entry);
  private work: Generator<void> | undefined;
  private state: 'resting' | 'working' | 'disposed' = 'resting';

  constructor(
    kernel: AsideParts,
    subscriptions: readonly Subscription[],
    readonly past: Past,
  ) {
    this.pass = new Pass(kernel, subscriptions, past, startOf(past));
  }

  get eventCount(): number {
    return this.pass.taken - Number(this.isDone);
  }

  /** The time up to which it has come. */
  get reached(): number {
    return this.isDone ? this.past.to : this.pass.engine.now;
  }

  get progress(): Omit<BacktestProgress, 'counters'> {
    const { past, pass, eventCount } = this;
    return {
      ...{ from: formatTime(past.from), to: formatTime(past.to), reached: formatTime(this.reached) },
      ...{ more: !this.isDone, eventCount },
      notes: [...past.notes(), ...pass.runs.flatMap(({ skipped }) => skipped.list().map(describeSkipped))],
    };
  }

  /** Goes on to the end, or until the time is up or the answer `isFull`. */
  async advance(seconds: number, effort: Effort, isFull = (): boolean => false): Promise<void> {
    if (this.state === 'working') throw new ConflictError('That backtest is at work. Wait for its answer.');
    this.refuseIfDisposed();
    this.state = 'working';
    const end = performance.now() + seconds * 1000;
    // The time is looked at only now and then, so that every call gets somewhere.
    let [count, isPaused] = [0, false];
    const next = (): IteratorResult<void> => {
      if (this.work!.next().done) this.work = undefined;
      isPaused = isFull() || (++count % 256 === 0 && performance.now() > end);
      return { done: !this.work || isPaused, value: undefined };
    };
    try {
      while (!this.isDone && !isPaused) {
        this.work ??= this.workOn(await this.past.read(effort));
        await effort.run({ next });
        this.refuseIfDisposed();
      }
      this.state = 'resting';
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  dispose(): void {
    this.state = 'disposed';
    this.pass.engine.dispose();
  }

  private refuseIfDisposed(): void {
    if (this.state === 'disposed') throw new NotFoundError(GONE);
  }

  private *workOn(entries: Entry[] | undefined): Generator<void> {
    for (const entry of entries ?? []) yield yield* this.take(entry);
    if (entries) return;
    yield* this.pass.end(this.past.to);
    this.isDone = true;
  }
}
