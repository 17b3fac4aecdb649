import { createHash, timingSafeEqual } from 'node:crypto';
import { UnauthorizedError, type Credentials, type Principal } from '../sdk/index.ts';

/** Whoever holds the token in the data folder. */
export const ADMIN: Principal = { name: 'admin', role: 'admin' };

/** Of equal length whatever the text, so that comparing two takes the same time wherever they differ. */
const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

/** Says who a client is. */
export class Gate {
  private readonly adminDigest: Buffer;

  constructor(adminToken: string) {
    this.adminDigest = digest(adminToken);
  }

  authenticate({ token }: Credentials): Promise<Principal> {
    if (token !== undefined && timingSafeEqual(digest(token), this.adminDigest)) return Promise.resolve(ADMIN);
    const cause = token === undefined ? 'No token was given' : 'The token is wrong';
    return Promise.reject(
      new UnauthorizedError(`${cause}. The admin token is in the file "token" in the data folder.`),
    );
  }
}
