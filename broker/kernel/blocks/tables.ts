/** The event log's tables, and what all their users share. */
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { BlockReader } from './block.ts';

/**
 * Each commit adds a row to the `tail`. When that has grown, it is sealed as a segment: its events are sorted by stream and
 * topic, and compressed in `blocks`. A segment is named by its last sequence number, and no two overlap.
 */
export const LOG_TABLES = `
  CREATE TABLE log_tail (
    id INTEGER PRIMARY KEY, first INTEGER NOT NULL, last INTEGER NOT NULL, arrived REAL NOT NULL,
    total INTEGER NOT NULL, topics TEXT NOT NULL, data BLOB NOT NULL
  );
  CREATE TABLE log_streams (
    id INTEGER PRIMARY KEY, rule TEXT NOT NULL, family TEXT NOT NULL, tier INTEGER NOT NULL,
    count INTEGER NOT NULL, bytes INTEGER NOT NULL, UNIQUE (rule, family, tier)
  );
  CREATE TABLE log_blocks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, stream INTEGER NOT NULL, segment INTEGER NOT NULL,
    first INTEGER NOT NULL, last INTEGER NOT NULL, earliest REAL NOT NULL, latest REAL NOT NULL,
    began REAL NOT NULL, arrived REAL NOT NULL, low TEXT NOT NULL, high TEXT NOT NULL,
    count INTEGER NOT NULL, size INTEGER NOT NULL, bytes INTEGER NOT NULL
  );
  CREATE INDEX log_blocks_by_segment ON log_blocks (segment);
  CREATE INDEX log_blocks_by_stream ON log_blocks (stream, segment);
  CREATE TABLE log_data (id INTEGER PRIMARY KEY, topics BLOB NOT NULL, data BLOB NOT NULL);
  CREATE TABLE log_gaps (
    key TEXT NOT NULL, topic TEXT NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL,
    since REAL NOT NULL, until REAL NOT NULL, PRIMARY KEY (key, topic, first)
  ) WITHOUT ROWID;
  CREATE TABLE log_chores (
    id INTEGER PRIMARY KEY, filter TEXT NOT NULL, erases_through INTEGER NOT NULL, done INTEGER NOT NULL, last INTEGER NOT NULL
  );
  CREATE TABLE log_retention (id INTEGER PRIMARY KEY, json TEXT NOT NULL);`;

export type Parameter = string | number | Uint8Array | null;

export interface Sql {
  run(sql: string, ...parameters: Parameter[]): void;
  all<Row>(sql: string, ...parameters: Parameter[]): Row[];
}

export interface BlockRow {
  id: number;
  stream: number;
  segment: number;
  /** Sequence numbers. */
  first: number;
  last: number;
  /** When its first and its last event came. */
  began: number;
  arrived: number;
  count: number;
  /** Before and after compression. */
  size: number;
  bytes: number;
}

export interface StreamRow {
  id: number;
  rule: string;
  family: string;
  tier: number;
  bytes: number;
}

/** Brotli's quality 1 is both quicker and smaller than deflate's quickest, on JSON. */
const PARAMS = { [constants.BROTLI_PARAM_QUALITY]: 1, [constants.BROTLI_PARAM_LGWIN]: 18 };

export const compress = (bytes: Uint8Array | string): Uint8Array => brotliCompressSync(bytes, { params: PARAMS });

export function topicsOf(sql: Sql, { id }: BlockRow): string[] {
  const { topics } = sql.all<{ topics: Uint8Array }>('SELECT topics FROM log_data WHERE id = ?', id)[0]!;
  return JSON.parse(brotliDecompressSync(topics).toString()) as string[];
}

export function openBlock(sql: Sql, row: BlockRow, topics = topicsOf(sql, row)): BlockReader {
  const { data } = sql.all<{ data: Uint8Array }>('SELECT data FROM log_data WHERE id = ?', row.id)[0]!;
  const { buffer, byteOffset, length } = brotliDecompressSync(data, { chunkSize: row.size + constants.Z_MIN_CHUNK });
  return new BlockReader({ topics, bytes: new Uint8Array(buffer, byteOffset, length) });
}

export function openTail(sql: Sql, after = 0, before = Number.MAX_SAFE_INTEGER): BlockReader[] {
  const query = 'SELECT topics, data FROM log_tail WHERE last > ? AND first < ? ORDER BY id';
  return sql
    .all<{ topics: string; data: Uint8Array }>(query, after, before)
    .map(({ topics, data }) => new BlockReader({ topics: JSON.parse(topics) as string[], bytes: data }));
}

export function deleteBlock(sql: Sql, { id, stream, count, bytes }: BlockRow): void {
  sql.run('DELETE FROM log_blocks WHERE id = ?', id);
  sql.run('DELETE FROM log_data WHERE id = ?', id);
  sql.run('UPDATE log_streams SET count = count - ?, bytes = bytes - ? WHERE id = ?', count, bytes, stream);
  sql.run('DELETE FROM log_streams WHERE id = ? AND count = 0', stream);
}

/** JavaScript and SQLite order text alike only below the surrogates, so a block's `low` and `high` stop there. */
export const sortKey = (topic: string): string => topic.replace(/[\uD7FF-\uFFFF][^]*/, '\uD7FF');

/** The least and the greatest key that a topic under these filters can have. */
export function boundsOf(filters: readonly string[] | undefined): [low: string, high: string] {
  const bounds = (filters ?? ['#']).flatMap((filter) => {
    const prefix = filter.replace(/(^|\/)(\+|#$)[^]*/, '');
    return [sortKey(prefix), prefix === filter ? sortKey(prefix) : `${sortKey(prefix)}\uE000`];
  });
  return [bounds.reduce((a, b) => (a < b ? a : b), '\uE000'), bounds.reduce((a, b) => (a > b ? a : b), '')];
}
