import { InputError, NAME_RULE, NotFoundError, formatTime, isName, quote, readTime } from '../../../../sdk/internal.ts';
import type { Caller, CallsOf } from '../../../kernel/control/handlers.ts';
import { mapPage } from '../../../kernel/store/paging.ts';
import { provenanceOfEntry } from '../../../kernel/subscribe/manager.ts';
import type { DeliveryInfo, MuteInfo } from '../api/index.ts';
import type { Alerting } from '../outbox/alerting.ts';
import { showAlert } from '../outbox/alerts.ts';
import type { WhichDead } from '../outbox/dead-letters.ts';
import type { Delivery } from '../outbox/delivery.ts';
import { errand, joinPages } from '../outbox/desks.ts';
import { wakeParked } from '../outbox/orders.ts';
import { ALWAYS, type Mutes, type StoredMute } from '../people/mutes.ts';
import { loadZones } from '../people/zones.ts';
import { hideUrls, withUrlHidden } from '../people/person.ts';
import { acknowledge } from '../replies/acknowledge.ts';
import { fitOf } from './mute-fit.ts';
import { maySeeMute } from './mute-rights.ts';
import type { CallParts } from './parts.ts';
import { causeOf, maySeeUrls, readDuration, withinBusiness } from './people-calls.ts';

const sum = (counts: Map<string, number>): number => [...counts.values()].reduce((total, count) => total + count, 0);

function readStart(written: string): number {
  const from = readTime(written);
  if (from !== undefined) return from;
  throw new InputError(`from cannot be ${quote(written)}. Write a time such as 2026-01-05T22:00:00Z.`);
}

type InboxFilter = Parameters<Alerting['alerts']['page']>[1] & { business: string };

export const inboxPage = errand('inbox', async ({ alerts, scopes }: Alerting, filter: InboxFilter, { rights }) => {
  const scope = await scopes.of(rights);
  const page = await alerts.page(filter.business, filter, scope);
  return mapPage(page, (row) => ({ position: row.position, provenance: row.provenance, shown: showAlert(row, scope) }));
});

export function inboxCalls(parts: CallParts): CallsOf<'inbox' | 'mutes'> {
  const { alerting } = parts;
  const { alerts, deliveries, desks, scopes, now } = alerting;
  const within = withinBusiness(parts);

  function showMute(mutes: Mutes, stored: StoredMute): MuteInfo {
    const { provenance: _provenance, ...mute } = stored;
    const period = mutes.periodOf(stored, now());
    return { ...mute, period: period && { from: formatTime(period.from), until: formatTime(period.until) } };
  }

  return {
    'inbox.list': within(async ({ name }, filter, caller) => {
      const pages = await desks.ask(inboxPage, { ...filter, business: name }, { caller });
      return mapPage(
        joinPages(pages, filter.limit, ({ position }) => position),
        ({ shown }) => shown,
      );
    }),

    'inbox.count': within(async ({ name }, _input, { rights }) => {
      const scope = await scopes.of(rights);
      const [open, dead] = await Promise.all([alerts.countOpen(name, scope), deliveries.countsOf(name, 'dead', scope)]);
      return { open, dead: sum(dead) };
    }),

    'inbox.acknowledge': within(async (business, { all, ...which }, caller) => {
      if (!which.ids && which.subscription === undefined && !all)
        throw new InputError('Say which: give ids, a subscription, or all.');
      const { provenances } = await scopes.of(caller.rights);
      const { name } = caller.principal;
      return { acknowledged: await acknowledge(alerting, business, which, provenances, name, causeOf(caller)) };
    }),

    'mutes.list': within(({ mutes }, paging, caller) => {
      mutes.sweep(now());
      const page = mutes.stored.page(
        paging,
        ({ subscription, key, when, recipient, comment, by }) => [subscription, key, when, recipient, comment, by],
        mutes.stored.keys.filter((id) => maySeeMute(parts, caller, mutes.stored.get(id))),
      );
      return mapPage(page, (mute) => showMute(mutes, mute));
    }),

    'mutes.create': within(async (business, { for: duration, from: written, weekly, ...rest }, caller) => {
      const { mutes } = business;
      if (weekly) await loadZones();
      else if (duration === undefined) throw new InputError('Say how long: give for, such as 2h, or weekly hours.');
      const from = written === undefined ? now() : readStart(written);
      const until = duration === undefined ? Infinity : from + readDuration('for', duration);
      if (until <= now()) throw new InputError('This mute would be over already. Make it later, or longer.');
      const mute = {
        id: deliveries.idOf(alerting.nextPosition()),
        ...rest,
        from: formatTime(from),
        until: until === Infinity ? undefined : formatTime(until),
        weekly: weekly && { ...weekly, zone: weekly.zone ?? business.settings.zone },
        by: caller.principal.name,
      };
      if (!mutes.periodOf(mute, now()))
        throw new InputError('This mute would be over before its weekly hours come. Make it longer.');
      const entry = parts.subscriptions.find(rest.subscription ?? '');
      mutes.add({ ...mute, provenance: entry && provenanceOfEntry(entry) });
      return { ...showMute(mutes, mute), ...(await fitOf(parts, business, mute, caller)) };
    }),

    'mutes.put': within(async ({ mutes, settings }, { from, weekly, ...rest }) => {
      if (!isName(rest.id)) throw new InputError(`${quote(rest.id)} is not a name. ${NAME_RULE}`);
      await loadZones();
      const entry = parts.subscriptions.find(rest.subscription ?? '');
      const mute = {
        ...rest,
        from: from === undefined ? ALWAYS : formatTime(readStart(from)),
        weekly: { ...weekly, zone: weekly.zone ?? settings.zone },
        provenance: entry && provenanceOfEntry(entry),
      };
      mutes.add(mute);
      desks.tell(wakeParked, null);
      return showMute(mutes, mute);
    }),

    'mutes.delete': within(({ mutes }, { id }) => {
      mutes.stored.delete(mutes.stored.get(id).id);
      desks.tell(wakeParked, null);
      return { id };
    }),
  };
}

