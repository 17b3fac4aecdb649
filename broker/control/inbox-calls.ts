import type { Core } from '../core.ts';
import { showAlert } from '../notify/outbox/alerts.ts';
import type { WhichDead } from '../notify/outbox/dead-letters.ts';
import type { Delivery } from '../notify/outbox/delivery.ts';
import { acknowledge } from '../people/acknowledge.ts';
import { hideUrls, withUrlHidden } from '../people/person.ts';
import { InputError, NotFoundError, formatTime, quote, readTime, type DeliveryInfo } from '../sdk/index.ts';
import { topicsReadBy } from '../subscribe/graph.ts';
import type { Caller, CallsOf } from './handlers.ts';
import { causeOf, maySeeUrls, readDuration, withinBusiness } from './people-calls.ts';

/** What was sent shows what a subscription reads, so it is for those who may read that, or its matches. */
export function mayRead({ subscriptions }: Core, { rights: { subscribe } }: Caller, id: string | null): boolean {
  if (id === null || subscribe.isAll) return true;
  const subscription = subscriptions.find(id)?.subscription;
  if (!subscription) return subscribe.has(`matches/${id}`);
  return (
    subscription.notify.every(({ topic }) => subscribe.has(topic)) ||
    topicsReadBy(subscription).every((topic) => subscribe.hasAllOf(topic))
  );
}

const sum = (counts: Map<string, number>): number => [...counts.values()].reduce((total, count) => total + count, 0);

export function inboxCalls(core: Core): CallsOf<'inbox' | 'mutes'> {
  const { reach } = core;
  const { alerts, deliveries, now } = reach;
  const within = withinBusiness(core);
  return {
    'inbox.list': within(async ({ name }, filter, caller) => {
      const { items, next } = await alerts.page(name, filter);
      return { items: items.filter(({ subscription }) => mayRead(core, caller, subscription)).map(showAlert), next };
    }),

    'inbox.count': within(async ({ name }) => {
      const [open, dead] = await Promise.all([alerts.countOpen(name), deliveries.countsOf(name, 'dead')]);
      return { open, dead: sum(dead) };
    }),

    'inbox.acknowledge': within(async (business, { ids, subscription, all }, caller) => {
      if (!ids && subscription === undefined && !all)
        throw new InputError('Say which: give ids, a subscription, or all.');
      const named = subscription === undefined ? await alerts.openSubscriptions(business.name) : [subscription];
      const subscriptions = named.filter((id) => mayRead(core, caller, id));
      return {
        acknowledged: await acknowledge(
          reach,
          business,
          { subscriptions, ids },
          caller.principal.name,
          causeOf(caller),
        ),
      };
    }),

    'mutes.list': within(({ mutes }, paging) => {
      mutes.sweep(now());
      return mutes.shelf.page(paging, ({ subscription, key, when, recipient, comment, by }) => [
        subscription,
        key,
        when,
        recipient,
        comment,
        by,
      ]);
    }),

    'mutes.create': within(({ mutes }, { for: duration, from: written, ...rest }, caller) => {
      const from = written === undefined ? now() : readTime(written);
      if (from === undefined)
        throw new InputError(`from cannot be ${quote(written!)}. Write a time such as 2026-01-05T22:00:00Z.`);
      const until = from + readDuration('for', duration);
      if (until <= now()) throw new InputError('This mute would be over already. Make it later, or longer.');
      const mute = {
        id: deliveries.idOf(reach.nextPosition()),
        ...rest,
        from: formatTime(from),
        until: formatTime(until),
        by: caller.principal.name,
      };
      mutes.add(mute);
      return mute;
    }),

    'mutes.delete': within(({ mutes }, { id }) => {
      mutes.shelf.delete(mutes.shelf.get(id).id);
      return { id };
    }),
  };
}

export function deliveryLogCalls(core: Core): CallsOf<'deliveries' | 'channels'> {
  const { alerts, deliveries, channels, outbox, businesses } = core.reach;
  const within = withinBusiness(core);

  function showTo(caller: Caller, delivery: Delivery): DeliveryInfo {
    const shown = deliveries.show(delivery);
    if (maySeeUrls(caller)) return shown;
    const attempts = shown.attempts.map((attempt) => ({ ...withUrlHidden(attempt), answer: hideUrls(attempt.answer) }));
    // A test's recipient is its address.
    return { ...withUrlHidden(shown), recipient: hideUrls(shown.recipient), attempts };
  }

  function which({ ids, all, channel }: Omit<WhichDead, 'mayRead'> & { all: boolean }, caller: Caller): WhichDead {
    if (!ids && !all) throw new InputError('Say which: give ids, or all.');
    return { ids, channel, mayRead: ({ subscription }) => mayRead(core, caller, subscription) };
  }

  return {
    'deliveries.list': within(async ({ name }, { match, ...filter }, caller) => {
      const alert = match === undefined ? undefined : await alerts.positionOf(name, match);
      if (match !== undefined && alert === undefined)
        throw new NotFoundError(`The inbox has no match ${quote(match)}.`);
      const subscription = alert === undefined ? filter.subscription : (await alerts.note(alert))?.match.subscription;
      const { items, next } = await deliveries.page(name, {
        ...filter,
        alert,
        subscription,
        hidesUrls: !maySeeUrls(caller),
      });
      return {
        items: items.filter((each) => mayRead(core, caller, each.subscription)).map((each) => showTo(caller, each)),
        next,
      };
    }),

    'deliveries.get': within(async ({ name }, { id }, caller) => {
      const delivery = await deliveries.withId(name, id);
      if (delivery && mayRead(core, caller, delivery.subscription)) return showTo(caller, delivery);
      throw new NotFoundError(`The delivery log has no notification ${quote(id)}.`);
    }),

    'deliveries.resend': within(async (business, input, caller) => ({
      count: await outbox.deadLetters.resend(business, which(input, caller), caller.principal.name),
    })),

    'deliveries.discard': within(async (business, input, caller) => ({
      count: await outbox.deadLetters.discard(business, which(input, caller), caller.principal.name),
    })),

    'channels.list': within(async ({ name: business }) => {
      const [waiting, dead] = await Promise.all([
        // Counting a long backlog holds up the store, and with one business the outbox's own tally will do.
        businesses.all().length === 1 ? deliveries.waiting : deliveries.countsOf(business, 'waiting'),
        deliveries.countsOf(business, 'dead'),
      ]);
      return channels.names.map((name) => {
        const channel = channels.find(name);
        return {
          ...{ name, summary: core.services.manifest(channels.idOf(name)).summary, running: channel !== undefined },
          ...{
            html: channel?.html ?? false,
            rate: channel?.rate,
            waiting: waiting.get(name) ?? 0,
            dead: dead.get(name) ?? 0,
          },
        };
      });
    }),
  };
}
