/** A name that no field has exactly reads the one field that differs from it only in letter case. */
import type { Data } from './value.ts';

/** Up to here, going through a record's names costs less than indexing them. */
const FEW_NAMES = 64;
const indexes = new WeakMap<object, Map<string, string[]>>();

function indexOf(record: object): Map<string, string[]> {
  const index = new Map<string, string[]>();
  for (const name in record) {
    const folded = name.toLowerCase();
    // Two are enough to know that a name is ambiguous.
    if (index.get(folded)?.length !== 2) index.set(folded, [...(index.get(folded) ?? []), name]);
  }
  indexes.set(record, index);
  return index;
}

/** The one way in which these records spell the name. Undefined if they have none, or several. */
export function spellingIn(records: readonly object[], name: string): string | undefined {
  let found: string | undefined;
  let folded: string | undefined;
  for (const record of records) if (Object.hasOwn(record, name)) return name;
  for (const record of records) {
    let index = indexes.get(record);
    const alike: string[] = [];
    if (!index) {
      let count = 0;
      for (const other in record) {
        if (other.length === name.length && other.toLowerCase() === (folded ??= name.toLowerCase())) alike.push(other);
        if (++count <= FEW_NAMES) continue;
        index = indexOf(record);
        break;
      }
    }
    for (const other of index ? (index.get(name.toLowerCase()) ?? []) : alike) {
      if (found !== undefined && found !== other) return undefined;
      found = other;
    }
  }
  return found;
}

/** Null if the record has no such field. */
export function fieldOf(record: { readonly [name: string]: Data }, name: string): Data {
  const spelling = Object.hasOwn(record, name) ? name : spellingIn([record], name);
  return spelling === undefined ? null : (record[spelling] ?? null);
}
