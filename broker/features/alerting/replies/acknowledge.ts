import type { Alerts } from '../outbox/alerts.ts';
import type { Delivery } from '../outbox/delivery.ts';
import type { Provenance } from '../../../../sdk/internal.ts';
import type { Business } from '../people/business.ts';
import type { Alerting } from '../outbox/alerting.ts';
import type { Cause } from '../people/people.ts';

const MAX_IDS_TOLD = 100;

/** Closes open alerts of these provenances, or of any, and tells of it. Gives how many. */
export async function acknowledge(
  { alerts, people, now }: Alerting,
  business: Business,
  which: Parameters<Alerts['acknowledge']>[1],
  provenances: Provenance[] | undefined,
  by: string,
  cause: Cause,
): Promise<number> {
  const closed = await alerts.acknowledge(business.name, which, provenances, by, now());
  // An event for each, so that those who may read some of the alerts hear of just those.
  for (const provenance of new Set(closed.map((alert) => alert.provenance))) {
    const ids = closed.flatMap((alert) => (alert.provenance === provenance ? alert.id : []));
    const details = { by, count: ids.length, matches: ids.slice(0, MAX_IDS_TOLD) };
    people.tell(business, 'acknowledged', details, cause, provenance);
  }
  return closed.length;
}

/** A digest answers for every match of its subscription from its first to its last. */
export function acknowledgeDelivery(
  alerting: Alerting,
  business: Business,
  delivery: Delivery,
  cause: Cause,
): Promise<number> {
  const { subscription, alert, lastAlert, recipient, provenance } = delivery;
  const which = { subscription: subscription!, from: alert!, through: lastAlert ?? alert! };
  return acknowledge(alerting, business, which, [provenance], recipient, cause);
}
