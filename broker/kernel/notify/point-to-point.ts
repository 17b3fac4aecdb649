import type { BrokerLimits } from '../services/limits.ts';
import {
  InputError,
  LimitError,
  QUEUE_PREFIX,
  quote,
  sizeOfEvent,
  type Ahead,
  type EventInit,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import type { Store } from '../store/store.ts';
import type { EventQueue } from './queue.ts';
import type { Queues } from './queues.ts';

export const POINT_TO_POINT = 'queue';
/** The dead letters of the queue `orders` go to the queue `DLQ/orders`. */
export const DEAD_LETTERS = 'DLQ/';

export function queueNameOf(topic: string): string {
  if (topic.startsWith(QUEUE_PREFIX) && topic !== QUEUE_PREFIX) return topic.slice(QUEUE_PREFIX.length);
  throw new InputError(`${quote(topic)} names no queue. Write ${QUEUE_PREFIX}NAME.`);
}

export const tooManyQueues = (count: number): LimitError =>
  new LimitError(`There are ${count} queues in use, which is the limit. Empty some.`);

/** The queues that clients send to and consume from by name. One comes into being when it is first named. */
export class PointToPoint {
  /** By topic. */
  private readonly opened = new Map<string, EventQueue>();

  constructor(
    private readonly queues: Queues,
    private readonly store: Store,
    private readonly limits: Readonly<BrokerLimits>,
  ) {}

  queueFor(topic: string): EventQueue {
    const known = this.opened.get(topic);
    if (known) return known;
    const name = queueNameOf(topic);
    if (this.isCrowded()) throw tooManyQueues(this.opened.size);
    return this.open(name);
  }

  /** Whatever the limit, for an event that another node has acknowledged. */
  named(name: string): EventQueue {
    return this.opened.get(QUEUE_PREFIX + name) ?? this.open(name);
  }

  isCrowded(): boolean {
    if (this.opened.size >= this.limits.maxQueues) this.closeUnused();
    return this.opened.size >= this.limits.maxQueues;
  }

  /** Throws if the queue could not take the event now. */
  vet(event: EventInit, ahead?: Ahead): void {
    const { topic, qos } = event;
    const queue = this.queueFor(topic);
    if (this.store.failure && (qos !== 0 || queue.backlog.lanes.some((lane) => queue.backlog.wouldSpill(lane))))
      throw this.store.failure;
    queue.refuseIfFull(sizeOfEvent(event) + (ahead?.bytes ?? 0), 1 + (ahead?.count ?? 0));
  }

  private open(name: string): EventQueue {
    const { maxQueueEvents, maxQueueBytes, maxDeliveries } = this.limits;
    const holdsDead = name.startsWith(DEAD_LETTERS);
    const take = (event: TocsinEvent, reason: string): void => {
      const topic = QUEUE_PREFIX + DEAD_LETTERS + name;
      const headers = { ...event.headers, 'dead-letter-from': name, 'dead-letter-reason': reason };
      this.named(DEAD_LETTERS + name).add(event.with({ topic, headers, expires: undefined }));
    };
    const queue = this.queues.open({
      ...{ kind: POINT_TO_POINT, name, durable: true, maxEvents: maxQueueEvents, maxBytes: maxQueueBytes },
      // A dead letter has no sender left to refuse, and nowhere further to go.
      whenFull: holdsDead ? 'drop-newest' : 'refuse',
      deadLetter: holdsDead ? undefined : { after: maxDeliveries, take },
    });
    this.opened.set(QUEUE_PREFIX + name, queue);
    return queue;
  }

  private closeUnused(): void {
    for (const [topic, queue] of this.opened) {
      if (queue.size || queue.consumers) continue;
      queue.dispose();
      this.opened.delete(topic);
    }
  }
}
