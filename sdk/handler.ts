import type { EventInit, TocsinEvent } from '../engine/contracts/event.ts';

export interface Handling {
  /** Sends an answer to the queue that is paired with the one that the message came from, once the whole chain has passed. */
  reply(answer: Omit<EventInit, 'topic'>): void;
  /** Aborted when the time is up. */
  readonly signal: AbortSignal;
}

/** One step of the chain that a link routes each incoming message through. */
export interface Handler {
  /**
   * Gives nothing to pass the event on, another event (from `event.with`) to pass that on, or `null` to end the chain
   * and publish nothing. If it throws, the whole chain is tried again, unless it throws an `InputError`.
   */
  handle(event: TocsinEvent, handling: Handling): Handled | Promise<Handled>;
}

export type Handled = TocsinEvent | null | void;
