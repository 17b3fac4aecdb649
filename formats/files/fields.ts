import { isRecord, type Data } from '../../engine/contracts/index.ts';

export const fold = (name: string): string => name.trim().toLowerCase();

/** Finds a record's fields by name, in any letter case. */
export class FieldFinder {
  /** Records of one file nearly always have the same names, so what was found holds until one has others. */
  private names: string[] = [];
  private readonly spellings = new Map<string, string | null>();
  private checked: Data = null;
  private lacked: readonly string[] | undefined;

  /** The name as this record spells it. */
  spelling(data: Data, name: string): string | undefined {
    if (!isRecord(data)) return undefined;
    if (data !== this.checked) this.checkNames(data);
    let spelling = this.spellings.get(name);
    if (spelling === undefined) {
      const wanted = fold(name);
      spelling = Object.hasOwn(data, name) ? name : (this.names.find((key) => fold(key) === wanted) ?? null);
      this.spellings.set(name, spelling);
    }
    return spelling ?? undefined;
  }

  /** The field, or the end of a path such as `meta.time`. */
  get(data: Data, name: string): Data | undefined {
    const key = this.spelling(data, name);
    if (key !== undefined) return (data as Record<string, Data>)[key];
    const dot = name.indexOf('.');
    return dot < 0 ? undefined : this.get(this.get(data, name.slice(0, dot)) ?? null, name.slice(dot + 1));
  }

  /** Whether the record has none of these fields. */
  lacks(data: Data, names: readonly string[]): boolean {
    if (!isRecord(data)) return true;
    if (data !== this.checked) this.checkNames(data);
    if (names !== this.lacked && names.some((name) => this.spelling(data, name) !== undefined)) return false;
    this.lacked = names;
    return true;
  }

  private checkNames(data: Record<string, Data>): void {
    const { names } = this;
    this.checked = data;
    let count = 0;
    let same = true;
    for (const key in data) same &&= key === names[count++];
    if (same && count === names.length) return;
    this.names = Object.keys(data);
    this.spellings.clear();
    this.lacked = undefined;
  }
}
