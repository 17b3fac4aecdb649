import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import { LOG_TABLES } from '../blocks/tables.ts';

/** What a feature keeps in SQL tables of its own. */
export interface Schema {
  /** By the format version that each makes. A step that was released is never changed. */
  readonly migrations: Readonly<Record<number, string>>;
  /** The tables that can hold a secret, each with the column that makes a row large. */
  readonly secretTables: Readonly<Record<string, string>>;
  /** What a cluster keeps in shards: for each table, SQL that gives a row's name. Null leaves it with the steward, and `*` is for all. */
  readonly shardedBy?: Readonly<Record<string, string>>;
}

/** Step n makes format version n + 1 out of version n. It is empty where only a feature has changed. */
const MIGRATIONS = [
  `CREATE TABLE documents (
     collection TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (collection, key)
   ) WITHOUT ROWID;
   -- The sizes are kept, since counting a long log at each start would read all of it.
   CREATE TABLE logs (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, count INTEGER NOT NULL, bytes INTEGER NOT NULL);
   CREATE TABLE entries (
     log INTEGER NOT NULL, position INTEGER NOT NULL, expires REAL, size INTEGER NOT NULL, head TEXT NOT NULL, body BLOB,
     PRIMARY KEY (log, position)
   );
   CREATE INDEX entries_by_expiry ON entries (log, expires) WHERE expires IS NOT NULL;`,
  '',
  // The audit log holds no addresses from here on.
  `${LOG_TABLES}
   UPDATE entries SET head = json_replace(head, '$.note.input', (
     SELECT json_group_object(key, iif(
       key IN ('to', 'url') OR (key IN ('id', 'recipient', 'add', 'remove') AND value GLOB '*[@+]*'),
       json('"(hidden)"'), head -> fullkey
     )) FROM json_each(head, '$.note.input')
   )) WHERE log = (SELECT id FROM logs WHERE name = 'audit');`,
];

/** Before this one, what was deleted stayed in the file's free space. */
const FIRST_TO_ZERO = 3;

export const FORMAT_VERSION = MIGRATIONS.length;

/** Throws, having changed nothing, if a later release wrote the database. */
export function readVersion(database: DatabaseSyncInstance): number {
  const { user_version: version } = database.prepare('PRAGMA user_version').get() as { user_version: number };
  return checkVersion(version);
}

export function checkVersion(version: number): number {
  if (version <= FORMAT_VERSION) return version;
  throw new RangeError(
    `it has format version ${version}, and this Tocsin reads up to ${FORMAT_VERSION}. Use a newer Tocsin`,
  );
}

export function migrate(database: DatabaseSyncInstance, from: number, schemas: readonly Schema[]): void {
  if (from === FORMAT_VERSION) return;
  const steps = MIGRATIONS.flatMap((own, index) =>
    index < from ? [] : [own, ...schemas.map(({ migrations }) => migrations[index + 1] ?? '')],
  );
  try {
    database.exec(`BEGIN; ${steps.join('\n')} PRAGMA user_version = ${FORMAT_VERSION}; COMMIT;`);
  } finally {
    if (database.isTransaction) database.exec('ROLLBACK');
  }
  try {
    if (from > 0 && from < FIRST_TO_ZERO) database.exec('VACUUM');
  } catch {
    // It needs room for a copy of the database, and a lack of that must not keep the broker from starting.
  }
}
