import type { Queue } from '../../collections/queue.ts';
import type { Value } from '../value.ts';

/** The values that an aggregate counts, oldest first. */
export interface Series<Item = Value> {
  readonly values: Queue<Item>;
  /** Beside `values`, for an aggregate that reads times. */
  readonly times: Queue<number>;
}

/**
 * An aggregate that is kept up as values enter and leave a window, so that a long one costs no more for each event than a
 * short one. Its result depends only on the values that are there, to the last digit, so a replay gives the same.
 */
export interface Running<Item = Value> {
  /** The value has become the newest of its series. */
  enter(value: Item, time: number): void;
  /** The value was the oldest of its series, and has been taken off. */
  leave(value: Item, time: number): void;
  result(): Value;
}
