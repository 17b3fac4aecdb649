import { OWN_TOPICS } from '../publish/event-types.ts';
import { ForbiddenError, InputError, PEOPLE_TOPICS, quote, type Subscription } from '../sdk/index.ts';
import { topicsReadBy } from '../subscribe/graph.ts';
import type { Rights } from './rights.ts';

export function refuseIfForeign(id: string, rights: Rights): void {
  if (rights.isForeign(id)) throw new ForbiddenError(`The subscription ${quote(id)} is another business's.`);
}

/** What waits in a subscription, and what it matches, shows the events that it reads. */
export function refuseUnlessReadable(
  holder: { subscription?: Subscription; stored?: { id: string } } | undefined,
  rights: Rights,
): void {
  if (holder?.stored) refuseIfForeign(holder.stored.id, rights);
  if (!holder || rights.subscribe.isAll) return;
  const topics = holder.subscription ? topicsReadBy(holder.subscription) : ['#'];
  const hidden = topics.find((topic) => !rights.subscribe.hasAllOf(topic));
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
  refuseUnlessReadable({ subscription }, rights);
  const closed = notify.find(({ topic }) => topic !== `matches/${id}` && !rights.publish.has(topic));
  if (closed) throw rights.refusal('publish on', closed.topic);
}
