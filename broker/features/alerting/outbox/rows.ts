/** What the outbox's three tables have in common. They are made in `store/format.ts`. */
import { InputError, parseJson, quote, type Page } from '../../../../sdk/internal.ts';
import type { Cell, Store } from '../../../kernel/store/store.ts';
import type { Due } from './lane.ts';

/** A query holds up the store's writes, so none looks through more rows than this. */
const ROWS_AT_ONCE = 20_000;
const MAX_STORED_DEPTH = 1000;
export const KEPT_FOR = 30 * 86_400_000;

export const readNote = <Note>(json: string): Note => parseJson(json, MAX_STORED_DEPTH) as Note;

/** A lane's due rows. `from` names the table `t`. */
export async function readDue<Row>(
  store: Store,
  { columns, from, table }: { columns: string; from: string; table: string },
  ...[lane, { due, position }, now, limit]: [lane: string, after: Due, now: number, limit: number]
): Promise<{ items: Row[]; next: number }> {
  const [items, [first]] = await Promise.all([
    store.select<Row>(
      `SELECT ${columns} FROM ${from} WHERE t.lane = ? AND (t.due, t.position) > (?, ?) AND t.due <= ?
       ORDER BY t.due, t.position LIMIT ?`,
      ...[lane, Math.max(due, -Number.MAX_VALUE), position, now, limit],
    ),
    store.select<{ due: number | null }>(`SELECT min(due) AS due FROM ${table} WHERE lane = ? AND due > ?`, lane, now),
  ]);
  return { items, next: first?.due ?? Infinity };
}

/** The tests of a query. Each is a fixed piece of SQL, with what a user gave only as its parameters. */
export class Tests {
  private readonly parts: string[] = [];
  readonly parameters: Cell[] = [];

  get sql(): string {
    return this.parts.join(' AND ');
  }

  /** Left out if a parameter is undefined. */
  add(sql: string, ...parameters: (Cell | undefined)[]): this {
    if (parameters.includes(undefined)) return this;
    this.parts.push(sql);
    this.parameters.push(...(parameters as Cell[]));
    return this;
  }

  /** Only the rows whose column is one of these. Left out without a list. */
  among(column: string, values: readonly string[] | undefined): this {
    return this.add(`${column} IN (SELECT value FROM json_each(?))`, values && JSON.stringify(values));
  }

  either(one: Tests, other: Tests): this {
    return this.add(`((${one.sql}) OR (${other.sql}))`, ...one.parameters, ...other.parameters);
  }

  /** SQLite folds the case of ASCII letters only, so the usual spellings of the others are each tried. */
  holds(column: string, search: string): this {
    const text = JSON.stringify(search.trim())
      .slice(1, -1)
      .replace(/[\\%_]/g, '\\$&');
    const lower = text.toLowerCase();
    const spellings = [text, lower, text.toUpperCase(), lower.replace(/./u, (first) => first.toUpperCase())];
    const any = spellings.map(() => `${column} LIKE ? ESCAPE '\\'`).join(' OR ');
    return text ? this.add(`(${any})`, ...spellings.map((each) => `%${each}%`)) : this;
  }
}

export interface RowPaging {
  after?: string | undefined;
  limit: number;
}

/** A business's rows that pass the tests, newest first. With `index`, that finds them, and nothing is looked through. */
export async function pageOfRows<Row extends { position: number }>(
  store: Store,
  query: { table: string; columns: string; business: string; tests: Tests; index?: string | undefined; above?: number },
  { after, limit }: RowPaging,
): Promise<Page<Row>> {
  const { table, columns, business, tests, index, above = 0 } = query;
  let before = after === undefined ? Number.MAX_SAFE_INTEGER : Number(after);
  if (!Number.isSafeInteger(before)) throw new InputError(`after cannot be ${quote(after!)}. Give the next of a page.`);
  const from = `FROM ${table} INDEXED BY ${index ?? `${table}_by_business`} WHERE business = ? AND position < ?`;
  const items: Row[] = [];
  while (before > above && items.length <= limit) {
    const [edge] = index
      ? []
      : await store.select<Row>(
          `SELECT position ${from} ORDER BY position DESC LIMIT 1 OFFSET ${ROWS_AT_ONCE}`,
          business,
          before,
        );
    const floor = Math.max(edge?.position ?? 0, above);
    const sql = `SELECT ${columns} ${from} AND position >= ? AND ${tests.sql || 1} ORDER BY position DESC LIMIT ?`;
    items.push(
      ...(await store.select<Row>(sql, business, before, floor, ...tests.parameters, limit + 1 - items.length)),
    );
    before = floor;
  }
  return { items: items.slice(0, limit), next: items.length > limit ? String(items[limit - 1]!.position) : undefined };
}

export async function countRows(store: Store, from: string, ...parameters: Cell[]): Promise<number> {
  return (await store.select<{ count: number }>(`SELECT count(*) AS count FROM ${from}`, ...parameters))[0]!.count;
}

/** Removes the oldest rows that pass a test: so many, and any that are too old. Gives how many of the first kind went. */
export async function prune(store: Store, table: string, test: string, excess: number, now: number): Promise<number> {
  const remove = async (more: string, limit: number, ...parameters: Cell[]): Promise<number> => {
    const oldest = `SELECT position FROM ${table} NOT INDEXED WHERE ${more} AND ${test} ORDER BY position LIMIT ?`;
    const sql = `DELETE FROM ${table} WHERE position IN (${oldest}) RETURNING 1`;
    let total = 0;
    for (let count = ROWS_AT_ONCE; count === ROWS_AT_ONCE && total < limit; total += count)
      count = (await store.select(sql, ...parameters, Math.min(limit - total, ROWS_AT_ONCE))).length;
    return total;
  };
  const firstYoung = `coalesce((SELECT position FROM ${table} WHERE time >= ? ORDER BY position LIMIT 1), 1e18)`;
  const old = await remove(`position < ${firstYoung}`, Infinity, now - KEPT_FOR);
  return excess > old ? remove('1', excess - old) : 0;
}
