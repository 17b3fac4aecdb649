import { MEMORY_LIMIT, Spill, weigh, type Frame } from './spill.ts';

/** A merge holds one batch of each run, so batches are small beside a run. */
const BATCHES_PER_RUN = 512;

interface Timed {
  time: number;
  size: number;
}

interface Cursor<Item> {
  item: Item;
  /** Of its run, in order of arrival. */
  rank: number;
  rest: Iterator<Item>;
}

function* inBatches<Item extends Timed>(items: Iterable<Item>, limit: number): Generator<Item[]> {
  let batch: Item[] = [];
  let weight = 0;
  for (const item of items) {
    batch.push(item);
    if ((weight += weigh(item)) < limit) continue;
    yield batch;
    [batch, weight] = [[], 0];
  }
  if (batch.length) yield batch;
}

function* merge<Item extends Timed>(runs: Iterator<Item>[]): Generator<Item> {
  /** The earliest is last. */
  const cursors: Cursor<Item>[] = [];
  function advance(rest: Iterator<Item>, rank: number): void {
    const next = rest.next();
    if (next.done) return;
    let [low, high] = [0, cursors.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      const other = cursors[middle]!;
      if ((other.item.time - next.value.time || other.rank - rank) > 0) low = middle + 1;
      else high = middle;
    }
    cursors.splice(low, 0, { item: next.value, rank, rest });
  }
  runs.forEach(advance);
  for (let first = cursors.pop(); first; first = cursors.pop()) {
    yield first.item;
    advance(first.rest, first.rank);
  }
}

/** Sorts by time, ties keeping their order. Past the memory limit, sorted runs go to disk and are merged. */
export class TimeSorter<Item extends Timed> {
  count = 0;
  /** How many came after one with a later time. */
  moved = 0;
  private latest = -Infinity;
  private items: Item[] = [];
  private weight = 0;
  private readonly spill = new Spill<Item>();
  private readonly runs: Frame[][] = [];

  constructor(private readonly memoryLimit = MEMORY_LIMIT) {}

  add(item: Item): void {
    this.count++;
    if (item.time < this.latest) this.moved++;
    else this.latest = item.time;
    this.items.push(item);
    if ((this.weight += weigh(item)) < this.memoryLimit) return;
    this.runs.push(Array.from(this.batches(this.takeRun()), (batch) => this.spill.write(batch)));
  }

  sorted(): Iterable<Item[]> {
    const last = this.takeRun();
    return this.batches(this.runs.length ? merge([...this.runs.map((run) => this.readRun(run)), last.values()]) : last);
  }

  close(): void {
    this.spill.close();
  }

  private batches(items: Iterable<Item>): Iterable<Item[]> {
    return inBatches(items, this.memoryLimit / BATCHES_PER_RUN);
  }

  private takeRun(): Item[] {
    const run = this.items.sort((a, b) => a.time - b.time);
    [this.items, this.weight] = [[], 0];
    return run;
  }

  private *readRun(run: Frame[]): Generator<Item> {
    for (const frame of run) yield* this.spill.read(frame);
  }
}
