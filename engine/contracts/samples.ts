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

/** Rows are only ever added to it, so many {@link Samples} can share one. */
interface Store extends Columns<Value> {
  readonly nodes: readonly number[];
  readonly names: readonly string[];
  /** The number of its first row. */
  readonly base: number;
  /** Each is brought up to a window's rows when its result is wanted. They are only a cache. */
  tallies: Map<string, { tally: Tally; revision: number; from: number; to: number }> | undefined;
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
    return this.store.times[this.at]!;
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
    const { names, values } = this.store;
    return values[names.indexOf(name)]?.[this.at] ?? null;
  }
}

/** The rows of a window at one moment. It never changes, so an occurrence can hold it at no cost. */
export class Samples implements ReadableSamples {
  private results: Map<string, [revision: number, Value]> | undefined;

  private constructor(
    private readonly store: Store,
    private readonly from: number,
    private readonly to: number,
    /** About how much memory it takes. */
    readonly bytes: number,
  ) {}

  static empty({ nodes, names }: Sampling): Samples {
    return Samples.load({ names, times: [], steps: [], children: [], values: names.map(() => []) }, nodes);
  }

  static load({ names, times, steps, children, values }: SavedSamples, nodes: readonly number[]): Samples {
    const columns = { times: [...times], steps: [...steps], children: [...children] };
    return Samples.of({ ...columns, names, nodes, values: values.map((column) => column.map(loadValue)) });
  }

  private static of({ nodes, names, times, steps, children, values }: Omit<Store, 'base' | 'tallies'>): Samples {
    let bytes = ROW_BYTES * times.length;
    for (const column of values) for (const value of column) bytes += bytesOf(value);
    const store = { nodes, names, times, steps, children, values, base: 0, tallies: undefined };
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
    return this.length ? this.store.steps[this.from - this.store.base]! : Infinity;
  }

  /** With one more event. Only the newest samples of a window may be added to. */
  with(sampling: Sampling, event: ReadableEvent, time: number, step: number, children: number): Samples {
    const { store, from, to } = this;
    if (store.names !== sampling.names) return this.fittedTo(sampling).with(sampling, event, time, step, children);
    store.times.push(time);
    store.steps.push(step);
    store.children.push(children);
    let bytes = this.bytes + ROW_BYTES;
    for (let at = 0; at < store.values.length; at++) {
      const value = sampling.readers[at]!(event);
      store.values[at]!.push(value);
      bytes += bytesOf(value);
    }
    return new Samples(store, from, to + 1, bytes);
  }

  /** Without the events from before this time. */
  since(time: number): Samples {
    const { times, base } = this.store;
    let row = this.from;
    while (row < this.to && times[row - base]! < time) row++;
    return this.newest(this.to - row);
  }

  newest(count: number): Samples {
    if (count >= this.length) return this;
    let { store, bytes } = this;
    const { to } = this;
    const from = to - count;
    for (let at = this.from - store.base; at < from - store.base; at++) {
      bytes -= ROW_BYTES;
      for (const column of store.values) bytes -= bytesOf(column[at]!);
    }
    // Once half of the store has left, the rest moves to a new one, and the old one goes with the last that reads it.
    if (from - store.base > count + FEW_ROWS) {
      const { nodes, names, tallies } = store;
      const { times, steps, children, values } = this.columns(from);
      store = { nodes, names, times, steps, children, values, base: from, tallies };
    }
    return new Samples(store, from, to, bytes);
  }

  /** With every time moved by `step`. */
  shifted(step: number): Samples {
    const columns = this.columns();
    return Samples.of({ ...this.store, ...columns, times: columns.times.map((time) => time + step) });
  }

  save(): SavedSamples {
    const { values, ...columns } = this.columns();
    return { names: this.store.names, ...columns, values: values.map((column) => column.map(saveValue)) };
  }

  resultOf(tallier: Tallier): Value {
    const revision = tallier.revision();
    // The tally may move on while an occurrence that holds these rows waits.
    const known = this.results?.get(tallier.name);
    if (known?.[0] === revision) return known[1];
    const result = this.tallied(tallier, revision).result();
    (this.results ??= new Map()).set(tallier.name, [revision, result]);
    return result;
  }

  places(): ReadablePlace[] {
    const { store } = this;
    const places: ReadablePlace[] = [];
    for (let at = this.from - store.base; at < this.to - store.base; at++) {
      const [event, arrival] = [new Row(store, at), { time: store.times[at]!, step: store.steps[at]! }];
      for (const [child, node] of store.nodes.entries())
        if (store.children[at]! & (1 << child)) places.push({ node, event, arrival });
    }
    return places;
  }

  private tallied(tallier: Tallier, revision: number): Tally {
    const { store, from, to } = this;
    let kept = store.tallies?.get(tallier.name);
    const isAhead = kept !== undefined && (kept.to > to || kept.from > from);
    if (!kept || isAhead || kept.revision !== revision || kept.to <= from) {
      kept = { tally: tallier.begin(), revision, from, to: from };
      if (!isAhead && this.length > FEW_ROWS) (store.tallies ??= new Map()).set(tallier.name, kept);
    }
    const { tally } = kept;
    tally.leaveBefore(from);
    let wanted = 0;
    for (let child = 0; child < store.nodes.length; child++)
      if (tallier.nodes?.includes(store.nodes[child]!) ?? true) wanted |= 1 << child;
    for (let row = kept.to; row < to; row++) {
      const at = row - store.base;
      if (store.children[at]! & wanted) tallier.enter(tally, new Row(store, at), store.times[at]!, row);
    }
    kept.from = from;
    kept.to = to;
    return tally;
  }

  private columns(from = this.from): Columns<Value> {
    const { times, steps, children, values, base } = this.store;
    const cut = <Item>(column: Item[]): Item[] => column.slice(from - base, this.to - base);
    return { times: cut(times), steps: cut(steps), children: cut(children), values: values.map(cut) };
  }

  /** What an edit has added to the values that are read is NULL in the rows from before it. */
  private fittedTo({ nodes, names }: Sampling): Samples {
    const { values, ...columns } = this.columns();
    const columnOf = (name: string): Value[] => values[this.store.names.indexOf(name)] ?? columns.times.map(() => null);
    return Samples.of({ ...columns, nodes, names, values: names.map(columnOf) });
  }
}
