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
const DEAD_LETTERS = 'DLQ/';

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
    if (!topic.startsWith(QUEUE_PREFIX) || topic === QUEUE_PREFIX)
      throw new InputError(`${quote(topic)} names no queue. Write ${QUEUE_PREFIX}NAME.`);
    if (this.opened.size >= this.limits.maxQueues) this.closeUnused();
    if (this.opened.size >= this.limits.maxQueues)
      throw new LimitError(`There are ${this.opened.size} queues in use, which is the limit. Empty some.`);
    return this.open(topic.slice(QUEUE_PREFIX.length));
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
      (this.opened.get(topic) ?? this.open(DEAD_LETTERS + name)).add(
        event.with({ topic, headers, expires: undefined }),
      );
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
