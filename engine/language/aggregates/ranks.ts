/** The aggregates that put values in order. */
import { Heap, type HeapItem } from '../../collections/heap.ts';
import { Queue } from '../../collections/queue.ts';
import { identityOf } from '../value-text.ts';
import { asNumber, asText, toData, type Numeric, type Value } from '../value.ts';
import type { Running, Series } from './running.ts';

/** The values that no later one beats, the best first. */
class Leaders<Item extends Numeric | string> {
  private readonly items = new Queue<Item>();

  constructor(private readonly isMax: boolean) {}

  get best(): Item | undefined {
    return this.items.first;
  }

  enter(item: Item): void {
    const { items } = this;
    while (items.length && (this.isMax ? items.last! < item : items.last! > item)) items.pop();
    items.push(item);
  }

  leave(item: Item): void {
    if (this.items.first === item) this.items.shift();
  }
}

/** Where some values are numbers, text among them such as "n/a" is skipped like a NULL. */
export class Extreme implements Running {
  private readonly numbers: Leaders<Numeric>;
  private texts: Leaders<string> | undefined;

  constructor(
    private readonly series: Series,
    private readonly isMax: boolean,
  ) {
    this.numbers = new Leaders(isMax);
  }

  enter(value: Value): void {
    this.move(value, 'enter');
  }

  leave(value: Value): void {
    this.move(value, 'leave');
  }

  result(): Value {
    return this.numbers.best ?? this.texts?.best ?? this.series.values.first ?? null;
  }

  private move(value: Value, way: 'enter' | 'leave'): void {
    const number = asNumber(value);
    if (number !== undefined) return this.numbers[way](number);
    const text = asText(value);
    if (text !== undefined) (this.texts ??= new Leaders(this.isMax))[way](text);
  }
}

/** Interpolates between the two nearest values, as spreadsheets and SQL's PERCENTILE_CONT do. */
export function percentileOf(sorted: ArrayLike<number>, rank: number): number | null {
  if (!sorted.length) return null;
  const position = ((sorted.length - 1) * rank) / 100;
  const below = sorted[Math.floor(position)]!;
  return below + (sorted[Math.ceil(position)]! - below) * (position % 1);
}

interface Ranked extends HeapItem {
  readonly value: number;
  isLow: boolean;
}

const never = (): boolean => false;

/** Two heaps whose tops are the values on either side of the rank. */
export class Percentile implements Running<Numeric> {
  private readonly items = new Queue<Ranked>();
  private readonly low = new Heap<Ranked>(({ value }) => -value, never);
  private readonly high = new Heap<Ranked>(({ value }) => value, never);

  constructor(private readonly rank: number) {}

  enter(number: Numeric): void {
    const item = { value: Number(number), isLow: false, heapIndex: -1 };
    this.items.push(item);
    this.put(item, item.value < this.high.firstTime);
  }

  leave(): void {
    this.take(this.items.shift());
  }

  result(): Value {
    const { items, low, high } = this;
    if (!items.length) return null;
    const position = ((items.length - 1) * this.rank) / 100;
    const wanted = Math.floor(position) + 1;
    while (low.size > wanted) this.put(this.take(low.first!), false);
    while (low.size < wanted) this.put(this.take(high.first!), true);
    const below = low.first!.value;
    return position % 1 ? below + (high.firstTime - below) * (position % 1) : below;
  }

  private put(item: Ranked, isLow: boolean): void {
    item.isLow = isLow;
    (isLow ? this.low : this.high).place(item);
  }

  private take(item: Ranked): Ranked {
    (item.isLow ? this.low : this.high).remove(item);
    return item;
  }
}

interface Tallied extends HeapItem {
  /** Where it stands in the series, each time. */
  readonly positions: Queue<number>;
}

/** The commonest values. Of two that are equally common, the one that stands first in the series wins. */
export class Top implements Running {
  private readonly tallies = new Map<string, Tallied>();
  private readonly order = new Heap<Tallied>(
    ({ positions }) => -positions.length,
    (a, b) => a.positions.first! < b.positions.first!,
  );
  private left = 0;

  constructor(
    private readonly series: Series,
    private readonly most: number,
  ) {}

  enter(value: Value): void {
    const identity = identityOf(value);
    let tallied = this.tallies.get(identity);
    if (!tallied) this.tallies.set(identity, (tallied = { positions: new Queue(), heapIndex: -1 }));
    tallied.positions.push(this.left + this.series.values.length - 1);
    this.order.place(tallied);
  }

  leave(value: Value): void {
    const identity = identityOf(value);
    const tallied = this.tallies.get(identity)!;
    this.left++;
    tallied.positions.shift();
    if (tallied.positions.length) return this.order.place(tallied);
    this.order.remove(tallied);
    this.tallies.delete(identity);
  }

  result(): Value {
    const { order } = this;
    const best: Tallied[] = [];
    for (let first; best.length < this.most && (first = order.first); order.remove(first)) best.push(first);
    for (const each of best) order.place(each);
    return best.length
      ? best.map(({ positions }) => toData(this.series.values.at(positions.first! - this.left)!))
      : null;
  }
}
