/** The alarms, and the rates and faults of sends and actions, from the newest rows that the viewer may see. */
import { plural } from '../../../../sdk/internal.ts';
import type { Caller } from '../../../kernel/control/handlers.ts';
import type { Stroke } from '../../../kernel/drawing.ts';
import { isActive } from '../alarms/alarm.ts';
import { sightOf } from '../calls/alarm-calls.ts';
import type { Alerting } from '../outbox/alerting.ts';
import { errand } from '../outbox/desks.ts';
import { Tests } from '../outbox/rows.ts';

const RATE_WINDOW = 60_000;
const NEWEST = 2000;

/** Where every row that was read is recent, they tell the rate only of the time that they span. */
function shareOfRate(rows: { time: number }[], now: number): (row: { time: number }) => number {
  const span = Math.min(RATE_WINDOW, rows.length < NEWEST ? Infinity : Math.max(1000, now - rows.at(-1)!.time));
  return ({ time }) => (time > now - RATE_WINDOW ? 1000 / span : 0);
}

/** `dead` counts the dead letters of nodes of the map. */
async function sendFigures(
  alerting: Alerting,
  business: string,
  { rights }: Caller,
): Promise<{ dead: [string, number][]; recent: Stroke[] }> {
  const { store, scopes, businesses } = alerting;
  const { provenances } = await scopes.of(rights);
  const { sql, parameters } = new Tests().add('business = ?', business).among('provenance', provenances);
  const deadBy = async (
    column: string,
    nodeOf = (name: string): string => `${column}:${name}`,
  ): Promise<[string, number][]> => {
    const counts = await store.select<{ name: string; count: number }>(
      `SELECT ${column} AS name, count(*) AS count FROM deliveries INDEXED BY deliveries_dead
       WHERE state = 'dead' AND ${sql} GROUP BY name`,
      ...parameters,
    );
    return counts.map(({ name, count }) => [nodeOf(name), count]);
  };
  const [rows, ...dead] = await Promise.all([
    store.select<{ time: number; state: string; channel: string; recipient: string }>(
      `SELECT time, state, channel, recipient FROM deliveries INDEXED BY deliveries_by_business
       WHERE ${sql} ORDER BY position DESC LIMIT ${NEWEST}`,
      ...parameters,
    ),
    deadBy('channel'),
    deadBy('subscription'),
    deadBy('recipient', (name) => `${businesses.find(business)?.kindOf(name) ?? 'recipient'}:${name}`),
  ]);
  const rateOf = shareOfRate(rows, alerting.now());
  const recent = rows.flatMap((row): Stroke[] => {
    const rate = row.state === 'sent' || row.state === 'delivered' ? rateOf(row) : 0;
    const fault = row.state === 'retrying' && 'A send failed, and is being tried again';
    return [`channel:${row.channel}`, `recipient:${row.recipient}`].map((about) => ({ about, rate, fault }));
  });
  return { dead: dead.flat(), recent };
}

/** An endpoint or an action is at fault if the last try for some subscription failed. */
async function actionFigures({ store, now }: Alerting, { rights }: Caller): Promise<Stroke[]> {
  const kinds = rights.subscribe.isAll
    ? undefined
    : await store.select<{ provenance: string }>('SELECT DISTINCT provenance FROM actions');
  const { sql, parameters } = new Tests().among(
    'provenance',
    kinds?.map(({ provenance }) => provenance).filter((each) => rights.covers(each)),
  );
  const rows = await store.select<{
    subscription: string;
    time: number;
    state: string;
    due: number;
    endpoint: string | null;
  }>(
    `SELECT subscription, time, state, due, note ->> '$.action.endpoint' AS endpoint FROM actions
     WHERE ${sql || 'true'} ORDER BY position DESC LIMIT ${NEWEST}`,
    ...parameters,
  );
  const rateOf = shareOfRate(rows, now());
  const judged = new Set<string>();
  return rows.flatMap((row): Stroke[] => {
    const { subscription, state, due, endpoint } = row;
    if (rights.isForeign(subscription) || (state === 'waiting' && !due)) return [];
    const about = endpoint === null ? `action:${subscription}` : `endpoint:${endpoint}`;
    const isLast = !judged.has(`${subscription} ${about}`);
    judged.add(`${subscription} ${about}`);
    const outcome = { waiting: 'failed, and is being tried again', failed: 'failed', cut: 'was cut as a loop' }[state];
    const fault = isLast && outcome !== undefined && `The last ${endpoint === null ? 'publish' : 'call'} ${outcome}`;
    // What is published is counted with the traffic.
    return [{ about, fault, rate: endpoint !== null && state === 'done' ? rateOf(row) : undefined }];
  });
}

export const figuresAtDesk = errand('figures', async (alerting: Alerting, business: string, caller) => {
  const [{ dead, recent }, acted] = await Promise.all([
    sendFigures(alerting, business, caller),
    actionFigures(alerting, caller),
  ]);
  const sees = sightOf(caller);
  const active = alerting.alarms.subscriptions.flatMap((id): Stroke | [] => {
    const { length } = alerting.alarms.of(id).filter((alarm) => isActive(alarm) && sees(alarm));
    return length ? { about: `subscription:${id}`, alarms: length } : [];
  });
  return { dead, strokes: [...active, ...recent, ...acted] };
});

export async function figuresOf({ desks }: Alerting, business: string, caller: Caller): Promise<Stroke[]> {
  const all = await desks.ask(figuresAtDesk, business, { caller });
  const dead = new Map<string, number>();
  for (const [about, count] of all.flatMap((each) => each.dead)) dead.set(about, count + (dead.get(about) ?? 0));
  return [
    ...Array.from(dead, ([about, count]) => ({ about, fault: plural(count, 'dead letter') })),
    ...all.flatMap(({ strokes }) => strokes),
  ];
}
