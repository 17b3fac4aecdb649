import { LimitError } from '../../../sdk/internal.ts';
import { inSlices } from '../../kernel/services/slices.ts';

const LONGEST_SECONDS = 30;

/** One call's long work. It goes a slice at a time, and ends when the caller has left or the time is up. */
export class Effort {
  private readonly end = performance.now() + LONGEST_SECONDS * 1000;

  constructor(readonly signal: AbortSignal | undefined) {}

  check(): void {
    this.signal?.throwIfAborted();
    if (performance.now() > this.end)
      throw new LimitError(`This takes more than ${LONGEST_SECONDS} seconds. Take less data, or use tocsin backtest.`);
  }

  run(steps: Iterator<unknown>): Promise<void> {
    return inSlices(steps, (slice) => (this.check(), slice()));
  }

  /** The same, for work that has a result. */
  async finish<Result>(work: Generator<void, Result>): Promise<Result> {
    let result: Result;
    const whole = (function* () {
      result = yield* work;
    })();
    // Work that is given up still releases what it holds.
    await this.run(whole).finally(() => whole.return());
    return result!;
  }

  each<Item>(items: Iterable<Item>, visit: (item: Item) => void): Promise<void> {
    return this.run(
      (function* () {
        for (const item of items) yield visit(item);
      })(),
    );
  }
}
