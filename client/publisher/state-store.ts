import { Signal, UnavailableError, messageOf, parseJson, stringifyJson } from '../../sdk/internal.ts';
import { Turns } from '../../broker/kernel/services/turns.ts';
import { MAX_DEPTH } from '../connection.ts';

/** Where a publisher keeps what must outlive it. One client at a time has it open. */
export interface OfflineStore {
  load(): Map<string, string> | Promise<Map<string, string>>;
  /** Makes all the changes or none, and returns once they would survive a crash. Undefined removes a key. */
  write(changes: ReadonlyMap<string, string | undefined>): void | Promise<void>;
  close(): void | Promise<void>;
}

/**
 * Commits changes in groups. What an event does to the detectors and to the send queue is changed in one turn, and so is
 * on disk together or not at all: after a crash nothing has to be replayed, and no match is made twice.
 */
export class StateStore {
  /** Emitted just before a commit, for state that is too costly to write at each change. */
  readonly collecting = new Signal();
  private changes = new Map<string, string | undefined>();
  private next: Promise<void> | undefined;
  private readonly turns = new Turns();

  /** Without a store it keeps nothing. */
  constructor(
    private readonly store: OfflineStore | undefined,
    private readonly loaded: Map<string, string>,
  ) {}

  get isKept(): boolean {
    return this.store !== undefined;
  }

  /** What was stored under keys that begin so, when the client started. Each can be taken once. */
  take<T>(prefix: string): T[] {
    const found = [...this.loaded].filter(([key]) => key.startsWith(prefix));
    for (const [key] of found) this.loaded.delete(key);
    return found.map(([, text]) => parseJson(text, MAX_DEPTH) as T);
  }

  put(key: string, value: unknown): void {
    if (this.store) this.changes.set(key, stringifyJson(value));
  }

  delete(key: string): void {
    if (this.store) this.changes.set(key, undefined);
  }

  /** Resolves when all that has changed is stored. What the store refuses goes with the next commit. */
  commit(): Promise<void> {
    if (!this.store) return Promise.resolve();
    return (this.next ??= this.turns.take(async () => {
      this.next = undefined;
      this.collecting.emit();
      const { changes } = this;
      this.changes = new Map();
      try {
        if (changes.size) await this.store!.write(changes);
      } catch (error) {
        this.changes = new Map([...changes, ...this.changes]);
        throw new UnavailableError(
          `The offline store cannot be written: ${messageOf(error)}. What was published waits in memory until it can.`,
        );
      }
    }));
  }

  async close(): Promise<void> {
    await this.commit().finally(() => this.store?.close());
  }
}
