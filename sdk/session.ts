import type { Payload } from '../engine/contracts/adapter.ts';
import type { Disposable } from '../engine/contracts/disposable.ts';
import type { EventInit, TocsinEvent } from '../engine/contracts/event.ts';
import type { Expression } from '../engine/contracts/index.ts';
import type { Principal } from './api/index.ts';
import type { Consumer, Consumption } from './queue.ts';

export interface SessionInfo {
  /** The source of the events that it publishes. */
  source: string;
  /** Whose rights it has, as they are at each moment. Without one it acts for the broker itself, as a collector does. */
  principal?: Principal;
  /** Its events are made up, and are labelled so wherever they are shown. */
  simulated?: boolean;
}

/** The connection that a session has at the moment. */
export interface Client {
  protocol: string;
  address: string;
  /** Called when an operator says so, or the client's account is gone. */
  disconnect(reason: string): void;
}

/** What rights go by. */
export type Labelled = Pick<EventInit, 'topic' | 'provenance' | 'sharing'>;

export interface Interest {
  /** A topic filter. */
  topic: string;
  condition?: Expression;
  /** It writes what it receives to disk, so while the disk is full the events that it wants are refused. */
  durable?: boolean;
  /** Called in the order of publishing. It must not throw, and calls `event.keep()` if it holds on to the event. */
  receive(event: TocsinEvent): void;
}

/** What a transaction will add to a queue before the event that is being vetted. */
export interface Ahead {
  count: number;
  bytes: number;
}

/** The ids of a body's events, and what to wait for before they are acknowledged. */
export interface Published {
  ids: string[];
  saved?: Promise<void> | undefined;
}

/** A queue's events have this, and then its name, as their topic. Rights and declared types go by that topic. */
export const QUEUE_PREFIX = 'queue/';

/**
 * One publisher or receiver inside the broker. Its methods throw a `TocsinError` to refuse. An event that is refused
 * for a fault of its own is kept, with the reason, where an operator can see it. A CloudEvent that its account has
 * published in the last day is acknowledged, and not published again.
 */
export interface Session extends Disposable {
  /** Much is on its way to the disk, or to a cluster. A publisher that asks for no acknowledgement should then wait too. */
  readonly isBehind: boolean;
  /** Gives a promise only when something durable wants the event: acknowledge it when that resolves. */
  publish(event: EventInit): Promise<void> | undefined;
  /**
   * Has an adapter read the body, which may hold several events. If any of them is wrong, none is published. A retry
   * with the same `idempotencyKey` publishes nothing and gets the first answer, and another body with it is refused.
   */
  publishPayload(payload: Payload, defaults?: Partial<EventInit>, idempotencyKey?: string): Published;
  /** Like `publish`, but to the point-to-point queue that the topic names after {@link QUEUE_PREFIX}. */
  enqueue(event: EventInit): Promise<void> | undefined;
  /** Throws what `publish`, or `enqueue`, would throw now. For a will, or for the events of a transaction. */
  vet(event: EventInit, way?: 'publish' | 'enqueue', ahead?: Ahead): void;
  /** Keeps something that never became an event with the rejected ones. */
  reject(payload: Payload, reason: string): void;

  /** Refused if it may read none of the filter's topics. It receives only those that it may. */
  subscribe(interest: Interest): Disposable;
  /** Whether it may have the event now. For one that has waited. */
  mayRead(event: Labelled): boolean;
  /** Whether it is told of the event. A match that shares its fields goes round twice, whole and redacted, and each gets one. */
  isFor(event: Labelled): boolean;
  /** Throws if it may not select by this. `subscribe` asks that itself. */
  vetCondition(condition: Expression): void;
  /** What it may be told of another's interest in a topic filter: the condition too, only the filter, or nothing. */
  mayKnowOf(filter: string): 'condition' | 'filter' | 'nothing';
  /** Joins the consumers of a point-to-point queue. */
  consume(queue: string, consumer: Consumer): Consumption;
  /** The retained values on a topic filter, oldest first. A node of a cluster may lack those of alarms. */
  retained(topic: string): TocsinEvent[];
  /** The same for one that has just subscribed, and whole at any node. They may come a moment later, as last values do. */
  sendRetained(topic: string, take: (event: TocsinEvent) => void): Disposable;
  /** The last event of each topic, retained or not, oldest first. A node of a cluster may not have heard of the newest. */
  lastValues(topic: string): TocsinEvent[];
  /**
   * The same for one that has just subscribed, and right in a cluster too. There they come a moment later, unless the result is
   * disposed, and without the topics that have had an event meanwhile.
   */
  sendLastValues(topic: string, take: (event: TocsinEvent) => void): Disposable;

  /** Lists it among the connected clients until the result is disposed. A persistent session does so at each visit. */
  connect(client: Client): Disposable;
  /** Counts events that its client was too slow to get. A queue's own count ends with the queue. */
  dropped(count: number): void;
}
