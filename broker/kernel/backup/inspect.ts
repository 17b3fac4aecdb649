import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite';
import { checkVersion } from '../store/format.ts';

/** Reads a database that a broker may be writing at the same time, and changes nothing in it. */
export class Inspection {
  constructor(private readonly database: DatabaseSyncInstance) {}

  /** Throws a `RangeError` if a later release wrote it. */
  version(): number {
    return checkVersion(this.select<[number]>('user_version', 'pragma_user_version')[0]![0]);
  }

  /** Reads every page, and throws the first fault that it finds. */
  checkIntegrity(): void {
    const [verdict] = this.select<[string]>('integrity_check', 'pragma_integrity_check LIMIT 1')[0]!;
    if (verdict !== 'ok') throw new Error(verdict.split('\n').find((line) => !line.startsWith('***')));
  }

  list<T>(collection: string): Map<string, T> {
    const rows = this.select<[string, string]>('key, value', `documents WHERE collection = ${literal(collection)}`);
    return new Map(rows.map(([key, value]) => [key, JSON.parse(value) as T]));
  }

  /** In one read transaction, so the copy is of one moment, and the broker's writes do not wait for it. */
  copyTo(file: string): void {
    this.database.exec(`VACUUM INTO ${literal(file)}`);
  }

  /** With no prepared statement, which would hold the file open until it is collected. Windows moves no open file. */
  private select<Row extends unknown[]>(columns: string, from: string): Row[] {
    const rows: Row[] = [];
    this.database.function('take', { varargs: true }, (...row: unknown[]) => rows.push(row as Row));
    this.database.exec(`SELECT take(${columns}) FROM ${from}`);
    return rows;
  }
}

const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;

export function inspect<T>(file: string, use: (inspection: Inspection) => T): T {
  const database = new DatabaseSync(file, { readOnly: true });
  try {
    database.exec('PRAGMA busy_timeout = 5000');
    return use(new Inspection(database));
  } finally {
    database.close();
  }
}
