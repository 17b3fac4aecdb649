import { formatTime, type AuditEntry, type Clock, type Data } from '../../../sdk/internal.ts';
import { isAddressLike } from './erasure.ts';
import type { Positions } from './identity.ts';
import type { Store } from './store.ts';

const LOG = 'audit';
const KEPT_FOR = 366 * 86_400_000;
const LONGEST_TEXT = 4096;
/** A file of recipients, or an address, would outlive their removal. Whoever has a URL may be able to call it. */
const HIDDEN = ['password', 'currentPassword', 'token', 'file', 'to', 'url'];
const RECIPIENT_IDS = ['id', 'recipient', 'add', 'remove'];

/** Of an id that is an address, enough to tell one entry from another. */
function masked(id: unknown): unknown {
  if (Array.isArray(id)) return id.map(masked);
  return typeof id === 'string' && isAddressLike(id) ? `${id.slice(0, 2)}…${id.slice(2).slice(-3)}` : id;
}

function withoutSecrets(input: object): Data {
  const shown = ([name, given]: [string, unknown]): [string, unknown] => {
    const value = HIDDEN.includes(name) ? '(hidden)' : RECIPIENT_IDS.includes(name) ? masked(given) : given;
    return [name, typeof value === 'string' ? value.slice(0, LONGEST_TEXT) : value];
  };
  return Object.fromEntries(Object.entries(input).map(shown)) as Data;
}

/** Who changed what, for a year. */
export class AuditLog {
  constructor(
    private readonly store: Store,
    private readonly positions: Positions,
    private readonly clock: Clock,
  ) {}

  add(user: string, call: string, input: object, address?: string): void {
    const now = this.clock.now();
    const note = { time: formatTime(now), user, ...(address && { address }), call, input: withoutSecrets(input) };
    this.store.append(LOG, { position: this.positions.next(), note, expires: now + KEPT_FOR });
    this.store.expire(LOG, now).catch(() => undefined);
  }

  async newest(limit: number, before?: number): Promise<AuditEntry[]> {
    const entries = await this.store.read(LOG, { before, newestFirst: true, maxCount: limit, maxBytes: Infinity });
    return entries.map(({ position, note }) => ({ position, ...(note as Omit<AuditEntry, 'position'>) }));
  }
}
