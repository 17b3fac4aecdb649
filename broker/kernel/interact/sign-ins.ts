import { createHash, randomBytes } from 'node:crypto';
import { elapsed, type Clock } from '../../../sdk/internal.ts';

const LIFETIME = 86_400_000;
/** With more than this for one user, the one that was used longest ago ends. */
const MOST_PER_USER = 20;

const digest = (token: string): string => createHash('sha256').update(token).digest('hex');

/** The tokens that people got for their passwords. They are in memory alone, so a restart signs everyone out. */
export class SignIns {
  /** By the token's digest, the least recently used first. */
  private readonly open = new Map<string, { user: string; used: number }>();

  constructor(private readonly clock: Clock) {}

  begin(user: string): string {
    const own = [...this.open].filter(([, each]) => each.user === user);
    if (own.length >= MOST_PER_USER) this.open.delete(own[0]![0]);
    const token = randomBytes(32).toString('base64url');
    this.open.set(digest(token), { user, used: elapsed(this.clock) });
    return token;
  }

  ownerOf(token: string): string | undefined {
    const [key, now] = [digest(token), elapsed(this.clock)];
    const found = this.open.get(key);
    this.open.delete(key);
    if (!found || now - found.used > LIFETIME) return undefined;
    this.open.set(key, { ...found, used: now });
    return found.user;
  }

  end(token: string): void {
    this.open.delete(digest(token));
  }

  endAll(isOver: (user: string) => boolean): void {
    for (const [key, { user }] of this.open) if (isOver(user)) this.open.delete(key);
  }
}
