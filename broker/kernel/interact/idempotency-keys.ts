import type { Clock, Counter } from '../../../sdk/internal.ts';
import type { Positions } from '../store/identity.ts';
import type { Store } from '../store/store.ts';

const LOG = 'idempotency-keys';
const KEPT_FOR = 86_400_000;
/** A key counts once more for each so many characters of the ids that it answers with. */
const CHARACTERS_PER_KEY = 256;

/** What a request was, and what it was answered. */
export type Answer = { fingerprint: string; ids: string[] };
type Note = [account: string, key: string, answer: Answer | null];

export interface Remembered {
  readonly answer: Answer | undefined;
  readonly expires: number;
  /** In the log, if it is there. */
  readonly position: number | undefined;
  /** Until its events are known to be on disk: what a retry waits for. */
  saved: (() => Promise<void>) | undefined;
}

const weightOf = ({ answer }: Remembered): number =>
  1 + Math.floor((answer?.ids.reduce((sum, id) => sum + id.length + 1, 0) ?? 0) / CHARACTERS_PER_KEY);

/** One account's keys, the oldest first. */
class AccountKeys extends Map<string, Remembered> {
  weight = 0;
  /** Kept from one eviction to the next, since a new iterator would first pass over all that were deleted. */
  oldest: Iterator<string, undefined> | undefined;

  constructor(readonly account: string) {
    super();
  }
}

interface Parts {
  store: Store;
  positions: Positions;
  clock: Clock;
  maxKeys: number;
  /** Counts those that the bound took before their time. */
  evicted: Counter;
  /** False on a node of a cluster whose events do not go by way of its store. */
  writes: () => boolean;
}

/** The keys under which each account has published in the last day. A key is written in the turn of its events, and so with them. */
export class IdempotencyKeys {
  private readonly accounts = new Map<string, AccountKeys>();
  private weight = 0;

  constructor(private readonly parts: Parts) {}

  async load(): Promise<void> {
    const entries = await this.parts.store.read(LOG, { maxCount: Number.MAX_SAFE_INTEGER, maxBytes: Infinity });
    for (const { position, note, expires } of entries) {
      const [account, key, answer] = note as Note;
      // One that is known already has this very entry, which must stay in the log.
      if (this.accounts.get(account)?.get(key)?.position === position) continue;
      this.insert(account, key, { answer: answer ?? undefined, expires: expires!, position, saved: undefined });
    }
  }

  find(account: string, key: string): Remembered | undefined {
    const known = this.accounts.get(account)?.get(key);
    return known && known.expires > this.parts.clock.now() ? known : undefined;
  }

  /**
   * For events that were published in this turn.
   * @param published What their publisher would have waited for.
   * @returns What it is to wait for now.
   */
  add(account: string, key: string, published: Promise<void> | undefined, answer?: Answer): Promise<void> | undefined {
    const { store, positions, clock } = this.parts;
    const [expires, writes] = [clock.now() + KEPT_FOR, this.parts.writes()];
    // While the disk refuses writes only events that nothing durable wants get here, and their keys are kept as they are.
    const position = writes && !store.failure ? positions.next() : undefined;
    if (position) store.append(LOG, { position, note: [account, key, answer ?? null] satisfies Note, expires });
    const saved = published ?? (position ? store.saved() : undefined);
    const entry: Remembered = { answer, expires, position, saved: saved && (() => saved) };
    this.insert(account, key, entry);
    saved?.then(
      () => (entry.saved = undefined),
      () => {
        // The store gives up no write, so the events will be there once it recovers. The cluster's stream may never have them.
        if (writes) entry.saved = () => store.saved();
        else if (this.find(account, key) === entry) this.delete(this.accounts.get(account)!, key);
      },
    );
    return saved;
  }

  /** Forgets those whose day is over. */
  sweep(): void {
    const now = this.parts.clock.now();
    for (const keys of this.accounts.values()) {
      keys.oldest = undefined;
      for (const [key, { expires }] of keys) {
        if (expires > now) break;
        this.delete(keys, key);
      }
    }
  }

  /** So that a new account of that name starts with none. */
  deleteAllOf(account: string): void {
    const keys = this.accounts.get(account);
    for (const key of keys?.keys() ?? []) this.delete(keys!, key);
  }

  private insert(account: string, key: string, entry: Remembered): void {
    const { accounts, parts } = this;
    if (accounts.get(account)?.has(key)) this.delete(accounts.get(account)!, key);
    const own = accounts.get(account) ?? new AccountKeys(account);
    accounts.set(account, own.set(key, entry));
    const weight = weightOf(entry);
    own.weight += weight;
    this.weight += weight;
    // An account within its equal share never loses a key to another's flood.
    while (this.weight > parts.maxKeys) {
      const keys = own.weight > parts.maxKeys / accounts.size ? own : this.heaviest();
      if (keys === own && own.size === 1) break;
      this.delete(keys, (keys.oldest ??= keys.keys()).next().value!);
      parts.evicted.add();
    }
  }

  private heaviest(): AccountKeys {
    return [...this.accounts.values()].reduce((most, each) => (each.weight > most.weight ? each : most));
  }

  private delete(keys: AccountKeys, key: string): void {
    const entry = keys.get(key)!;
    const weight = weightOf(entry);
    keys.delete(key);
    keys.weight -= weight;
    this.weight -= weight;
    if (!keys.size) this.accounts.delete(keys.account);
    if (entry.position) this.parts.store.remove(LOG, entry.position);
  }
}
