import { createHmac, randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import { LimitError } from '../../../sdk/internal.ts';

/** The costs are stored with each hash, so that they can be raised later. */
export interface PasswordHash {
  N: number;
  r: number;
  p: number;
  salt: string;
  hash: string;
}

/** One of the settings that OWASP gives for scrypt, chosen for needing only 16 MiB. */
const COSTS = { N: 2 ** 14, r: 8, p: 5 };
const MAX_CHECKS_AT_ONCE = 256;

function derive(password: string, { N, r, p, salt }: Omit<PasswordHash, 'hash'>): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    scrypt(password.normalize('NFC'), salt, 32, { N, r, p }, (error, key) => (error ? reject(error) : resolve(key)));
  });
}

export async function hashPassword(password: string): Promise<PasswordHash> {
  const settings = { ...COSTS, salt: randomBytes(16).toString('base64') };
  return { ...settings, hash: (await derive(password, settings)).toString('base64') };
}

/** A hash is slow by design. When a thousand devices with one password reconnect at once, it is worked out once. */
export class PasswordChecker {
  private readonly secret = randomBytes(32);
  private readonly known = new WeakMap<PasswordHash, string>();
  private readonly running = new Map<string, Promise<boolean>>();

  /** Without `stored` it still takes its time, so that the answer does not show which names exist. */
  async check(password: string, stored: PasswordHash | undefined): Promise<boolean> {
    const against = stored ?? { ...COSTS, salt: '', hash: Buffer.alloc(32).toString('base64') };
    const mark = createHmac('sha256', this.secret).update(`${against.salt} ${password}`).digest('base64');
    if (this.known.get(against) === mark) return true;
    if (!this.running.has(mark)) {
      if (this.running.size >= MAX_CHECKS_AT_ONCE)
        throw new LimitError('Too many logins are under way. Try again shortly.');
      const checking = derive(password, against).then((key) =>
        timingSafeEqual(key, Buffer.from(against.hash, 'base64')),
      );
      this.running.set(
        mark,
        checking.finally(() => this.running.delete(mark)),
      );
    }
    const right = await this.running.get(mark)!;
    if (right) this.known.set(against, mark);
    return right;
  }
}
