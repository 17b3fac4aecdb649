import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import type { Schema } from './format.ts';

export const BUSY_TIMEOUT = 5000;

const ROW_OVERHEAD = 100;
/** It is stored, so that a crash does not forget it. */
const OWED = "FROM documents WHERE collection = 'wiper' AND key = '\"owed\"'";

/**
 * Clears the files of what has been removed. `secure_delete` zeroes a row where it lies, and leaves two kinds of copy:
 * earlier versions of its page in the write-ahead log, and what stayed in a page's free space when the tree was rebalanced.
 */
export class Wiper {
  /** A crash may have come between a removal and its checkpoint. */
  private isLogStale = true;

  /** @param tables Those that can hold a secret, with the column that makes a row large. The logs hold events. */
  constructor(
    private readonly sqlite: DatabaseSyncInstance,
    private readonly tables: Schema['secretTables'],
  ) {}

  /** Within the transaction that removes something. */
  owe(): void {
    this.sqlite.exec(`INSERT OR IGNORE INTO documents VALUES ('wiper', '"owed"', 'true')`);
    this.isLogStale = true;
  }

  /** Writes the tables anew, which zeroes all their old pages, unless they hold more than so many bytes. */
  rewrite(maxBytes: number): void {
    const { sqlite } = this;
    if (!sqlite.prepare(`SELECT 1 ${OWED}`).all().length || !this.fits(maxBytes)) return;
    const steps = Object.keys(this.tables).map(
      (table) => `CREATE TABLE rewritten AS SELECT * FROM ${table}; DELETE FROM ${table};
        INSERT INTO ${table} SELECT * FROM rewritten; DROP TABLE rewritten;`,
    );
    try {
      sqlite.exec(`BEGIN; DELETE ${OWED}; ${steps.join('\n')} COMMIT`);
      this.isLogStale = true;
    } finally {
      if (sqlite.isTransaction) sqlite.exec('ROLLBACK');
    }
  }

  /** A backup that is reading keeps the log in use. Writes must not wait for it, so this is tried again after each. */
  emptyLog(): void {
    const { sqlite } = this;
    if (!this.isLogStale) return;
    sqlite.exec('PRAGMA busy_timeout = 0');
    try {
      const [{ busy }] = sqlite.prepare('PRAGMA wal_checkpoint(TRUNCATE)').all() as [{ busy: number }];
      this.isLogStale = busy !== 0;
    } finally {
      sqlite.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT}`);
    }
  }

  /** Reads no more rows than could fit. */
  private fits(maxBytes: number): boolean {
    if (maxBytes === Infinity) return true;
    const sizes = Object.entries(this.tables).map(
      ([table, column]) => `SELECT octet_length(${column}) + ${ROW_OVERHEAD} AS size FROM ${table}`,
    );
    const sql = `SELECT total(size) AS bytes FROM (${sizes.join(' UNION ALL ')} LIMIT ${Math.ceil(maxBytes / ROW_OVERHEAD)})`;
    const [{ bytes }] = this.sqlite.prepare(sql).all() as [{ bytes: number }];
    return bytes < maxBytes;
  }
}
