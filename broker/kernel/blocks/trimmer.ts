import { topicMatches } from '../../../engine/language/topic.ts';
import type { Gaps } from './gaps.ts';
import { Leftovers } from './leftovers.ts';
import type { Usage } from './protocol.ts';
import { MARKS, ageOfMark, longestAge, ruleFor, type Retention, type Rule } from './retention.ts';
import type { Sealer } from './sealer.ts';
import { boundsOf, deleteBlock, openBlock, topicsOf, type BlockRow, type Sql, type StreamRow } from './tables.ts';

/** Of the room that the disk has for it, the history of the topics that have no rule takes this much at most. */
const SHARE_OF_DISK = 1 / 4;
/** So many blocks in one transaction, since acknowledgements wait behind it. */
const [MAX_TRIMMED, MAX_REWRITTEN, MAX_LOOKED_AT] = [200, 32, 1000];
/**
 * The search for leftovers pays for each topic that it reads, and for each block. Each transaction earns it more, and so
 * does each find. So it is thorough while there are any, and costs little where new topics only keep it looking.
 */
const CREDIT = { most: 400_000, earned: 20_000, block: 100 };
const DAY = 86_400_000;

/** Stored events of `filter` are to be erased, or else to follow a rule that has changed. `done` and `last` are blocks' ids. */
export interface Chore {
  id: number;
  filter: string;
  erases_through: number;
  done: number;
  last: number;
}

export const choresOf = (sql: Sql): Chore[] => sql.all<Chore>('SELECT * FROM log_chores ORDER BY id');

export const isErased = (chores: Chore[], topic: string, sequence: number): boolean =>
  chores.some((chore) => sequence <= chore.erases_through && topicMatches(chore.filter, topic));

/** Keeps the sealed blocks within their rules. */
export class Trimmer {
  /** By stream. */
  private readonly leftovers = new Map<number, Leftovers>();
  private credit = CREDIT.most;

  /** @param free The bytes that the database can still take. */
  constructor(
    private readonly sql: Sql,
    private readonly sealer: Sealer,
    private readonly gaps: Gaps,
    private readonly free: () => number,
  ) {}

  /** When there may be new blocks where a search has passed: after a rollback, or when old events are filled in. */
  reset(): void {
    this.leftovers.clear();
  }

  addChore(filter: string, erasesThrough = 0): void {
    const { last } = this.sql.all<{ last: number | null }>('SELECT max(id) AS last FROM log_blocks')[0]!;
    if (last) this.sql.run('INSERT INTO log_chores VALUES (NULL, ?, ?, 0, ?)', filter, erasesThrough, last);
  }

  /** Does some of the first chore. */
  rewrite(retention: Retention): void {
    const { sql } = this;
    const [chore] = choresOf(sql);
    if (!chore) return;
    const query = 'SELECT * FROM log_blocks WHERE id > ? AND id <= ? AND high >= ? AND low <= ? ORDER BY id LIMIT ?';
    const rows = sql.all<BlockRow>(query, chore.done, chore.last, ...boundsOf([chore.filter]), MAX_LOOKED_AT);
    let rewritten = 0;
    for (const row of rows) {
      const stream = sql.all<StreamRow>('SELECT * FROM log_streams WHERE id = ?', row.stream)[0]!;
      const topics = topicsOf(sql, row);
      const isMisplaced = (topic: string): boolean =>
        !topic.startsWith(MARKS) && ruleFor(retention, topic).topic !== stream.rule;
      if (!topics.some((topic) => isErased([chore], topic, row.first) || isMisplaced(topic))) continue;
      this.reseal(row, stream, retention);
      if (++rewritten === MAX_REWRITTEN)
        return sql.run('UPDATE log_chores SET done = ? WHERE id = ?', row.id, chore.id);
    }
    if (rows.length < MAX_LOOKED_AT) sql.run('DELETE FROM log_chores WHERE id = ?', chore.id);
    else sql.run('UPDATE log_chores SET done = ? WHERE id = ?', rows.at(-1)!.id, chore.id);
  }

  trimByAge(retention: Retention, now: number, needed: number): void {
    // A rule may be about to keep them for longer.
    if (choresOf(this.sql).length) return;
    let left = MAX_TRIMMED;
    for (const { id, rule, family } of this.sql.all<StreamRow>('SELECT * FROM log_streams')) {
      const { maxAge } = retention.rules.find(({ topic }) => topic === rule) ?? retention.usual;
      const oldest = now - (family.startsWith(MARKS) ? ageOfMark(family) : maxAge);
      for (
        let row;
        left > 0 && (row = this.oldestOf(id, now + DAY)) && row.arrived <= oldest && row.last < needed;
        left--
      )
        this.trim(row);
    }
    if (left < MAX_TRIMMED) this.gaps.forget(now - longestAge(retention) - 2 * DAY);
  }

