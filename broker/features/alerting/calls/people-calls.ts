import {
  InputError,
  UnavailableError,
  formatTime,
  messageOf,
  parseDuration,
  type Precondition,
} from '../../../../sdk/internal.ts';
import type { Caller, CallsOf } from '../../../kernel/control/handlers.ts';
import { mapPage } from '../../../kernel/store/paging.ts';
import { refuseIfStale, revisionOf } from '../../../kernel/store/revision.ts';
import type { BusinessInfo, RecipientInfo } from '../api/index.ts';
import { forgetBusiness, wakeFor } from '../outbox/orders.ts';
import type { Business } from '../people/business.ts';
import { lastDayOf, startOfDay } from '../people/links.ts';
import { showPerson, type Cause } from '../people/people.ts';
import { hideUrls, withUrlHidden, type Person } from '../people/person.ts';
import type { CallParts } from './parts.ts';
import { Reserved } from './reserved.ts';

export const causeOf = ({ principal, rights }: Caller): Cause => ({
  via: 'api',
  user: principal.name,
  clearance: rights.readsAll ? undefined : rights.subscribe.filters,
});

/** A URL is a secret, and is for those who may change it. */
export const maySeeUrls = ({ principal }: Caller): boolean => principal.role !== 'operator';

/** The revision is of what is shown: that holds the stops, which are stored apart, and no URL that is hidden. */
function showTo(caller: Caller, business: Business, person: Person): RecipientInfo {
  const whole = showPerson(business, person);
  const shown = maySeeUrls(caller) ? whole : { ...whole, addresses: whole.addresses.map(withUrlHidden) };
  return { ...shown, revision: revisionOf(shown) };
}

export function readDuration(name: string, text: string): number {
  try {
    return parseDuration(text);
  } catch (error) {
    throw new InputError(`${name} is wrong: ${messageOf(error)}`);
  }
}

/** Makes a handler that gets the caller's business, and so can reach no other. */
export function withinBusiness({ alerting }: CallParts) {
  return <Input extends { business?: string | undefined }, Output>(
    handle: (business: Business, input: Omit<Input, 'business'>, caller: Caller) => Output,
  ) =>
    ({ business, ...input }: Input, caller: Caller): Output =>
      handle(alerting.businesses.for(caller.principal, business), input, caller);
}

const showBusiness = ({ name, settings, recipients }: Business): BusinessInfo => ({
  name,
  ...settings,
  recipientCount: recipients.size,
  revision: revisionOf(settings),
});

/** Sorted. */
function idsIn(
  business: Business,
  { group, offer }: { group?: string | undefined; offer?: number | undefined },
): readonly string[] {
  const members = group === undefined ? undefined : business.membersOf(business.groups.get(group).name);
  const choosers = offer === undefined ? undefined : business.choosersOf(business.offer(offer).settings.number);
  const { keys } = business.recipients;
  return members || choosers ? keys.filter((id) => (members?.has(id) ?? true) && (choosers?.has(id) ?? true)) : keys;
}

export function businessCalls({ alerting, subscriptions, pipeline }: CallParts): CallsOf<'businesses'> {
  const { businesses, channels, desks } = alerting;
  // The main business exists before it is ever stored, so the collection cannot say.
  const refuseIfChanged = (name: string, expected: Precondition | undefined): void =>
    refuseIfStale(
      'business',
      name,
      expected,
      () => businesses.find(name) && showBusiness(businesses.get(name)).revision,
    );
  return {
    'businesses.list'(_input, { principal }) {
      const own = businesses.of(principal.name);
      return [own, ...(principal.role === 'admin' ? businesses.all().filter((other) => other !== own) : [])].map(
        showBusiness,
      );
    },

    'businesses.put'({ name, ifRevision, ...settings }) {
      refuseIfChanged(name, ifRevision);
      const created = !businesses.find(name);
      for (const channel of settings.ownChannels) channels.refuseUnknown(channel);
      const zone = businesses.find(name)?.settings.zone;
      const business = businesses.put(name, settings);
      if (zone !== settings.zone)
        for (const { id, quiet, zone: own } of business.recipients.values())
          if (quiet && !own) desks.tell(wakeFor, [name, id]);
      return { ...showBusiness(business), created };
    },

    'businesses.delete'({ name, ifRevision }) {
      const business = businesses.get(name);
      refuseIfChanged(name, ifRevision);
      businesses.delete(name);
      for (const id of [...business.offers.keys()].map((offer) => business.subscriptionOf(offer)))
        if (subscriptions.find(id)) pipeline.between(() => subscriptions.delete(id));
      desks.tell(forgetBusiness, name);
      return { name };
    },
  };
}

