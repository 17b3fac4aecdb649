import { isRecord, type Data } from '../language/index.ts';

/** Records of one file nearly always share their names. Past this many, the names seen so far are forgotten. */
const MAX_NAMES = 10_000;

/** Finds a record's fields by name, in any letter case. */
export class FieldFinder {
  private readonly folded = new Map<string, string>();

  /** The name as this record spells it. */
  spelling(data: Data, name: string): string | undefined {
    if (!isRecord(data)) return undefined;
    if (Object.hasOwn(data, name)) return name;
    const wanted = this.fold(name);
    for (const key in data) if (this.fold(key) === wanted) return key;
    return undefined;
  }

  /** The field, or the end of a path such as `meta.time`. */
  get(data: Data, name: string): Data | undefined {
    const key = this.spelling(data, name);
    if (key !== undefined) return (data as Record<string, Data>)[key];
    const dot = name.indexOf('.');
    return dot < 0 ? undefined : this.get(this.get(data, name.slice(0, dot)) ?? null, name.slice(dot + 1));
  }

  /** The record, with each of these fields spelt as it is here. */
  respell(data: Data, names: readonly string[]): Data {
    for (const name of names) {
      const key = this.spelling(data, name);
      if (key === undefined || names.includes(key)) continue;
      data = Object.fromEntries(Object.entries(data!).map(([old, value]) => [old === key ? name : old, value as Data]));
    }
    return data;
  }

  private fold(name: string): string {
    let folded = this.folded.get(name);
    if (folded === undefined) {
      if (this.folded.size >= MAX_NAMES) this.folded.clear();
      this.folded.set(name, (folded = name.trim().toLowerCase()));
    }
    return folded;
  }
}
