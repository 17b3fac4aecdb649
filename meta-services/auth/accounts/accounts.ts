import { createHash, randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import {
  LimitError,
  NotFoundError,
  Signal,
  formatTime,
  quote,
  type Account,
  type AccountInfo,
  type Auth,
  type BrokerAccess,
  type Clock,
  type Storage,
} from '../../../sdk/internal.ts';
import { PasswordChecker, hashPassword, type PasswordHash } from './passwords.ts';

const COLLECTION = 'accounts';
const MAX_TOKENS = 100;

interface StoredAccount extends Account {
  password?: PasswordHash;
  tokens: (AccountInfo['tokens'][number] & { hash: string })[];
}

/** A token is random and long, so a fast hash hides it well enough. */
const hashToken = (token: string): string => createHash('sha256').update(token).digest('base64');

function infoOf({ password, tokens, ...account }: StoredAccount): AccountInfo {
  return { ...account, hasPassword: password !== undefined, tokens: tokens.map(({ hash: _hash, ...token }) => token) };
}

export class Accounts implements Auth {
  readonly changed = new Signal<{ name: string; revoked: boolean }>();
  readonly admin = this;
  private readonly passwords = new PasswordChecker();
  /** By a token's hash. */
  private readonly owners = new Map<string, string>();

  private constructor(
    private readonly storage: Storage,
    private readonly clock: Clock,
    private readonly accounts: Map<string, StoredAccount>,
  ) {
    for (const { name, tokens } of accounts.values()) for (const { hash } of tokens) this.owners.set(hash, name);
  }

  static async load({ storage, cluster }: Pick<BrokerAccess, 'storage' | 'cluster'>, clock: Clock): Promise<Accounts> {
    const accounts = new Accounts(storage, clock, await storage.list<StoredAccount>(COLLECTION));
    cluster?.onStored<StoredAccount>(COLLECTION, (name, account) => accounts.follow(name, account));
    return accounts;
  }

  get isEmpty(): boolean {
    return this.accounts.size === 0;
  }

  account(name: string): Account | undefined {
    const stored = this.accounts.get(name);
    return stored && { name, role: stored.role, publish: stored.publish, subscribe: stored.subscribe };
  }

  ownerOf(token: string): string | undefined {
    return this.owners.get(hashToken(token));
  }

  async checkPassword(name: string, password: string): Promise<boolean> {
    const stored = this.accounts.get(name)?.password;
    // It may have been changed while it was being checked.
    return (await this.passwords.check(password, stored)) && this.accounts.get(name)?.password === stored;
  }

  list(): AccountInfo[] {
    return [...this.accounts.values()].map(infoOf);
  }

  async put({
    name,
    password,
    ...given
  }: Partial<Account> & { name: string; password?: string }): Promise<AccountInfo> {
    const existed = this.accounts.has(name);
    const hash = password === undefined ? undefined : await hashPassword(password);
    // One that was deleted meanwhile must not come back, and with every topic.
    const old = existed ? this.get(name) : this.accounts.get(name);
    const {
      role = old?.role ?? 'operator',
      publish = old?.publish ?? ['#'],
      subscribe = old?.subscribe ?? ['#'],
    } = given;
    const account = { name, role, publish, subscribe, password: hash ?? old?.password, tokens: old?.tokens ?? [] };
    this.replace(name, account, hash !== undefined && old?.password !== undefined);
    return infoOf(account);
  }

  delete(name: string): void {
    this.replace(this.get(name).name, undefined, true);
  }

  createToken(name: string, label: string): { id: string; token: string } {
    const account = this.get(name);
    if (account.tokens.length >= MAX_TOKENS)
      throw new LimitError(`An account can have ${MAX_TOKENS} tokens. Revoke one first.`);
    const [id, token] = [randomBytes(4).toString('hex'), randomBytes(24).toString('hex')];
    const made = { id, label, created: formatTime(this.clock.now()), hash: hashToken(token) };
    this.replace(name, { ...account, tokens: [...account.tokens, made] }, false);
    return { id, token };
  }

  deleteToken(name: string, id: string): void {
    const account = this.get(name);
    const tokens = account.tokens.filter((token) => token.id !== id);
    if (tokens.length === account.tokens.length)
      throw new NotFoundError(`${quote(name)} has no token with the id ${quote(id)}.`);
    this.replace(name, { ...account, tokens }, true);
  }

  private get(name: string): StoredAccount {
    const account = this.accounts.get(name);
    if (!account) throw new NotFoundError(`There is no account ${quote(name)}.`);
    return account;
  }

  private follow(name: string, account: StoredAccount | undefined): void {
    const { password, tokens = [] } = this.accounts.get(name) ?? {};
    const lostPassword = password !== undefined && !isDeepStrictEqual(password, account?.password);
    const lostToken = tokens.some(({ id }) => !account?.tokens.some((token) => token.id === id));
    this.replace(name, account, !account || lostPassword || lostToken);
  }

  private replace(name: string, account: StoredAccount | undefined, revoked: boolean): void {
    for (const { hash } of this.accounts.get(name)?.tokens ?? []) this.owners.delete(hash);
    for (const { hash } of account?.tokens ?? []) this.owners.set(hash, name);
    if (account) {
      this.accounts.set(name, account);
      this.storage.put(COLLECTION, name, account);
    } else {
      this.accounts.delete(name);
      this.storage.delete(COLLECTION, name);
    }
    this.changed.emit({ name, revoked });
  }
}
