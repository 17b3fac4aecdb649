import { createHash, timingSafeEqual } from 'node:crypto';
import {
  Signal,
  UnauthorizedError,
  quote,
  type Account,
  type Auth,
  type Counter,
  type Credentials,
  type Disposable,
  type Principal,
  type ServiceRegistry,
} from '../../../sdk/internal.ts';
import { isLoopback } from '../../../sdk/node/address.ts';
import type { LoginLimiter } from './login-limiter.ts';
import { ALL_RIGHTS, Rights, TopicRights } from './rights.ts';
import type { SignIns } from './sign-ins.ts';

/** Whoever holds the token in the data folder. An account of this name adds a password and tokens, and has every right too. */
export const ADMIN: Principal = { name: 'admin', role: 'admin' };
/** Every client while there are no accounts; after that, those that give no name, if an account is called so. */
const ANONYMOUS = 'anonymous';

/** Of equal length whatever the text, so that comparing two takes the same time wherever they differ. */
const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

/** How a feature narrows or widens what users may read. It calls {@link Authenticator.refresh} when that changes. */
export interface RightsPolicy {
  /** Topic filters that are added to what the user's account may read. */
  furtherRights?(user: string): string[];
  /** Whether a subscription is none of this user's, whatever it reads. */
  isForeign?(user: string, subscription: string): boolean;
}

/** Says who a client is, and what each user may do. While the auth service is stopped, only the admin token gets in. */
export class Authenticator {
  /** Emitted after rights have changed, with the users whose connections must end. */
  readonly changed = new Signal<ReadonlySet<string>>();
  /** Emitted with the name of a user who is no more, after `changed` has ended the connections. */
  readonly deleted = new Signal<string>();
  private readonly adminDigest: Buffer;
  private readonly rights = new Map<string, Rights>();
  private readonly revocations = new Map<string, number>();
  private auth: Auth | undefined;
  private following: Disposable | undefined;

  constructor(
    adminToken: string,
    private readonly services: ServiceRegistry,
    private readonly limiter: LoginLimiter,
    private readonly failedLogins: Counter,
    readonly signIns: SignIns,
    private readonly policies: readonly RightsPolicy[],
  ) {
    this.adminDigest = digest(adminToken);
    services.changed.listen(() => this.follow());
  }

  get hasAccounts(): boolean {
    return this.auth?.isEmpty === false;
  }

  /** The account as it is now, which may be less than it was when its client came in. */
  accountOf(name: string): Account | undefined {
    const everything = { publish: ['#'], subscribe: ['#'] };
    if (name === ADMIN.name) return { ...ADMIN, ...everything };
    return this.isOpen && name === ANONYMOUS ? { name, role: 'operator', ...everything } : this.auth?.account(name);
  }

  /** Changes whenever a way into the user's account ends, so that a connection made before can tell. */
  generationOf(user: string): number {
    return this.revocations.get(user) ?? 0;
  }

  rightsOf(user: string | undefined): Rights {
    if (user === undefined || user === ADMIN.name) return ALL_RIGHTS;
    let rights = this.rights.get(user);
    if (!rights) this.rights.set(user, (rights = this.update(new Rights(user, TopicRights.NONE, TopicRights.NONE))));
    return rights;
  }

  /**
   * Lets clients in, once every protocol has started. Before that, an event that came by one protocol would miss the
   * persistent sessions that a later one has yet to restore.
   */
  open!: () => void;
  readonly opened = new Promise<void>((resolve) => (this.open = resolve));

