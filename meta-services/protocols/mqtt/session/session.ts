import { messageOf, quote, type Disposable, type Principal, type Session } from '../../../../sdk/internal.ts';
import type { Client } from '../client.ts';
import type { Hub } from '../hub.ts';
import { toEvent } from '../mapping.ts';
import { NEVER } from '../settings.ts';
import { Reason, Refusal } from '../wire/codes.ts';
import type { Message } from '../wire/read.ts';
import { DurableOutbox } from './durable-outbox.ts';
import { Ledger, SESSIONS, type SessionRecord, type StoredSession, type Will } from './ledger.ts';
import { Outbox } from './outbox.ts';
import { Received } from './received.ts';
import { Subscribers } from './subscribers.ts';

export const sourceOf = (clientId: string): string => `mqtt:${clientId}`;

/** The state that belongs to one client id (section 4.1). It is persistent or not from its first connection on. */
export class MqttSession {
  readonly source: string;
  readonly broker: Session;
  /** Only a persistent session has one. */
  readonly ledger: Ledger | undefined;
  readonly outbox: Outbox;
  readonly received: Received;
  readonly subscribers = new Subscribers(this);
  client: Client | undefined;
  /** How many seconds it outlasts its connection. */
  expiry = 0;
  will: Will | undefined;
  /** When its client last connected. */
  joined = 0;

  private left: number | undefined;
  private isStored = false;
  private visit: Disposable | undefined;
  private timer: Disposable | undefined;

  constructor(
    readonly hub: Hub,
    readonly clientId: string,
    readonly principal: Principal,
    persistent: boolean,
  ) {
    const { broker } = hub.context;
    this.source = sourceOf(clientId);
    this.broker = broker.openSession({ source: this.source, principal });
    this.ledger = persistent ? new Ledger(broker.storage, clientId) : undefined;
    this.outbox = this.ledger ? new DurableOutbox(this, this.ledger) : new Outbox(this);
    this.received = new Received(this.ledger);
  }

  restore({ record, filters, sent, received }: StoredSession): void {
    ({ expiry: this.expiry, will: this.will, left: this.left } = record);
    this.isStored = true;
    this.subscribers.restore(filters);
    this.received.restore(received);
    if (this.outbox instanceof DurableOutbox) this.outbox.restore(sent);
    if (this.left !== undefined) return;
    // It was connected when the broker stopped, and has had no chance to come back until now.
    this.left = this.hub.context.clock.now();
    this.store();
  }

  /** A will that still waited is dropped: [MQTT-3.1.3-9]. */
  join(client: Client, expiry: number, will: Message | undefined): void {
    this.stopTimer();
    this.client = client;
    this.joined = this.hub.context.clock.now();
    this.expiry = expiry;
    this.left = undefined;
    this.will = will && { ...will, body: Buffer.from(will.body).toString('base64') };
    this.store();
    this.visit = this.broker.connect({
      protocol: 'mqtt',
      address: client.connection.transport.address,
      disconnect: (reason) => client.close(new Refusal(Reason.administrative, reason)),
    });
    this.subscribers.revive();
    this.outbox.attach(client);
  }

  /** Its connection has closed. */
  leave(): void {
    this.client = undefined;
    this.visit?.dispose();
    this.outbox.detach();
    // A server that stops may keep the will until it starts again (section 3.1.2.5).
    if (this.hub.sessions.isStopped) return;
    this.left = this.hub.context.clock.now();
    if (this.expiry) this.store();
    this.settle();
  }

  /** Does what is due while the client is away, and sets a timer for the rest. False if the session has ended. */
  settle(): boolean {
    const { clock } = this.hub.context;
    const away = clock.now() - this.left!;
    const untilEnd = this.expiry === NEVER ? Infinity : this.expiry * 1000 - away;
    this.stopTimer();
    // [MQTT-4.1.0-2]
    if (untilEnd <= 0 || !this.expiry) {
      this.end();
      return false;
    }
    const untilWill = this.will ? (this.will.properties.willDelay ?? 0) * 1000 - away : Infinity;
    if (untilWill <= 0) {
      this.publishWill();
      this.store();
    }
    const next = Math.min(untilEnd, this.will ? untilWill : Infinity);
    if (next < Infinity) this.timer = clock.after(next, () => this.settle());
    return true;
  }

  end(): void {
    this.stopTimer();
    this.subscribers.clear();
    this.received.clear();
    this.outbox.destroy();
    // At the end of the session at the latest: [MQTT-3.1.2-8].
    this.publishWill();
    if (this.isStored) this.hub.context.broker.storage.delete(SESSIONS, this.clientId);
    this.broker.dispose();
    this.hub.sessions.forget(this);
  }

  stopTimer(): void {
    this.timer?.dispose();
    this.timer = undefined;
  }

  private store(): void {
    const { principal, expiry, left, will, ledger } = this;
    if (!ledger && !will) return;
    const record: SessionRecord = { principal, persistent: ledger !== undefined, expiry, left, will };
    this.hub.context.broker.storage.put(SESSIONS, this.clientId, record);
    this.isStored = true;
  }

  private publishWill(): void {
    const { will } = this;
    const { context, counters } = this.hub;
    if (!will) return;
    // [MQTT-3.1.2-10]
    this.will = undefined;
    try {
      void this.broker.publish(toEvent({ ...will, body: Buffer.from(will.body, 'base64') }, context.clock));
    } catch (error) {
      counters.refusedPublishes.add();
      context.log.warn(`The will of ${quote(this.clientId)} was refused: ${messageOf(error)}`);
    }
  }
}
