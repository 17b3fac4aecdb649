import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { OfflineStore } from '../publisher/state-store.ts';

/** One SQLite file. The system lets go of its lock when the program dies, however it dies. */
export async function openSqliteStore(path: string): Promise<OfflineStore> {
  const { DatabaseSync } = await import('@photostructure/sqlite');
  mkdirSync(dirname(path), { recursive: true });
  const database = new DatabaseSync(path);
  try {
    database.exec(`PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
      BEGIN EXCLUSIVE; CREATE TABLE IF NOT EXISTS ledger (key TEXT PRIMARY KEY, value TEXT NOT NULL); COMMIT`);
  } catch (error) {
    database.close();
    throw /locked/.test(String(error)) ? new Error('another client has it open') : error;
  }
  const put = database.prepare('INSERT OR REPLACE INTO ledger VALUES (?, ?)');
  const remove = database.prepare('DELETE FROM ledger WHERE key = ?');
  return {
    load() {
      const rows = database.prepare('SELECT key, value FROM ledger').all() as { key: string; value: string }[];
      return new Map(rows.map(({ key, value }) => [key, value]));
    },
    write(changes) {
      database.exec('BEGIN');
      try {
        for (const [key, value] of changes) void (value === undefined ? remove.run(key) : put.run(key, value));
        database.exec('COMMIT');
      } finally {
        if (database.isTransaction) database.exec('ROLLBACK');
      }
    },
    close() {
      // Closing alone keeps the lock until the statements have been collected. It goes at the first read after this.
      database.exec('PRAGMA journal_mode = DELETE; PRAGMA locking_mode = NORMAL; SELECT 1 FROM ledger LIMIT 1');
      database.close();
    },
  };
}
