/** What passes between the broker and its SQLite thread. */
import type { Signal, TocsinError } from '../../../sdk/internal.ts';
import type { LogQuery, LogWrite } from '../blocks/protocol.ts';
import type { Cell, LogRange } from './store.ts';

export type Write =
  | LogWrite
  | [kind: 'put', collection: string, key: string, json: string]
  | [kind: 'delete', collection: string, key: string]
  | [kind: 'clear', collection: string]
  /** The body is the next `length` bytes of the batch's `bodies`. */
  | [kind: 'append', log: string, position: number, expires: number | null, head: string, length: number, size: number]
  | [kind: 'remove', log: string, position: number]
  | [kind: 'truncate', log: string, through: number]
  | [kind: 'shrink', log: string, maxBytes: number]
  /** Something secret is removed. A `rewrite` is for tables that were too large to be written anew at once. */
  | [kind: 'wipe' | 'rewrite']
  /** One statement, once for each list of parameters. */
  | [kind: 'run', sql: string, rows: Cell[][]];

export type Query =
  | LogQuery
  | [kind: 'list', collection: string]
  | [kind: 'read', log: string, range: LogRange]
  | [kind: 'expire', log: string, now: number, after: number]
  | [kind: 'sizes', prefix: string]
  | [kind: 'select', sql: string, parameters: Cell[]];

export interface Row {
  position: number;
  expires: number | null;
  head: string;
  body: Uint8Array | null;
}

/** The writes commit as one transaction, and then the queries run, whether or not it failed. */
export interface Batch {
  writes: Write[];
  bodies: Uint8Array;
  queries: Query[];
  close: boolean;
}

/** Also the first message, which says whether the database could be opened. */
export interface Reply {
  error?: string;
  /** The writes are safe, but what they removed could not be cleared from the files. */
  wipeError?: string | undefined;
  answers: { value?: unknown; error?: string }[];
}

/** Where a store's batches go: to SQLite, or by way of a cluster's stream. */
export interface Disk {
  /** Rejects only if it is gone for good. */
  commit(batch: Batch): Promise<Reply>;
  /** Set while it cannot tell what will become of a write. It keeps trying, so the store does not. */
  readonly failure?: TocsinError | undefined;
  readonly isInDoubt?: boolean;
  /** Emitted when a failure begins. */
  readonly stalled?: Signal<TocsinError>;
}
