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
  // A row that has a lane is work still to do, from `due` on. A `note` is JSON.
  `CREATE TABLE alerts (
     position INTEGER PRIMARY KEY, business TEXT NOT NULL, id TEXT NOT NULL, subscription TEXT NOT NULL, key TEXT NOT NULL,
     time REAL NOT NULL, state TEXT NOT NULL, closedAt REAL, closedBy TEXT, notified INTEGER NOT NULL DEFAULT 0,
     escalated REAL NOT NULL DEFAULT 0, note TEXT NOT NULL
   );
   CREATE INDEX alerts_by_business ON alerts (business);
   CREATE INDEX alerts_by_id ON alerts (id);
   CREATE INDEX alerts_by_key ON alerts (subscription, key);
   CREATE INDEX alerts_open ON alerts (business) WHERE state = 'open';
   CREATE TABLE jobs (
     position INTEGER PRIMARY KEY, lane TEXT NOT NULL, due REAL NOT NULL, alert INTEGER, note TEXT NOT NULL
   );
   CREATE INDEX jobs_by_lane ON jobs (lane, due, position);
   CREATE INDEX jobs_by_alert ON jobs (alert) WHERE alert IS NOT NULL;
   CREATE TABLE deliveries (
     position INTEGER PRIMARY KEY, business TEXT NOT NULL, recipient TEXT NOT NULL, subscription TEXT, alert INTEGER,
     time REAL NOT NULL, state TEXT NOT NULL, channel TEXT NOT NULL, lane TEXT, due REAL, reference TEXT,
     count INTEGER NOT NULL DEFAULT 1, more TEXT NOT NULL DEFAULT '', lastAlert INTEGER, last TEXT, note TEXT NOT NULL
   );
   CREATE INDEX deliveries_by_lane ON deliveries (lane, due, position) WHERE lane IS NOT NULL;
   CREATE INDEX deliveries_by_business ON deliveries (business);
   CREATE INDEX deliveries_by_recipient ON deliveries (recipient);
   CREATE INDEX deliveries_by_reference ON deliveries (reference) WHERE reference IS NOT NULL;
   CREATE INDEX deliveries_dead ON deliveries (business) WHERE state = 'dead';`,
  // The audit log holds no addresses from here on. Stopped addresses are known by their digests: see `people/business.ts`,
  // after which the wiper clears their old keys away.
  `UPDATE entries SET head = json_replace(head, '$.note.input', (
     SELECT json_group_object(key, iif(
       key IN ('to', 'url') OR (key IN ('id', 'recipient', 'add', 'remove') AND value GLOB '*[@+]*'),
       json('"(hidden)"'), head -> fullkey
     )) FROM json_each(head, '$.note.input')
   )) WHERE log = (SELECT id FROM logs WHERE name = 'audit');
   INSERT OR IGNORE INTO documents SELECT 'wiper', '"owed"', 'true' FROM documents WHERE collection GLOB 'business/*/stop' LIMIT 1;
   -- What an older match was made from is known only by its events, and by theirs. With none it may be anything.
   ALTER TABLE alerts ADD COLUMN provenance TEXT NOT NULL DEFAULT '["#"]';
   ALTER TABLE alerts ADD COLUMN sharedOn TEXT;
   ALTER TABLE deliveries ADD COLUMN provenance TEXT NOT NULL DEFAULT '["#"]';
   UPDATE alerts SET provenance = (
     SELECT json_group_array(DISTINCT atom) FROM json_tree(note, '$.match.events')
     WHERE key = 'topic' AND type = 'text' AND path GLOB '*.events[[]*]'
   ) WHERE json_array_length(note, '$.match.events') > 0;
   UPDATE deliveries SET provenance = alerts.provenance FROM alerts WHERE alerts.position = deliveries.alert;`,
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

export function migrate(database: DatabaseSyncInstance, from: number): void {
  if (from === FORMAT_VERSION) return;
  try {
    database.exec(`BEGIN; ${MIGRATIONS.slice(from).join('\n')} PRAGMA user_version = ${FORMAT_VERSION}; COMMIT;`);
  } finally {
    if (database.isTransaction) database.exec('ROLLBACK');
  }
  try {
    if (from > 0 && from < FIRST_TO_ZERO) database.exec('VACUUM');
  } catch {
    // It needs room for a copy of the database, and a lack of that must not keep the broker from starting.
  }
}
