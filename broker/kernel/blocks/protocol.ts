/** What the event log asks of the SQLite thread. */
import type { Block } from './block.ts';
import type { Retention } from './retention.ts';

export interface EventRange {
  /** Topic filters. Without any, every topic. */
  topics?: readonly string[] | undefined;
  /** Sequence numbers. */
  after?: number | undefined;
  before?: number | undefined;
  /** Epoch milliseconds: at or after `from`, and before `to`. */
  from?: number | undefined;
  to?: number | undefined;
  /** `from` and `to` go by when events came, and not by the time that their publishers gave. */
  byArrival?: boolean;
  newestFirst?: boolean;
  /** Only events that have this text in their envelope or their body. */
  containing?: string | undefined;
  /** Also what is past its age, but still there. */
  includesAged?: boolean;
}

export interface Page {
  /** In the order that was asked for. */
  block: Block;
  /** The `after`, or the `before`, with which to read on. Absent at the end. */
  next?: number | undefined;
}

/** Events on `topic` between these sequence numbers may be missing. Those that were trimmed have 0 as `first`. */
export interface Gap {
  /** A topic or a filter, or empty for every topic. */
  topic: string;
  first: number;
  last: number;
  /** When the first and the last of them came. */
  since: number;
  until: number;
}

/** What is kept under one rule. */
export interface Usage {
  topic: string;
  count: number;
  bytes: number;
  /** The rule's, or less on a small disk. */
  maxBytes: number;
  /** When its oldest event came. */
  oldest: number | undefined;
}

/** A mark whose body is a JSON list of stored documents, as they are at this point of the batch. */
export interface Copy {
  topic: string;
  sequence: number;
  arrival: number;
  envelope: string;
  /** Without a key, all of a collection. */
  documents: [collection: string, key?: string][];
}

/** `needed` is the first sequence number that a recovery would read, if any. */
export type LogWrite =
  | [kind: 'events', block: Block, needed: number | null]
  /** Events in order, of which none is newer than any that is still to come. */
  | [kind: 'fill', block: Block]
  | [kind: 'copy', copy: Copy]
  | [kind: 'retain', retention: Retention]
  | [kind: 'erase', filter: string, through: number]
  | [kind: 'gap', gap: Gap]
  /** Without `now`, nothing is trimmed for its age. */
  | [kind: 'upkeep', now: number | null, needed: number | null];

export type LogQuery =
  | [kind: 'page', range: EventRange, maxCount: number, now: number]
  /** With a sequence number, each topic's own that end after it. */
  | [kind: 'gaps', topics: readonly string[] | undefined | number]
  | [kind: 'usage'];

export const LOG_WRITES: ReadonlySet<string> = new Set(['events', 'fill', 'copy', 'retain', 'erase', 'gap', 'upkeep']);
