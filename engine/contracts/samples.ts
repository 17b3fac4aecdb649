/** What a window keeps of its events: their times, and the values that aggregates read. */
import {
  UntypedText,
  type Data,
  type ReadableEvent,
  type ReadablePlace,
  type ReadableSamples,
  type Tallier,
  type Tally,
  type Value,
} from '../language/index.ts';
import { heapOf } from './event.ts';

/** Up to here, reading every row again costs less than keeping tallies for each key. */
const FEW_ROWS = 8;
/** About what a row and each value in it take, with their part in the tallies. */
const [ROW_BYTES, VALUE_BYTES] = [24, 24];

/** What is read of the events of one window. */
export interface Sampling {
  /** Its `<event>` nodes. */
  readonly nodes: readonly number[];
  readonly names: readonly string[];
  readonly readers: readonly ((event: ReadableEvent) => Value)[];
}

interface Columns<Item> {
  readonly times: number[];
  readonly steps: number[];
  /** The children that each event reached, as bits. */
  readonly children: number[];
  /** One list for each name. */
  readonly values: Item[][];
}

/** Text with no type is saved as `{ text }`, and so a record or a list is wrapped in a list. */
export type SavedSamples = Columns<Data> & { names: readonly string[] };

/** A tally that is brought up to a window's rows when its result is wanted. It is only a cache. */
interface Kept {
  readonly name: string;
  tally: Tally;
  revision: number;
  from: number;
  to: number;
  readonly next: Kept | undefined;
}

interface Result {
  readonly name: string;
  readonly revision: number;
  readonly value: Value;
  readonly next: Result | undefined;
}

/** Where a row has its time, its step, its children and its first value. */
const [TIME, STEP, CHILDREN, VALUES] = [0, 1, 2, 3];

/** Rows are only ever added to it, so many {@link Samples} can share one. */
interface Store {
  readonly nodes: readonly number[];
  readonly names: readonly string[];
  /** Row after row. With many keys each list is a trip to memory, so there is only this one. */
  readonly cells: Value[];
  readonly width: number;
  /** The number of its first row. */
  readonly base: number;
  kept: Kept | undefined;
}

const bytesOf = (value: Value): number =>
  VALUE_BYTES +
  (typeof value === 'number' || value === null
    ? 0
    : value instanceof UntypedText
      ? 40 + value.text.length
      : heapOf(value as Data));

const saveValue = (value: Value): Data =>
  value instanceof UntypedText
    ? { text: value.text }
    : ((typeof value === 'object' && value ? [value] : value) as Data);

function loadValue(saved: Data): Value {
  if (typeof saved !== 'object' || saved === null) return saved;
  return Array.isArray(saved) ? saved[0]! : new UntypedText(saved.text as string);
}

class Row implements ReadableEvent {
  constructor(
    private readonly store: Store,
    /** Its first cell. */
    private readonly at: number,
  ) {}

  get id(): string {
    return this.sampled('$id') as string;
  }

  get topic(): string {
    return (this.sampled('$topic') as string | null) ?? '';
  }

  get source(): string {
    return this.sampled('$source') as string;
  }

  get time(): number {
    return this.store.cells[this.at + TIME] as number;
  }

  get priority(): number {
    return this.sampled('$priority') as number;
  }

  get retained(): boolean {
    return this.sampled('$retained') === true;
  }

  get data(): Value {
    return this.sampled('$data');
  }

  field(name: string): Value {
    return this.sampled(name);
  }

  sampled(name: string): Value {
    const { names, cells } = this.store;
    for (let at = 0; at < names.length; at++) if (names[at] === name) return cells[this.at + VALUES + at]!;
    return null;
  }
}

/** The rows of a window at one moment. It never changes, so an occurrence can hold it at no cost. */
export class Samples implements ReadableSamples {
  /** The tallies may move on while an occurrence that holds these rows waits. */
  private results: Result | undefined = undefined;

  private constructor(
    private readonly store: Store,
    private readonly from: number,
    private readonly to: number,
    /** About how much memory it takes. */
    readonly bytes: number,
  ) {}

  static empty({ nodes, names }: Sampling): Samples {
    return Samples.of(nodes, names, { times: [], steps: [], children: [], values: [] });
  }

  static load({ names, values, ...columns }: SavedSamples, nodes: readonly number[]): Samples {
    return Samples.of(nodes, names, { ...columns, values: values.map((column) => column.map(loadValue)) });
  }

  private static of(
    nodes: Store['nodes'],
    names: Store['names'],
    { times, steps, children, values }: Columns<Value>,
  ): Samples {
    const cells: Value[] = [];
    let bytes = ROW_BYTES * times.length;
    for (let row = 0; row < times.length; row++) {
      cells.push(times[row]!, steps[row]!, children[row]!);
      for (const column of values) bytes += bytesOf(cells[cells.push(column[row]!) - 1]!);
    }
    const store = { nodes, names, cells, width: VALUES + names.length, base: 0, kept: undefined };
    return new Samples(store, 0, times.length, bytes);
  }

  get nodes(): readonly number[] {
    return this.store.nodes;
  }

