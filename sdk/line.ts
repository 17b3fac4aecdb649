import { backOffDelay, messageOf, type LinkPeer } from './api/index.ts';
import type { Disposable } from '../engine/contracts/disposable.ts';
import type { BrokerContext } from './service.ts';
import { RecurringFault } from './recurring-fault.ts';

const BACK_OFF = { first: 500, longest: 30_000 };

/** One attempt at a connection. Once it has ended, neither call does anything. */
export interface Dialling {
  readonly up: () => void;
  readonly down: (reason: unknown) => void;
}

/** A connection that is kept up. It is first dialled once the broker takes events, and ends with its service. */
export class Line implements Disposable {
  state: LinkPeer['state'] = 'connecting';
  error: string | undefined;
  private readonly trouble: RecurringFault;
  /** The attempt that is under way, or the wait for the next. */
  private current: Disposable | undefined;
  private failures = 0;
  private ended = false;

  /** `dial` gives what closes its attempt. Without an `interval`, the wait between attempts grows. */
  constructor(
    private readonly context: BrokerContext,
    subject: string,
    private readonly dial: (dialling: Dialling) => Disposable,
    private readonly timing: { interval?: number; delay?: number } = {},
  ) {
    const failures = context.counter('failed_connections', 'Connections that failed, or were lost');
    this.trouble = new RecurringFault(context.log, failures, subject);
    context.own(this);
    void context.broker.opened.then(() => (timing.delay ? this.wait(timing.delay) : this.attempt()));
  }

  dispose(): void {
    this.ended = true;
    this.current?.dispose();
  }

  private wait(delay: number): void {
    if (!this.ended) this.current = this.context.clock.after(delay, () => this.attempt());
  }

  private attempt(): void {
    if (this.ended) return;
    let [over, connection] = [false, undefined as Disposable | undefined];
    const up = (): void => {
      if (over || this.ended) return;
      Object.assign(this, { state: 'up', error: undefined, failures: 0 });
      this.trouble.end();
    };
    const down = (reason: unknown): void => {
      if (over || this.ended) return;
      over = true;
      connection?.dispose();
      Object.assign(this, { state: 'down', error: messageOf(reason) });
      this.trouble.report(reason);
      this.wait(this.timing.interval ?? backOffDelay(BACK_OFF, this.failures++));
    };
    try {
      connection = this.dial({ up, down });
      if (over) connection.dispose();
      else this.current = connection;
    } catch (error) {
      down(error);
    }
  }
}
