import type { Metric } from '../../../sdk/internal.ts';
import { counter, gauge } from '../../kernel/control/metrics.ts';
import type { Alerting } from './outbox/alerting.ts';

export function outboxMetrics({ deliveries, jobs, outbox }: Alerting): Metric[] {
  const sends = [...outbox.post.outcomes].flatMap(([channel, counts]) =>
    Object.entries(counts).map(([outcome, value]) => ({ labels: { channel, outcome }, value })),
  );
  return [
    gauge(
      'outbox_waiting',
      'Notifications in the outbox',
      [...deliveries.waiting].map(([channel, value]) => ({ labels: { channel }, value })),
    ),
    gauge('outbox_jobs', 'Matches to fan out, escalations to come, and receipts to note', jobs.count),
    gauge(
      'outbox_under_way',
      'Sends and jobs that are being worked on',
      deliveries.lanes.underWay + jobs.lanes.underWay,
    ),
    counter('sends', 'Attempts to send, by how they ended', sends),
  ];
}
