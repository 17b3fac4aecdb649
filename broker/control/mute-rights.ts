/** A mute holds for what its author may read, so it is only for those who may read at least as much. */
import type { Core } from '../core.ts';
import { isVisible } from '../interact/subscription-rights.ts';
import type { StoredMute } from '../people/mutes.ts';
import { FROM_ANY_TOPIC, ForbiddenError, NotFoundError, quote, type Mute } from '../sdk/index.ts';
import type { Caller } from './handlers.ts';

function mayEnd(
  { gate, subscriptions }: Core,
  { rights }: Caller,
  { by, subscription, provenance = FROM_ANY_TOPIC }: StoredMute,
): boolean {
  if (rights.subscribe.includes(gate.rightsOf(by).subscribe)) return true;
  const entry = subscription === undefined ? undefined : subscriptions.find(subscription);
  return entry !== undefined && isVisible(entry, rights) && rights.covers(provenance);
}

/** One that is for everything names nothing, and explains why a caller's own alerts are quiet. */
export const maySeeMute = (core: Core, caller: Caller, mute: Mute): boolean =>
  (mute.subscription ?? mute.key ?? mute.when) === undefined || mayEnd(core, caller, mute);

export function refuseUnlessOwnMute(core: Core, caller: Caller, id: string, business: string | undefined): void {
  const mute = core.reach.businesses.for(caller.principal, business).mutes.shelf.find(id);
  if (!mute || !maySeeMute(core, caller, mute)) throw new NotFoundError(`There is no mute ${quote(id)}.`);
  if (!mayEnd(core, caller, mute))
    throw new ForbiddenError(`This mute also holds for topics that you may not read. Ask ${mute.by} to end it.`);
}
