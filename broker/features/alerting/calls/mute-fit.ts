/** What a new mute fits, and what looks wrong in it, from only what its author may see. */
import { FROM_ANY_TOPIC, closest, quote } from '../../../../sdk/internal.ts';
import type { Caller } from '../../../kernel/control/handlers.ts';
import { isVisible } from '../../../kernel/interact/subscription-rights.ts';
import { OWN, isActive } from '../alarms/alarm.ts';
import { matchOf } from '../alarms/silencer.ts';
import type { Mute, MuteFit } from '../api/index.ts';
import type { Business } from '../people/business.ts';
import type { CallParts } from './parts.ts';

const MOST_NAMED = 20;

function withGuess(warning: string, name: string, known: Iterable<string>): string {
  const likely = closest(name, known);
  return likely ? `${warning} Did you mean ${quote(likely)}?` : warning;
}

export async function fitOf(
  { alerting, subscriptions }: CallParts,
  business: Business,
  mute: Mute,
  { rights }: Caller,
): Promise<MuteFit> {
  const { subscription, key, recipient } = mute;
  const { alarms, alerts, channels, scopes } = alerting;
  const visible = subscriptions.all().filter((entry) => isVisible(entry, rights));
  const ids = visible.map(({ stored }) => stored.id);
  const meant = subscription === undefined ? ids : ids.filter((id) => id === subscription);
  const seen = meant
    .flatMap((id) => alarms.of(id))
    .filter(({ provenance }) => (provenance === FROM_ANY_TOPIC ? rights.readsAll : rights.covers(provenance)));
  const fitting = seen.filter(
    (alarm) => isActive(alarm) && business.mutes.fits(mute, matchOf(alarm), alarm.provenance),
  );

  const warnings: string[] = [];
  const keys = seen.flatMap((alarm) => alarm.key ?? []);
  if (subscription === OWN) warnings.push("To quieten Tocsin's own alarms, mute the subscription that sends them.");
  else if (subscription !== undefined && !ids.includes(subscription))
    warnings.push(withGuess(`There is no subscription ${quote(subscription)}.`, subscription, ids));
  else if (
    key !== undefined &&
    !keys.includes(key) &&
    !(await alerts.hasKey(business.name, meant, key, await scopes.of(rights)))
  )
    warnings.push(withGuess(`No alarm or recent message has the key ${quote(key)}.`, key, keys));

  if (recipient !== undefined && !business.recipients.find(recipient) && !channels.placeOf(recipient)) {
    const other = business.kindOf(recipient);
    warnings.push(
      other
        ? `${quote(recipient)} is a ${other}, and a mute spares only a recipient.`
        : withGuess(`There is no recipient ${quote(recipient)}.`, recipient, business.recipients.keys),
    );
  }
  const named = fitting.slice(0, MOST_NAMED).map(({ id, title }) => ({ id, title }));
  return { fits: { count: fitting.length, alarms: named }, warnings };
}
