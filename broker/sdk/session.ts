import type { Principal } from '../api/index.ts';
import type { Expression } from '../language/index.ts';
import type { Payload } from './adapter.ts';
import type { Disposable } from './disposable.ts';
import type { EventInit, TocsinEvent } from './event.ts';

export interface SessionInfo {
  /** The source of the events that it publishes. */
  source: string;
  /** Without one it acts for the broker itself, as a collector does. */
  principal?: Principal;
  /** Its events are made up, and are labelled so wherever they are shown. */
  simulated?: boolean;
}

export interface Interest {
  /** A topic filter. */
  topic: string;
  condition?: Expression;
  /** It writes what it receives to disk, so while the disk is full the events that it wants are refused. */
  durable?: boolean;
  /** Called in the order of publishing. It must not throw, and calls `event.keep()` if it holds on to the event. */
  receive(event: TocsinEvent): void;
}

/** One publisher or receiver inside the broker. Its methods throw a `TocsinError` to refuse. */
export interface Session extends Disposable {
  /** Gives a promise only when something durable wants the event: acknowledge it when that resolves. */
  publish(event: EventInit): Promise<void> | undefined;
  /** Has an adapter read the body, which may hold several events. If any of them is wrong, none is published. */
  publishPayload(payload: Payload, defaults?: Partial<EventInit>): { ids: string[]; saved?: Promise<void> };
  subscribe(interest: Interest): Disposable;
}
