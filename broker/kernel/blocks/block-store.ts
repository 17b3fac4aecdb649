import { BlockReader, BlockWriter, type Block } from './block.ts';
import { Gaps } from './gaps.ts';
import { PageReader } from './pages.ts';
import type { Copy, LogQuery, LogWrite, Usage } from './protocol.ts';
import { MARKS, ruleFor, type Retention } from './retention.ts';
import { Sealer } from './sealer.ts';
import { openBlock, openTail, type BlockRow, type Sql } from './tables.ts';
import { Trimmer } from './trimmer.ts';

/** The tail is sealed at any of these. */
const TAIL = { bytes: 2 * 2 ** 20, rows: 500, age: 15 * 60_000 };
/** A commit that brings this much is sealed at once, and so is written only once. */
const LARGE_COMMIT = 512 * 1024;
/** A copy of more than this is left without a body. */
const LARGEST_COPY = 128 * 2 ** 20;

const SPARE_COPIES = 4;

const FOR_EVER: Retention = { usual: { topic: '', maxAge: Infinity, maxBytes: Infinity }, rules: [] };

/** The event log's side of the SQLite thread. All that it must remember is in its tables, so a rollback takes all back. */
export class BlockStore {
  private readonly sealer: Sealer;
  private readonly gaps: Gaps;
  private readonly trimmer: Trimmer;
  private known: Retention | undefined;
  /** What the open transaction has brought, and has not yet stored. */
  private fresh: BlockReader[] = [];
  /** Room for blocks that came in shared memory, and how much of it the open transaction uses. */
  private readonly copies: Uint8Array[] = [];
  private copied = 0;
  private needed = 0;
  private upkeep: { now: number | null } | undefined;

  constructor(
    private readonly sql: Sql,
    free: () => number,
  ) {
    this.sealer = new Sealer(sql);
    this.gaps = new Gaps(sql);
    this.trimmer = new Trimmer(sql, this.sealer, this.gaps, free);
  }

  write(write: LogWrite): void {
    switch (write[0]) {
      case 'events':
        this.needed = write[2] ?? Infinity;
        return this.add(write[1]);
      case 'fill':
        return this.fill(new BlockReader(write[1]));
      case 'copy':
        return this.add(this.copy(write[1]));
      case 'retain':
        return this.retain(write[1]);
      case 'erase':
        this.seal();
        this.gaps.add({ topic: write[1], first: 0, last: write[2], since: 0, until: this.lastArrival() });
        this.trimmer.addChore(write[1], write[2]);
        return this.trimmer.rewrite(this.retention);
      case 'gap':
        return this.gaps.add(write[1]);
      case 'upkeep':
        this.needed = write[2] ?? Infinity;
        this.upkeep = { now: write[1] };
    }
  }

  /** At the end of each transaction's writes. */
  finish(): void {
    const { sql, upkeep, fresh, trimmer } = this;
    if (!upkeep && !fresh.length) return;
    const { retention } = this;
    const last = sql.all<{ id: number; total: number }>('SELECT id, total FROM log_tail ORDER BY id DESC LIMIT 1')[0];
    const brought = fresh.reduce((sum, { bytes }) => sum + bytes.length, 0);
    // Only what is sealed can be trimmed, so the tail must not be much larger than any rule allows.
    const bounds = [retention.usual, ...(upkeep ? retention.rules : [])].filter(({ maxAge }) => maxAge > 0);
    const largest = Math.min(TAIL.bytes, ...bounds.map(({ maxBytes }) => maxBytes));
    const isFull = brought >= LARGE_COMMIT || brought + (last?.total ?? 0) >= largest || (last?.id ?? 0) >= TAIL.rows;
    const isOld =
      !!upkeep?.now && sql.all('SELECT 1 FROM log_tail WHERE id = 1 AND arrived < ?', upkeep.now - TAIL.age).length > 0;
    if (isFull || isOld) this.seal();
    else this.addToTail(last?.total ?? 0);
    if (upkeep) trimmer.rewrite(retention);
    if (upkeep?.now) trimmer.trimByAge(retention, upkeep.now, this.needed);
    if (upkeep || isFull) trimmer.trimBySize(retention, this.needed);
    [this.upkeep, this.copied] = [undefined, 0];
    this.copies.splice(SPARE_COPIES);
  }

  /** After a rollback. */
  reset(): void {
    [this.fresh, this.known, this.upkeep, this.needed] = [[], undefined, undefined, 0];
    this.sealer.reset();
    this.trimmer.reset();
  }

  query(query: LogQuery): unknown {
    switch (query[0]) {
      case 'page':
        return new PageReader(this.sql, this.retention, query[1], query[2], query[3]).read();
      case 'gaps':
        return typeof query[1] === 'number' ? this.gaps.after(query[1]) : this.gaps.on(query[1]);
      case 'usage':
        return this.usage();
    }
  }

  private get retention(): Retention {
    if (this.known) return this.known;
    const [row] = this.sql.all<{ json: string }>('SELECT json FROM log_retention');
    return (this.known = row ? (JSON.parse(row.json) as Retention) : FOR_EVER);
  }

