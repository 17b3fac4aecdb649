import type { Alerts } from '../notify/outbox/alerts.ts';
import type { Delivery } from '../notify/outbox/delivery.ts';
import type { Business } from './business.ts';
import type { Reach } from './parts.ts';
import type { Cause } from './people.ts';

const MAX_IDS_TOLD = 100;

/** Closes open alerts, and tells of it. Gives how many. */
export async function acknowledge(
  { alerts, people, now }: Reach,
  business: Business,
  which: Parameters<Alerts['acknowledge']>[1],
  by: string,
  cause: Cause,
): Promise<number> {
  const ids = await alerts.acknowledge(business.name, which, by, now());
  if (ids.length)
    people.tell(business, 'acknowledged', { by, count: ids.length, matches: ids.slice(0, MAX_IDS_TOLD) }, cause);
  return ids.length;
}

/** A digest answers for every match of its subscription from its first to its last. */
export function acknowledgeDelivery(
  reach: Reach,
  business: Business,
  delivery: Delivery,
  cause: Cause,
): Promise<number> {
  const { subscription, alert, lastAlert, recipient } = delivery;
  return acknowledge(
    reach,
    business,
    { subscriptions: [subscription!], from: alert!, through: lastAlert ?? alert! },
    recipient,
    cause,
  );
}
