import { messageOf } from './api/index.ts';
import type { Counter, Log } from './service.ts';

/** A fault that comes again and again. It is counted each time, and logged only when it is new and when it ends. */
export class RecurringFault {
  private last: string | undefined;

  constructor(
    private readonly log: Log,
    private readonly counter: Counter,
    /** What has the fault, such as a file's name. */
    private readonly subject: string,
  ) {}

  readonly report = (error: unknown): void => {
    this.counter.add();
    if (messageOf(error) !== this.last) this.log.warn(`${this.subject}: ${messageOf(error)}`);
    this.last = messageOf(error);
  };

  end(): void {
    if (this.last !== undefined) this.log.info(`${this.subject} works again.`);
    this.last = undefined;
  }
}
