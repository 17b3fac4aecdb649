import {
  ConflictError,
  DESKTOP_TOPIC,
  ForbiddenError,
  INCOMING_TOPIC,
  InputError,
  MAIN_BUSINESS,
  NAME_RULE,
  NotFoundError,
  PEOPLE_TOPICS,
  RECEIPT_TOPIC,
  isName,
  quote,
  suggest,
  type LookupTables,
  type Principal,
  type Reader,
} from '../../../../sdk/internal.ts';
import type { Collection, Collections } from '../../../kernel/store/collection.ts';
import { BusinessSettings } from '../api/index.ts';
import { Business } from './business.ts';

const MAX_BUSINESSES = 1000;

const digitsOf = (number: string): string => number.replace(/[\s()+.-]/g, '').toLowerCase();

/** The businesses, and which of them each account acts for. */
export class Businesses {
  settings!: Collection<BusinessSettings>;
  private readonly byName = new Map<string, Business>();
  private readonly byAccount = new Map<string, Business>();

  constructor(
    private readonly collections: Collections,
    private readonly tables: LookupTables,
    private readonly maxRecipients: number,
    private readonly readerOf: (account: string) => Reader,
  ) {}

  async load(): Promise<void> {
    this.index(MAIN_BUSINESS, BusinessSettings.parse({}));
    this.settings = await this.collections.open<BusinessSettings>({
      ...{ name: 'businesses', noun: 'business', max: MAX_BUSINESSES },
      index: (name, settings) => this.index(name, settings),
    });
    await Promise.all(this.all().map((business) => business.load()));
  }

  all(): Business[] {
    return [...this.byName.values()];
  }

  find(name: string): Business | undefined {
    return this.byName.get(name);
  }

  get(name: string): Business {
    const business = this.byName.get(name);
    if (business) return business;
    throw new NotFoundError(`There is no business ${quote(name)}. ${suggest(name, [...this.byName.keys()])}`);
  }

  of(account: string): Business {
    return this.byAccount.get(account) ?? this.get(MAIN_BUSINESS);
  }

  /** The one that a caller acts for. Only an admin may name another than their own. */
  for({ name, role }: Principal, named?: string): Business {
    const own = this.of(name);
    if (named === undefined || named === own.name) return own;
    if (role === 'admin') return this.get(named);
    throw new ForbiddenError(`${quote(name)} acts for the business ${quote(own.name)}, and for no other.`);
  }

  /** Those that a text to this number may be meant for. */
  textedOn(number: string): Business[] {
    const named = this.all().filter(({ settings }) => settings.numbers.map(digitsOf).includes(digitsOf(number)));
    return named.length ? named : this.all().filter(({ settings }) => !settings.numbers.length);
  }

  /** What is added to an account's right to read, so that no topic shows it another business's people. */
  rightsOf(account: string): string[] {
    if (this.byName.size === 1 && !this.byAccount.has(account)) return [];
    const own = this.of(account);
    const hidden = this.all().flatMap(({ name }) => (name === own.name ? [] : `${PEOPLE_TOPICS}${name}/#`));
    if (hidden.length) hidden.push(INCOMING_TOPIC, RECEIPT_TOPIC);
    if (own.name !== MAIN_BUSINESS) hidden.push(DESKTOP_TOPIC);
    return [
      ...(this.byAccount.has(account) ? [`${PEOPLE_TOPICS}${own.name}/#`] : []),
      ...hidden.map((topic) => `!${topic}`),
    ];
  }

  put(name: string, settings: BusinessSettings): Business {
    if (!isName(name)) throw new InputError(`${quote(name)} is not a name. ${NAME_RULE}`);
    const taken = settings.accounts.find((account) => (this.byAccount.get(account)?.name ?? name) !== name);
    if (taken !== undefined)
      throw new ConflictError(
        `${quote(taken)} acts for ${quote(this.of(taken).name)}. Take it out of that business first.`,
      );
    this.settings.put(name, settings);
    return this.get(name);
  }

  delete(name: string): void {
    const business = this.get(name);
    if (name === MAIN_BUSINESS) throw new ConflictError(`The business ${name} is always there.`);
    const [account] = business.settings.accounts;
    if (account !== undefined)
      throw new ConflictError(
        `${quote(account)} acts for it, and would then act for ${MAIN_BUSINESS}. Delete or move its accounts first.`,
      );
    business.destroy();
    this.settings.delete(name);
  }

  /** So that a new account of that name does not inherit the business. */
  forgetAccount(account: string): void {
    const { name, settings } = this.of(account);
    if (this.byAccount.has(account))
      this.put(name, { ...settings, accounts: settings.accounts.filter((each) => each !== account) });
  }

  private index(name: string, settings: BusinessSettings | undefined): void {
    const known = this.byName.get(name);
    if (!settings) this.byName.delete(name);
    else if (known) known.settings = settings;
    else
      this.byName.set(
        name,
        new Business(name, settings, this.collections, this.tables, this.maxRecipients, this.readerOf),
      );
    this.byAccount.clear();
    for (const business of this.byName.values())
      for (const account of business.settings.accounts) this.byAccount.set(account, business);
  }
}