  async authenticate({ token, login, certifiedName }: Credentials, address: string): Promise<Principal> {
    await this.opened;
    const { username = '', password } = login ?? {};
    // A token is too long to guess, so only passwords are limited, and nobody can lock the admin out.
    const known =
      this.byToken(token ?? password) ??
      this.byCertificate(certifiedName) ??
      (login && this.withoutPassword(username, address));
    if (known) return known;
    if (token !== undefined) this.failedLogins.add();
    if (certifiedName !== undefined && (token ?? password) === undefined)
      throw this.refusal(`The certificate names ${quote(certifiedName)}, and there is no such account`);
    if (!login) throw this.refusal(token === undefined ? 'No token was given' : 'The token is wrong');
    if (password === undefined) throw this.refusal('A name and a password are needed');
    const principal = (await this.isPasswordOf(username, password, address)) && this.principalOf(username);
    if (principal) return principal;
    throw this.refusal('The name or the password is wrong');
  }

  /** Counts a wrong one against the client's address, and throws a `LimitError` after too many. */
  async isPasswordOf(name: string, password: string, address: string): Promise<boolean> {
    this.limiter.check(address, name);
    const right = await this.auth?.checkPassword(name, password);
    // Many guesses may have been under way at once, and none of them is answered past the limit.
    this.limiter.check(address, name);
    if (right) return true;
    this.limiter.fail(address, name);
    this.failedLogins.add();
    return false;
  }

  /** No accounts, and not merely none that can be seen. */
  private get isOpen(): boolean {
    return this.auth ? this.auth.isEmpty : this.services.activeId('auth') === undefined;
  }

  private principalOf(name: string | undefined): Principal | undefined {
    const account = name === undefined ? undefined : this.accountOf(name);
    return account && { name: account.name, role: account.role };
  }

  private byToken(token: string | undefined): Principal | undefined {
    if (token === undefined) return undefined;
    if (timingSafeEqual(digest(token), this.adminDigest)) return ADMIN;
    return this.principalOf(this.auth?.ownerOf(token) ?? (this.auth && this.signIns.ownerOf(token)));
  }

  /** Only an account that was made, so a certificate that says "admin" is not the admin token. */
  private byCertificate(name: string | undefined): Principal | undefined {
    return name === undefined ? undefined : this.principalOf(this.auth?.account(name)?.name);
  }

  /** Many clients send a name such as "guest" by default, so until there are accounts any name will do. */
  private withoutPassword(username: string, address: string): Principal | undefined {
    return (this.isOpen ? isLoopback(address) : username === '') ? this.principalOf(ANONYMOUS) : undefined;
  }

  private refusal(cause: string): UnauthorizedError {
    const service = this.services.activeId('auth');
    const advice =
      service && !this.auth
        ? `While ${service} is stopped, only the admin token gets in`
        : 'Use an account, or the admin token';
    return new UnauthorizedError(`${cause}. ${advice}, which is in the file "token" in the data folder.`);
  }

  private update(rights: Rights): Rights {
    const account = this.accountOf(rights.user);
    const { publish = [], subscribe: own = [] } = account ?? {};
    const subscribe =
      account && account.role !== 'admin'
        ? [...own, ...this.policies.flatMap((each) => each.furtherRights?.(rights.user) ?? [])]
        : own;
    rights.mayLookUp = account !== undefined && account.role !== 'operator';
    rights.isForeign = (id) =>
      account?.role !== 'admin' && this.policies.some((each) => each.isForeign?.(rights.user, id));
    return Object.assign(rights, { publish: new TopicRights(publish), subscribe: new TopicRights(subscribe) });
  }

  private follow(): void {
    const auth = this.services.instance('auth');
    if (auth === this.auth) return;
    this.auth = auth;
    this.following?.dispose();
    this.following = auth?.changed.listen(({ name, revoked }) => {
      this.refresh(revoked ? [name] : []);
      if (!this.accountOf(name)) this.deleted.emit(name);
    });
    this.refresh([]);
  }

  refresh(revoked: string[] = []): void {
    for (const user of revoked) this.revocations.set(user, this.generationOf(user) + 1);
    this.signIns.endAll((user) => revoked.includes(user) || (this.auth !== undefined && !this.accountOf(user)));
    for (const rights of this.rights.values()) this.update(rights);
    this.changed.emit(new Set([...revoked, ...[...this.rights.keys()].filter((user) => !this.accountOf(user))]));
  }
}
