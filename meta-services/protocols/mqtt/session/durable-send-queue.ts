import type { Delivery, Disposable, QueueOptions, TocsinEvent } from '../../../../sdk/internal.ts';
import { DUPLICATE, qosOf } from '../sender.ts';
import type { SessionClient, SessionContext } from './contracts.ts';
import type { SessionStore, SentRecord } from './session-store.ts';
import { LAST_PACKET_ID, SendQueue, type Note } from './send-queue.ts';
import { MAX_HELD_BYTES } from './share-queue.ts';

const DISK_RETRY_DELAY = 1000;

/** A delivery from when it leaves the queue until the client has finished with it. With QoS 0 its id is 0. */
interface Flight extends SentRecord {
  /** Absent once it is released, and after a restart until the queue hands it out again. */
  delivery?: Delivery | undefined;
  /** The client may have it already. */
  wasSent: boolean;
  /** With QoS 2 it waits until its id is on disk: sent under another id after a crash, it would arrive twice. */
  mayGo: boolean;
}

/** The send queue of a persistent session. What has QoS 1 or 2 goes by way of the disk, and stays there until it is answered. */
export class DurableSendQueue extends SendQueue {
  /** By packet id, oldest first. */
  private readonly flights = new Map<number, Flight>();
  /** By position, those from before a restart whose events are still in the queue. */
  private restored: Map<number, Flight> | undefined;
  /** To be sent on this connection, in this order. */
  private unsent: Flight[] = [];
  private held = 0;
  private heldBytes = 0;
  private awaitsDisk = false;
  private retry: Disposable | undefined;

  constructor(
    session: SessionContext,
    private readonly store: SessionStore,
  ) {
    super(session);
  }

  /** What is on its way to the disk takes room too, but does not have to be gone first. */
  override get hasRoom(): boolean {
    const waiting = (this.queue?.size ?? 0) - this.held;
    return this.isReady() && this.awaited.size + this.unsent.length + waiting < this.client!.quota;
  }

  restore(records: SentRecord[]): void {
    for (const record of records.sort((a, b) => a.position - b.position)) {
      const flight = { ...record, wasSent: true, mayGo: true };
      this.flights.set(flight.id, flight);
      if (!flight.released) (this.restored ??= new Map()).set(flight.position, flight);
    }
    this.open();
  }

  /** Takes up each exchange where it was, under its own id and in its old order: [MQTT-4.4.0-1], [MQTT-4.6.0-1]. */
  override attach(client: SessionClient): void {
    super.attach(client);
    for (const flight of this.flights.values()) {
      if (flight.released) super.release(flight.id);
      else if (flight.delivery) this.unsent.push(flight);
    }
    this.wake();
    // Only when the queue has read its events is it known which of them are gone.
    if (this.restored) void this.queue!.settled().then(() => this.wake());
  }

  override detach(): void {
    super.detach();
    for (const flight of this.unsent) if (!flight.id) this.letGo(flight);
    this.unsent = [];
    this.retry?.dispose();
    this.retry = undefined;
  }

  override offer(event: TocsinEvent, flags: number, subscriptionIds: readonly number[]): void {
    if (qosOf(flags)) this.open().add(event, [flags, ...subscriptionIds]);
    else if (this.isClear) this.send(event, flags, 0, subscriptionIds);
    // With QoS 0 it keeps its place in line, but is not worth a write, nor kept for a client that is away.
    else if (this.client) this.open().add(event.qos ? event.with({ qos: 0 }) : event, [flags, ...subscriptionIds]);
  }

  override isReady(): boolean {
    const hasRoom = this.heldBytes < MAX_HELD_BYTES && this.flights.size + this.awaited.size < LAST_PACKET_ID;
    return hasRoom && super.isReady() && this.awaited.size + this.unsent.length < this.client!.quota;
  }

  override deliver(delivery: Delivery): void {
    const { position, event } = delivery;
    const flight = this.restored?.get(position) ?? this.newFlight(delivery);
    this.restored?.delete(position);
    flight.delivery = delivery;
    event.keep();
    this.held++;
    this.heldBytes += event.body.length;
    this.unsent.push(flight);
    this.pump();
  }

