import { listWords, plural, type Principal } from '../../../../sdk/internal.ts';
import type { Rights } from '../../../kernel/interact/rights.ts';
import type { Alerting } from '../outbox/alerting.ts';
import { errand } from '../outbox/desks.ts';
import { Channels } from '../people/addresses.ts';
import type { CallParts } from './parts.ts';

const MOST_NAMED = 8;

const some = (names: string[]): string =>
  listWords(
    names.length > MOST_NAMED ? [...names.slice(0, MOST_NAMED), `${names.length - MOST_NAMED} more`] : names,
    'and',
  );

export const waitingFor = errand(
  'waiting for',
  async ({ businesses, deliveries, scopes }: Alerting, channel: string, { principal, rights }) => {
    const counts =
      principal.role === 'admin' && rights.readsAll
        ? deliveries.waiting
        : await deliveries.countsOf(businesses.of(principal.name).name, 'waiting', await scopes.of(rights));
    return counts.get(channel) ?? 0;
  },
);

/** Who would be cut off without a channel, and what waits for it, a sentence for each. An admin is told of every business. */
export async function channelImpact(
  { alerting }: CallParts,
  service: string,
  principal: Principal,
  rights: Rights,
): Promise<string[]> {
  const { businesses, channels, desks } = alerting;
  const name = Channels.nameOf(service);
  if (name === undefined) return [];
  const own = businesses.of(principal.name);
  const [cutOff, others]: [string[], string[]] = [[], []];
  for (const business of principal.role === 'admin' ? businesses.all() : [own])
    for (const person of business.recipients.values()) {
      if (!person.addresses.some(({ channel }) => channel === name)) continue;
      const addresses = business.reachable(person);
      if (!addresses.some(({ channel }) => channel === name)) continue;
      const hasOther = addresses.some(({ channel }) => channel !== name && channels.find(channel));
      (hasOther ? others : cutOff).push(business === own ? person.id : `${person.id} of ${business.name}`);
    }
  const counts = await desks.ask(waitingFor, name, { caller: { principal, rights } });
  const waiting = counts.reduce((sum, count) => sum + count);
  return [
    cutOff.length && `${plural(cutOff.length, 'recipient')} could not be reached at all: ${some(cutOff)}`,
    others.length && `${plural(others.length, 'recipient')} would have only their other addresses: ${some(others)}`,
    waiting && `${plural(waiting, 'notification')} in the outbox would go on waiting for it`,
  ].filter((line) => line !== 0);
}
