/** Events as files that `tocsin backtest` and the composer read back: the event's own columns, and then its fields. */
import type { EventDetail } from '../../sdk/api/index.ts';
import { isRecord, stringifyJson, type Data } from '../../engine/language/index.ts';
import type { Cell } from '../ui/download.ts';
import { mapped, type Work } from '../ui/slices.ts';

/** Fields past this many share one column, as JSON. */
const MAX_COLUMNS = 500;

function recordOf(event: EventDetail): Map<string, Data> {
  const { time, topic, source, id, headers, data, unreadable, body, bodyEncoding } = event;
  const record = new Map<string, Data>(Object.entries({ time, topic, source, id }));
  const unread = { [bodyEncoding === 'base64' ? 'base64' : 'body']: body };
  const fields = unreadable ? unread : isRecord(data) ? data : { value: data };
  for (const [prefix, values] of Object.entries({ header: headers, data: fields })) {
    for (const [name, value] of Object.entries(values)) {
      if (!record.has(name)) record.set(name, value);
      else if (record.get(name) !== value) record.set(`${prefix}.${name}`, value);
    }
  }
  return record;
}

export const jsonLineOf = (event: EventDetail): string => `${stringifyJson(Object.fromEntries(recordOf(event)))}\n`;

function* flatten(entries: Iterable<[string, Data]>, prefix = ''): Generator<[string, Cell]> {
  for (const [name, value] of entries) {
    if (isRecord(value) && Object.keys(value).length) yield* flatten(Object.entries(value), `${prefix}${name}.`);
    else yield [prefix + name, typeof value === 'object' && value ? stringifyJson(value) : value];
  }
}

/** The first row names the columns. A nested field has dots in its name, and a list is JSON. */
export function* tableOf(events: EventDetail[]): Work<Cell[][]> {
  const columns = new Map<string, number>();
  const rows = yield* mapped(events, (event) => {
    const [row, rest]: [Cell[], [string, Cell][]] = [[], []];
    for (const [name, value] of flatten(recordOf(event))) {
      if (!columns.has(name) && columns.size < MAX_COLUMNS) columns.set(name, columns.size);
      const column = columns.get(name);
      if (column === undefined || column in row) rest.push([name, value]);
      else row[column] = value;
    }
    return { row, rest };
  });
  const hasRest = rows.some(({ rest }) => rest.length);
  return [
    [...columns.keys(), ...(hasRest ? ['other fields'] : [])],
    ...(yield* mapped(rows, ({ row, rest }) => [
      ...Array.from({ length: columns.size }, (_cell, column) => row[column]),
      ...(hasRest ? [rest.length ? stringifyJson(Object.fromEntries(rest)) : null] : []),
    ])),
  ];
}
