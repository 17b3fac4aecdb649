/** A rota as iCalendar. Imported lazily, for the library's sake. */
import { ICalCalendar, ICalEventTransparency } from 'ical-generator';
import type { Business } from './business.ts';
import type { Rota } from './rotas.ts';
import { shiftsOf } from './shifts.ts';
import { DAY } from './zones.ts';

const DAYS_BACK = 7;
const DAYS_AHEAD = 180;
const MOST_SHIFTS = 1000;
const SECONDS_FRESH = 3600;

export function feedOf(business: Business, rota: Rota, now: number): string {
  const title = rota.title || rota.name;
  const shifts = shiftsOf(rota, now - DAYS_BACK * DAY, now + DAYS_AHEAD * DAY, MOST_SHIFTS);
  const events = shifts.map(({ recipient, from, until, override }) => ({
    id: `${from}.${rota.name}.${business.name}@tocsin`,
    // In UTC, so that no calendar program's own idea of the zone can move a handover.
    ...{ start: new Date(from), end: new Date(until), stamp: new Date(now) },
    summary: `${title}: ${business.recipients.find(recipient)?.name || recipient}${override ? ' (standing in)' : ''}`,
    transparency: ICalEventTransparency.TRANSPARENT,
  }));
  return `${new ICalCalendar({ name: title, prodId: '//Tocsin//Rotas//EN', ttl: SECONDS_FRESH, events }).toString()}\r\n`;
}
