/** Whom a `<send>` means. */
import type { Business, Group } from '../people/business.ts';
import type { LookedUp } from '../people/group-lookup.ts';
import type { Cohort, Offer } from '../people/offer.ts';
import { newPerson, type Person } from '../people/person.ts';
import {
  FROM_ANY_TOPIC,
  NotFoundError,
  OFFER_PREFIX,
  messageOf,
  quote,
  type Match,
  type Principal,
  type Send,
} from '../../../../sdk/internal.ts';
import { errand } from './desks.ts';
import type { FanOutNote } from './jobs.ts';
import type { OutboxParts } from './parts.ts';

export interface Audience {
  /** Sorted, so that a fan-out can go on after a crash from the last one that it wrote down. */
  ids: string[];
  /** Undefined for one who has left since. */
  personOf(id: string): Person | undefined;
  offer?: Offer;
  /** For an offer: the choices by which this one wants the match. */
  cohortsOf?(id: string): Cohort[];
}

export function offerNamed(business: Business, to: string): Offer | undefined {
  return to.startsWith(OFFER_PREFIX) ? business.offers.get(Number(to.slice(OFFER_PREFIX.length))) : undefined;
}

/** Where the limit of an offer is noted. */
export const markOf = (offer: Offer, id: string, { identity }: Cohort, key: string | null): string =>
  `${offer.settings.number} ${id} ${identity} ${key ?? ''}`;

/** What an offer's limit counts a match under. An owner that may not read every topic cannot use up the limit of others. */
export function limitKeyOf({ ownerOf, readerOf }: OutboxParts, { subscription, key }: Match): string | null {
  const owner = ownerOf(subscription);
  return owner === undefined || readerOf(owner).covers(FROM_ANY_TOPIC) ? key : `${key ?? ''} by ${owner}`;
}

/** Whether a match is for anyone. Most of an offer's are not, and those cost no write. */
export function isWanted(business: Business, offer: Offer, match: Match, key: string | null, now: number): boolean {
  for (const cohort of offer.wanting(match)) {
    if (offer.per === undefined) return true;
    if (cohort.spent?.key === key && now < cohort.spent.until) continue;
    let until = Infinity;
    for (const id of cohort.members) {
      until = Math.min(until, business.marks.find(markOf(offer, id, cohort, key)) ?? now);
      if (until <= now) return true;
    }
    cohort.spent = { key, until };
  }
  return false;
}

function choosers(business: Business, offer: Offer, match: Match): Audience {
  const wanting = new Set(offer.wanting(match));
  const ids = new Set<string>();
  for (const { members } of wanting) for (const id of members) ids.add(id);
  const personOf = (id: string): Person | undefined => business.recipients.find(id);
  const cohortsOf = (id: string): Cohort[] =>
    (personOf(id)?.choices ?? []).flatMap((choice) => {
      const cohort = choice.offer === offer.settings.number ? offer.cohortOf(choice.values) : undefined;
      return cohort && wanting.has(cohort) ? cohort : [];
    });
  return { ids: [...ids].sort(), personOf, offer, cohortsOf };
}

type Members = Pick<LookedUp, 'members' | 'time'>;

function lookUp({ lookup, counters, log }: OutboxParts, business: Business, group: Group): Promise<Members> {
  return lookup.members(business, group, (error) => {
    counters.group_lookup_failures.add();
    log.warn(`The members of ${group.name}, a group of ${business.name}, could not be looked up: ${messageOf(error)}`);
  });
}

/** Null if the answer is still the one of that time. */
export const lookUpGroup = errand(
  'members',
  async (parts: OutboxParts, [name, group, known]: [string, string, number | undefined]) => {
    const business = parts.businesses.get(name);
    const { members, time } = await lookUp(parts, business, business.groups.get(group));
    return time === known ? null : { members: [...members], time };
  },
);

const lookedUp = new WeakMap<Group, Members>();

