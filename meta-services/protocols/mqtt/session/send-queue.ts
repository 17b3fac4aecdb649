import type { Consumer, Consumption, Delivery, Queue, QueueOptions, TocsinEvent } from '../../../../sdk/internal.ts';
import { qosOf } from '../sender.ts';
import { PUBACK, PUBCOMP, PUBREC, PUBREL, type Step } from '../wire/codes.ts';
import type { SessionClient, SessionContext } from './contracts.ts';
import type { Seat } from './share-queue.ts';

/** What waits in the queue beside an event: the flags of its PUBLISH, and then its subscription identifiers. */
export type Note = [flags: number, ...subscriptionIds: number[]];

export const LAST_PACKET_ID = 65_535;

/**
 * The events on their way to one session's client. While the client keeps up they go straight to its connection, and
 * there is no queue at all. This one ends with the connection, so it never has to send anything twice.
 */
export class SendQueue implements Consumer {
  /** In the order in which they are woken. */
  readonly seats = new Set<Seat>();
  protected client: SessionClient | undefined;
  protected queue: Queue | undefined;
  /** By packet id, the step that is due from the client on this connection. */
  protected readonly awaited = new Map<number, Step>();
  /** By packet id, what to call when a shared subscription's event is acknowledged. */
  private borrowed: Map<number, () => void> | undefined;
  private consumption: Consumption | undefined;
  private lastId = 0;

  constructor(protected readonly session: SessionContext) {}

  /** Whether it can take an event that another client could have in its place. */
  get hasRoom(): boolean {
    return !this.queue?.size && this.isReady();
  }

  attach(client: SessionClient): void {
    this.client = client;
  }

  detach(): void {
    this.client = undefined;
    this.awaited.clear();
    this.borrowed = undefined;
    for (const seat of [...this.seats]) seat.vacate();
  }

  offer(event: TocsinEvent, flags: number, subscriptionIds: readonly number[]): void {
    const { client } = this;
    if (!client) return;
    const qos = qosOf(flags);
    if (this.queue?.size || client.connection.isBusy || (qos && this.awaited.size >= client.quota)) {
      this.open().add(event, [flags, ...subscriptionIds]);
    } else this.send(event, flags, qos && this.nextId(), subscriptionIds);
  }

  /** Sends a QoS 1 event that stays in its shared subscription's queue until `done`. Only while it {@link hasRoom}. */
  borrow(event: TocsinEvent, flags: number, subscriptionIds: readonly number[], done: () => void): void {
    const id = this.nextId();
    if (this.send(event, flags, id, subscriptionIds)) (this.borrowed ??= new Map()).set(id, done);
    else done();
  }

  isAway(): boolean {
    return !this.client;
  }

  isReady(): boolean {
    const { client } = this;
    // [MQTT-3.3.4-9]
    return client !== undefined && !client.connection.isBusy && this.awaited.size < client.quota;
  }

  deliver(delivery: Delivery): void {
    const { event } = delivery;
    const [flags, ...subscriptionIds] = delivery.note as Note;
    delivery.acknowledge();
    if (this.session.broker.mayRead(event)) this.send(event, flags, qosOf(flags) && this.nextId(), subscriptionIds);
  }

  /** The client has room again. */
  wake(): void {
    if (this.queue?.size) this.consumption!.wake();
    if (this.seats.size) this.wakeSeats();
  }

  /** Takes the client's PUBACK, PUBREC or PUBCOMP. False if none was due. */
  answer(step: Step, id: number, failed: boolean): boolean {
    const due = this.awaited.get(id);
    // [MQTT-4.3.3-4]
    if (step === PUBREC && !failed && (due === PUBREC || due === PUBCOMP)) this.release(id);
    else if (step === due) {
      if (!this.settleBorrowed(id)) this.finish(id);
      this.wake();
    } else return false;
    return true;
  }

  destroy(): void {
    this.queue?.destroy();
  }

  protected queueOptions(): Omit<QueueOptions, 'kind' | 'name'> {
    const { maxBacklogEvents: maxEvents, maxBacklogBytes: maxBytes } = this.session.hub.context.settings;
    return {
      durable: false,
      maxEvents,
      maxBytes,
      whenFull: 'drop-oldest',
      spills: (_, note) => qosOf((note as Note)[0]) > 0,
    };
  }

  protected open(): Queue {
    const { hub, clientId, broker } = this.session;
    this.queue ??= hub.context.broker.openQueue({
      kind: 'mqtt-session',
      name: clientId,
      dropped: () => broker.dropped(1),
      ...this.queueOptions(),
    });
    this.consumption ??= this.queue.consume(this);
    return this.queue;
  }

  protected isTaken(id: number): boolean {
    return this.awaited.has(id);
  }

  /** [MQTT-2.2.1-4] */
  protected nextId(): number {
    do this.lastId = (this.lastId % LAST_PACKET_ID) + 1;
    while (this.isTaken(this.lastId));
    return this.lastId;
  }

  protected send(event: TocsinEvent, flags: number, id: number, subscriptionIds: readonly number[]): boolean {
    const { sender, counters } = this.session.hub;
    const sent = sender.send(this.client!, event, flags, id, subscriptionIds);
    if (!sent) counters.oversized.add();
    else if (id) this.awaited.set(id, qosOf(flags) === 1 ? PUBACK : PUBREC);
    return sent;
  }

  protected release(id: number): void {
    this.awaited.set(id, PUBCOMP);
    // Once the client has this it forgets the id, so a crash must not bring the PUBLISH back: [MQTT-4.3.3-6].
    this.client!.step(PUBREL, id, this.session.store?.saved());
  }

  protected finish(id: number): void {
    this.awaited.delete(id);
  }

  /** A refusal settles it too: [MQTT-4.8.2-6]. */
  private settleBorrowed(id: number): boolean {
    const done = this.borrowed?.get(id);
    if (!done) return false;
    this.borrowed!.delete(id);
    this.awaited.delete(id);
    done();
    return true;
  }

  /** Whichever takes the last room goes last the next time, so that one long queue starves no other. */
  private wakeSeats(): void {
    if (!this.hasRoom) return;
    for (const seat of this.seats) {
      seat.wake();
      if (this.hasRoom) continue;
      if (this.seats.delete(seat)) this.seats.add(seat);
      return;
    }
  }
}
