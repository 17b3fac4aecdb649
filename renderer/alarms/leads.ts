/** The ways from an alarm to its chart, its events and its "why". */
import type { AlarmInfo } from '../../broker/features/alerting/api/index.ts';
import { checkSubscription } from '../../engine/language/index.ts';
import { call } from '../connection/calls.ts';
import { brokerNow } from '../connection/connection.ts';
import { whyRoute } from '../detection/explanation.ts';
import { navigate } from '../navigation/route.ts';
import { showTopic, type EventChoice } from '../sources/choices.ts';
import { showFailure, toast } from '../ui/toast.ts';
import { fieldToChart, originOf, rangeFor } from './origin.ts';

export interface Traced {
  choice: EventChoice;
  /** Absent if its events have no number. */
  field?: string;
}

export async function trace(id: string, signal?: AbortSignal): Promise<Traced> {
  const { subscription: name, key, since, match } = await call('alarms.get', { id }, signal);
  const [{ xml }, vocabulary] = await Promise.all([
    call('subscriptions.get', { id: name }, signal),
    call('language.vocabulary', {}, signal),
  ]);
  const { subscription } = checkSubscription(xml, vocabulary, { id: name });
  if (!subscription) throw new Error(`The subscription ${name} cannot be read. Detection says why.`);
  const origin = originOf(subscription, key, match?.events.at(-1)?.topic);
  const { fields } = await call('topics.summary', { topic: origin.topic }, signal);
  const numeric = fields.flatMap((field) => (field.type === 'number' ? field.name : []));
  const choice = { topic: origin.topic, when: origin.when, from: rangeFor(brokerNow() - Date.parse(since)) };
  return { choice, field: fieldToChart(origin, numeric) };
}

export function showChart({ id }: AlarmInfo): void {
  trace(id).then(({ choice, field }) => {
    if (field === undefined) toast({ kind: 'done', title: 'Its events have no number to chart' });
    showTopic(choice.topic, field, choice);
  }, showFailure('Cannot show its chart'));
}

export function showEvents({ id }: AlarmInfo): void {
  trace(id).then(
    ({ choice: { topic, when } }) => showTopic(topic, undefined, { when }),
    showFailure('Cannot show its events'),
  );
}

export function showWhy({ id, subscription }: AlarmInfo): void {
  call('alarms.get', { id }).then(
    ({ match }) => navigate(...whyRoute(subscription, match && { event: match.id })),
    showFailure('Cannot say why'),
  );
}
