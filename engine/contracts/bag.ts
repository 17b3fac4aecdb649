/**
 * Distinct objects, in as little memory as their number allows. An index has a bag for each of millions of constants, and
 * most hold one item, for which a Set would take 200 bytes and two more trips to memory. An item is no array and no Set.
 */
export type Bag<Item extends object> = undefined | Item | Item[] | Set<Item>;

/** Up to here an array is copied at each change, so that it has no spare room. */
const MOST_IN_ARRAY = 16;

export function withItem<Item extends object>(bag: Bag<Item>, item: Item): Bag<Item> {
  if (bag === undefined) return item;
  if (bag instanceof Set) return bag.add(item);
  if (!Array.isArray(bag)) return [bag, item];
  return bag.length < MOST_IN_ARRAY ? bag.concat(item) : new Set(bag).add(item);
}

/** Undefined once it is empty. */
export function withoutItem<Item extends object>(bag: Bag<Item>, item: Item): Bag<Item> {
  if (bag instanceof Set) return bag.delete(item) && !bag.size ? undefined : bag;
  if (!Array.isArray(bag)) return bag === item ? undefined : bag;
  const rest = bag.filter((each) => each !== item);
  return rest.length > 1 ? rest : rest[0];
}

export function sizeOfBag<Item extends object>(bag: Bag<Item>): number {
  return bag === undefined ? 0 : bag instanceof Set ? bag.size : Array.isArray(bag) ? bag.length : 1;
}

/** `visit` is handed `context`, so that a hot path need make no closure. */
export function visitBag<Item extends object, Context>(
  bag: Bag<Item>,
  visit: (item: Item, context: Context) => void,
  context: Context,
): void {
  if (bag === undefined) return;
  if (Array.isArray(bag)) for (let i = 0; i < bag.length; i++) visit(bag[i]!, context);
  else if (bag instanceof Set) for (const item of bag) visit(item, context);
  else visit(bag, context);
}

export function putInBag<Key, Item extends object>(bags: Map<Key, Bag<Item>>, key: Key, item: Item): void {
  bags.set(key, withItem(bags.get(key), item));
}

export function takeFromBag<Key, Item extends object>(bags: Map<Key, Bag<Item>>, key: Key, item: Item): void {
  const rest = withoutItem(bags.get(key), item);
  if (rest) bags.set(key, rest);
  else bags.delete(key);
}