  private add({ topics, bytes }: Block): void {
    // Many small reads of shared memory cost more than one large one.
    if (bytes.buffer instanceof SharedArrayBuffer) {
      const own = (this.copies[this.copied++] ??= new Uint8Array(bytes.buffer.byteLength));
      own.set(bytes);
      bytes = own.subarray(0, bytes.length);
    }
    this.fresh.push(new BlockReader({ topics, bytes }));
  }

  /** Segments must not overlap. So an event goes into the one that spans it, and those between two make a new one. */
  private fill(block: BlockReader): void {
    const { sql, retention } = this;
    const query = 'SELECT * FROM log_blocks WHERE segment = (SELECT min(segment) FROM log_blocks WHERE segment >= ?)';
    this.seal();
    for (let row = 0; row < block.count;) {
      const next = sql.all<BlockRow>(query, block.sequence(row));
      const begins = Math.min(...next.map(({ first }) => first));
      const around = begins <= block.sequence(row) ? next : [];
      const [end, wanted] = [around[0]?.segment ?? begins - 1, new Set<number>()];
      while (row < block.count && block.sequence(row) <= end) wanted.add(block.sequence(row++));
      for (const each of around) {
        const stored = openBlock(sql, each);
        for (let at = 0; at < stored.count; at++) wanted.delete(stored.sequence(at));
      }
      const segment = around.length ? end : block.sequence(row - 1);
      this.sealer.seal([block], retention, { segment, keeps: (_topic, sequence) => wanted.has(sequence) });
    }
    this.trimmer.reset();
    this.trimmer.trimBySize(retention, this.needed);
  }

  private copy({ topic, sequence, arrival, envelope, documents }: Copy): Block {
    const parts = documents.map(([collection, key]) => ({
      from: `FROM documents WHERE collection = ?${key === undefined ? '' : ' AND key = ?'}`,
      parameters: key === undefined ? [collection] : [collection, JSON.stringify(key)],
    }));
    const select = <Value>(what: string): Value[] =>
      parts.flatMap(
        ({ from, parameters }) =>
          this.sql.all<{ value: Value | null }>(`SELECT ${what} AS value ${from}`, ...parameters)[0]!.value ?? [],
      );
    const size = select<number>('total(octet_length(value))').reduce((a, b) => a + b, 0);
    const body = size > LARGEST_COPY ? '' : `[${select<string>("group_concat(value, ',')").join()}]`;
    const writer = new BlockWriter();
    writer.add(sequence, arrival, arrival, writer.addTopic(topic), writer.addEnvelope(envelope), Buffer.from(body));
    return writer.finish();
  }

  private retain(retention: Retention): void {
    const old = this.retention;
    if (JSON.stringify(old) === JSON.stringify(retention)) return;
    this.sql.run('INSERT OR REPLACE INTO log_retention VALUES (1, ?)', JSON.stringify(retention));
    this.known = retention;
    const ages = [old, retention].map(({ rules }) => new Map(rules.map(({ topic, maxAge }) => [topic, maxAge])));
    for (const topic of new Set(ages.flatMap((each) => [...each.keys()])))
      if (ages[0]!.get(topic) !== ages[1]!.get(topic)) this.trimmer.addChore(topic);
    this.trimmer.rewrite(retention);
  }

  private addToTail(total: number): void {
    for (const block of this.fresh.splice(0)) {
      const { count, bytes, topics } = block;
      this.sql.run(
        'INSERT INTO log_tail VALUES (NULL, ?, ?, ?, ?, ?, ?)',
        ...[block.sequence(0), block.sequence(count - 1), block.arrival(0), (total += bytes.length)],
        ...[JSON.stringify(topics), bytes],
      );
    }
  }

  private seal(): void {
    const blocks = [...openTail(this.sql), ...this.fresh.splice(0)];
    if (blocks.length) this.sealer.seal(blocks, this.retention);
    this.sql.run('DELETE FROM log_tail');
  }

  private lastArrival(): number {
    const query = 'SELECT max(arrived) AS at FROM log_blocks WHERE segment = (SELECT max(segment) FROM log_blocks)';
    return this.sql.all<{ at: number | null }>(query)[0]!.at ?? 0;
  }

  /** With what is still in the tail. */
  private usage(): Usage[] {
    const { retention } = this;
    const usage = new Map(this.trimmer.usage(retention).map((each) => [each.topic, each]));
    for (const block of openTail(this.sql)) {
      const rules = block.topics.map((topic) => (topic.startsWith(MARKS) ? undefined : ruleFor(retention, topic)));
      for (let row = 0; row < block.count; row++) {
        const rule = rules[block.topic(row)];
        if (!rule?.maxAge) continue;
        const own = usage.get(rule.topic)!;
        own.count++;
        own.bytes += block.size(row);
        own.oldest ??= block.arrival(row);
      }
    }
    return [...usage.values()];
  }
}
