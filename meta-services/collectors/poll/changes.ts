import { InputError, isRecord, quote, stringifyJson, suggest, type Data } from '../../../sdk/internal.ts';
import { digestOf } from '../../../sdk/node/internal.ts';

const namesIn = (list = ''): string[] =>
  list
    .split(',')
    .map((name) => name.trim())
    .filter(Boolean);

/** A field, or the end of a path such as `data.items`. */
export function valueAt(data: Data | undefined, path: string): Data | undefined {
  const own = (name: string): Data | undefined =>
    Array.isArray(data) ? data[Number(name)] : isRecord(data) && Object.hasOwn(data, name) ? data[name] : undefined;
  const dot = path.indexOf('.');
  const value = own(path);
  return value !== undefined || dot < 0 ? value : valueAt(own(path.slice(0, dot)), path.slice(dot + 1));
}

/** The same for two records that differ only in the order of their fields, or in those that are ignored. */
function canonical(data: Data, ignored: string[], prefix = ''): unknown {
  if (Array.isArray(data)) return data.map((item) => canonical(item, ignored, prefix));
  if (!isRecord(data)) return data;
  const names = Object.keys(data).filter((name) => !ignored.includes(prefix + name));
  return { fields: names.sort().map((name) => [name, canonical(data[name]!, ignored, `${prefix}${name}.`)]) };
}

export interface Identified {
  data: Data;
  /** JSON: the fields that tell it from the others, or if there are none its digest; and which of several such it is. */
  key: string;
  digest: string;
}

/** Gives what identifies each record in turn. With `isSingle`, the whole answer is one record, which can only change. */
export function identifier(
  records: Data[],
  isSingle: boolean,
  poll: { key?: string; ignore?: string },
): (data: Data) => Identified {
  const has = (name: string) => (data: Data) => (valueAt(data, name) ?? '') !== '';
  const names = poll.key ? namesIn(poll.key) : records.every(has('id')) ? ['id'] : [];
  const unknown = records.length ? names.find((name) => !records.some(has(name))) : undefined;
  if (unknown !== undefined)
    throw new InputError(
      `No record has the key ${quote(unknown)}. ${suggest(unknown, isRecord(records[0]) ? Object.keys(records[0]).slice(0, 20) : [])}`,
    );
  const ignored = namesIn(poll.ignore);
  const counts = new Map<string, number>();
  return (data) => {
    const digest = digestOf(stringifyJson(canonical(data, ignored)));
    const fields = Object.fromEntries(names.map((name) => [name, valueAt(data, name) ?? null]));
    const name = stringifyJson(names.length || isSingle ? fields : { digest });
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    return { data, digest, key: `[${name},${count}]` };
  };
}
