import { ConflictError, quote } from '../../../../sdk/internal.ts';
import { readUrl } from '../../../../sdk/node/internal.ts';
import type { Caller, CallsOf } from '../../../kernel/control/handlers.ts';
import { mapPage } from '../../../kernel/store/paging.ts';
import { revisionOf } from '../../../kernel/store/revision.ts';
import type { GroupInfo } from '../api/index.ts';
import type { Business, Group } from '../people/business.ts';
import { newGroup, showPerson } from '../people/people.ts';
import { hideUrls } from '../people/person.ts';
import type { CallParts } from './parts.ts';
import { causeOf, maySeeUrls, readDuration, withinBusiness } from './people-calls.ts';

export function groupCalls(parts: CallParts): CallsOf<'groups'> {
  const { people, lookup, links } = parts.alerting;
  const within = withinBusiness(parts);

  /** Members are no part of it: a save names only who joins and who leaves, so it cannot undo another's. */
  const revise = ({ token, clearance: _, ...group }: Group): string =>
    revisionOf([group, token && links.fingerprint(token)]);

  function showGroup(business: Business, group: Group): GroupInfo {
    const { token, clearance: _, ...shown } = group;
    return {
      ...shown,
      hasToken: token !== null,
      memberCount: business.membersOf(group.name).size,
      revision: revise(group),
    };
  }

  function setMembers(business: Business, name: string, ids: Iterable<string>, belong: boolean, caller: Caller): void {
    for (const id of [...ids]) {
      const person = business.recipients.get(id);
      if (person.groups.includes(name) === belong) continue;
      const groups = belong ? [...person.groups, name] : person.groups.filter((group) => group !== name);
      people.save(business, { ...person, groups }, causeOf(caller));
    }
  }

  return {
    'groups.list': within((business, paging, caller) =>
      mapPage(
        business.groups.page(paging, ({ name, title }) => [name, title]),
        (group) =>
          showGroup(business, maySeeUrls(caller) ? group : { ...group, url: group.url && hideUrls(group.url) }),
      ),
    ),

    'groups.put': within((business, { name, add, remove, ifRevision, ...change }, caller) => {
      business.groups.refuseIfStale(name, ifRevision, revise);
      const old = business.groups.find(name);
      if (!old) people.checkName(business, name, 'group');
      const base = old ?? newGroup(name);
      const { title = base.title, keepFor = base.keepFor } = change;
      const url = change.url === undefined ? base.url : change.url?.trim() || null;
      const moved = url !== base.url;
      if (url !== null) readUrl(url);
      readDuration('keepFor', keepFor);
      for (const id of [...add, ...remove]) business.recipients.get(id);
      // A token is for the URL that it came with, or whoever may change the URL could have it sent to them.
      const token = change.token === undefined ? (moved ? null : base.token) : change.token || null;
      const trusted = moved ? url !== null && caller.principal.role === 'admin' : base.trusted;
      const clearance = moved || caller.rights.readsAll ? causeOf(caller).clearance : base.clearance;
      const group = { name, title, url, token, keepFor, trusted, clearance };
      business.groups.put(name, group);
      setMembers(business, name, add, true, caller);
      setMembers(business, name, remove, false, caller);
      return { ...showGroup(business, group), created: !old };
    }),

    'groups.delete': within((business, { name, ifRevision }, caller) => {
      business.groups.refuseIfStale(business.groups.get(name).name, ifRevision, revise);
      setMembers(business, name, business.membersOf(name), false, caller);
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
