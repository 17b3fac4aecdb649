import type { Storage } from '../../../sdk/internal.ts';

const COLLECTION = 'late-acknowledgements';
const MOST_FOR_ONE_SUBSCRIPTION = 100_000;
const LONGEST_ID = 128;

/**
 * Acknowledgements of matches that were pulled before a restart. Such a match is back in the queue, somewhere on
 * disk, so its id is noted and the match is dropped when its turn comes.
 */
export class LateAcknowledgements {
  private readonly ids = new Map<string, Set<string>>();

  private constructor(private readonly storage: Storage) {}

  static async load(storage: Storage): Promise<LateAcknowledgements> {
    const late = new LateAcknowledgements(storage);
    for (const [subscription, id] of (await storage.list<[string, string]>(COLLECTION)).values())
      late.of(subscription).add(id);
    return late;
  }

  add(subscription: string, id: string): void {
    if (id.length > LONGEST_ID) return;
    const ids = this.of(subscription).add(id);
    this.storage.put(COLLECTION, `${subscription} ${id}`, [subscription, id]);
    for (const oldest of ids) {
      if (ids.size <= MOST_FOR_ONE_SUBSCRIPTION) break;
      this.take(subscription, oldest);
    }
  }

  /** Whether it was noted. It no longer is. */
  take(subscription: string, id: string): boolean {
    const noted = this.ids.get(subscription)?.delete(id) ?? false;
    if (noted) this.storage.delete(COLLECTION, `${subscription} ${id}`);
    return noted;
  }

  clear(subscription: string): void {
    for (const id of this.ids.get(subscription) ?? []) this.take(subscription, id);
    this.ids.delete(subscription);
  }

  saved(): Promise<void> {
    return this.storage.saved();
  }

  private of(subscription: string): Set<string> {
    if (!this.ids.has(subscription)) this.ids.set(subscription, new Set());
    return this.ids.get(subscription)!;
  }
}