/** Only its channels can read the addresses, and its last answer serves all shards while the business's system is down. */
async function lookUpAtSteward({ desks }: OutboxParts, business: Business, group: Group): Promise<Members> {
  const known = lookedUp.get(group);
  const news = await desks.askSteward(lookUpGroup, [business.name, group.name, known?.time]);
  return news ? lookedUp.set(group, { ...news, members: new Map(news.members) }).get(group)! : known!;
}

export const needsAddress = (channel: string): string =>
  `The channel ${channel} needs an address. Give one to a recipient, and send to that recipient.`;

/** Throws a `NotFoundError` if the name means nothing, and whatever a group's look-up throws. */
export async function audienceOf(
  parts: OutboxParts,
  business: Business,
  { send: { to }, remote }: FanOutNote,
  match: Match,
): Promise<Audience> {
  const stored = (id: string): Person | undefined => business.recipients.find(id);
  const offer = offerNamed(business, to);
  if (offer) return choosers(business, offer, match);
  if (stored(to)) return { ids: [to], personOf: stored };
  if (business.rotas.stored.find(to)) {
    const id = business.rotas.onCall(to, parts.now());
    if (id !== undefined || match.cleared) return { ids: id === undefined ? [] : [id], personOf: stored };
    throw new NotFoundError(`Nobody is on call in the rota ${quote(to)}. Put someone on call, and send this again.`);
  }
  const group = business.groups.find(to);
  if (group && !remote) return { ids: [...business.membersOf(to)].sort(), personOf: stored };
  if (group && !group.url) return { ids: [], personOf: stored };
  if (group) {
    const { members } = await (parts.askSteward ? lookUpAtSteward : lookUp)(parts, business, group);
    const here = business.membersOf(to);
    return {
      ids: [...members.keys()].filter((id) => !here.has(id)).sort(),
      personOf(id) {
        const own = members.get(id);
        // Whoever set the URL chose its addresses.
        return own ? { ...own, clearance: group.clearance } : stored(id);
      },
    };
  }
  const place = parts.channels.placeOf(to);
  if (place) return { ids: [to], personOf: () => newPerson(to, 0, [place]) };
  throw new NotFoundError(
    parts.channels.names.includes(to)
      ? needsAddress(to)
      : `There is no recipient, group, rota or offer ${quote(to)}. Add it, and send this again.`,
  );
}

/** For a preview, which looks nothing up. An offer, and a group whose members are at a URL, stand for themselves. */
export function recipientsOf(
  businesses: OutboxParts['businesses'],
  send: Send,
  time: number,
  owner: string,
  by: Principal,
): string[] {
  const { to, business: name = businesses.of(owner).name } = send;
  const business = by.role === 'admin' || name === businesses.of(by.name).name ? businesses.find(name) : undefined;
  if (business?.rotas.stored.find(to))
    return [business.rotas.onCall(to, time) ?? `nobody, as ${to} has no one on call`];
  const group = business?.groups.find(to);
  return group ? [...business!.membersOf(to), ...(group.url ? [to] : [])] : [to];
}

/** Whether a `<send>` to this name reaches the person now. */
export const isMeantBy = (business: Business, to: string, { id, groups }: Person, now: number): boolean =>
  to === id || groups.includes(to) || business.rotas.onCall(to, now) === id;

/** With some more, each a stored recipient or a place such as `desktop`. */
export function withRecipients(
  audience: Audience,
  ids: string[],
  { channels }: OutboxParts,
  business: Business,
): Audience {
  const own = new Set(audience.ids);
  const personOf = (id: string): Person | undefined => {
    if (own.has(id)) return audience.personOf(id);
    const place = channels.placeOf(id);
    return business.recipients.find(id) ?? (place && newPerson(id, 0, [place]));
  };
  return { ...audience, ids: [...new Set([...own, ...ids])].sort(), personOf };
}
