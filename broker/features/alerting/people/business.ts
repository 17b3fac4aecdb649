import {
  MAIN_BUSINESS,
  type Choice,
  type LookupTables,
  type OfferSettings,
  type Reader,
} from '../../../../sdk/internal.ts';
import { digestOf } from '../../../../sdk/node/digest.ts';
import type { TableReader } from '../../../kernel/extension.ts';
import type { Collection, CollectionSpec, Collections } from '../../../kernel/store/collection.ts';
import type { BusinessSettings, Mute, Template } from '../api/index.ts';
import { readWhen } from './match-reader.ts';
import { Mutes } from './mutes.ts';
import { Offer } from './offer.ts';
import { addressKey, digestOfAddress, type Destination, type Person } from './person.ts';
import { Rotas } from './rotas.ts';
import { loadZones } from './zones.ts';

const MAX_THINGS = 10_000;
const MAX_MUTES = 1000;
const MAX_ROTAS = 1000;
/** For each recipient that there may be. */
const MARKS_EACH = 2;

export interface Group {
  name: string;
  title: string;
  url: string | null;
  token: string | null;
  keepFor: string;
  trusted: boolean;
  /** As a recipient's, for the account that set the URL. */
  clearance?: readonly string[] | undefined;
}

export const subscriptionOfOffer = (business: string, offer: number): string =>
  `offer-${business === MAIN_BUSINESS ? '' : `${business}-`}${offer}`;

/** All that one business has. Nothing in it is reached but through it, which is what keeps businesses apart. */
export class Business {
  readonly recipients: Collection<Person>;
  readonly groups: Collection<Group>;
  readonly offerSettings: Collection<OfferSettings>;
  readonly templates: Collection<Template>;
  /** When each address was stopped, by its digest. Apart from the recipients, so that no import or removal forgets it. */
  readonly stops: Collection<number>;
  /** Until when an offer's limit holds, for a recipient, a choice and a key; and the limit on confirmations. */
  readonly marks: Collection<number>;
  readonly mutes: Mutes;
  readonly rotas: Rotas;
  readonly offers = new Map<number, Offer>();
  private readonly collections: { load(): Promise<unknown>; destroy(): void }[] = [];
  private readonly members = new Map<string, Set<string>>();
  /** Nearly every address has one owner, and a list for each would cost more than the address. */
  private readonly owners = new Map<string, string | string[]>();

  constructor(
    readonly name: string,
    public settings: BusinessSettings,
    collections: Collections,
    private readonly tables: LookupTables,
    maxRecipients: number,
    readerOf: (account: string) => Reader,
  ) {
    const collection = <Item>(noun: string, max: number, index?: CollectionSpec<Item>['index']): Collection<Item> => {
      const made = collections.make<Item>({ name: `business/${name}/${noun}`, noun, max, index });
      this.collections.push(made);
      return made;
    };
    this.recipients = collection('recipient', maxRecipients, (_id, person, old) => {
      if (old) this.leave(old);
      if (person) this.enter(person);
    });
    this.groups = collection('group', MAX_THINGS);
    this.offerSettings = collection('offer', MAX_THINGS, (number, settings) =>
      this.indexOffer(Number(number), settings),
    );
    this.templates = collection('template', MAX_THINGS);
    this.stops = collection('stop', 10 * maxRecipients);
    this.marks = collection('mark', MARKS_EACH * maxRecipients);
    this.mutes = new Mutes(collection<Mute>('mute', MAX_MUTES), tables, readerOf);
    this.rotas = new Rotas(collection('rota', MAX_ROTAS));
  }

  get title(): string {
    return this.settings.title || 'Tocsin';
  }

