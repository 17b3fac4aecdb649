/** Finds the records inside a JSON value that only wraps them, as the answers of most APIs do. */
import { isRecord, listWords, quote, readNumber, toText, type Data } from '../../engine/contracts/index.ts';
import { FieldFinder } from './fields.ts';
import type { Batches, FileRecord, Reading } from './record.ts';
import { isValue } from './rows.ts';
import { TIME_NAMES, namesOnlyTime, timeKind } from './time-like.ts';
import { zoneInTitle } from './zones.ts';

type Fields = Record<string, Data>;

/** How many of a list's items are looked at to tell what it holds. */
const SAMPLE = 3;
const STRING_OR_SIGN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{[\n]/g;

interface Item {
  data: Data;
  /** The object or array in the file that it comes from. */
  origin: Data;
  untyped?: boolean;
}

interface List {
  path: string[];
  items: Item[];
}

const isScalar = (value: Data): boolean => typeof value !== 'object' || value === null;
const isTime = (value: Data | undefined, name: string): boolean => (timeKind(value, name) ?? 'clock') !== 'clock';
const begins = (list: Data[], test: (item: Data) => boolean): boolean => list.slice(0, SAMPLE).some(test);
const isPair = (value: Data): value is [Data, Data] =>
  Array.isArray(value) && value.length === 2 && value.every(isScalar) && value.some((each) => isTime(each, 'time'));

/** A list of column names, each perhaps in an object that also gives its type. */
function namesIn(list: Data | undefined): string[] | undefined {
  if (!Array.isArray(list) || !list.length) return undefined;
  const names = list.map((each) => (isRecord(each) ? (each.name ?? each.text ?? each.label ?? each.ColumnName) : each));
  return names.every((name): name is string => typeof name === 'string' && !timeKind(name)) ? names : undefined;
}

/** The names for rows that begin with these two: the first itself, or numbered ones if it has a time and is more than a pair. */
function headerOf(first: Data, second: Data | undefined): { names: string[]; isFirst: boolean } | undefined {
  if (!Array.isArray(first) || !first.every(isScalar)) return undefined;
  const names = Array.isArray(second) && namesIn(first);
  if (names && !names.some(isValue)) return { names, isFirst: true };
  const at = first.findIndex((cell) => isTime(cell, 'time'));
  if (first.length < 3 || at < 0 || !Array.isArray(second) || !isTime(second[at], 'time')) return undefined;
  return { names: first.map((_, index) => `column${index + 1}`), isFirst: false };
}

/** A row that has only text is a table's, as a spreadsheet gives it, so its cells may be numbers. */
function fromRow(names: string[], row: Data): Item {
  if (!Array.isArray(row)) return { data: row, origin: row };
  const untyped = row.every((cell) => cell === null || typeof cell === 'string');
  const cells = Array.from({ length: Math.max(names.length, row.length) }, (_, index): [string, Data] => [
    names[index] || `column${index + 1}`,
    row[index] ?? (untyped ? '' : null),
  ]);
  return { data: Object.fromEntries(cells), origin: row, untyped };
}

/** The columns of a data frame, as Grafana keeps them apart from their names. */
function framed({ schema, data }: Fields): [string, Data[]][] | undefined {
  const names = isRecord(schema) ? namesIn(schema.fields) : undefined;
  const values = isRecord(data) ? data.values : undefined;
  if (!Array.isArray(values) || values.length !== names?.length || !values.every(Array.isArray)) return undefined;
  return names.map((name, index) => [name, values[index] as Data[]]);
}

/** Prometheus writes the time first and the number in quotes, and Graphite the time last. */
function fromPair([one, other]: [Data, Data]): Fields {
  const [time, value] = isTime(one, 'time') ? [one, other] : [other, one];
  return { time, value: typeof value === 'string' ? (value === 'NaN' ? null : (readNumber(value) ?? value)) : value };
}

/** What an object says of all the records inside it, such as a series' labels. Its id is not theirs. */
function labelsOf(parent: Data): Fields {
  const entries = Object.entries(isRecord(parent) ? parent : {})
    .filter(([, value]) => isScalar(value) || (isRecord(value) && Object.values(value).every(isScalar)))
    .map(([name, value]) => [/^id$/i.test(name) ? 'parent_id' : name, value] as const);
  return Object.fromEntries(entries.filter(([name]) => !namesOnlyTime(name)));
}

function labelled(items: Item[], labels: Fields): Item[] {
  if (!Object.keys(labels).length) return items;
  return items.map(({ data, origin }) => ({ data: isRecord(data) ? { ...data, ...labels, ...data } : data, origin }));
}

class ListFinder {
  private readonly finder = new FieldFinder();

  constructor(private readonly reading: Reading) {}

  /** Whether it has the time under the name that is expected. */
  private namesTime(value: Data): boolean {
    const { time } = this.reading;
    return (time === undefined ? TIME_NAMES : [time]).some((name) => isScalar(this.finder.get(value, name) ?? []));
  }

  /** Whether it is a record itself. An order is published whole, whatever dates its items have. */
  isWhole(value: Data): boolean {
    const { purpose, time } = this.reading;
    if (!isRecord(value)) return false;
    if (purpose === 'rows' || this.namesTime(value)) return true;
    if (purpose === 'publish' || time !== undefined) return false;
    const holdsTime = (fields: Fields): boolean => Object.entries(fields).some(([name, each]) => isTime(each, name));
    if (holdsTime(value)) return true;
    const inner = Object.values(value).filter(isRecord);
    return inner.some((each) => holdsTime(each) || this.namesTime(each)) && this.listsIn(value).length === 0;
  }

  /** The longest list, with any that are like it. */
  best(value: Data): { chosen: List[]; others: List[] } {
    const lists = this.listsIn(value).sort((a, b) => b.items.length - a.items.length);
    const shapeOf = ({ path, items }: List): string =>
      `${path.length} ${Object.keys(items[0]!.data ?? {})
        .sort()
        .join()}`;
    const chosen = lists.filter((list) => shapeOf(list) === shapeOf(lists[0]!));
    return { chosen, others: lists.filter((list) => !chosen.includes(list)) };
  }

  itemsOf(chosen: List[]): Item[] {
    if (chosen.length === 1 || this.reading.purpose === 'rows') return chosen.flatMap(({ items }) => items);
    const differs = (step: string, index: number): boolean => chosen.some(({ path }) => path[index] !== step);
    return chosen.flatMap(({ path, items }) => labelled(items, { series: path.filter(differs).join('.') }));
  }

  private listsIn(value: Data, path: string[] = []): List[] {
    if (isScalar(value)) return [];
    const items = Array.isArray(value) ? this.fromArray(value) : this.fromObject(value as Fields);
    if (items.length) return [{ path, items }];
    return Object.entries(isRecord(value) ? value : {}).flatMap(([key, each]) => this.listsIn(each, [...path, key]));
  }

  private fromArray(list: Data[]): Item[] {
    if (begins(list, (item) => this.isWhole(item))) return list.map((data) => ({ data, origin: data }));
    const header = headerOf(list[0] ?? null, list[1]);
    const rows = header ? list.slice(Number(header.isFirst)).map((row) => fromRow(header.names, row)) : [];
    if (
      begins(
        rows.map(({ data }) => data),
        (row) => this.isWhole(row),
      )
    )
      return rows;
    if (this.reading.purpose === 'backtest') {
      if (isPair(list)) return [{ data: fromPair(list), origin: list }];
      if (begins(list, isPair))
        return list.map((pair) => ({ data: isPair(pair) ? fromPair(pair) : pair, origin: pair }));
    }
    return list.flatMap((series) => labelled(this.itemsOf(this.best(series).chosen), labelsOf(series)));
  }

  /** A table kept as names and rows, as an array for each column, or as an entry for each time. */
  private fromObject(object: Fields): Item[] {
    const entries = Object.entries(object);
    const arrays = entries.filter((entry): entry is [string, Data[]] => Array.isArray(entry[1]) && entry[1].length > 0);
    const accept = (items: Item[]): Item[] => (items.length && this.isWhole(items[0]!.data) ? items : []);
    const rows = arrays.find(([, list]) => list.every(Array.isArray))?.[1] as Data[][] | undefined;
    const names = rows && arrays.map(([, list]) => namesIn(list)).find((list) => list?.length === rows[0]!.length);
    if (rows && names) return accept(rows.map((row) => fromRow(names, row)));
    if (this.reading.purpose !== 'backtest') return [];
    const named = framed(object) ?? arrays;
    const times = named.find(([name, list]) => isTime(list[0], name) && isTime(list.at(-1), name))?.[1];
    const columns = named.filter(([, list]) => list.length === times?.length && list.every(isScalar));
    if (times && columns.length > 1) {
      const row = (index: number): Fields => Object.fromEntries(columns.map(([name, list]) => [name, list[index]!]));
      return accept(times.map((_, index) => ({ data: row(index), origin: times })));
    }
    if (!entries.length || !entries.every(([key]) => isTime(key, 'time'))) return [];
    return entries.map(([time, value]) => ({
      data: { time, ...(isRecord(value) ? value : { value }) },
      origin: value,
    }));
  }
}

/** The line of each object and array. They open in the text in the order in which a walk through the value meets them. */
function linesOf({ data, line, text = '' }: FileRecord): Map<Data, number> {
  const lines = new Map<Data, number>();
  if (!text.includes('\n')) return lines;
  const signs = text.matchAll(STRING_OR_SIGN);
  (function walk(value: Data): void {
    if (isScalar(value)) return;
    for (let sign = signs.next(); !sign.done && !/^[{[]/.test(sign.value[0]); sign = signs.next())
      if (sign.value[0] === '\n') line++;
    lines.set(value, line);
    for (const each of Object.values(value as Fields)) walk(each);
  })(data);
  return lines;
}

/** Gives the records inside each value that is only a wrapper, and any other value as it is. */
export async function* unwrap(batches: Batches<FileRecord>, reading: Reading): AsyncGenerator<FileRecord[]> {
  const { file, purpose } = reading;
  if (!purpose) {
    yield* batches;
    return;
  }
  const lists = new ListFinder(reading);
  let hasRemarked = false;

  /** Where no times can be told, the records are still found, so that the user is asked about their fields. */
  function bestOfAlone(data: Data): ReturnType<ListFinder['best']> {
    const best = lists.best(data);
    if (best.chosen.length || purpose !== 'backtest' || lists.isWhole(data)) return best;
    return new ListFinder({ ...reading, purpose: 'rows' }).best(data);
  }

  function open(record: FileRecord, isAlone: boolean): FileRecord[] {
    const { data, line, size } = record;
    if (!isAlone && (purpose !== 'backtest' || lists.isWhole(data))) return [record];
    const { chosen, others } = isAlone ? bestOfAlone(data) : lists.best(data);
    const items = labelled(lists.itemsOf(chosen), isAlone ? {} : labelsOf(data));
    // An export says when it was made, and one event may hold a list.
    const isEvent = purpose !== 'rows' && lists.isWhole(data) && (purpose === 'publish' || items.length < 2);
    if (!items.length || isEvent) return [record];
    const named = (some: List[]): string =>
      listWords(
        some.slice(0, 5).map(({ path }) => quote(path.join('.'))),
        'and',
      );
    if (!hasRemarked && chosen[0]!.path.length) {
      const rest = others.length ? `, and not from ${named(others)}` : '';
      reading.onRemark({ file, line, message: `The records are read from ${named(chosen)}${rest}.` });
      hasRemarked = true;
    }
    const lines = linesOf(record);
    const each = Math.ceil(size / items.length);
    const details = Object.entries(isRecord(data) ? data : {}).filter(([, value]) => value !== null && isScalar(value));
    const zone = zoneInTitle(details.map(([name, value]) => [name, toText(value)]));
    return items.map(({ origin, data, untyped = false }) => ({
      line: lines.get(origin) ?? line,
      data,
      untyped,
      size: each,
      zone,
    }));
  }

  /** The first value, while it may be the only one. */
  let first: FileRecord | undefined;
  let mode: 'unknown' | 'plain' | 'wrapped' = 'unknown';
  let header: ReturnType<typeof headerOf>;
  for await (let batch of batches) {
    if (mode === 'unknown' && batch.length) {
      if (first) batch = [first, ...batch];
      const { data } = batch[0]!;
      first = batch.length === 1 && (namesIn(data) ?? bestOfAlone(data).chosen.length) ? batch.pop() : undefined;
      if (!first) {
        mode = purpose !== 'backtest' || lists.isWhole(data) ? 'plain' : 'wrapped';
        header = headerOf(data, batch[1]?.data);
        // An event that is published may well be a list, so there only the name of a time shows a header.
        if (purpose !== 'backtest' && !(header?.isFirst && (purpose === 'rows' || header.names.some(namesOnlyTime))))
          header = undefined;
        if (header?.isFirst) batch = batch.slice(1);
        if (reading.skimming) reading.skimming.linesAreRecords = mode === 'plain' && !header;
      }
    }
    const names = header?.names;
    if (names)
      yield batch.map(({ line, size, data: row }) => {
        const { data, untyped = false } = fromRow(names, row);
        return { line, data, untyped, size };
      });
    else yield mode === 'wrapped' ? batch.flatMap((record) => open(record, false)) : batch;
  }
  if (first) yield open(first, true);
}
