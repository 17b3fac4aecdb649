import { on } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import type { Backtest } from '../broker/kernel/backtest.ts';
import { Packer, type Parcel, type TimedEvent } from '../formats/files/parcel.ts';
import type { Matcher, Plan, Result } from './trial.ts';

/** The thread answers a parcel with whether it has room for more matches, and the end with its result. */
export type Order = Parcel | { until: number | undefined };

/** In characters of records. A message costs about as much as a hundred events. */
const PARCEL_SIZE = 2 ** 16;
/** Enough to go on reading while the thread starts. */
const MAX_UNANSWERED = 256;
/** Twice Node's default, since each collection of young garbage copies the events that wait. More is lost again in page faults. */
const YOUNG_HEAP_MB = 96;

/**
 * Shares a backtest between two cores. This thread reads the records and tests their conditions; cli/trial-thread.ts
 * detects. For each record it is sent how many `<event>` nodes want it, and then either those and the event, or only its time.
 */
export class ThreadedTrial implements Matcher {
  private readonly packer = new Packer();
  private readonly worker: Worker;
  private readonly answers: AsyncIterator<unknown[], undefined>;
  private packed = 0;
  private unanswered = 0;

  /** @param sieve Has the plan's subscriptions, and is never fed. */
  constructor(
    private readonly sieve: Backtest,
    plan: Plan,
  ) {
    this.worker = new Worker(createRequire(import.meta.url).resolve('#dist/trial-thread.js'), {
      workerData: plan,
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_HEAP_MB },
    });
    this.answers = on(this.worker, 'message');
  }

  take(batch: TimedEvent[]): boolean | Promise<boolean> {
    const { packer, sieve } = this;
    for (const event of batch) {
      const wanting = sieve.sift(event);
      packer.number(wanting.length);
      for (let at = 0; at < wanting.length; at++) packer.number(wanting[at]!);
      if (wanting.length) packer.event(event);
      else packer.number(event.time);
      this.packed += event.size;
    }
    return this.packed < PARCEL_SIZE || this.send(MAX_UNANSWERED);
  }

  async finish(until: number | undefined): Promise<Result | undefined> {
    if (!(await this.send(0))) return undefined;
    this.worker.postMessage({ until } satisfies Order);
    return (await this.answer()) as Result;
  }

  dispose(): Promise<unknown> {
    return Promise.all([this.worker.terminate(), this.sieve.finish()]);
  }

  private async send(mostUnanswered: number): Promise<boolean> {
    this.worker.postMessage(this.packer.take() satisfies Order);
    this.packed = 0;
    for (this.unanswered++; this.unanswered > mostUnanswered; this.unanswered--)
      if (!(await this.answer())) return false;
    return true;
  }

  /** Throws what the thread threw. */
  private async answer(): Promise<unknown> {
    return (await this.answers.next()).value![0];
  }
}
