import {
  fieldsOf,
  readWhen,
  type BrokerContext,
  type Consumption,
  type Delivery,
  type Disposable,
  type Principal,
  type Queue,
  type Session,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import type { Answer, Follow } from './requests.ts';
import type { Settings } from './settings.ts';

export const HOLDS = 'holds';
const BATCH = { events: 500, bytes: 512 * 1024 };
const LONGEST_WAIT = 25_000;

export interface Kept {
  principal: Principal;
  follow: Follow;
  /** Counts those who have moved in. Only the last is served. */
  visit: number;
  /** When its client last asked for anything, to within a minute. */
  seen: number;
  dropped: number;
}

/**
 * One client's notifications. They all pass through this one queue, wherever the client is, which is what gives them an
 * order. Each stays until the client names its position, or a later one, as the last that it has.
 */
export class Hold {
  private readonly session: Session;
  private readonly queue: Queue;
  private readonly interests = new Map<Follow[number], Disposable>();
  private consumption: Consumption | undefined;
  private offered: Delivery[] = [];
  private offeredBytes = 0;
  private after = 0;
  private lastTaken = 0;
  private wakeWaiter: (() => void) | undefined;

  constructor(
    private readonly context: BrokerContext<Settings>,
    readonly key: string,
    readonly kept: Kept,
  ) {
    const { broker, settings } = context;
    const name = `${kept.principal.name}/${key.slice(0, 16)}`;
    const lost = context.counter('dropped', 'Notifications dropped because a hold was full');
    this.session = broker.openSession({ source: `mobility:${name}`, principal: kept.principal });
    this.queue = broker.openQueue({
      ...{ kind: 'mobility', name, durable: true, ignorePriority: true, whenFull: 'drop-newest' },
      ...{ maxEvents: settings.maxEvents, maxBytes: settings.maxBytes },
      dropped: () => (lost.add(), kept.dropped++, this.save()),
    });
  }

  get size(): number {
    return this.queue.size;
  }

  /** Subscribes to all that it does not follow yet, and then throws the first refusal. */
  follow(): void {
    const refusals: unknown[] = [];
    for (const each of this.kept.follow.filter((one) => !this.interests.has(one))) {
      try {
        const interest = { topic: each.topic, condition: readWhen(each.when), durable: true, receive: this.receive };
        this.interests.set(each, this.session.subscribe(interest));
      } catch (error) {
        refusals.push(error);
      }
    }
    if (refusals.length) throw refusals[0];
  }

  save(): void {
    this.context.broker.storage.put(HOLDS, this.key, this.kept);
  }

  /** Those that follow `after`. If there are none, it waits a while for one. */
  async next(after: number): Promise<Answer> {
    this.wakeWaiter?.();
    this.confirm(after);
    if (!this.offered.length)
      await new Promise<void>((resolve) => {
        const timer = this.context.clock.after(LONGEST_WAIT, () => this.wakeWaiter?.());
        this.wakeWaiter = () => (timer.dispose(), (this.wakeWaiter = undefined), resolve());
      });
    const events = this.offered.map(({ event, position }) => ({ ...fieldsOf(event), topic: event.topic, position }));
    return { events, dropped: this.kept.dropped };
  }

  /** Removes those up to `after`, and all that has expired or that its user may no longer read. */
  confirm(after: number): void {
    const { offered } = this;
    [this.after, this.offered, this.offeredBytes] = [after, [], 0];
    for (const delivery of offered) this.offer(delivery);
    this.consumption ??= this.queue.consume({
      isReady: () => this.offered.length < BATCH.events && this.offeredBytes < BATCH.bytes,
      deliver: (delivery) => this.offer(delivery),
    });
    this.consumption.wake();
  }

  /** Its client has gone. From now on what comes goes straight to the disk. */
  rest(): void {
    const { consumption } = this;
    [this.consumption, this.offered, this.offeredBytes] = [undefined, [], 0];
    consumption?.dispose();
    this.wakeWaiter?.();
  }

  destroy(): void {
    this.rest();
    this.session.dispose();
    this.queue.destroy();
    this.context.broker.storage.delete(HOLDS, this.key);
  }

  /** What several of its filters cover is held once, and on disk however it was published. */
  private readonly receive = (event: TocsinEvent): void => {
    if (event.sequence === this.lastTaken) return;
    this.lastTaken = event.sequence;
    this.queue.add(event.qos ? event : event.with({ qos: 1 }));
  };

  private offer(delivery: Delivery): void {
    const { position, event } = delivery;
    if (position <= this.after || event.expires <= this.context.clock.now() || !this.session.mayRead(event))
      return delivery.acknowledge();
    this.offered.push(delivery);
    this.offeredBytes += event.size;
    this.wakeWaiter?.();
  }
}
