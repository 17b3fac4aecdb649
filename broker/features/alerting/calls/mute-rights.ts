/** A mute holds for what its author may read, so it is only for those who may read at least as much. */
import { FROM_ANY_TOPIC, ForbiddenError, NotFoundError, quote } from '../../../../sdk/internal.ts';
import type { Caller } from '../../../kernel/control/handlers.ts';
import { isVisible } from '../../../kernel/interact/subscription-rights.ts';
import type { Mute } from '../api/index.ts';
import type { StoredMute } from '../people/mutes.ts';
import type { CallParts } from './parts.ts';

function mayEnd(
  { authenticator, subscriptions }: CallParts,
  { rights }: Caller,
  { by, subscription, provenance = FROM_ANY_TOPIC }: StoredMute,
): boolean {
  if (rights.subscribe.includes(authenticator.rightsOf(by).subscribe)) return true;
  const entry = subscription === undefined ? undefined : subscriptions.find(subscription);
  return entry !== undefined && isVisible(entry, rights) && rights.covers(provenance);
}

/** One that is for everything names nothing, and explains why a caller's own alerts are quiet. */
export const maySeeMute = (parts: CallParts, caller: Caller, mute: Mute): boolean =>
  (mute.subscription ?? mute.key ?? mute.when) === undefined || mayEnd(parts, caller, mute);

export function refuseUnlessOwnMute(parts: CallParts, caller: Caller, id: string, business: string | undefined): void {
  const mute = parts.alerting.businesses.for(caller.principal, business).mutes.stored.find(id);
  if (!mute || !maySeeMute(parts, caller, mute)) throw new NotFoundError(`There is no mute ${quote(id)}.`);
  if (!mayEnd(parts, caller, mute))
    throw new ForbiddenError(`This mute also holds for topics that you may not read. Ask ${mute.by} to end it.`);
}
