export interface Box {
  width: number;
  height: number;
  children: this[];
}

export interface Placed<Item> {
  item: Item;
  parent?: Item;
  x: number;
  y: number;
}

const GAP_X = 18;
const GAP_Y = 42;

function rowWidth({ children }: Box): number {
  return children.reduce((sum, child) => sum + spanOf(child) + GAP_X, -GAP_X);
}

const spanOf = (box: Box): number => Math.max(box.width, rowWidth(box));

/** Lays a tree out from the top down, children left to right beneath their parent. Parents come first in the result. */
export function layOut<Item extends Box>(item: Item, left = 0, y = 0, parent?: Item): Placed<Item>[] {
  const span = spanOf(item);
  let next = left + (span - rowWidth(item)) / 2;
  const below = item.children.flatMap((child) => {
    const placed = layOut(child, next, y + item.height + GAP_Y, item);
    next += spanOf(child) + GAP_X;
    return placed;
  });
  return [{ item, parent, x: left + (span - item.width) / 2, y }, ...below];
}
