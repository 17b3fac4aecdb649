import { backOffDelay, type LinkPeer } from './api/index.ts';
import type { Disposable } from '../engine/contracts/disposable.ts';
import type { TocsinEvent } from '../engine/contracts/event.ts';
import { every } from './clock.ts';
import { DeadLetters } from './dead-letters.ts';
import { RateLimiter } from './rate-limiter.ts';
import type { Consumption, Delivery, Queue } from './queue.ts';
import type { BrokerContext, Counter } from './service.ts';
import type { RecurringFault } from './recurring-fault.ts';

const STORED = { maxEvents: 1_000_000, maxBytes: 2 ** 30 };
/** An event is given up when the far end has ended so many connections over it alone, or has put it off so often. */
const MOST = { hangUps: 3, passing: 10 };
const SILENCE = { every: 10_000, times: 6, reason: 'It has answered no event for a minute.' };
const BACK_OFF = { first: 1000, longest: 30_000 };
/** A suspect that does not come again among so many events has expired, or was purged. */
const MEMORY = 1000;

/** Why the far end will never take an event; or, as `passing`, why it does not now. */
export type Refusal = string | { passing: string };

export interface Carrier {
  /** How many events may be on their way at once. */
  window: number;
  /** Resolves once the far end has the event, or has refused it. If it rejects, the event goes again. */
  send: (event: TocsinEvent) => Promise<Refusal | void>;
  /**
   * Ends the connection when no event has been answered for a minute, which counts as a hang-up. That is all that RabbitMQ
   * shows of an MQTT message that is too large. It does not suit a far end that slows its senders by not answering.
   */
  unanswered?: (reason: string) => void;
}

/** Disposing it takes back all that is on its way. */
export interface Sending extends Disposable {
  /** The far end has ended the connection, perhaps over an event, and has not said which. Call it before `dispose`. */
  hungUp(reason: string): void;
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

/**
 * Events on their way to one far end, the higher priorities first. Those with a `qos` above 0 wait on disk. One that it
 * will not take becomes a dead letter, and the rest go on.
 */
export class Forwarder {
  private sent = 0;
  private readonly refusals: RecurringFault | undefined;
  private readonly queue: Queue;
  private readonly dead: DeadLetters;
  private readonly pace: RateLimiter;
  /** By position. While there are any, events go one at a time, so that the far end's answer is about one alone. */
  private readonly suspects = new Map<number, typeof MOST>();
  private sentAtSuspicion = 0;

  constructor(
    private readonly context: BrokerContext,
    { kind, name, rate = Infinity, refusals }: { kind: string; name: string; rate?: number; refusals?: RecurringFault },
  ) {
    this.dead = new DeadLetters(context, { kind, name, refusals });
    this.queue = openStore(context, { kind, name }, () => this.dead.count('Too many were waiting.'));
    this.refusals = refusals;
    this.pace = new RateLimiter(context.clock, rate);
  }

  get counts(): Pick<LinkPeer, 'sent' | 'waiting' | 'dropped' | 'lastDrop'> {
    return { sent: this.sent, waiting: this.queue.size, ...this.dead.counts };
  }

  /** Notes an event that was meant for the far end, and could not be made into one for it. */
  refuse(reason: unknown): void {
    this.dead.count(reason);
    this.refusals?.report(reason);
  }

  add(event: TocsinEvent): void {
    this.queue.add(event);
  }

  /** Sends through a connection until the result is disposed. */
  attach({ window, send, unanswered }: Carrier): Sending {
    const { pace, context, suspects } = this;
    const underWay = new Set<Delivery>();
    let [timer, silence] = [undefined as Disposable | undefined, 0];
    const pause = (delay: number): void => {
      timer?.dispose();
      timer = context.clock.after(delay, () => ((timer = undefined), consumption.wake()));
    };
    const isReady = (): boolean => {
      if (pace.wait && !timer) pause(pace.wait);
      return underWay.size < (suspects.size ? 1 : window) && !timer;
    };
    const answered = (delivery: Delivery, refusal: Refusal | void): void => {
      silence = 0;
      if (typeof refusal !== 'object') return this.settle(delivery, refusal);
      const times = ++this.suspect(delivery).passing;
      if (times >= MOST.passing) return this.settle(delivery, `${refusal.passing} It was tried ${times} times.`);
      if (times === 1 && suspects.size === 1) context.log.warn(`${refusal.passing} It is tried again.`);
      pause(backOffDelay(BACK_OFF, times - 1));
      delivery.release(true);
    };
    const consumption: Consumption = this.queue.consume({
      isReady,
      deliver: (delivery) => {
        underWay.add(delivery);
        pace.take(1);
        send(delivery.event)
          .then(
            (refusal) => underWay.delete(delivery) && answered(delivery, refusal),
            () => underWay.delete(delivery) && delivery.release(true),
          )
          .finally(() => consumption.wake());
      },
    });
    const hungUp = (reason: string): void => {
      for (const delivery of underWay) {
        const strikes = this.suspect(delivery);
        if (underWay.size > 1 || ++strikes.hangUps < MOST.hangUps) continue;
        this.settle(
          delivery,
          `An event on ${delivery.event.topic} has ended ${strikes.hangUps} connections. ${reason}`,
        );
      }
    };
    const watch = (): void => {
      if (!underWay.size || ++silence <= SILENCE.times) return;
      hungUp(SILENCE.reason);
      unanswered!(SILENCE.reason);
    };
    const watching = unanswered && every(context.clock, SILENCE.every, watch);
    consumption.wake();
    return { hungUp, dispose: () => (underWay.clear(), timer?.dispose(), watching?.dispose(), consumption.dispose()) };
  }

  private suspect({ position }: Delivery): typeof MOST {
    if (!this.suspects.has(position)) this.suspects.set(position, { hangUps: 0, passing: 0 });
    this.sentAtSuspicion = this.sent;
    return this.suspects.get(position)!;
  }

  private settle(delivery: Delivery, refusal: string | void): void {
    this.suspects.delete(delivery.position);
    if (refusal) return this.dead.take(delivery, refusal);
    if (++this.sent - this.sentAtSuspicion === MEMORY) this.suspects.clear();
    delivery.acknowledge();
  }
}
