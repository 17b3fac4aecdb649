/** The event list's contents, newest first. What has not been fetched yet stands in it as a gap, so nothing is missing unseen. */
import { lacksIn, type ListedEvent, type Output } from '../../sdk/api/index.ts';

/** The events between two sequence numbers. They are `lost` if history lacked some when they were asked for. */
export interface Gap {
  after: number;
  before: number;
  lost?: true;
}

export type Item = ListedEvent | Gap;
type Page = Output<'events.list'>;

export const isGap = (item: Item): item is Gap => 'before' in item;
export const isEvent = (item: Item): item is ListedEvent => !isGap(item);

/** Where it stands in the order of arrival. */
export const placeOf = (item: Item): number => (isGap(item) ? item.before - 0.5 : item.sequence);

/** What the answer to a question about a gap puts in its place. */
export function itemsOf(page: Page, { after, before }: Gap): Item[] {
  const { events, next, forgotten } = page;
  // A search that ran out of time has read further back than its oldest event, if it found any.
  if (next !== undefined) return [...events.toReversed(), { after, before: next }];
  const rest = { after, before: events[0]?.sequence ?? before };
  // `forgotten` takes no account of the range of time, as the notes do.
  const lost = after < forgotten && after < rest.before - 1 && lacksIn(page).length > 0;
  return [...events.toReversed(), ...(lost ? [{ ...rest, lost }] : [])];
}

export function fill(items: Item[], gap: Gap, page: Page): Item[] {
  const index = items.indexOf(gap);
  return index < 0 ? items : items.toSpliced(index, 1, ...itemsOf(page, gap));
}

/** Lets go of the oldest, which can be fetched again. */
export function trim(items: Item[], most: number): Item[] {
  if (items.length <= most + 1) return items;
  const kept = items.slice(0, items.findLastIndex((item, index) => index < most && isEvent(item)) + 1);
  return [...kept, { after: 0, before: Math.ceil(placeOf(kept.at(-1) ?? items[0]!)) }];
}
