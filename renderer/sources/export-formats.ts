/** Events as files that `tocsin backtest` and the composer read back: the event's own columns, and then its fields. */
import type { EventDetail } from '../../sdk/api/index.ts';
import { isRecord, parseJson, stringifyJson, type Data } from '../../engine/language/index.ts';
import { BYTE_ORDER_MARK, csvText, type Cell } from '../ui/download.ts';
import { inSlices, mapped } from '../ui/slices.ts';

/** Fields past this many share one column, as JSON. */
const MAX_COLUMNS = 500;
/** In characters. */
const PART = 2 ** 18;
const MAX_DEPTH = 1000;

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

function* flatten(entries: Iterable<[string, Data]>, prefix = ''): Generator<[string, Cell]> {
  for (const [name, value] of entries) {
    if (isRecord(value) && Object.keys(value).length) yield* flatten(Object.entries(value), `${prefix}${name}.`);
    else yield [prefix + name, typeof value === 'object' && value ? stringifyJson(value) : value];
  }
}

/** Gathers events as blobs of JSON lines, which a browser keeps outside the page's own memory. */
export class ExportFile {
  count = 0;
  bytes = 0;
  private readonly parts: Blob[] = [];
  private open = '';
  private readonly columns = new Map<string, number>();
  private hasRest = false;

  add(event: EventDetail): void {
    const record = Object.fromEntries(recordOf(event));
    if (this.cellsOf(record).rest.length) this.hasRest = true;
    this.count++;
    if ((this.open += `${stringifyJson(record)}\n`).length >= PART) this.close();
  }

  jsonLines(): Blob[] {
    this.close();
    return this.parts;
  }

  /** The first row names the columns. A nested field has dots in its name, and a list is JSON. */
  async csv(signal?: AbortSignal): Promise<BlobPart[]> {
    const { columns, hasRest } = this;
    const rowOf = (line: string): Cell[] => {
      const { row, rest } = this.cellsOf(parseJson(line, MAX_DEPTH) as Record<string, Data>);
      const cells = Array.from({ length: columns.size }, (_cell, column) => row[column]);
      return [...cells, ...(hasRest ? [rest.length ? stringifyJson(Object.fromEntries(rest)) : null] : [])];
    };
    const made: BlobPart[] = [BYTE_ORDER_MARK, csvText([[...columns.keys(), ...(hasRest ? ['other fields'] : [])]])];
    for (const part of this.jsonLines()) {
      const lines = (await part.text()).split('\n').slice(0, -1);
      made.push(new Blob([csvText(await inSlices(mapped(lines, rowOf)))]));
      signal?.throwIfAborted();
    }
    return made;
  }

  private close(): void {
    this.bytes += this.parts[this.parts.push(new Blob([this.open])) - 1]!.size;
    this.open = '';
  }

  private cellsOf(record: Record<string, Data>): { row: Cell[]; rest: [string, Cell][] } {
    const { columns } = this;
    const [row, rest]: [Cell[], [string, Cell][]] = [[], []];
    for (const [name, value] of flatten(Object.entries(record))) {
      if (!columns.has(name) && columns.size < MAX_COLUMNS) columns.set(name, columns.size);
      const column = columns.get(name);
      if (column === undefined || column in row) rest.push([name, value]);
      else row[column] = value;
    }
    return { row, rest };
  }
}
