import type { Core } from '../core.ts';
import type { Business, Group } from '../people/business.ts';
import { lastDayOf, startOfDay } from '../people/links.ts';
import { newGroup, showPerson, type Cause } from '../people/people.ts';
import { mapPage } from '../people/shelf.ts';
import {
  ConflictError,
  InputError,
  UnavailableError,
  formatTime,
  messageOf,
  parseDuration,
  quote,
  type BusinessInfo,
  type GroupInfo,
} from '../sdk/index.ts';
import type { Caller, CallsOf } from './handlers.ts';

export const causeOf = ({ principal }: Caller): Cause => ({ via: 'api', user: principal.name });

export function readDuration(name: string, text: string): number {
  try {
    return parseDuration(text);
  } catch (error) {
    throw new InputError(`${name} is wrong: ${messageOf(error)}`);
  }
}

/** Makes a handler that gets the caller's business, and so can reach no other. */
export function withinBusiness({ reach }: Core) {
  return <Input extends { business?: string | undefined }, Output>(
      handle: (business: Business, input: Omit<Input, 'business'>, caller: Caller) => Output,
    ) =>
    ({ business, ...input }: Input, caller: Caller): Output =>
      handle(reach.businesses.for(caller.principal, business), input, caller);
}

const showBusiness = ({ name, settings, recipients }: Business): BusinessInfo => ({
  name,
  ...settings,
  recipientCount: recipients.size,
});

function showGroup(business: Business, { token, ...group }: Group): GroupInfo {
  return { ...group, hasToken: token !== null, memberCount: business.membersOf(group.name).size };
}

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

export function businessCalls({ reach, gate, subscriptions, pipeline }: Core): CallsOf<'businesses'> {
  const { businesses, channels, alerts, deliveries } = reach;
  return {
    'businesses.list'(_input, { principal }) {
      const own = businesses.of(principal.name);
      return [own, ...(principal.role === 'admin' ? businesses.all().filter((other) => other !== own) : [])].map(
        showBusiness,
      );
    },

    'businesses.put'({ name, ...settings }) {
      const created = !businesses.find(name);
      for (const channel of settings.ownChannels) channels.refuseUnknown(channel);
      const business = businesses.put(name, settings);
      gate.refresh();
      return { ...showBusiness(business), created };
    },

    'businesses.delete'({ name }) {
      const business = businesses.get(name);
      businesses.delete(name);
      for (const id of [...business.offers.keys()].map((offer) => business.subscriptionOf(offer)))
        if (subscriptions.find(id)) pipeline.between(() => subscriptions.delete(id));
      alerts.forget(name);
      deliveries.forget(name);
      gate.refresh();
      return { name };
    },
  };
}

export function recipientCalls(core: Core): CallsOf<'recipients'> {
  const { reach } = core;
  const { people, links, nextPosition, now } = reach;
  const within = withinBusiness(core);
  return {
    'recipients.list': within((business, input) => {
      const page = business.recipients.page(
        input,
        ({ id, name, addresses }) => [id, name, ...addresses.map(({ to }) => to)],
        idsIn(business, input),
      );
      return mapPage(page, (person) => showPerson(business, person));
    }),

    'recipients.get': within((business, { id }) => showPerson(business, business.recipients.get(id))),

    'recipients.put': within((business, change, caller) => {
      const created = !business.recipients.find(change.id);
      return {
        ...showPerson(business, people.change(business, change, causeOf(caller), caller.principal.role === 'admin')),
        created,
      };
    }),

    'recipients.delete': within((business, { id }, caller) => {
      people.remove(business, id, causeOf(caller));
      return { id };
    }),

    'recipients.choose': within((business, { id, offer, values }, caller) =>
      showPerson(business, people.choose(business, business.recipients.get(id), { offer, values }, causeOf(caller))),
    ),

    'recipients.drop': within((business, { id, offer, values }, caller) =>
      showPerson(business, people.drop(business, business.recipients.get(id), offer, values, causeOf(caller))),
    ),

    'recipients.link': within((business, { id, revoke }) => {
      const person = business.recipients.get(id);
      const [linkKey, day] = [revoke ? nextPosition() : person.linkKey, lastDayOf(now())];
      const url = links.url('p', business.name, id, linkKey, day);
      if (!url) throw new UnavailableError("No running protocol serves recipients' pages. Start protocol.http first.");
      if (revoke) business.store(id, { ...person, linkKey });
      return { url, expires: formatTime(startOfDay(day)) };
    }),

    'recipients.import': within(async (business, { file, ...options }, caller) => {
      const { importRecipients } = await import('../people/csv-import.ts');
      return importRecipients(
        reach,
        business,
        { ...options, bytes: Buffer.from(file, 'base64') },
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

export function groupCalls(core: Core): CallsOf<'groups'> {
  const { people, lookup } = core.reach;
  const within = withinBusiness(core);

  function setMembers(business: Business, name: string, ids: Iterable<string>, belong: boolean, caller: Caller): void {
    for (const id of [...ids]) {
      const person = business.recipients.get(id);
      if (person.groups.includes(name) === belong) continue;
      const groups = belong ? [...person.groups, name] : person.groups.filter((group) => group !== name);
      people.save(business, { ...person, groups }, causeOf(caller));
    }
  }

  return {
    'groups.list': within((business, paging) =>
      mapPage(
        business.groups.page(paging, ({ name, title }) => [name, title]),
        (group) => showGroup(business, group),
      ),
    ),

    'groups.put': within((business, { name, add, remove, ...change }, caller) => {
      const old = business.groups.find(name);
      if (!old) people.checkName(business, name, 'group');
      const base = old ?? newGroup(name);
      const { title = base.title, keepFor = base.keepFor } = change;
      const url = change.url === undefined ? base.url : change.url?.trim() || null;
      const moved = url !== base.url;
      if (url !== null && !(URL.canParse(url) && /^https?:/i.test(url)))
        throw new InputError(`${quote(url)} is not a web address. Write one that starts with https:// or http://.`);
      readDuration('keepFor', keepFor);
      for (const id of [...add, ...remove]) business.recipients.get(id);
      // A token is for the URL that it came with, or whoever may change the URL could have it sent to them.
      const token = change.token === undefined ? (moved ? null : base.token) : change.token || null;
      const trusted = moved ? url !== null && caller.principal.role === 'admin' : base.trusted;
      const group = { name, title, url, token, keepFor, trusted };
      business.groups.put(name, group);
      setMembers(business, name, add, true, caller);
      setMembers(business, name, remove, false, caller);
      return { ...showGroup(business, group), created: !old };
    }),

    'groups.delete': within((business, { name }, caller) => {
      setMembers(business, name, business.membersOf(business.groups.get(name).name), false, caller);
      business.groups.delete(name);
      return { name };
    }),

    'groups.lookUp': within(async (business, { name }) => {
      const group = business.groups.get(name);
      if (!group.url) throw new ConflictError(`The group ${quote(name)} has no URL. Give it one first.`);
      const { members, remarks } = await lookup.ask(business, group);
      const first = [...members].slice(0, 100).flatMap(([id, own]) => own ?? business.recipients.find(id) ?? []);
      return { count: members.size, members: first.map((person) => showPerson(business, person)), remarks };
    }),
  };
}
