import type { Disposable } from '../engine/contracts/disposable.ts';
import type { TocsinEvent } from '../engine/contracts/event.ts';
import type { Data } from '../engine/contracts/index.ts';

export interface QueueOptions {
  /** Shown to operators: what it is for, such as `queue` or `mqtt-session`. With the name, it identifies the queue. */
  kind: string;
  name: string;
  /** It outlives a restart, with those of its events whose `qos` is above 0, and holds on disk what memory cannot. */
  durable: boolean;
  /**
   * For a durable one, in a cluster: all who open it anywhere have the same queue, which goes when the last of them has destroyed it.
   * They do not know its size, and its events have no notes.
   */
  shared?: boolean;
  maxEvents: number;
  maxBytes: number;
  /** A durable queue that drops the oldest has all its events in memory too, so keep its bounds small. */
  whenFull: 'drop-oldest' | 'drop-newest' | 'refuse';
  /**
   * For one that is not durable, whose bounds are then those of its memory: whether an event that finds no room there is
   * worth waiting on disk, within the broker's `maxSpillBytes`. Only the others are dropped as the oldest.
   */
  spills?(event: TocsinEvent, note: Data | undefined): boolean;
  /** Strictly first in, first out. Otherwise higher priorities go first. */
  ignorePriority?: boolean;
  /** Called for each event that is lost because it is full. */
  dropped?(): void;
  /** Called for an event that was released this many times, in place of another delivery. */
  deadLetter?: { after: number; take(event: TocsinEvent, reason: string): void };
}

/** One event, handed to one consumer. It is that consumer's until one of the two methods is called. */
export interface Delivery {
  readonly event: TocsinEvent;
  /** What {@link Queue.add} was given with it. */
  readonly note: Data | undefined;
  /** Rises in the order of adding, and is the same after a restart. */
  readonly position: number;
  /** 1 the first time. It starts again after a restart. */
  readonly attempt: number;
  /** Removes it for good. One that the consumer has set aside is counted as that. */
  acknowledge(count?: 'acknowledged' | 'deadLettered'): void;
  /** Puts it back in its old place. Unless `blameless`, that counts towards the dead-letter limit. */
  release(blameless?: boolean): void;
}

export interface Consumer {
  /** False while it has no room. It then calls {@link Consumption.wake} when it has. */
  isReady(): boolean;
  /** True while it only stands in for a client that is not there. It is then not counted among the consumers. */
  isAway?(): boolean;
  wants?(event: TocsinEvent): boolean;
  deliver(delivery: Delivery): void;
}

/** Disposing it releases, blamelessly, every delivery that the consumer still holds. */
export interface Consumption extends Disposable {
  wake(): void;
}

/** Events that wait for consumers, which take turns. An event is delivered only once it is on disk, if it goes there. */
export interface Queue extends Disposable {
  /** Those that wait, and those that consumers hold. */
  readonly size: number;
  /** Those that consumers hold. */
  readonly held: number;
  /** True if the event is on its way to the disk. Throws a `LimitError` if the queue is full and refuses. */
  add(event: TocsinEvent, note?: Data): boolean;
  /** Nothing is delivered before {@link Consumption.wake} is first called, or an event is added. */
  consume(consumer: Consumer): Consumption;
  /** Resolves when the events that are next in line are in memory and on disk, so that waking delivers them. */
  settled(): Promise<void>;
  /** Removes it with all that it holds. `dispose` only closes it. */
  destroy(): void;
}
