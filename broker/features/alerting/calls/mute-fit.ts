/** What a new mute fits, and what looks wrong in it, from only what its author may see. */
import { FROM_ANY_TOPIC, closest, quote } from '../../../../sdk/internal.ts';
import type { Caller } from '../../../kernel/control/handlers.ts';
import { isVisible } from '../../../kernel/interact/subscription-rights.ts';
import { OWN, isActive } from '../alarms/alarm.ts';
import { matchOf } from '../alarms/silencer.ts';
import type { Mute, MuteFit } from '../api/index.ts';
import type { Alerting } from '../outbox/alerting.ts';
import { errand } from '../outbox/desks.ts';
import type { Business } from '../people/business.ts';
import type { CallParts } from './parts.ts';

const MOST_NAMED = 20;

function withGuess(warning: string, name: string, known: Iterable<string>): string {
  const likely = closest(name, known);
  return likely ? `${warning} Did you mean ${quote(likely)}?` : warning;
}

/** `meant` are the subscriptions that it may be for. */
export const fitAtDesk = errand(
  'fit',
  async (
    { alarms, alerts, businesses, scopes }: Alerting,
    [name, mute, meant]: [string, Mute, string[]],
    { rights },
  ) => {
    const seen = meant
      .flatMap((id) => alarms.of(id))
      .filter(({ provenance }) => (provenance === FROM_ANY_TOPIC ? rights.readsAll : rights.covers(provenance)));
    const { mutes } = businesses.get(name);
    const fitting = seen.filter((alarm) => isActive(alarm) && mutes.fits(mute, matchOf(alarm), alarm.provenance));
    const keys = seen.flatMap((alarm) => alarm.key ?? []);
    const isKnown =
      mute.key === undefined ||
      keys.includes(mute.key) ||
      (await alerts.hasKey(name, meant, mute.key, await scopes.of(rights)));
    const named = fitting.slice(0, MOST_NAMED).map(({ id, title }) => ({ id, title }));
    return { count: fitting.length, named, isKnown, keys: isKnown ? [] : keys };
  },
);

export async function fitOf(
  { alerting, subscriptions }: CallParts,
  business: Business,
  mute: Mute,
  caller: Caller,
): Promise<MuteFit> {
  const { subscription, key, recipient } = mute;
  const { channels, desks } = alerting;
  const visible = subscriptions.all().filter((entry) => isVisible(entry, caller.rights));
  const ids = visible.map(({ stored }) => stored.id);
  const meant = subscription === undefined ? ids : ids.filter((id) => id === subscription);
  const fits = await desks.ask(fitAtDesk, [business.name, mute, meant], { caller });

  const warnings: string[] = [];
  if (subscription === OWN) warnings.push("To quieten Tocsin's own alarms, mute the subscription that sends them.");
  else if (subscription !== undefined && !ids.includes(subscription))
    warnings.push(withGuess(`There is no subscription ${quote(subscription)}.`, subscription, ids));
  else if (!fits.some(({ isKnown }) => isKnown))
    warnings.push(
      withGuess(
        `No alarm or recent message has the key ${quote(key!)}.`,
        key!,
        fits.flatMap(({ keys }) => keys),
      ),
    );

  if (recipient !== undefined && !business.recipients.find(recipient) && !channels.placeOf(recipient)) {
    const other = business.kindOf(recipient);
    warnings.push(
      other
        ? `${quote(recipient)} is a ${other}, and a mute spares only a recipient.`
        : withGuess(`There is no recipient ${quote(recipient)}.`, recipient, business.recipients.keys),
    );
  }
  const [count, alarms] = [fits.reduce((sum, each) => sum + each.count, 0), fits.flatMap(({ named }) => named)];
  return { fits: { count, alarms: alarms.slice(0, MOST_NAMED) }, warnings };
}
