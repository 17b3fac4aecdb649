import type { DatabaseSyncInstance } from '@photostructure/sqlite';

/** Step n makes format version n + 1 out of version n. A step that was released is never changed. */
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
];

export const FORMAT_VERSION = MIGRATIONS.length;

/** Throws, having changed nothing, if a later release wrote the database. */
export function readVersion(database: DatabaseSyncInstance): number {
  const { user_version: version } = database.prepare('PRAGMA user_version').get() as { user_version: number };
  if (version <= FORMAT_VERSION) return version;
  throw new Error(
    `it has format version ${version}, and this Tocsin reads up to ${FORMAT_VERSION}. Use a newer Tocsin`,
  );
}

export function migrate(database: DatabaseSyncInstance, from: number): void {
  if (from === FORMAT_VERSION) return;
  database.exec(`BEGIN; ${MIGRATIONS.slice(from).join('\n')} PRAGMA user_version = ${FORMAT_VERSION}; COMMIT;`);
}
