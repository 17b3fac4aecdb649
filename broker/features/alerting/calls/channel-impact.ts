import { listWords, plural, type Principal } from '../../../../sdk/internal.ts';
import type { Rights } from '../../../kernel/interact/rights.ts';
import { Channels } from '../people/addresses.ts';
import type { CallParts } from './parts.ts';

const MOST_NAMED = 8;

const some = (names: string[]): string =>
  listWords(
    names.length > MOST_NAMED ? [...names.slice(0, MOST_NAMED), `${names.length - MOST_NAMED} more`] : names,
    'and',
  );

/** Who would be cut off without a channel, and what waits for it, a sentence for each. An admin is told of every business. */
export async function channelImpact(
  { alerting }: CallParts,
  service: string,
  principal: Principal,
  rights: Rights,
): Promise<string[]> {
  const { businesses, channels, deliveries, scopes } = alerting;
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
  const counts =
    principal.role === 'admin' && rights.readsAll
      ? deliveries.waiting
      : await deliveries.countsOf(own.name, 'waiting', await scopes.of(rights));
  const waiting = counts.get(name) ?? 0;
  return [
    cutOff.length && `${plural(cutOff.length, 'recipient')} could not be reached at all: ${some(cutOff)}`,
    others.length && `${plural(others.length, 'recipient')} would have only their other addresses: ${some(others)}`,
    waiting && `${plural(waiting, 'notification')} in the outbox would go on waiting for it`,
  ].filter((line) => line !== 0);
}