export function deliveryLogCalls(parts: CallParts): CallsOf<'deliveries' | 'channels'> {
  const { alerts, deliveries, channels, outbox, businesses, scopes } = parts.alerting;
  const within = withinBusiness(parts);

  function showTo(caller: Caller, delivery: Delivery): DeliveryInfo {
    const shown = deliveries.show(delivery);
    if (maySeeUrls(caller)) return shown;
    const attempts = shown.attempts.map((attempt) => ({ ...withUrlHidden(attempt), answer: hideUrls(attempt.answer) }));
    // A test's recipient is its address.
    return { ...withUrlHidden(shown), recipient: hideUrls(shown.recipient), attempts };
  }

  async function which(
    { ids, all, channel }: Omit<WhichDead, 'scope'> & { all: boolean },
    { rights }: Caller,
  ): Promise<WhichDead> {
    if (!ids && !all) throw new InputError('Say which: give ids, or all.');
    return { ids, channel, scope: await scopes.of(rights) };
  }

  return {
    'deliveries.list': within(async ({ name }, { match, ...filter }, caller) => {
      const scope = await scopes.of(caller.rights);
      const alert = match === undefined ? undefined : await alerts.positionOf(name, match, scope);
      if (match !== undefined && alert === undefined)
        throw new NotFoundError(`The inbox has no match ${quote(match)}.`);
      const subscription = alert === undefined ? filter.subscription : (await alerts.note(alert))?.match.subscription;
      const page = await deliveries.page(
        name,
        { ...filter, alert, subscription, hidesUrls: !maySeeUrls(caller) },
        scope,
      );
      return mapPage(page, (each) => showTo(caller, each));
    }),

    'deliveries.get': within(async ({ name }, { id }, caller) => {
      const delivery = await deliveries.withId(name, id, await scopes.of(caller.rights));
      if (delivery) return showTo(caller, delivery);
      throw new NotFoundError(`The delivery log has no notification ${quote(id)}.`);
    }),

    'deliveries.resend': within(async (business, input, caller) => ({
      count: await outbox.deadLetters.resend(business, await which(input, caller), caller.principal.name),
    })),

    'deliveries.discard': within(async (business, input, caller) => ({
      count: await outbox.deadLetters.discard(business, await which(input, caller), caller.principal.name),
    })),

    'channels.list': within(async ({ name: business }, _input, { rights }) => {
      const scope = await scopes.of(rights);
      const [waiting, dead] = await Promise.all([
        // Counting a long backlog holds up the store, and with one business the outbox's own tally will do.
        businesses.all().length === 1 && !scope.provenances
          ? deliveries.waiting
          : deliveries.countsOf(business, 'waiting', scope),
        deliveries.countsOf(business, 'dead', scope),
      ]);
      return channels.names.map((name) => {
        const channel = channels.find(name);
        return {
          ...{ name, summary: parts.services.manifest(channels.idOf(name)).summary, running: channel !== undefined },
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