export function recipientCalls(parts: CallParts): CallsOf<'recipients'> {
  const { alerting } = parts;
  const { people, links, nextPosition, now } = alerting;
  const within = withinBusiness(parts);
  const refuseIfChanged = (business: Business, id: string, expected: Precondition | undefined, caller: Caller): void =>
    business.recipients.refuseIfStale(id, expected, (person) => showTo(caller, business, person).revision);
  return {
    'recipients.list': within((business, input, caller) => {
      const page = business.recipients.page(
        input,
        ({ id, name, addresses }) => [id, name, ...addresses.map(({ to }) => (maySeeUrls(caller) ? to : hideUrls(to)))],
        idsIn(business, input),
      );
      return mapPage(page, (person) => showTo(caller, business, person));
    }),

    'recipients.get': within((business, { id }, caller) => showTo(caller, business, business.recipients.get(id))),

    'recipients.put': within((business, { ifRevision, ...change }, caller) => {
      refuseIfChanged(business, change.id, ifRevision, caller);
      const created = !business.recipients.find(change.id);
      return {
        ...showTo(
          caller,
          business,
          people.change(business, change, causeOf(caller), caller.principal.role === 'admin'),
        ),
        created,
      };
    }),

    'recipients.delete': within((business, { id, ifRevision }, caller) => {
      refuseIfChanged(business, business.recipients.get(id).id, ifRevision, caller);
      people.remove(business, id, causeOf(caller));
      return { id };
    }),

    'recipients.choose': within((business, { id, offer, values }, caller) =>
      showTo(
        caller,
        business,
        people.choose(business, business.recipients.get(id), { offer, values }, causeOf(caller)),
      ),
    ),

    'recipients.drop': within((business, { id, offer, values }, caller) =>
      showTo(caller, business, people.drop(business, business.recipients.get(id), offer, values, causeOf(caller))),
    ),

    'recipients.link': within((business, { id, revoke }, { rights }) => {
      const person = business.recipients.get(id);
      const [linkKey, day] = [revoke ? nextPosition() : person.linkKey, lastDayOf(now())];
      const url = links.url(
        'p',
        business.name,
        id,
        linkKey,
        day,
        ...((rights.readsAll ? [] : [rights.user]) as [string?]),
      );
      if (!url) throw new UnavailableError("No running protocol serves recipients' pages. Start protocol.http first.");
      if (revoke) business.recipients.put(id, { ...person, linkKey });
      return { url, expires: formatTime(startOfDay(day)) };
    }),

    'recipients.import': within(async (business, { file, ...options }, caller) => {
      const { importRecipients } = await import('./csv-import.ts');
      const reserved = await Reserved.find(parts, caller, business.name);
      return importRecipients(
        alerting,
        business,
        { ...options, bytes: Buffer.from(file, 'base64'), vet: (change) => reserved.vetRecipient(change) },
        { ...causeOf(caller), via: 'import' },
      );
    }),

    'recipients.export': within(async (business, filter) => {
      const { exportRecipients } = await import('../people/csv-export.ts');
      return {
        csv: exportRecipients(
          business,
          idsIn(business, filter).map((id) => business.recipients.get(id)),
        ),
      };
    }),
  };
}
