import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { ForbiddenError, type ServiceRegistry, type Storage } from '../../../../sdk/internal.ts';
import type { Person } from './person.ts';

const COLLECTION = 'links';
const SIGNATURE_BYTES = 15;
const DAY = 86_400_000;
const PREFERENCES_DAYS = 90;

/**
 * What a link allows. `key` is the recipient's `linkKey`, and `day` is the first, since 1970, on which it is void. A link that
 * was made for an `account` which may not read every topic can do only what that account can.
 */
export type Grant =
  | [kind: 'p', business: string, recipient: string, key: number, day: number, account?: string]
  | [kind: 'u', business: string, recipient: string, offer: number | null, channel: string, to: string]
  | [kind: 'c', business: string, recipient: string, key: number, addressDigest: string, until: number]
  | [kind: 'r', business: string, rota: string, key: number]
  | [kind: 'a', delivery: number];

export const lastDayOf = (now: number): number => Math.ceil(now / DAY) + PREFERENCES_DAYS;
export const startOfDay = (day: number): number => day * DAY;

/** Each kind of token begins in its own way, however the link around it was escaped. */
const TOKEN = new RegExp(
  `(?:${['p', 'u', 'c', 'r', 'a'].map((kind) => btoa(`"${kind}",`).slice(0, 5)).join('|')})\\S+`,
  'g',
);

/** For what is logged, since whoever may read the log may not act for a recipient. */
export const withoutTokens = (text: string): string => text.replace(TOKEN, '…');

/** Links that need no account: whoever has one may do the one thing that it says. */
export class Links {
  private constructor(
    private readonly secret: Buffer,
    private readonly services: ServiceRegistry,
  ) {}

  static async load(storage: Storage, services: ServiceRegistry): Promise<Links> {
    const stored = (await storage.list<string>(COLLECTION)).get('secret');
    const secret = stored ?? randomBytes(32).toString('hex');
    if (!stored) storage.put(COLLECTION, 'secret', secret);
    return new Links(Buffer.from(secret, 'hex'), services);
  }

  /** Undefined while no protocol serves the pages. */
  url(...grant: Grant): string | undefined {
    const base = this.services.running('protocol').find(({ instance }) => instance.pagesUrl)?.instance.pagesUrl;
    const said = Buffer.from(JSON.stringify(grant).slice(1, -1));
    return base && base + Buffer.concat([said, this.sign(said)]).toString('base64url');
  }

  pageOf(business: string, { id, linkKey }: Person, now: number): string | undefined {
    return this.url('p', business, id, linkKey, lastDayOf(now));
  }

  read(token: string): Grant {
    const bytes = Buffer.from(token, 'base64url');
    const said = bytes.subarray(0, -SIGNATURE_BYTES);
    if (!said.length || !timingSafeEqual(bytes.subarray(-SIGNATURE_BYTES), this.sign(said)))
      throw new ForbiddenError('This link is not valid. Check that all of it was copied.');
    return JSON.parse(`[${said.toString()}]`) as Grant;
  }

  /** Stands for a secret in what others see, and is of no use for testing a guess. No grant begins as this does. */
  fingerprint(secret: string): string {
    return this.sign(Buffer.from(`secret ${secret}`)).toString('hex');
  }

  private sign(said: Buffer): Buffer {
    return createHmac('sha256', this.secret).update(said).digest().subarray(0, SIGNATURE_BYTES);
  }
}
