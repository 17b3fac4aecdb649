import { createHash, randomBytes } from 'node:crypto';
import type { Collection } from '../store/collection.ts';

const LIFETIME = 86_400_000;
/** With more than this for one user, the one that was used longest ago ends. */
const MOST_PER_USER = 20;
/** A use is stored once in this time at most. */
const HOUR = 3_600_000;

export interface SignIn {
  user: string;
  used: number;
}

/** By the token's digest. */
export type SignInBook = Pick<Collection<SignIn>, 'entries' | 'find' | 'put' | 'delete' | 'follow'>;

const digest = (token: string): string => createHash('sha256').update(token).digest('hex');

/** A single broker's, so that a restart signs everyone out. */
export function bookInMemory(): SignInBook {
  const open = new Map<string, SignIn>();
  const remove = (key: string): void => void open.delete(key);
  // At the end, since that tells which of two in one millisecond was used last.
  const put = (key: string, signIn?: SignIn): void => void (remove(key), open.set(key, signIn!));
  return { entries: () => open.entries(), find: (key) => open.get(key), put, follow: put, delete: remove };
}

/** The tokens that people got for their passwords. */
export class SignIns {
  constructor(
    private readonly book: SignInBook,
    private readonly now: () => number,
  ) {}

  begin(user: string): string {
    const own = [...this.book.entries()].filter(([, each]) => each.user === user);
    if (own.length >= MOST_PER_USER) this.book.delete(own.sort(([, a], [, b]) => a.used - b.used)[0]![0]);
    const token = randomBytes(32).toString('base64url');
    this.book.put(digest(token), { user, used: this.now() });
    return token;
  }

  ownerOf(token: string): string | undefined {
    const [key, used] = [digest(token), this.now()];
    const found = this.book.find(key);
    if (!found || used - found.used > LIFETIME) return undefined;
    this.book[Math.floor(used / HOUR) === Math.floor(found.used / HOUR) ? 'follow' : 'put'](key, { ...found, used });
    return found.user;
  }

  end(token: string): void {
    this.book.delete(digest(token));
  }

  endAll(isOver: (user: string) => boolean): void {
    for (const [key, { user }] of [...this.book.entries()]) if (isOver(user)) this.book.delete(key);
  }
}
