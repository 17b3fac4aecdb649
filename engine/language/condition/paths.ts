import { fieldOf, spellingIn } from '../spelling.ts';
import { isRecord, type Value } from '../value.ts';
import { EVERY_ITEM, type Path, type PathStep } from './expression.ts';
import type { ReadableEvent } from './scope.ts';

/** What is no list counts as a list of one, since XML and many senders write a single item so. */
export function itemsOf(value: Exclude<Value, null>): Value[] {
  return Array.isArray(value) ? value : [value];
}

/** A field of a list's item, or undefined if it has none of that name. An item that is one value is the field `value`. */
export function fieldOfItem(item: Value, name: string): Value | undefined {
  if (!isRecord(item)) return name.toLowerCase() === 'value' ? item : undefined;
  const spelling = spellingIn([item], name);
  return spelling === undefined ? undefined : item[spelling];
}

/** After `[*]` it gives one flat list, without the items that lack the rest of the path. */
export function follow(value: Value, steps: readonly PathStep[], from = 0): Value {
  for (let at = from; at < steps.length && value !== null; at++) {
    const step = steps[at]!;
    if (typeof step === 'string') value = isRecord(value) ? fieldOf(value, step) : null;
    else if (step !== EVERY_ITEM) value = Array.isArray(value) ? (value[step] ?? null) : null;
    else {
      const found = itemsOf(value).map((item) => follow(item, steps, at + 1));
      return (steps.includes(EVERY_ITEM, at + 1) ? found.flatMap((each) => each) : found).filter(
        (each) => each !== null,
      );
    }
  }
  return value;
}

export function readPath(event: ReadableEvent, path: Path): Value {
  return follow(event.field(path[0]), path, 1);
}
