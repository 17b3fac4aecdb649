import { formatTime, type AuditEntry, type Clock, type Data } from '../sdk/index.ts';
import type { Sequence } from './identity.ts';
import type { Store } from './store.ts';

const LOG = 'audit';
const KEPT_FOR = 366 * 86_400_000;
const LONGEST_TEXT = 4096;
/** A file of recipients is no secret, but it would outlive their removal. */
const HIDDEN = ['password', 'currentPassword', 'token', 'file'];

function withoutSecrets(input: object): Data {
  const shown = ([name, value]: [string, unknown]): [string, unknown] => [
    name,
    HIDDEN.includes(name) ? '(hidden)' : typeof value === 'string' ? value.slice(0, LONGEST_TEXT) : value,
  ];
  return Object.fromEntries(Object.entries(input).map(shown)) as Data;
}

/** Who changed what, for a year. */
export class AuditLog {
  constructor(
    private readonly store: Store,
    private readonly positions: Sequence,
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
