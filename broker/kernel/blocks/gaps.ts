import { filtersOverlap } from '../../../engine/language/topic.ts';
import type { Gap } from './protocol.ts';
import { MARKS } from './retention.ts';
import { firstLevelOf } from './sealer.ts';
import { boundsOf, sortKey, type Sql } from './tables.ts';

/** Beyond this many rows, those of the largest family become one. */
const MAX_GAPS = 50_000;
const MAX_IN_ONE_FAMILY = 1000;
const SELECT = 'SELECT topic, first, last, since, until FROM log_gaps';

/** A filter has none, and is looked at for every topic. */
const keyOf = (topic: string): string => (/(^|\/)[+#](\/|$)/.test(topic) ? '' : sortKey(topic));
const familyOf = (topic: string): string => `${firstLevelOf(topic)}/#`;

/** What the log no longer has, by topic, so that a search or a replay knows whether it saw everything. */
export class Gaps {
  private added = Infinity;

  constructor(private readonly sql: Sql) {}

  add({ topic, first, last, since, until }: Gap): void {
    this.added++;
    this.sql.run(
      `INSERT INTO log_gaps VALUES (?, ?, ?, ?, ?, ?)
       ON CONFLICT DO UPDATE SET last = max(last, excluded.last), until = max(until, excluded.until)`,
      ...[keyOf(topic), topic, first, last, since, until],
    );
    if (this.added > MAX_GAPS / 10) this.keepWithinBound();
  }

  /** Notes that these topics' events up to `last` have been trimmed. */
  trimmed(topics: readonly string[], last: number, until: number): void {
    const isFolded = (family: string): boolean =>
      this.sql.all("SELECT 1 FROM log_gaps WHERE key = '' AND topic = ? AND first = 0", family).length > 0;
    const folded = new Set([...new Set(topics.map(familyOf))].filter(isFolded));
    const names = topics.map((topic) => (folded.has(familyOf(topic)) ? familyOf(topic) : topic));
    for (const topic of new Set(names)) this.add({ topic, first: 0, last, since: 0, until });
  }

  /** Nothing that old is left to be read beside. */
  forget(until: number): void {
    this.sql.run('DELETE FROM log_gaps WHERE until < ?', until);
  }

  /** All that was trimmed on these topics as one gap, and then the others. */
  on(filters: readonly string[] | undefined): Gap[] {
    const rows = (filters ?? ['#']).flatMap((filter) =>
      this.sql.all<Gap>(`${SELECT} WHERE key BETWEEN ? AND ? AND key <> ''`, ...boundsOf([filter])),
    );
    const gaps = [...rows, ...this.sql.all<Gap>(`${SELECT} WHERE key = ''`)].filter(({ topic }) =>
      filters ? !topic || filters.some((filter) => filtersOverlap(filter, topic)) : !topic.startsWith(MARKS),
    );
    const trimmed = { topic: '', first: 0, last: 0, since: 0, until: 0 };
    for (const { last, until } of gaps.filter(({ first }) => first === 0))
      Object.assign(trimmed, { last: Math.max(trimmed.last, last), until: Math.max(trimmed.until, until) });
    return [trimmed, ...gaps.filter(({ first }) => first > 0).map((gap) => ({ ...gap }))];
  }

  after(sequence: number): Gap[] {
    return this.sql.all<Gap>(`${SELECT} WHERE last > ?`, sequence).map((gap) => ({ ...gap }));
  }

  private keepWithinBound(): void {
    const { sql } = this;
    this.added = 0;
    while (sql.all<{ count: number }>('SELECT count(*) AS count FROM log_gaps')[0]!.count > MAX_GAPS) {
      const { prefix, count } = sql.all<{ prefix: string; count: number }>(
        "SELECT substr(topic, 1, instr(topic, '/')) AS prefix, count(*) AS count FROM log_gaps GROUP BY 1 ORDER BY 2 DESC LIMIT 1",
      )[0]!;
      const within = count > MAX_IN_ONE_FAMILY ? prefix : '';
      const from = 'FROM log_gaps WHERE instr(topic, ?) = 1';
      const whole = sql.all<Gap>(`SELECT max(last) AS last, max(until) AS until ${from}`, within)[0]!;
      sql.run(`DELETE ${from}`, within);
      this.add({ topic: within && `${within}#`, first: 0, last: whole.last, since: 0, until: whole.until });
    }
  }
}
