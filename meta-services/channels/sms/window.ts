import { SendError, type Clock, type Disposable } from '../../../sdk/internal.ts';

const MAX_WAITING = 10_000;

/** Lets only so many requests be unanswered at once, and none for a while after the SMSC has said that they come too fast. */
export class Window {
  private taken = 0;
  private readonly waiting = new Set<() => void>();
  private held: Disposable | undefined;

  constructor(
    private readonly size: number,
    private readonly clock: Clock,
  ) {}

  async through<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    if (signal.aborted) throw givenUp();
    if (this.held || this.taken >= this.size) await this.turn(signal);
    else this.taken++;
    try {
      return await work();
    } finally {
      this.taken--;
      this.admit();
    }
  }

  hold(duration: number): void {
    this.held ??= this.clock.after(duration, () => this.dispose());
  }

  /** Lets those that wait go on. */
  dispose(): void {
    this.held?.dispose();
    this.held = undefined;
    this.admit();
  }

  private admit(): void {
    for (const enter of this.waiting) {
      if (this.held || this.taken >= this.size) return;
      this.waiting.delete(enter);
      this.taken++;
      enter();
    }
  }

  private turn(signal: AbortSignal): Promise<void> {
    if (this.waiting.size >= MAX_WAITING) throw new SendError('Too many texts wait for the SMSC.', { retry: true });
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.waiting.delete(enter);
        reject(givenUp());
      };
      const enter = (): void => {
        signal.removeEventListener('abort', leave);
        resolve();
      };
      this.waiting.add(enter);
      signal.addEventListener('abort', leave, { once: true });
    });
  }
}

const givenUp = (): SendError => new SendError('The send was given up.', { retry: true });