  async load(): Promise<this> {
    // The offers first, since each recipient joins those that they have chosen.
    const rest = this.collections.filter((each) => each !== this.offerSettings);
    await this.offerSettings.load();
    await Promise.all(rest.map((collection) => collection.load()));
    if (this.rotas.stored.size || [...this.mutes.stored.values()].some(({ weekly }) => weekly)) await loadZones();
    // Format 2 had the address itself as the key. This is no step of the format, since a cluster's stream replays those too.
    for (const [key, time] of [...this.stops.entries()].filter(([key]) => key.includes(' '))) {
      this.stops.delete(key);
      this.stops.put(digestOf(key), time);
    }
    return this;
  }

  destroy(): void {
    for (const collection of this.collections) collection.destroy();
  }

  offer(number: number): Offer {
    return this.offers.get(this.offerSettings.get(String(number)).number)!;
  }

  tableReaders(): TableReader[] {
    const offers = [...this.offerSettings.values()].map(({ number, when }) => [`offer ${number}`, when] as const);
    const mutes = [...this.mutes.stored.values()].map(({ id, when = '' }) => [`mute ${id}`, when] as const);
    return [...offers, ...mutes].flatMap(([name, when]) =>
      when.trim() ? { name, expressions: [readWhen(when)] } : [],
    );
  }

  /** The id of an offer's own subscription. */
  subscriptionOf(offer: number): string {
    return subscriptionOfOffer(this.name, offer);
  }

  /** They share one set of names. */
  kindOf(name: string): 'recipient' | 'group' | 'rota' | undefined {
    if (this.recipients.find(name)) return 'recipient';
    return this.groups.find(name) ? 'group' : this.rotas.stored.find(name) && 'rota';
  }

  membersOf(group: string): ReadonlySet<string> {
    return this.members.get(group) ?? new Set();
  }

  choosersOf(offer: number): Set<string> {
    return new Set([...(this.offers.get(offer)?.cohorts.values() ?? [])].flatMap(({ members }) => [...members]));
  }

  ownersOf(address: Destination): Person[] {
    return [this.owners.get(addressKey(address)) ?? []].flat().map((id) => this.recipients.get(id));
  }

  isStopped(address: Destination): boolean {
    return this.stops.size > 0 && this.stops.find(digestOfAddress(address)) !== undefined;
  }

  /** Those of a person's addresses that may be sent to. */
  reachable({ addresses }: Person): readonly Destination[] {
    return this.stops.size ? addresses.filter((address) => !this.isStopped(address)) : addresses;
  }

  wantedBy({ offer, values }: Choice): number {
    return this.offers.get(offer)?.cohortOf(values)?.members.size ?? 0;
  }

  /** Its choosers stay as they are. Whoever changes an offer mends their choices. */
  private indexOffer(number: number, settings: OfferSettings | undefined): void {
    const [choosers, offer] = [this.choosersOf(number), settings && new Offer(settings, this.tables)];
    if (!offer) return void this.offers.delete(number);
    this.offers.set(number, offer);
    for (const id of choosers)
      for (const choice of this.recipients.get(id).choices) if (choice.offer === number) offer.add(id, choice.values);
  }

  private enter({ id, groups, addresses, choices }: Person): void {
    for (const group of groups) this.members.set(group, (this.members.get(group) ?? new Set<string>()).add(id));
    for (const { offer, values } of choices) this.offers.get(offer)?.add(id, values);
    for (const key of addresses.map(addressKey)) {
      const others = this.owners.get(key);
      if (Array.isArray(others)) others.push(id);
      else this.owners.set(key, others === undefined ? id : [others, id]);
    }
  }

  private leave({ id, groups, addresses, choices }: Person): void {
    for (const group of groups)
      if (this.members.get(group)?.delete(id) && !this.membersOf(group).size) this.members.delete(group);
    for (const { offer, values } of choices) this.offers.get(offer)?.remove(id, values);
    for (const key of addresses.map(addressKey)) {
      const all = this.owners.get(key);
      if (Array.isArray(all) && all.length > 1) all.splice(all.indexOf(id), 1);
      else this.owners.delete(key);
    }
  }
}
