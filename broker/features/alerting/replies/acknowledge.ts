import type { Alarm } from '../alarms/alarm.ts';
import type { Closed } from '../outbox/alerts.ts';
import type { Alerts } from '../outbox/alerts.ts';
import { errand } from '../outbox/desks.ts';
import type { Provenance } from '../../../../sdk/internal.ts';
import type { Business } from '../people/business.ts';
import type { Alerting } from '../outbox/alerting.ts';
import type { Cause } from '../people/people.ts';

const MAX_IDS_TOLD = 100;

/** An event for each business and provenance, so that those who may read some of the alerts hear of just those. */
function tell({ businesses, people }: Alerting, closed: Closed[], by: string, cause: Cause): void {
  const groups = new Map<string, Closed[]>();
  for (const alert of closed) {
    const name = `${alert.business} ${alert.provenance}`;
    (groups.get(name) ?? groups.set(name, []).get(name)!).push(alert);
  }
  for (const own of groups.values()) {
    const [{ business, provenance }] = own as [Closed];
    const details = { by, count: own.length, matches: own.slice(0, MAX_IDS_TOLD).map(({ id }) => id) };
    if (businesses.find(business)) people.tell(businesses.get(business), 'acknowledged', details, cause, provenance);
  }
}

/** Acknowledges an alarm, and with it all its matches in the inbox. */
export async function acknowledgeAlarm(
  alerting: Alerting,
  alarm: Alarm,
  by: string,
  cause: Cause,
  comment?: string,
): Promise<Alarm> {
  const { alerts, alarms, now } = alerting;
  const { subscription, key } = alarm;
  const answered = alarms.acknowledge(alarm, by, comment);
  tell(
    alerting,
    await alerts.acknowledge(undefined, { subscription, key, after: alarm.episode }, undefined, by, now()),
    by,
    cause,
  );
  return answered;
}

/** Closes open alerts of these provenances, or of any, with the alarms that this answers. Gives how many. */
export async function acknowledge(
  alerting: Alerting,
  business: Business,
  which: Parameters<Alerts['acknowledge']>[1],
  provenances: Provenance[] | undefined,
  by: string,
  cause: Cause,
): Promise<number> {
  const { alerts, alarms, now } = alerting;
  const closed = await alerts.acknowledge(business.name, which, provenances, by, now());
  tell(alerting, closed, by, cause);
  const answers = closed.flatMap(({ subscription, key, position, time }) => {
    const alarm = alarms.find(subscription, JSON.parse(key) as string | null);
    // Each match of one that does not end by itself is news, so only an answer to the last is an answer to all.
    const isAnswer =
      alarm && !alarm.isAcknowledged && position > alarm.episode && (alarm.ends || time >= alarm.matchedAt);
    return isAnswer ? [acknowledgeAlarm(alerting, alarm, by, cause)] : [];
  });
  await Promise.all(answers);
  return closed.length;
}

/** Gives how many matches that closed, at the desk that has the notification. A digest answers for just those that it told of. */
export const answerDelivery = errand('answer', async (alerting: Alerting, [position, cause]: [number, Cause]) => {
  const delivery = await alerting.deliveries.at(position);
  const business = delivery && alerting.businesses.find(delivery.business);
  return business
    ? acknowledge(alerting, business, { delivery }, [delivery.provenance], delivery.recipient, cause)
    : null;
});

/** Undefined if there is no such notification. */
export async function acknowledgeDelivery(
  { desks }: Alerting,
  position: number,
  cause: Cause,
): Promise<number | undefined> {
  return (await desks.ask(answerDelivery, [position, cause])).find((count) => count !== null);
}
