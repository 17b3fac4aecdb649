import { OWN_TOPICS } from '../publish/event-types.ts';
import {
  ForbiddenError,
  InputError,
  PEOPLE_TOPICS,
  TROUBLE_TOPICS,
  quote,
  type Subscription,
} from '../../../sdk/internal.ts';
import { topicsReadBy } from '../../../engine/detection/graph.ts';
import { provenanceOfEntry, type Entry, type SubscriptionManager } from '../subscribe/manager.ts';
import type { Rights } from './rights.ts';

/** Its text, what waits in it, its counts and its matches all show the events that it reads. */
export function isVisible(entry: Entry, rights: Rights): boolean {
  return rights.covers(provenanceOfEntry(entry)) && !rights.isForeign(entry.stored.id);
}

/** Throws if a pattern that the user may not see combines the matches of this subscription, which is another's, with more. */
export function refuseIfNeeded(subscriptions: SubscriptionManager, entry: Entry, rights: Rights): void {
  if (rights.readsAll || entry.stored.owner === rights.user) return;
  const readers = new Set(subscriptions.readersOf(entry));
  for (const reader of readers) {
    if (reader.subscription!.nodes.length > 1 && !rights.covers(provenanceOfEntry(reader)))
      throw new ForbiddenError(
        `Patterns on topics that you may not read depend on ${quote(entry.stored.id)}. Ask someone who may read them.`,
      );
    for (const next of subscriptions.readersOf(reader)) readers.add(next);
  }
}

/** For a text that is to be run over the broker's events. */
export function refuseUnlessReadable(subscription: Subscription, rights: Rights): void {
  const hidden = topicsReadBy(subscription).find((topic) => !rights.subscribe.hasAllOf(topic));
  if (hidden !== undefined) throw rights.refusal('read all of', hidden);
}

/** Of a topic that is filled in, only the first levels are known beforehand. */
export const filterOfAction = (topic: string): string => topic.replace(/[^/]*\{[{%][^]*/, '#');

/** A subscription reads and publishes with the rights of whoever stored it last. Its own default topic is always open to it. */
export function admitSubscription(subscription: Subscription, rights: Rights): void {
  const { id, notify } = subscription;
  const own = [
    ...topicsReadBy(subscription).filter(
      (topic) => !topic.startsWith(PEOPLE_TOPICS) && !topic.startsWith(TROUBLE_TOPICS),
    ),
    ...notify.map(({ topic }) => topic),
    ...notify.flatMap(({ actions }) => actions.flatMap((action) => (action.kind === 'publish' ? action.topic : []))),
  ].find((topic) => topic.startsWith(OWN_TOPICS));
  if (own)
    throw new InputError(
      `A subscription cannot use ${own}: topics under ${OWN_TOPICS} are the broker's own. Use another.`,
    );
  refuseUnlessReadable(subscription, rights);
  const closed = notify.find(({ topic }) => topic !== `matches/${id}` && !rights.publish.has(topic));
  if (closed) throw rights.refusal('publish on', closed.topic);
  for (const action of notify.flatMap(({ actions }) => actions)) {
    if (action.kind !== 'publish') continue;
    // Each event is checked again.
    if (!rights.publish.hasSomeOf(filterOfAction(action.topic))) throw rights.refusal('publish on', action.topic);
  }
}
