import { existsSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from '@photostructure/sqlite';
import { filterCovers } from '../../../engine/language/topic.ts';
import { BlockStore } from '../blocks/block-store.ts';
import { LOG_WRITES, type LogWrite } from '../blocks/protocol.ts';
import type { Parameter } from '../blocks/tables.ts';
import type { Query, Row, Write } from './batch.ts';
import { erase, type Erasure } from './erasure.ts';
import { migrate, readVersion, type Schema } from './format.ts';
import type { LogRange, LogSize } from './store.ts';
import { BUSY_TIMEOUT, Wiper } from './wiper.ts';

type Log = LogSize & { id: number };

/** Tables up to this size are written anew with the removal, or a little later. That holds up writes, so larger ones wait for a stop. */
const REWRITTEN = { wipe: 2 ** 20, rewrite: 32 * 2 ** 20 };
const ENTRY_WRITES = new Set<Write[0]>(['append', 'remove', 'truncate', 'shrink']);
const PAGE_SIZE = 16_384;
/** The file gives back its free pages beyond so many, and no more than that at once. */
const SPARE_PAGES = 2048;

const isForEventLog = (write: Write): write is LogWrite => LOG_WRITES.has(write[0]);

/** The system lets go of a file lock when its process dies, however it dies, so none is ever left behind. */
export function lockFolder(folder: string): DatabaseSyncInstance {
  const lock = new DatabaseSync(join(folder, 'lock'));
  try {
    lock.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE');
    return lock;
  } catch (error) {
    lock.close();
    if (!/locked|busy/i.test((error as Error).message)) throw error;
    throw new Error('another Tocsin is using it. Stop that one, or choose another folder with --data', {
      cause: error,
    });
  }
}

/** The SQLite side of the store. It blocks, so it runs on a thread of its own. */
export class Database {
  private readonly lock: DatabaseSyncInstance;
  private readonly sqlite: DatabaseSyncInstance;
  private readonly wiper: Wiper;
  private readonly events: BlockStore;
  private readonly statements = new Map<string, StatementSyncInstance>();
  /** The logs that the open transaction has touched, with their new sizes. */
  private readonly touched = new Map<string, Log>();

  constructor(folder: string, schemas: readonly Schema[]) {
    this.lock = lockFolder(folder);
    try {
      const file = join(folder, 'tocsin.db');
      // It holds secrets, and a folder that was made beforehand may be open to others. SQLite gives its log the same mode.
      if (!existsSync(file)) writeFileSync(file, '', { mode: 0o600 });
      this.sqlite = new DatabaseSync(file);
      const version = readVersion(this.sqlite);
      // FULL: a commit returns only when the disk has it, which is what an acknowledgement promises.
      // On macOS that takes fullfsync, since a plain one stops at the drive's cache.
      this.sqlite.exec(`PRAGMA page_size = ${PAGE_SIZE}; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;
        PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON;
        PRAGMA journal_size_limit = 67108864; PRAGMA busy_timeout = ${BUSY_TIMEOUT}; PRAGMA secure_delete = ON`);
      this.sqlite.function('erase', (note: string, erasure: string) => erase(note, JSON.parse(erasure) as Erasure));
      this.sqlite.function('covers', (wide: string, narrow: string) => Number(filterCovers(wide, narrow)));
      migrate(this.sqlite, version, schemas);
      this.events = new BlockStore({ run: this.run.bind(this), all: this.all.bind(this) }, () => {
        const { bavail, bsize } = statfsSync(folder);
        return bavail * bsize + this.freePages * PAGE_SIZE;
      });
      this.wiper = new Wiper(this.sqlite, {
        documents: 'value',
        ...Object.fromEntries(schemas.flatMap(({ secretTables }) => Object.entries(secretTables))),
      });
    } catch (error) {
      this.close();
      throw error;
    }
  }

  write(writes: Write[], bodies: Uint8Array): void {
    let offset = 0;
    this.inTransaction(() => {
      // The logs share no table with the rest, so the order between the two does not matter.
      this.withoutZeroing(() => {
        for (const write of writes) {
          if (write[0] === 'append') this.append(write, bodies.subarray(offset, (offset += write[5])));
          else if (ENTRY_WRITES.has(write[0])) this.change(write);
        }
      });
      for (const write of writes) {
        if (isForEventLog(write)) this.events.write(write);
        else if (write[0] !== 'append' && !ENTRY_WRITES.has(write[0])) this.change(write);
      }
      if (writes.some(isForEventLog)) this.withoutZeroing(() => this.events.finish());
      if (writes.some(([kind]) => kind === 'upkeep') && this.freePages > SPARE_PAGES)
        this.sqlite.exec(`PRAGMA incremental_vacuum(${Math.min(SPARE_PAGES, this.freePages - SPARE_PAGES)})`);
    });
  }

  /** After these writes have been committed. */
  wipe(writes: Write[]): void {
    try {
      for (const [kind] of writes) if (kind === 'wipe' || kind === 'rewrite') this.wiper.rewrite(REWRITTEN[kind]);
    } finally {
      this.wiper.emptyLog();
    }
  }

  /** However long it takes. */
  wipeAll(): void {
    this.wiper.rewrite(Infinity);
    this.wiper.emptyLog();
  }

  query(query: Query): unknown {
    switch (query[0]) {
      case 'page':
      case 'gaps':
      case 'usage':
        return this.events.query(query);
      case 'list':
        return this.all<{ key: string; value: string }>(
          'SELECT key, value FROM documents WHERE collection = ?',
          query[1],
        ).map(({ key, value }) => [key, value]);
      case 'read':
        return this.read(query[1], query[2]);
      case 'expire':
        return this.inTransaction(() =>
          this.withoutZeroing(() => this.removeWhere(query[1], 'expires <= ? AND +position > ?', query[2], query[3])),
        );
      case 'select':
        return this.select(query[1], query[2]);
      case 'sizes':
        return this.all<LogSize & { name: string }>(
          'SELECT name, count, bytes FROM logs WHERE instr(name, ?) = 1',
          query[1],
        ).map(({ name, count, bytes }) => [name, { count, bytes }]);
    }
  }

  close(): void {
    this.statements.clear();
    (this.sqlite as DatabaseSyncInstance | undefined)?.close();
    this.lock.close();
  }

  private get freePages(): number {
    return this.all<{ freelist_count: number }>('PRAGMA freelist_count')[0]!.freelist_count;
  }

  private statement(sql: string): StatementSyncInstance {
    let statement = this.statements.get(sql);
    if (!statement) this.statements.set(sql, (statement = this.sqlite.prepare(sql)));
    return statement;
  }

  private run(sql: string, ...parameters: Parameter[]): void {
    this.statement(sql).run(...parameters);
  }

  private all<T>(sql: string, ...parameters: Parameter[]): T[] {
    return this.statement(sql).all(...parameters) as T[];
  }

  private select(sql: string, parameters: Parameter[]): unknown[] {
    try {
      return this.all(sql, ...parameters);
    } catch (error) {
      this.statements.delete(sql);
      throw error;
    }
  }

  /** To zero each event that leaves a queue would write it to the disk a second time. */
  private withoutZeroing<T>(work: () => T): T {
    this.sqlite.exec('PRAGMA secure_delete = OFF');
    try {
      return work();
    } finally {
      this.sqlite.exec('PRAGMA secure_delete = ON');
    }
  }

  private inTransaction<T>(work: () => T): T {
    try {
      this.run('BEGIN');
      const result = work();
      for (const { id, count, bytes } of this.touched.values()) {
        if (count === 0) this.run('DELETE FROM logs WHERE id = ?', id);
        else this.run('UPDATE logs SET count = ?, bytes = ? WHERE id = ?', count, bytes, id);
      }
      this.run('COMMIT');
      return result;
    } catch (error) {
      // A statement that failed reports its error again when it is next used.
      this.statements.clear();
      this.events.reset();
      if (this.sqlite.isTransaction) this.sqlite.exec('ROLLBACK');
      throw error;
    } finally {
      this.touched.clear();
    }
  }

  private findLog(name: string): Log | undefined {
    return this.touched.get(name) ?? this.all<Log>('SELECT id, count, bytes FROM logs WHERE name = ?', name)[0];
  }

  private append([, name, position, expires, head, , size]: Write & { 0: 'append' }, body: Uint8Array): void {
    const log =
      this.findLog(name) ??
      this.all<Log>('INSERT INTO logs VALUES (NULL, ?, 0, 0) RETURNING id, count, bytes', name)[0]!;
    this.touched.set(name, log);
    this.run(
      'INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)',
      log.id,
      position,
      expires,
      size,
      head,
      body.length ? body : null,
    );
    log.count++;
    log.bytes += size;
  }

  private change(write: Write): void {
    switch (write[0]) {
      case 'put':
        return this.run('INSERT OR REPLACE INTO documents VALUES (?, ?, ?)', write[1], write[2], write[3]);
      case 'delete':
        return this.run('DELETE FROM documents WHERE collection = ? AND key = ?', write[1], write[2]);
      case 'clear':
        return this.run('DELETE FROM documents WHERE collection = ?', write[1]);
      case 'remove':
        return void this.removeWhere(write[1], 'position = ?', write[2]);
      case 'truncate':
        return void this.removeWhere(write[1], 'position <= ?', write[2]);
      case 'run':
        return write[2].forEach((parameters) => this.run(write[1], ...parameters));
      case 'shrink':
        return this.shrink(write[1], write[2]);
      case 'wipe':
        return this.wiper.owe();
      default:
        // A rewrite has a transaction of its own, after this one.
        return;
    }
  }

  private removeWhere(name: string, where: string, ...parameters: number[]): LogSize {
    const log = this.findLog(name);
    if (!log) return { count: 0, bytes: 0 };
    const from = `FROM entries WHERE log = ? AND ${where}`;
    const size = this.all<LogSize>(`SELECT count(*) AS count, total(size) AS bytes ${from}`, log.id, ...parameters)[0]!;
    if (size.count) {
      this.run(`DELETE ${from}`, log.id, ...parameters);
      this.touched.set(name, { id: log.id, count: log.count - size.count, bytes: log.bytes - size.bytes });
    }
    return { count: size.count, bytes: size.bytes };
  }

  private shrink(name: string, maxBytes: number): void {
    const sql = 'SELECT position, size AS bytes FROM entries WHERE log = ? ORDER BY position LIMIT 1000';
    for (let log; (log = this.findLog(name)) && log.bytes > maxBytes;) {
      let excess = log.bytes - maxBytes;
      const oldest = this.all<{ position: number; bytes: number }>(sql, log.id);
      const last = oldest.find(({ bytes }) => (excess -= bytes) <= 0) ?? oldest.at(-1)!;
      this.removeWhere(name, 'position <= ?', last.position);
    }
  }

  private read(
    name: string,
    { after = 0, before = Number.MAX_SAFE_INTEGER, newestFirst, maxCount, maxBytes }: LogRange,
  ): Row[] {
    const id = this.findLog(name)?.id;
    if (id === undefined) return [];
    const range = `FROM entries WHERE log = ? AND position > ? AND position < ? ORDER BY position ${newestFirst ? 'DESC' : ''} LIMIT ?`;
    // The sizes first, which SQLite reads without the bodies.
    const lengths = this.all<{ bytes: number }>(`SELECT size AS bytes ${range}`, id, after, before, maxCount);
    let room = maxBytes;
    const count = lengths.findIndex(({ bytes }) => (room -= bytes) <= 0) + 1 || lengths.length;
    return this.all<Row>(`SELECT position, expires, head, body ${range}`, id, after, before, count);
  }
}
