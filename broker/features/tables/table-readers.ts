import {
  ConflictError,
  ForbiddenError,
  expressionsOf,
  listWords,
  partsOf,
  quote,
  readsTable,
  type Expression,
  type Subscription,
  type Table,
} from '../../../sdk/internal.ts';
import type { Entry } from '../../kernel/subscribe/manager.ts';
import type { TableReader } from '../../kernel/extension.ts';
import type { Rights } from '../../kernel/interact/rights.ts';
import { provenanceOfEntry } from '../../kernel/subscribe/manager.ts';

const MOST_NAMED = 5;

export const asTableReader = (subscription: Subscription): TableReader => ({
  name: `subscription ${subscription.id}`,
  expressions: expressionsOf(subscription).flatMap(([, expressions]) => expressions),
});

/** The columns of a table that these name, in lower case. An empty name stands for one that is computed. */
function columnsRead(expressions: Expression[], table: string): string[] {
  return expressions.flatMap(partsOf).flatMap((part) => {
    const [name, , column] = part.kind === 'call' && part.name === 'lookup' ? part.args : [];
    if (name?.kind !== 'literal' || name.value !== table) return [];
    return column?.kind === 'literal' ? String(column.value).toLowerCase() : '';
  });
}

/** Throws if a subscription that the caller may not see reads the table. */
export function refuseIfReserved(entries: Entry[], table: string, rights: Rights): void {
  const isReader = (entry: Entry): boolean =>
    entry.subscription !== undefined &&
    !rights.covers(provenanceOfEntry(entry)) &&
    asTableReader(entry.subscription).expressions.some((expression) => readsTable(expression, table));
  if (!rights.readsAll && entries.some(isReader))
    throw new ForbiddenError(
      `Alerts on topics that you may not read depend on the table ${quote(table)}. Ask someone who may read them.`,
    );
}

/** Throws if a change to a table, or without `next` its removal, would leave some of them reading NULL for ever. */
export function refuseIfItBlinds(all: TableReader[], name: string, old: Table, next?: Table): void {
  const readers = all.map((each) => ({ id: each.name, columns: columnsRead(each.expressions, name) }));
  const refuse = (reads: (column: string) => boolean, what: string, mend: string): void => {
    const ids = readers.filter(({ columns }) => columns.some(reads)).map(({ id }) => id);
    if (!ids.length) return;
    const named = ids.length > MOST_NAMED ? [...ids.slice(0, MOST_NAMED), `${ids.length - MOST_NAMED} more`] : ids;
    const who = `${listWords(named, 'and')} ${ids.length > 1 ? 'read' : 'reads'}`;
    throw new ConflictError(`The ${who} ${what}. ${mend}`);
  };
  const others = 'or first change what reads it.';
  if (!next) return refuse(() => true, `the table ${quote(name)}`, `Keep the table, ${others}`);
  const kept = next.columns.map((column) => column.toLowerCase());
  for (const column of old.columns.filter((each) => !kept.includes(each.toLowerCase()))) {
    const what = `the column ${quote(column)}, which the new table lacks`;
    refuse((read) => read === column.toLowerCase(), what, `Keep a column of that name, ${others}`);
  }
  const key = old.columns[0]!;
  if (kept.indexOf(key.toLowerCase()) > 0)
    refuse(() => true, `this table by ${quote(key)}, which is no longer its first column`, `Put it first, ${others}`);
}