  override wake(): void {
    this.pump();
    super.wake();
    if (!this.restored || !this.client || this.hasWaiting) return;
    // Their events expired or were purged.
    for (const flight of this.restored.values()) this.abandon(flight);
    this.restored = undefined;
  }

  override destroy(): void {
    for (const id of this.flights.keys()) this.store.delete('sent', id);
    super.destroy();
  }

  protected override queueOptions(): Omit<QueueOptions, 'kind' | 'name'> {
    const { maxSessionEvents: maxEvents, maxSessionBytes: maxBytes } = this.session.hub.context.settings;
    return { durable: true, maxEvents, maxBytes, whenFull: 'drop-newest' };
  }

  protected override isTaken(id: number): boolean {
    return this.flights.has(id) || super.isTaken(id);
  }

  protected override release(id: number): void {
    const flight = this.flights.get(id)!;
    flight.released = true;
    this.letGo(flight);
    this.record(flight);
    super.release(id);
  }

  protected override finish(id: number): void {
    this.letGo(this.flights.get(id)!);
    this.flights.delete(id);
    this.store.delete('sent', id);
    super.finish(id);
  }

  /** Whether an event would have to wait for no other. */
  private get isClear(): boolean {
    return !this.hasWaiting && !this.unsent.length && this.isReady();
  }

  private get hasWaiting(): boolean {
    return (this.queue?.size ?? 0) > this.held;
  }

  private newFlight({ position, note }: Delivery): Flight {
    const qos = qosOf((note as Note)[0]);
    const flight = { id: qos && this.nextId(), position, qos, released: false, wasSent: false, mayGo: qos < 2 };
    if (!qos) return flight;
    this.flights.set(flight.id, flight);
    this.record(flight);
    return flight;
  }

  private record({ id, position, qos, released }: Flight): void {
    this.store.put('sent', id, { id, position, qos, released });
  }

  private pump(): void {
    for (let next; (next = this.unsent[0]) && super.isReady();) {
      if (!next.mayGo) return void this.awaitDisk();
      this.transmit(this.unsent.shift()!);
    }
  }

  private transmit(flight: Flight): void {
    const { hub, broker } = this.session;
    const { event, note } = flight.delivery!;
    const [flags, ...subscriptionIds] = note as Note;
    const isDue = event.expires > hub.context.clock.now() && broker.mayRead(event);
    // [MQTT-3.3.1-1]
    const sent = isDue && this.send(event, flight.wasSent ? flags | DUPLICATE : flags, flight.id, subscriptionIds);
    if (!flight.id) this.letGo(flight);
    else if (sent) flight.wasSent = true;
    else this.abandon(flight);
  }

  /** A client that got the QoS 2 PUBLISH would take the next one with its id for a repeat, so the id is released. */
  private abandon({ id, qos, wasSent }: Flight): void {
    if (qos === 2 && wasSent) this.release(id);
    else this.finish(id);
  }

  private letGo(flight: Flight): void {
    const { delivery } = flight;
    if (!delivery) return;
    flight.delivery = undefined;
    this.held--;
    this.heldBytes -= delivery.event.body.length;
    delivery.acknowledge();
  }

  private async awaitDisk(): Promise<void> {
    if (this.awaitsDisk || this.retry) return;
    this.awaitsDisk = true;
    // The rest of this turn's deliveries share the commit.
    await Promise.resolve();
    const waiting = [...this.unsent];
    const isSaved = await this.store.saved().then(
      () => true,
      () => false,
    );
    this.awaitsDisk = false;
    if (isSaved) {
      for (const flight of waiting) flight.mayGo = true;
      this.wake();
    } else if (this.client) {
      this.retry = this.session.hub.context.clock.after(DISK_RETRY_DELAY, () => {
        this.retry = undefined;
        this.wake();
      });
    }
  }
}
