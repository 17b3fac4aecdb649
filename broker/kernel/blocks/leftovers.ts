import { topicsOf, type BlockRow, type Sql } from './tables.ts';

const MAX_TOPICS = 50_000;

/**
 * A topic changes its stream as it gets busier or quieter, so its oldest events may lie in any other. For one stream that is
 * being trimmed, this goes through the older blocks, oldest first, that may hold events of its topics. It keeps its place,
 * so that a block is looked at again only when topics come up that it has not been searched for.
 */
export class Leftovers {
  /** By topic, the segment before which its events are to go. */
  private readonly due = new Map<string, number>();
  /** The stream's oldest segment. */
  private front = 0;
  /** The pass that is under way: the block that it has come to, and the segment before which it ends. */
  private at = { segment: 0, id: 0 };
  private end = 0;
  /** The segment at which the next pass begins. */
  private from = Infinity;

  constructor(private readonly sql: Sql) {}

  /** The next block to look at before `oldest`, the stream's own, is trimmed. */
  next(oldest: BlockRow): BlockRow | undefined {
    if (oldest.segment !== this.front) this.moveTo(oldest);
    const query = 'SELECT * FROM log_blocks WHERE (segment, id) > (?, ?) AND segment < ? ORDER BY segment, id LIMIT 1';
    for (;;) {
      const [row] = this.sql.all<BlockRow>(query, this.at.segment, this.at.id, this.end);
      if (row) return (this.at = row);
      if (this.from >= this.front) return undefined;
      [this.at, this.end, this.from] = [{ segment: this.from, id: 0 }, this.front, Infinity];
    }
  }

  has(topic: string, { segment }: BlockRow): boolean {
    return segment < (this.due.get(topic) ?? 0);
  }

  private moveTo({ stream, segment }: BlockRow): void {
    const { sql, due } = this;
    // With the topics that have joined since, or else a block would be written anew for each few that come up.
    const query = `SELECT * FROM log_blocks
      WHERE stream = ?1 AND segment IN (?2, (SELECT max(segment) FROM log_blocks WHERE stream = ?1))`;
    if (due.size > MAX_TOPICS) due.clear();
    for (const row of sql.all<BlockRow>(query, stream, segment))
      for (const topic of topicsOf(sql, row)) {
        this.from = Math.min(this.from, due.get(topic) ?? 0);
        due.set(topic, segment);
      }
    this.front = segment;
  }
}
