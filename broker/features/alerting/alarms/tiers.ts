/** The `<notify>`s that have a part in an alarm, and what becomes of them at an edit. */
import { OFFER_PREFIX, printExpression, stringifyJson } from '../../../../sdk/internal.ts';
import type { Match, Notify, Send } from '../../../../sdk/internal.ts';

/** One `<notify>`'s part in an alarm. It has all that its all-clear needs, since the subscription may be gone by then. */
export interface Tier extends Pick<Match, 'topic' | 'fields'>, Pick<Notify, 'title' | 'shares'> {
  /** Of the `<notify>` among the subscription's. Without one, all that is left of it is an all-clear that it owes. */
  readonly place?: number | undefined;
  /** Those whose recipients are to hear of the end. Each names its business. */
  readonly endSends: Send[];
  /** Its messages have been let go in this episode. */
  readonly isTold: boolean;
  /** A `<limit>` held its match back. That began at `since` by the run's clock, which is `skew` ahead of the broker's. */
  readonly heldBack?: { since: number; skew: number } | undefined;
}

export const isSameName = (a: Send, b: Send): boolean => a.to === b.to && a.business === b.business;

export const withBusiness = (sends: Send[], business: string): Send[] => sends.map((send) => ({ business, ...send }));

/** What a tier has from the text of its `<notify>`. `business` is the owner's. */
export function writtenOf(notify: Notify, business: string): Pick<Tier, 'topic' | 'title' | 'shares' | 'endSends'> {
  const { topic, title, shares, cleared, sends } = notify;
  return { topic, title, shares, endSends: cleared ? withBusiness(sends, business) : [] };
}

export const withTier = (tiers: readonly Tier[], tier: Tier | undefined): Tier[] =>
  tier ? [...tiers.filter(({ place }) => place !== tier.place), tier] : [...tiers];

/** Adds the all-clears that no tier would send yet. They go only to those who have heard of the alarm. */
export function owing(tiers: readonly Tier[], owed: Omit<Tier, 'isTold'>): Tier[] {
  const isOwed = (send: Send): boolean => !tiers.some((tier) => tier.endSends.some((each) => isSameName(each, send)));
  const endSends = owed.endSends.filter((send) => isOwed(send) && !send.to.startsWith(OFFER_PREFIX));
  const left = { ...owed, endSends, place: undefined, heldBack: undefined, isTold: false };
  return endSends.length ? [...tiers, left] : [...tiers];
}

/** A `<notify>` has no name, so it is known by what an edit has left alone. The first counts most. */
const TRAITS: ((notify: Notify, place: number) => unknown)[] = [
  ({ when }) => when && printExpression(when),
  ({ sends, actions }) => [sends.map(({ to }) => to), actions],
  ({ topic }) => topic,
  ({ severity }) => severity,
  ({ title }) => title,
  (_notify, place) => place,
];

/** For each `<notify>` before an edit, its place after it, or undefined if it was removed. */
export function placesAfter(from: readonly Notify[], to: readonly Notify[]): (number | undefined)[] {
  const [before, after] = [from, to].map((all) =>
    all.map((notify, place) => TRAITS.map((trait) => stringifyJson([trait(notify, place) ?? null]))),
  ) as [string[][], string[][]];
  const pairs = before.flatMap((old, was) =>
    after.map((now, is) => ({
      was,
      is,
      likeness: old.reduce((sum, each, at) => 2 * sum + Number(each === now[at]), 0),
    })),
  );
  const places: (number | undefined)[] = from.map(() => undefined);
  for (const { was, is } of pairs.sort((a, b) => b.likeness - a.likeness))
    if (places[was] === undefined && !places.includes(is)) places[was] = is;
  return places;
}

/** Whoever has heard by a name that is no longer sent to still hears of the end, unless the edit took `cleared` away. */
export function tiersAfter(
  tiers: readonly Tier[],
  places: (number | undefined)[],
  notifies: readonly Notify[],
  business: string,
): Tier[] {
  const placeOf = ({ place }: Tier): number | undefined => (place === undefined ? undefined : places[place]);
  const kept = tiers.flatMap((tier): Tier | [] => {
    const place = placeOf(tier);
    return place === undefined ? [] : { ...tier, ...writtenOf(notifies[place]!, business), place };
  });
  return tiers.filter((tier) => notifies[placeOf(tier) ?? -1]?.cleared !== false).reduce(owing, kept);
}
