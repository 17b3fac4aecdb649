import {
  UnavailableError,
  messageOf,
  quote,
  type Disposable,
  type Principal,
  type Session,
} from '../../../../sdk/internal.ts';
import type { Hub } from '../hub.ts';
import { toEvent } from '../mapping.ts';
import { NEVER } from '../settings.ts';
import { Reason, Refusal } from '../wire/codes.ts';
import type { Message } from '../wire/read.ts';
import type { SessionClient } from './contracts.ts';
import { DurableSendQueue } from './durable-send-queue.ts';
import { SessionStore, SESSIONS, type SessionRecord, type StoredSession, type Will } from './session-store.ts';
import { SendQueue } from './send-queue.ts';
import { Received } from './received.ts';
import type { SubscribingSession } from './subscriber.ts';
import { Subscribers } from './subscribers.ts';

/** In milliseconds. A cluster's nodes and NATS servers come and go, which must not make their clients' wills go out. */
const TIME_TO_RETURN = 30_000;
const WILL_RETRY_DELAY = 1000;

export const sourceOf = (clientId: string): string => `mqtt:${clientId}`;

/** The state that belongs to one client id (section 4.1). It is persistent or not from its first connection on. */
export class MqttSession implements SubscribingSession {
  readonly source: string;
  readonly broker: Session;
  readonly store: SessionStore | undefined;
  readonly sendQueue: SendQueue;
  readonly received: Received;
  readonly subscribers: Subscribers = new Subscribers(this);
  client: SessionClient | undefined;
  /** How many seconds it outlasts its connection. */
  expiry = 0;
  will: Will | undefined;
  /** When its client last connected. */
  joined = 0;

  private left: number | undefined;
  /** Until then its client has only lost a connection that the cluster cut, or its will cannot be stored, and it is not taken for gone. */
  private excusedUntil = 0;
  private isStored = false;
  private visit: Disposable | undefined;
  private timer: Disposable | undefined;

  constructor(
    readonly hub: Hub,
    private readonly registry: { readonly isStopped: boolean; forget(session: MqttSession): void },
    readonly clientId: string,
    readonly principal: Principal,
    persistent: boolean,
  ) {
    const { broker } = hub.context;
    this.source = sourceOf(clientId);
    this.broker = broker.openSession({ source: this.source, principal });
    this.store = persistent ? new SessionStore(broker.storage, clientId) : undefined;
    this.sendQueue = this.store ? new DurableSendQueue(this, this.store) : new SendQueue(this);
    this.received = new Received(this.store);
  }

  restore({ record, filters, sent, received }: StoredSession): void {
    ({ expiry: this.expiry, will: this.will, left: this.left, joined: this.joined = 0 } = record);
    this.isStored = true;
    this.subscribers.restore(filters);
    this.received.restore(received);
    if (this.sendQueue instanceof DurableSendQueue) this.sendQueue.restore(sent);
    if (this.left !== undefined) return;
    // It was connected when the broker stopped, and has had no chance to come back until now.
    const { clock, broker } = this.hub.context;
    this.left = clock.now();
    if (broker.cluster && this.will) this.excusedUntil = this.left + TIME_TO_RETURN;
    else this.save();
  }

  /** Its client is back, whether or not it wants this session. */
  returned(): void {
    if (this.excusedUntil > this.hub.context.clock.now()) [this.will, this.excusedUntil] = [undefined, 0];
  }

  /** A will that still waited is dropped: [MQTT-3.1.3-9]. */
  join(client: SessionClient, expiry: number, will: Message | undefined): void {
    this.stopTimer();
    this.client = client;
    this.joined = this.hub.context.clock.now();
    this.expiry = expiry;
    this.left = undefined;
    this.will = will && { ...will, body: Buffer.from(will.body).toString('base64') };
    this.save();
    this.visit = this.broker.connect({
      protocol: 'mqtt',
      address: client.connection.transport.address,
      disconnect: (reason) => client.close(new Refusal(Reason.administrative, reason)),
    });
    this.subscribers.revive();
    this.sendQueue.attach(client);
  }

  /** Its connection has closed. */
  leave(isCut = false): void {
    this.client = undefined;
    this.visit?.dispose();
    this.sendQueue.detach();
    // A server that stops may keep the will until it starts again (section 3.1.2.5).
    if (this.registry.isStopped) return;
    this.left = this.hub.context.clock.now();
    if (isCut && this.will) this.excusedUntil = this.left + TIME_TO_RETURN;
    else if (this.expiry) this.save();
    this.settle();
  }

  /** Does what is due while the client is away, and sets a timer for the rest. False if the session has ended. */
  settle(): boolean {
    const { clock } = this.hub.context;
    const away = clock.now() - this.left!;
    const untilEnd = this.expiry === NEVER ? Infinity : this.expiry * 1000 - away;
    const untilWill = this.will ? (this.will.properties.willDelay ?? 0) * 1000 - away : Infinity;
    // [MQTT-4.1.0-2]
    const isOver = untilEnd <= 0 || !this.expiry;
    this.stopTimer();
    if (this.will && this.excusedUntil <= clock.now() && (isOver || untilWill <= 0)) {
      if (!this.publishWill()) this.excusedUntil = clock.now() + WILL_RETRY_DELAY;
      else if (!isOver) this.save();
    }
    if (this.excusedUntil > clock.now()) {
      this.timer = clock.after(this.excusedUntil - clock.now(), () => this.settle());
      return true;
    }
    if (isOver) {
      this.end();
      return false;
    }
    const next = Math.min(untilEnd, this.will ? untilWill : Infinity);
    if (next < Infinity) this.timer = clock.after(next, () => this.settle());
    return true;
  }

  end(): void {
    this.stopTimer();
    // An account may be deleted while its client is connected.
    this.sendQueue.detach();
    this.subscribers.clear();
    this.received.clear();
    this.sendQueue.destroy();
    // At the end of the session at the latest: [MQTT-3.1.2-8].
    this.publishWill(true);
    if (this.isStored) this.hub.context.broker.storage.delete(SESSIONS, this.clientId);
    this.broker.dispose();
    this.registry.forget(this);
  }

  stopTimer(): void {
    this.timer?.dispose();
    this.timer = undefined;
  }

  private save(): void {
    const { principal, expiry, joined, left, will, store } = this;
    if (!store && !will) return;
    const record: SessionRecord = { principal, persistent: store !== undefined, expiry, joined, left, will };
    this.hub.context.broker.storage.put(SESSIONS, this.clientId, record);
    this.isStored = true;
  }

  /** False if the broker takes no events just now. The will is then kept, unless this is its last chance. */
  private publishWill(isLastChance = false): boolean {
    const { will } = this;
    const { context, counters } = this.hub;
    if (!will) return true;
    // [MQTT-3.1.2-10]
    this.will = undefined;
    try {
      void this.broker.publish(toEvent({ ...will, body: Buffer.from(will.body, 'base64') }, context.clock));
    } catch (error) {
      if (error instanceof UnavailableError && !isLastChance) this.will = will;
      if (this.will) return false;
      counters.refusedPublishes.add();
      context.log.warn(`The will of ${quote(this.clientId)} was refused: ${messageOf(error)}`);
    }
    return true;
  }
}
