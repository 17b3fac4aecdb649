import { OWN_TOPICS } from '../publish/event-types.ts';
import { InputError, PEOPLE_TOPICS, type Subscription } from '../sdk/index.ts';
import { topicsReadBy } from '../subscribe/graph.ts';
import { provenanceOfEntry, type Entry } from '../subscribe/manager.ts';
import type { Rights } from './rights.ts';

/** Its text, what waits in it, its counts and its matches all show the events that it reads. */
export function isVisible(entry: Entry, rights: Rights): boolean {
  return rights.covers(provenanceOfEntry(entry)) && !rights.isForeign(entry.stored.id);
}

/** For a text that is to be run over the broker's events. */
export function refuseUnlessReadable(subscription: Subscription, rights: Rights): void {
  const hidden = topicsReadBy(subscription).find((topic) => !rights.subscribe.hasAllOf(topic));
  if (hidden !== undefined) throw rights.refusal('read all of', hidden);
}

/** A subscription reads and publishes with the rights of whoever stored it last. Its own default topic is always open to it. */
export function admitSubscription(subscription: Subscription, rights: Rights): void {
  const { id, notify } = subscription;
  const own = [
    ...topicsReadBy(subscription).filter((topic) => !topic.startsWith(PEOPLE_TOPICS)),
    ...notify.map(({ topic }) => topic),
  ].find((topic) => topic.startsWith(OWN_TOPICS));
  if (own)
    throw new InputError(
      `A subscription cannot use ${own}: topics under ${OWN_TOPICS} are the broker's own. Use another.`,
    );
  refuseUnlessReadable(subscription, rights);
  const closed = notify.find(({ topic }) => topic !== `matches/${id}` && !rights.publish.has(topic));
  if (closed) throw rights.refusal('publish on', closed.topic);
}
