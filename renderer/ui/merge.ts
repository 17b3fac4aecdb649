/** Joins two people's edits of one thing. */
import { diffArrays } from 'diff';
import { isRecord } from '../../engine/language/index.ts';

/** Where both have changed the same part in different ways, it has `mine`, and the path is among the `clashes`. */
export interface Merged<Thing> {
  merged: Thing;
  clashes: string[][];
}

const PATIENCE = 200;

function areEqual(a: unknown, b: unknown): boolean {
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return a === b;
  const names = new Set([...Object.keys(a), ...Object.keys(b)]);
  return (
    Array.isArray(a) === Array.isArray(b) && [...names].every((name) => areEqual(a[name as never], b[name as never]))
  );
}

/** What one side has made of a list: for each old item its heir, if any, and what it has put before it. */
interface Fate {
  heirs: unknown[];
  inserted: unknown[][];
}

class Merge {
  readonly clashes: string[][] = [];

  constructor(private readonly kindOf: (item: Record<string, unknown>) => unknown) {}

  of(base: unknown, mine: unknown, theirs: unknown, path: string[]): unknown {
    if (areEqual(mine, base)) return theirs;
    if (areEqual(theirs, base) || areEqual(mine, theirs)) return mine;
    if (Array.isArray(mine) && Array.isArray(theirs))
      return this.lists(Array.isArray(base) ? base : [], mine, theirs, path);
    if (
      isRecord(mine) &&
      isRecord(theirs) &&
      this.areAkin(mine, theirs) &&
      (base === undefined || this.areAkin(base, mine))
    ) {
      const names = [...new Set([...Object.keys(mine), ...Object.keys(theirs)])];
      const kind = this.kindOf(mine);
      const inside = typeof kind === 'string' ? [kind] : path;
      const parts = names.map((name) => [
        name,
        this.of((base as typeof mine | undefined)?.[name], mine[name], theirs[name], [...inside, name]),
      ]);
      return Object.fromEntries(parts.filter(([, value]) => value !== undefined));
    }
    this.clashes.push(path);
    return mine;
  }

  private areAkin(a: unknown, b: unknown): boolean {
    return isRecord(a) && isRecord(b) && this.kindOf(a) === this.kindOf(b);
  }

  private fateOf(base: unknown[], side: unknown[]): Fate {
    const fate: Fate = { heirs: [], inserted: [[], ...base.map(() => [])] };
    const whole = [
      { value: base, removed: true },
      { value: side, added: true },
    ];
    let [at, unclaimed] = [0, 0];
    for (const part of diffArrays(base, side, { comparator: areEqual, timeout: PATIENCE }) ?? whole) {
      if (!('added' in part && part.added)) {
        const isKept = !('removed' in part && part.removed);
        for (const item of part.value) fate.heirs[at++] = isKept ? item : undefined;
        if (isKept) unclaimed = at;
        continue;
      }
      // What stands in the place of something of its kind that has gone is taken for an edit of that.
      for (const item of part.value) {
        const edited = base.findIndex((old, index) => index >= unclaimed && index < at && this.areAkin(old, item));
        if (edited < 0) fate.inserted[unclaimed]!.push(item);
        else [fate.heirs[edited], unclaimed] = [item, edited + 1];
      }
    }
    return fate;
  }

  private lists(base: unknown[], mine: unknown[], theirs: unknown[], path: string[]): unknown[] {
    const [own, other] = [this.fateOf(base, mine), this.fateOf(base, theirs)];
    const merged: unknown[] = [];
    for (const [at, inserted] of own.inserted.entries()) {
      const added = other.inserted[at]!.filter(
        (item) => !own.inserted.some((all) => all.some((each) => areEqual(each, item))),
      );
      // Each has put something else in the place of the same item.
      const isReplacedTwice =
        at < base.length && inserted.length && added.length && (own.heirs[at] ?? other.heirs[at]) === undefined;
      if (isReplacedTwice && isRecord(base[at])) this.clashes.push(path);
      merged.push(...(isReplacedTwice && isRecord(base[at]) ? [] : added), ...inserted);
      const item = at < base.length ? this.of(base[at], own.heirs[at], other.heirs[at], path) : undefined;
      if (item !== undefined) merged.push(item);
    }
    return merged;
  }
}

/** @param kindOf Records of different kinds, such as nodes with other tags, are never mixed. */
export function merge<Thing>(
  base: Thing,
  mine: Thing,
  theirs: Thing,
  kindOf: (item: Record<string, unknown>) => unknown = () => undefined,
): Merged<Thing> {
  const merging = new Merge(kindOf);
  return { merged: merging.of(base, mine, theirs, []) as Thing, clashes: merging.clashes };
}