  /** The topics of each rule's largest stream give way first. */
  trimBySize(retention: Retention, needed: number): void {
    const read = (): StreamRow[] => this.sql.all<StreamRow>('SELECT * FROM log_streams');
    let [streams, left] = [read(), MAX_TRIMMED];
    for (const id of this.leftovers.keys()) if (!streams.some((stream) => stream.id === id)) this.leftovers.delete(id);
    this.earn();
    for (const rule of [retention.usual, ...retention.rules])
      for (let budget; left > 0; left--, streams = read()) {
        const own = streams.filter((stream) => stream.rule === rule.topic);
        const bytes = own.reduce((sum, stream) => sum + stream.bytes, 0);
        if (!bytes || bytes <= (budget ??= this.budgetOf(rule, bytes))) break;
        const row = this.oldestOf(own.reduce((a, b) => (a.bytes >= b.bytes ? a : b)).id)!;
        // It is let go within seconds, and rarer topics must not pay for it meanwhile.
        if (row.last >= needed) break;
        if (!this.trimLeftovers(row, own, retention)) this.trim(row);
      }
  }

  usage({ usual, rules }: Retention): Usage[] {
    const query = `SELECT total(count) AS count, total(bytes) AS bytes,
        min((SELECT began FROM log_blocks WHERE stream = s.id ORDER BY segment, first LIMIT 1)) AS oldest
      FROM log_streams AS s WHERE rule = ? AND instr(family, '${MARKS}') = 0`;
    return [usual, ...rules].map((rule) => {
      const { count, bytes, oldest } = this.sql.all<Usage>(query, rule.topic)[0]!;
      return { topic: rule.topic, count, bytes, maxBytes: this.budgetOf(rule, bytes), oldest: oldest ?? undefined };
    });
  }

  private budgetOf({ topic, maxBytes }: Rule, bytes: number): number {
    return topic ? maxBytes : Math.min(maxBytes, Math.floor(SHARE_OF_DISK * (this.free() + bytes)));
  }

  /** One that came while the clock was far ahead must not stand in the way of those behind it. */
  private oldestOf(stream: number, until = Number.MAX_SAFE_INTEGER): BlockRow | undefined {
    const query = 'SELECT * FROM log_blocks WHERE stream = ? AND arrived <= ? ORDER BY segment, id LIMIT 1';
    return this.sql.all<BlockRow>(query, stream, until)[0];
  }

  /**
   * Trims one block's worth of events that the topics of `oldest`'s stream have left in the other `streams`, if it finds any.
   * The bound does not wait for a long search, which goes on in the next transaction.
   */
  private trimLeftovers(oldest: BlockRow, streams: StreamRow[], retention: Retention): boolean {
    const { sql } = this;
    const leftovers = this.leftovers.get(oldest.stream) ?? new Leftovers(sql);
    this.leftovers.set(oldest.stream, leftovers);
    while (this.credit > 0) {
      const row = leftovers.next(oldest);
      if (!row) break;
      const stream = streams.find(({ id }) => id === row.stream);
      const topics = stream ? topicsOf(sql, row) : [];
      const due = topics.filter((topic) => leftovers.has(topic, row));
      this.credit -= CREDIT.block + topics.length;
      if (!due.length) continue;
      this.gaps.trimmed(due, row.last, row.arrived);
      if (due.length === topics.length) deleteBlock(sql, row);
      else this.reseal(row, stream!, retention, (topic) => !leftovers.has(topic, row));
      this.earn();
      return true;
    }
    return false;
  }

  private earn(): void {
    this.credit = Math.min(CREDIT.most, this.credit + CREDIT.earned);
  }

  private reseal(row: BlockRow, stream: StreamRow, retention: Retention, keeps = (_topic: string) => true): void {
    const [block, chores] = [openBlock(this.sql, row), choresOf(this.sql)];
    deleteBlock(this.sql, row);
    // What any chore would erase goes now, since none will come to the new blocks.
    const stays = (topic: string, sequence: number): boolean => keeps(topic) && !isErased(chores, topic, sequence);
    this.sealer.reseal(block, row.segment, stream, retention, stays);
  }

  private trim(row: BlockRow): void {
    this.gaps.trimmed(topicsOf(this.sql, row), row.last, row.arrived);
    deleteBlock(this.sql, row);
  }
}
