import { setImmediate } from 'node:timers/promises';
import { ConflictError } from '../../../sdk/internal.ts';
import type { Step } from './plan.ts';

const STEPS_PER_TURN = 100;

/** The steps of one change that have been taken, and what undoes them. */
export class Run {
  readonly done: Step[] = [];
  private readonly undoers: (() => Promise<unknown>)[] = [];
  /** Those that something stood in the way of, which a later step may clear: a table loses a column once nothing reads it. */
  private readonly postponed: Step[] = [];

  async take(steps: Step[], mayPostpone = true): Promise<void> {
    for (const step of steps) {
      try {
        this.undoers.push(await step.run());
        // Events go on flowing during a long change.
        if (this.done.push(step) % STEPS_PER_TURN === 0) await setImmediate();
      } catch (error) {
        if (!step.blame) throw error;
        if (mayPostpone && error instanceof ConflictError) this.postponed.push(step);
        else step.blame(error);
      }
    }
  }

  retry(): Promise<void> {
    return this.take(this.postponed.splice(0), false);
  }

  async undo(onFailure: (error: unknown) => void): Promise<void> {
    for (const undo of this.undoers.toReversed()) await undo().catch(onFailure);
  }
}
