import type { Data, Storage, TocsinError, TocsinEvent } from '../../../sdk/internal.ts';
import type { LogQuery, LogWrite } from '../blocks/protocol.ts';

export type Cell = string | number | null;

export interface LogEntry {
  readonly position: number;
  readonly event?: TocsinEvent | undefined;
  readonly note?: Data | undefined;
  /** From then on {@link Store.expire} removes it. */
  readonly expires?: number | undefined;
}

/** `bytes` is the sum of the events' sizes. */
export interface LogSize {
  count: number;
  bytes: number;
}

export interface LogRange {
  after?: number;
  before?: number;
  newestFirst?: boolean;
  /** It stops at whichever of these comes first, but gives at least one entry if there is one. */
  maxCount: number;
  maxBytes: number;
}

/**
 * All that the broker keeps: documents, the event log, other logs by position, and the tables of features. A write to any is
 * queued, and all the writes of one turn of the event loop commit together. Writes that the disk refuses stay
 * queued, in order, and are tried again: what is in memory never runs ahead of a write that was given up.
 */
export interface Store extends Storage {
  /** Rises with each write that is queued, which tells a caller whether what it did needs the disk. */
  readonly writes: number;
  /** Set while the disk refuses writes. */
  readonly failure: TocsinError | undefined;
  /** In a cluster: another node may have taken over, as after a freeze. Nothing that cannot be undone is begun meanwhile. */
  readonly isInDoubt: boolean;
  /** No write waits for the disk. */
  readonly isSaved: boolean;
  /** Calls back, in order, once all that is queued is on disk, however long that takes. At once if nothing is. */
  whenSaved(callback: () => void): void;
  /** While what is written need not go to the disk at once. */
  readonly isAtLeisure: boolean;
  /** Counts as a write. Calls back once, just before what is queued goes to the disk, and what that writes goes too. */
  beforeCommit(callback: () => void): void;
  /** Calls back just before each commit that has writes, and what that writes goes too. */
  beforeEachCommit(callback: () => void): void;
  /** For the event log alone. */
  writeEvents(write: LogWrite): void;
  queryEvents<Answer>(query: LogQuery): Promise<Answer>;
  append(log: string, entry: LogEntry): void;
  remove(log: string, position: number): void;
  /** Removes the entries up to and at a position; without one, the whole log. */
  truncate(log: string, through?: number): void;
  read(log: string, range: LogRange): Promise<LogEntry[]>;
  /** Removes the entries after a position that have expired, and gives how much that was. */
  expire(log: string, now: number, after?: number): Promise<LogSize>;
  /** Removes the oldest entries until the log has at most so many bytes. */
  shrink(log: string, maxBytes: number): void;
  /** The logs whose names begin so. */
  sizes(prefix: string): Promise<Map<string, LogSize>>;
  /** Queues a statement on a feature's own tables. It must not be able to fail, since a write is never given up. */
  run(sql: string, ...parameters: Cell[]): void;
  /** Says that this turn removes a secret or an address, of which no copy may stay in the files. */
  wipe(): void;
  /** The rows that a statement gives, once the writes before it have been made. */
  select<Row>(sql: string, ...parameters: Cell[]): Promise<Row[]>;
  close(): Promise<void>;
}

/** The same storage, with collections that no other prefix can reach. */
export function storageWithin(storage: Storage, prefix: string): Storage {
  return {
    list: (collection) => storage.list(prefix + collection),
    put: (collection, key, value) => storage.put(prefix + collection, key, value),
    delete: (collection, key) => storage.delete(prefix + collection, key),
    clear: (collection) => storage.clear(prefix + collection),
    saved: () => storage.saved(),
  };
}
