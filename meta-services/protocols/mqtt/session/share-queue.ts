import type {
  BrokerContext,
  Consumer,
  Consumption,
  Delivery,
  Principal,
  Queue,
  QueueOptions,
  Session,
  TocsinEvent,
} from '../../../../sdk/internal.ts';
import type { Settings } from '../settings.ts';
import type { SubscriptionOptions } from './session-store.ts';

export const SHARE_QUEUES = 'share-queues';
/** The bodies of unacknowledged deliveries stay in memory, up to this much from one queue to one session. */
export const MAX_HELD_BYTES = 16 * 2 ** 20;

/** One session's part in a shared subscription. */
export interface Member {
  readonly options: SubscriptionOptions;
  readonly durable: boolean;
  readonly session: {
    readonly broker: Session;
    readonly principal: Principal;
    readonly client: object | undefined;
    readonly sendQueue: { readonly hasRoom: boolean; isAway(): boolean; readonly seats: Set<Seat> };
  };
  /** Sends it, and calls `done` once it must not go to another member any more. */
  take(event: TocsinEvent, done: () => void): void;
}

export interface ShareQueueName {
  filter: string;
  selector?: string | undefined;
  /** The accounts that may read its events. Empty for events that all members may read. */
  readers: string;
}

/** A member's place among the consumers of one queue. */
export class Seat implements Consumer {
  private consumption: Consumption;
  private held = 0;
  private heldBytes = 0;
  private hasLeft = false;

  constructor(
    readonly member: Member,
    private readonly queue: Queue,
    private readonly owner: ShareQueue,
  ) {
    this.consumption = queue.consume(this);
    member.session.sendQueue.seats.add(this);
  }

  isAway(): boolean {
    return this.member.session.sendQueue.isAway();
  }

  isReady(): boolean {
    const { hasLeft, heldBytes, member, owner, queue } = this;
    return !hasLeft && heldBytes < MAX_HELD_BYTES && member.session.sendQueue.hasRoom && owner.isNext(queue);
  }

  /** Also one that no member may read any more, which would otherwise stay in the way. */
  wants(event: TocsinEvent): boolean {
    const mayRead = ({ session }: Member): boolean => session.broker.isFor(event);
    return mayRead(this.member) || !(this.owner.isShared || this.owner.members.some(mayRead));
  }

  deliver(delivery: Delivery): void {
    const { event } = delivery;
    const { size } = event;
    const done = (): void => {
      delivery.acknowledge();
      this.held--;
      this.heldBytes -= size;
      if (this.hasLeft && !this.held) this.vacate();
    };
    this.held++;
    this.heldBytes += size;
    if (this.member.session.broker.isFor(event)) this.member.take(event, done);
    else done();
    if (this.held) event.keep();
    this.owner.delivered(this.queue);
  }

  wake(): void {
    this.consumption.wake();
  }

  /** Gives back what the client has not acknowledged, each event to its old place. */
  vacate(): void {
    this.held = this.heldBytes = 0;
    this.consumption.dispose();
    if (this.hasLeft) this.member.session.sendQueue.seats.delete(this);
    else this.consumption = this.queue.consume(this);
  }

  /** It gets no more, but its client may still acknowledge what it has: [MQTT-3.10.4-3]. */
  leave(): void {
    this.hasLeft = true;
    if (!this.held) this.vacate();
  }
}

/**
 * The events of a shared subscription that no member has acknowledged. They are a member's only while it has them, so
 * nothing waits for one that is slow or away while another has room.
 */
export class ShareQueue {
  /** Takes events only while `durable` is empty, and so always has the older ones. */
  private transient: Queue | undefined;
  /** For the events that a persistent session is to find after a restart. */
  private durable: Queue | undefined;
  private readonly seats = new Set<Seat>();
  private readonly label: string;

  constructor(
    private readonly context: BrokerContext<Settings>,
    private readonly name: ShareQueueName,
    readonly members: readonly Member[],
  ) {
    const { filter, selector = '', readers } = name;
    this.label = selector || readers ? JSON.stringify([filter, selector, readers]) : filter;
  }

  get size(): number {
    return (this.transient?.size ?? 0) + (this.durable?.size ?? 0);
  }

  /** Those that no member has. */
  get waiting(): number {
    return this.size - (this.transient?.held ?? 0) - (this.durable?.held ?? 0);
  }

  /** In a cluster, its durable events are those of the members in all shards. */
  get isShared(): boolean {
    return this.durable !== undefined && this.context.broker.cluster !== undefined;
  }

  /** Opens what an earlier run has left on disk. */
  restore(): this {
    const { maxSessionEvents: maxEvents, maxSessionBytes: maxBytes } = this.context.settings;
    this.durable = this.open({
      kind: 'mqtt-share',
      durable: true,
      shared: true,
      maxEvents,
      maxBytes,
      whenFull: 'drop-newest',
    });
    return this;
  }

  /** Has a queue on disk from now on. */
  keep(): void {
    if (this.durable) return;
    this.context.broker.storage.put(SHARE_QUEUES, this.label, this.name);
    this.restore();
  }

  /** For one on disk that no session here is a member of. In a cluster, those of another shard may be. */
  discard(): void {
    const { cluster, storage } = this.context.broker;
    if (cluster) storage.delete(SHARE_QUEUES, this.label);
    else this.restore().destroy();
  }

  add(event: TocsinEvent, durably: boolean): void {
    if (durably) this.keep();
    if (durably || this.durable?.size) this.durable!.add(event);
    else (this.transient ??= this.openTransient()).add(event);
  }

  seat(member: Member): void {
    for (const queue of [this.transient, this.durable]) if (queue) this.seats.add(new Seat(member, queue, this));
  }

  unseat(member: Member): void {
    for (const seat of this.seats) if (seat.member === member && this.seats.delete(seat)) seat.leave();
  }

  /** Whether no older events wait in the other queue. */
  isNext(queue: Queue): boolean {
    const { transient } = this;
    return queue === transient || !transient || transient.size === transient.held;
  }

  /** The last of the older events makes way for the newer ones. */
  delivered(queue: Queue): void {
    if (queue === this.transient && this.durable?.size && this.isNext(this.durable))
      for (const seat of this.seats) seat.wake();
  }

  destroy(): void {
    this.transient?.destroy();
    this.durable?.destroy();
    for (const seat of this.seats) seat.leave();
    if (this.durable) this.context.broker.storage.delete(SHARE_QUEUES, this.label);
  }

  private openTransient(): Queue {
    const { maxBacklogEvents: maxEvents, maxBacklogBytes: maxBytes } = this.context.settings;
    return this.open({
      ...{ kind: 'mqtt-share-backlog', durable: false, maxEvents, maxBytes, whenFull: 'drop-oldest' },
      spills: ({ qos }) => qos > 0 && this.members.some(({ options }) => options.qos > 0),
    });
  }

  private open(options: Omit<QueueOptions, 'name'>): Queue {
    const dropped = (): void => this.members[0]?.session.broker.dropped(1);
    const queue = this.context.broker.openQueue({ ...options, name: this.label, dropped });
    for (const member of this.members) this.seats.add(new Seat(member, queue, this));
    return queue;
  }
}
