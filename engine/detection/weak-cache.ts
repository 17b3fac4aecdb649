/** Gives the same object for the same key for as long as anyone else holds it, and needs no release. */
export class WeakCache<T extends object> {
  private readonly entries = new Map<string, WeakRef<T>>();
  private readonly collected = new FinalizationRegistry<string>((key) => {
    if (!this.entries.get(key)?.deref()) this.entries.delete(key);
  });

  get(key: string, make: () => T): T {
    let value = this.entries.get(key)?.deref();
    if (value) return value;
    this.entries.set(key, new WeakRef((value = make())));
    this.collected.register(value, key);
    return value;
  }
}
