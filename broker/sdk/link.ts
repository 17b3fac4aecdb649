/** What links share: a line that is dialled again when it fails, and a queue that stores for it meanwhile. */
import { messageOf, type LinkPeer } from '../api/index.ts';
import type { Clock } from './clock.ts';
import type { Disposable } from './disposable.ts';
import type { TocsinEvent } from './event.ts';
import type { Consumption, Queue } from './queue.ts';
import type { BrokerContext, Counter } from './service.ts';
import { Trouble } from './trouble.ts';

export * from './offer-exchange.ts';

const BACK_OFF = { first: 500, longest: 30_000 };
const STORED = { maxEvents: 1_000_000, maxBytes: 2 ** 30 };

/** One attempt at a connection. Once it has ended, neither call does anything. */
export interface Dialling {
  readonly up: () => void;
  readonly down: (reason: unknown) => void;
}

/** A connection that is kept up. It is first dialled once the broker takes events, and ends with its service. */
export class Line implements Disposable {
  state: LinkPeer['state'] = 'connecting';
  error: string | undefined;
  private readonly trouble: Trouble;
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
    this.trouble = new Trouble(context.log, failures, subject);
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
      this.wait(this.timing.interval ?? Math.min(BACK_OFF.first * 2 ** this.failures++, BACK_OFF.longest));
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

/** Spreads work out to a rate, in a second. */
export class Pace {
  private due = 0;

  constructor(
    private readonly clock: Clock,
    private readonly rate: number,
  ) {}

  /** Milliseconds until more may go. Timers are coarse, so a little may always go early. */
  get wait(): number {
    return Math.max(0, this.due - this.clock.now() - 10);
  }

  take(count: number): void {
    this.due = Math.max(this.due, this.clock.now()) + (1000 * count) / this.rate;
  }
}

export interface Carrier {
  /** How many events may be on their way at once. */
  window: number;
  /** Resolves once the far end has the event, or with why it never will. If it rejects, the event goes again. */
  send: (event: TocsinEvent) => Promise<string | void>;
}

/** The durable queue of one far end. */
export function openStore(
  context: BrokerContext,
  { kind, name }: { kind: string; name: string },
  onDrop?: () => void,
): Queue {
  const lost: Counter = context.counter('dropped', 'Events dropped because too many were stored for a far end');
  const options = { kind, name, ...STORED, durable: true, dropped: () => (lost.add(), onDrop?.()) };
  return context.broker.openQueue({ ...options, whenFull: 'drop-newest' });
}

/** Events on their way to one far end, the higher priorities first. Those with a `qos` above 0 wait on disk. */
export class Forwarder {
  private sent = 0;
  private dropped = 0;
  private lastDrop: string | undefined;
  private readonly refusals: Trouble | undefined;
  private readonly queue: Queue;
  private readonly pace: Pace;

  constructor(
    private readonly context: BrokerContext,
    { kind, name, rate = Infinity, refusals }: { kind: string; name: string; rate?: number; refusals?: Trouble },
  ) {
    this.queue = openStore(context, { kind, name }, () => this.countDrop('Too many were waiting.'));
    this.refusals = refusals;
    this.pace = new Pace(context.clock, rate);
  }

  get counts(): Pick<LinkPeer, 'sent' | 'waiting' | 'dropped' | 'lastDrop'> {
    return { sent: this.sent, waiting: this.queue.size, dropped: this.dropped, lastDrop: this.lastDrop };
  }

  /** Notes an event that was meant for the far end, and will never get there. */
  refuse(reason: unknown): void {
    this.countDrop(messageOf(reason));
    this.refusals?.report(reason);
  }

  add(event: TocsinEvent): void {
    this.queue.add(event);
  }

  /** Sends through a connection until the result is disposed, which takes back all that is on its way. */
  attach({ window, send }: Carrier): Disposable {
    const { pace, context } = this;
    let [underWay, timer] = [0, undefined as Disposable | undefined];
    const isReady = (): boolean => {
      if (pace.wait) timer ??= context.clock.after(pace.wait, () => ((timer = undefined), consumption.wake()));
      return underWay < window && !timer;
    };
    const consumption: Consumption = this.queue.consume({
      isReady,
      deliver: (delivery) => {
        underWay++;
        pace.take(1);
        send(delivery.event)
          .then(
            (refusal) => {
              if (refusal) this.refuse(refusal);
              else this.sent++;
              delivery.acknowledge();
            },
            () => delivery.release(true),
          )
          .finally(() => (underWay--, consumption.wake()));
      },
    });
    consumption.wake();
    return { dispose: () => (timer?.dispose(), consumption.dispose()) };
  }

  private countDrop(reason: string): void {
    this.dropped++;
    this.lastDrop = reason;
  }
}
