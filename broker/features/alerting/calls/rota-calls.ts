import { InputError, UnavailableError, formatTime, quote, readTime } from '../../../../sdk/internal.ts';
import type { CallsOf } from '../../../kernel/control/handlers.ts';
import { mapPage } from '../../../kernel/store/paging.ts';
import { revisionOf } from '../../../kernel/store/revision.ts';
import type { RotaInfo, RotaSettings } from '../api/index.ts';
import type { Business } from '../people/business.ts';
import type { Rota } from '../people/rotas.ts';
import { shiftsOf } from '../people/shifts.ts';
import { DAY, instantOf, loadZones, parseReading } from '../people/zones.ts';
import type { CallParts } from './parts.ts';
import { readDuration, withinBusiness } from './people-calls.ts';

const SHIFTS_SHOWN = 10;
const SHORTEST_TURN = 3_600_000;
const LONGEST_TURN = 366 * DAY;

/** A new link is no change to the rota. */
const revise = ({ linkKey: _, ...rota }: Rota): string => revisionOf(rota);

function readInstant(place: string, text: string, zone: string): number {
  const reading = parseReading(text);
  if (reading !== undefined) return instantOf(reading, zone);
  // A time in any other form must have its offset, or it would be taken for UTC.
  const instant = /T.*(?:Z|[+-]\d\d:?\d\d)$/.test(text) ? readTime(text) : undefined;
  if (instant !== undefined) return instant;
  throw new InputError(`${place} cannot be ${quote(text)}. Write a time such as 2026-01-05T09:00.`);
}

function readOverrides({ recipients }: Business, { overrides, zone }: RotaSettings): RotaSettings['overrides'] {
  return overrides.map((override, index) => {
    const place = `overrides[${index}]`;
    const from = readInstant(`${place}.from`, override.from, zone);
    const until = readInstant(`${place}.until`, override.until, zone);
    if (until <= from)
      throw new InputError(`${place}, for ${quote(override.recipient)}, does not end after it begins. Change a time.`);
    return { recipient: recipients.get(override.recipient).id, from: formatTime(from), until: formatTime(until) };
  });
}

function refuseBadTurns({ recipients }: Business, { members, start, every }: RotaSettings): void {
  for (const id of members) if (id !== null) recipients.get(id);
  if (parseReading(start) === undefined)
    throw new InputError(
      `start cannot be ${quote(start)}. Write a day and a time on the clocks of the rota's zone, such as 2026-01-05T09:00.`,
    );
  const length = readDuration('every', every);
  if (length < SHORTEST_TURN || length > LONGEST_TURN)
    throw new InputError(`every cannot be ${quote(every)}. A turn is from 1h to 366d long.`);
}

export function rotaCalls(parts: CallParts): CallsOf<'rotas'> {
  const { people, links, nextPosition, now } = parts.alerting;
  const within = withinBusiness(parts);

  function show({ rotas }: Business, rota: Rota): RotaInfo {
    const { linkKey: _, ...shown } = rota;
    const shifts = shiftsOf(rota, now(), Infinity, SHIFTS_SHOWN);
    return {
      ...shown,
      onCall: rotas.onCall(rota.name, now()) ?? null,
      shifts: shifts.map((shift) => ({ ...shift, from: formatTime(shift.from), until: formatTime(shift.until) })),
      revision: revise(rota),
    };
  }

  return {
    'rotas.list': within((business, paging) => {
      const { rotas } = business;
      const page = rotas.stored.page(paging, ({ name, title }) => [name, title, ...rotas.peopleOf(name)]);
      return mapPage(page, (rota) => show(business, rota));
    }),

    'rotas.get': within((business, { name }) => show(business, business.rotas.stored.get(name))),

    'rotas.put': within(async (business, { name, ifRevision, ...change }) => {
      await loadZones();
      const { stored } = business.rotas;
      stored.refuseIfStale(name, ifRevision, revise);
      const old = stored.find(name);
      if (!old) people.checkName(business, name, 'rota');
      const { members = old?.members, start = old?.start, every = old?.every ?? '7d' } = change;
      const { title = old?.title ?? '', zone = old?.zone ?? business.settings.zone } = change;
      if (!members?.length) throw new InputError('A rota needs members. Give the ids of recipients, in their order.');
      if (start === undefined) throw new InputError('A rota needs a start, such as 2026-01-05T09:00. Give one.');
      const settings = { title, members, start, every, zone, overrides: change.overrides ?? old?.overrides ?? [] };
      refuseBadTurns(business, settings);
      const overrides = readOverrides(business, settings);
      const rota = { name, ...settings, overrides, linkKey: old?.linkKey ?? nextPosition() };
      stored.put(name, rota);
      return { ...show(business, rota), created: !old };
    }),

    'rotas.delete': within(({ rotas }, { name, ifRevision }) => {
      rotas.stored.refuseIfStale(rotas.stored.get(name).name, ifRevision, revise);
      rotas.stored.delete(name);
      return { name };
    }),

    'rotas.link': within((business, { name, revoke }) => {
      const rota = business.rotas.stored.get(name);
      const linkKey = revoke ? nextPosition() : rota.linkKey;
      const url = links.url('r', business.name, name, linkKey);
      if (!url) throw new UnavailableError('No running protocol serves signed links. Start protocol.http first.');
      if (revoke) business.rotas.stored.put(name, { ...rota, linkKey });
      return { url };
    }),
  };
}
