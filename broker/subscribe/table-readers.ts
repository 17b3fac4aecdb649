import {
  ConflictError,
  expressionsOf,
  listWords,
  partsOf,
  quote,
  type Subscription,
  type Table,
} from '../sdk/index.ts';

const MOST_NAMED = 5;

/** The columns of a table that a subscription names, in lower case. An empty name stands for one that it computes. */
function columnsRead(subscription: Subscription, table: string): string[] {
  const parts = expressionsOf(subscription).flatMap(([, expressions]) => expressions.flatMap(partsOf));
  return parts.flatMap((part) => {
    const [name, , column] = part.kind === 'call' && part.name === 'lookup' ? part.args : [];
    if (name?.kind !== 'literal' || name.value !== table) return [];
    return column?.kind === 'literal' ? String(column.value).toLowerCase() : '';
  });
}

/** Throws if a change to a table, or without `next` its removal, would leave subscriptions reading NULL for ever. */
export function refuseIfItBlinds(subscriptions: Subscription[], name: string, old: Table, next?: Table): void {
  const readers = subscriptions.map((each) => ({ id: each.id, columns: columnsRead(each, name) }));
  const refuse = (reads: (column: string) => boolean, what: string, mend: string): void => {
    const ids = readers.filter(({ columns }) => columns.some(reads)).map(({ id }) => id);
    if (!ids.length) return;
    const named = ids.length > MOST_NAMED ? [...ids.slice(0, MOST_NAMED), `${ids.length - MOST_NAMED} more`] : ids;
    const who = ids.length > 1 ? `subscriptions ${listWords(named, 'and')} read` : `subscription ${ids[0]} reads`;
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
