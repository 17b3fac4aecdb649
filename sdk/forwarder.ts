import { messageOf, type LinkPeer } from './api/index.ts';
import type { Disposable } from '../engine/contracts/disposable.ts';
import type { TocsinEvent } from '../engine/contracts/event.ts';
import { RateLimiter } from './rate-limiter.ts';
import type { Consumption, Queue } from './queue.ts';
import type { BrokerContext, Counter } from './service.ts';
import type { RecurringFault } from './recurring-fault.ts';

const STORED = { maxEvents: 1_000_000, maxBytes: 2 ** 30 };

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
  private readonly refusals: RecurringFault | undefined;
  private readonly queue: Queue;
  private readonly pace: RateLimiter;

  constructor(
    private readonly context: BrokerContext,
    { kind, name, rate = Infinity, refusals }: { kind: string; name: string; rate?: number; refusals?: RecurringFault },
  ) {
    this.queue = openStore(context, { kind, name }, () => this.countDrop('Too many were waiting.'));
    this.refusals = refusals;
    this.pace = new RateLimiter(context.clock, rate);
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
