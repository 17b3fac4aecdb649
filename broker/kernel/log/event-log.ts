import type { Data, TocsinEvent } from '../../../sdk/internal.ts';
import type { Copy, EventRange, Gap, Usage } from '../blocks/protocol.ts';
import type { Retention, Rule } from '../blocks/retention.ts';

/** A moment of the broker: the last sequence number that it had given, and its time. */
export interface Position {
  sequence: number;
  time: number;
}

export interface EventPage {
  events: Iterable<TocsinEvent>;
  /** The `after`, or newest first the `before`, with which to read on. Absent at the end. */
  next: number | undefined;
}

/** A note of the broker's own, in its place among the events. It is read back as an event, with `note` as `native`. */
export interface Mark extends Position {
  topic: string;
  note: Data;
  /** Its body, or the stored documents of which that is a list. */
  content?: string | Copy['documents'];
}

/**
 * The one ordered record of events. What is appended reaches the disk with the store's next commit, and within a second.
 * Live receivers get each event from memory, so the log is not on their way.
 */
export interface EventLog {
  readonly retention: Retention;
  /** Events that the disk was too slow or too full for, and that no subscription needed. */
  readonly skipped: number;
  /** Publishers outrun what it writes to. */
  readonly isBehind: boolean;
  /** Adds it, if its topic is kept. */
  append(event: TocsinEvent): void;
  /** Adds it in any case, unless it has just been, and commits it with this turn. */
  commit(event: TocsinEvent): void;
  /** The same, for one that a recovery needs. From it on nothing is trimmed. */
  require(event: TocsinEvent): void;
  /** No recovery needs what was required so far. Nothing is trimmed until this is first called. */
  release(): void;
  mark(mark: Mark): void;
  /** Has everything that was appended before the call. A page may be empty, and still not be the last. */
  page(range: EventRange, maxCount: number): Promise<EventPage>;
  /** The first is all that was trimmed, as one. The others are holes, in no order, and may overlap. */
  gaps(topics: readonly string[] | undefined): Promise<[Gap, ...Gap[]]>;
  /** That of the topics with no rule is first. */
  usage(): Promise<Usage[]>;
  retain(rules: Rule[]): void;
  /** Removes all that is there on a topic filter. */
  erase(filter: string, through: number): void;
  /** To be called once a second. While the time is in doubt, nothing is trimmed for its age. */
  beat(count: number, isTimeInDoubt: boolean): void;
}