  get length(): number {
    return this.to - this.from;
  }

  /** The step of its oldest event; Infinity if it has none. */
  get firstStep(): number {
    return this.length ? this.cell(this.from, STEP) : Infinity;
  }

  /** With one more event. Only the newest samples of a window may be added to. */
  with(sampling: Sampling, event: ReadableEvent, time: number, step: number, children: number): Samples {
    const { store, from, to } = this;
    if (store.names !== sampling.names) return this.fittedTo(sampling).with(sampling, event, time, step, children);
    const { readers } = sampling;
    store.cells.push(time, step, children);
    let bytes = this.bytes + ROW_BYTES;
    for (let at = 0; at < readers.length; at++) {
      const value = readers[at]!(event);
      store.cells.push(value);
      bytes += bytesOf(value);
    }
    return new Samples(store, from, to + 1, bytes);
  }

  /** Without the events from before this time. */
  since(time: number): Samples {
    let row = this.from;
    while (row < this.to && this.cell(row, TIME) < time) row++;
    return this.newest(this.to - row);
  }

  newest(count: number): Samples {
    if (count >= this.length) return this;
    let { store, bytes } = this;
    const { to } = this;
    const { cells, width, base } = store;
    const from = to - count;
    for (let row = this.from; row < from; row++) {
      bytes -= ROW_BYTES;
      for (let at = VALUES; at < width; at++) bytes -= bytesOf(cells[(row - base) * width + at]!);
    }
    // Once half of the store has left, the rest moves to a new one, and the old one goes with the last that reads it.
    if (from - base > count + FEW_ROWS) {
      const { nodes, names, kept } = store;
      store = { nodes, names, cells: cells.slice((from - base) * width, (to - base) * width), width, base: from, kept };
    }
    return new Samples(store, from, to, bytes);
  }

  /** With every time moved by `step`. */
  shifted(step: number): Samples {
    const { nodes, names } = this.store;
    const columns = this.columns();
    return Samples.of(nodes, names, { ...columns, times: columns.times.map((time) => time + step) });
  }

  save(): SavedSamples {
    const { values, ...columns } = this.columns();
    return { names: this.store.names, ...columns, values: values.map((column) => column.map(saveValue)) };
  }

  resultOf(tallier: Tallier): Value {
    const { name } = tallier;
    const revision = tallier.revision();
    for (let known = this.results; known; known = known.next)
      if (known.name === name && known.revision === revision) return known.value;
    const value = this.tallied(tallier, revision).result();
    this.results = { name, revision, value, next: this.results };
    return value;
  }

  places(): ReadablePlace[] {
    const { store } = this;
    const places: ReadablePlace[] = [];
    for (let row = this.from; row < this.to; row++) {
      const [event, arrival] = [this.rowAt(row), { time: this.cell(row, TIME), step: this.cell(row, STEP) }];
      for (const [child, node] of store.nodes.entries())
        if (this.cell(row, CHILDREN) & (1 << child)) places.push({ node, event, arrival });
    }
    return places;
  }

  private cell(row: number, at: number): number {
    const { cells, width, base } = this.store;
    return cells[(row - base) * width + at] as number;
  }

  private rowAt(row: number): Row {
    const { store } = this;
    return new Row(store, (row - store.base) * store.width);
  }

  private tallied(tallier: Tallier, revision: number): Tally {
    const { store, from, to } = this;
    const { name } = tallier;
    let { kept } = store;
    while (kept && kept.name !== name) kept = kept.next;
    const isAhead = kept !== undefined && (kept.to > to || kept.from > from);
    if (!kept || isAhead) {
      kept = { name, tally: tallier.begin(), revision, from, to: from, next: store.kept };
      if (!isAhead && this.length > FEW_ROWS) store.kept = kept;
    } else if (kept.revision !== revision || kept.to <= from)
      Object.assign(kept, { tally: tallier.begin(), revision, to: from });
    const { tally } = kept;
    tally.leaveBefore(from);
    let wanted = 0;
    for (let child = 0; child < store.nodes.length; child++)
      if (tallier.nodes?.includes(store.nodes[child]!) ?? true) wanted |= 1 << child;
    for (let row = kept.to; row < to; row++)
      if (this.cell(row, CHILDREN) & wanted) tallier.enter(tally, this.rowAt(row), this.cell(row, TIME), row);
    kept.from = from;
    kept.to = to;
    return tally;
  }

  private columns(): Columns<Value> {
    const column = (at: number): number[] =>
      Array.from({ length: this.length }, (_, row) => this.cell(this.from + row, at));
    const values = this.store.names.map((_, at) => column(VALUES + at));
    return { times: column(TIME), steps: column(STEP), children: column(CHILDREN), values };
  }

  /** What an edit has added to the values that are read is NULL in the rows from before it. */
  private fittedTo({ nodes, names }: Sampling): Samples {
    const { values, ...columns } = this.columns();
    const columnOf = (name: string): Value[] => values[this.store.names.indexOf(name)] ?? columns.times.map(() => null);
    return Samples.of(nodes, names, { ...columns, values: names.map(columnOf) });
  }
}
