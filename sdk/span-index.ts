import IntervalTree from '@flatten-js/interval-tree';
import { putInBag, takeFromBag, visitBag, type Bag } from '../engine/contracts/bag.ts';

/** Closed at both ends. */
export interface Span {
  readonly low: number;
  readonly high: number;
}

interface Grid<Item extends Span> {
  readonly width: number;
  readonly cells: Map<number, Bag<Item>>;
}

/** The cells that a span lies in, on the finest grid whose cells are as wide as it is. Undefined if no grid suits it. */
function placeOf({ low, high }: Span): { width: number; cells: number[] } | undefined {
  const width = 2 ** Math.ceil(Math.log2(high - low));
  const [first, last] = [Math.floor(low / width), Math.floor(high / width)];
  if (!Number.isSafeInteger(first) || !(last - first <= 1)) return undefined;
  return { width, cells: first === last ? [first] : [first, last] };
}

/**
 * Finds the spans near a number. A tree of a million spans is twenty trips to memory deep, so a span is kept in the cells
 * of a grid instead, and a number costs one look-up for each power of two among the spans' widths. The tree has the rest,
 * such as those with no end.
 */
export class SpanIndex<Item extends Span> {
  private readonly grids = new Map<number, Grid<Item>>();
  private tree: IntervalTree<Item> | undefined;

  add(item: Item): void {
    const place = placeOf(item);
    if (!place) return void (this.tree ??= new IntervalTree()).insert([item.low, item.high], item);
    const { width, cells } = place;
    if (!this.grids.has(width)) this.grids.set(width, { width, cells: new Map() });
    for (const cell of cells) putInBag(this.grids.get(width)!.cells, cell, item);
  }

  remove(item: Item): void {
    const place = placeOf(item);
    if (!place) return void this.tree!.remove([item.low, item.high], item);
    const { cells } = this.grids.get(place.width)!;
    for (const cell of place.cells) takeFromBag(cells, cell, item);
    if (!cells.size) this.grids.delete(place.width);
  }

  /** Visits, once each, all that hold the number, and some that only lie near it. */
  visitNear<Context>(number: number, visit: (item: Item, context: Context) => void, context: Context): void {
    for (const { width, cells } of this.grids.values()) visitBag(cells.get(Math.floor(number / width)), visit, context);
    if (this.tree) for (const item of this.tree.search([number, number])) visit(item, context);
  }
}
