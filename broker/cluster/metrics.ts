/** What a node's metrics say of the cluster. */
import { gauge, subscriptionMetrics } from '../kernel/control/metrics.ts';
import type { Metric, SubscriptionInfo } from '../../sdk/internal.ts';
import type { Member } from './member.ts';
import { STEWARD } from './records.ts';
import { lagOf, type Report } from './reporter.ts';

/** Those of queues, the outbox and actions, which are spread over the shards and the nodes. */
export const isKept = ({ name }: Metric): boolean =>
  /^tocsin_(?:queue_|outbox_|dropped_by_queues|sends_|actions_(?:waiting|under_way))/.test(name);

/** One metric for each name, with one sample for each set of labels. */
export function addUp(metrics: Metric[]): Metric[] {
  return [...new Map(metrics.map((metric) => [metric.name, metric]))].map(([name, metric]) => {
    const samples = new Map<string, Metric['samples'][number]>();
    for (const { value, ...rest } of metrics.flatMap((each) => (each.name === name ? each.samples : []))) {
      const key = JSON.stringify(rest);
      samples.set(key, { ...rest, value: value + (samples.get(key)?.value ?? 0) });
    }
    return { ...metric, samples: [...samples.values()] };
  });
}

/** With a partition missing, the sums would fall, and a falling counter is read as one that began anew. */
export function sharedMetrics(infos: SubscriptionInfo[], isWhole: boolean): Metric[] {
  return subscriptionMetrics(infos).map((metric) =>
    isWhole || metric.name.endsWith('_running') ? metric : { ...metric, samples: [] },
  );
}

export function nodeMetrics(
  { nats, roster, id }: Member,
  { figures, partitions, newest }: Report,
  atRisk: number,
): Metric[] {
  const lags = partitions.map(({ number, place }) => ({
    labels: { partition: String(number) },
    ...lagOf(place, newest),
  }));
  return [
    gauge('cluster_nats_connected', '1 while this node is connected to NATS', Number(!nats.failure)),
    gauge('cluster_steward', '1 while this node is the steward', Number(roster.holderOf(STEWARD) === id)),
    gauge('cluster_nodes', 'Nodes that this one hears', roster.live.length),
    gauge('cluster_history_at_risk', 'Events that may be in the history of one node only', atRisk),
    gauge('cluster_partitions', 'Partitions of the cluster', roster.partitions),
    gauge('cluster_partitions_held', 'Partitions that this node detects in', partitions.length),
    gauge(
      'cluster_shards_held',
      'Shards that this node keeps',
      roster.shardHolders.filter((holder) => holder === id).length,
    ),
    gauge(
      'cluster_stream_lag_seconds',
      "Age of the last of this node's heartbeats that it has read back",
      Math.round(roster.age) / 1000,
    ),
    gauge('cluster_delivery_lag_entries', 'Entries read and not yet delivered', figures.lag.entries),
    gauge('cluster_delivery_lag_seconds', 'The time that they span', figures.lag.milliseconds / 1000),
    gauge(
      'cluster_partition_lag_entries',
      'Entries read that a partition has not yet detected in',
      lags.map(({ labels, entries }) => ({ labels, value: entries })),
    ),
    gauge(
      'cluster_partition_lag_seconds',
      'The time that they span',
      lags.map(({ labels, milliseconds }) => ({ labels, value: milliseconds / 1000 })),
    ),
  ];
}
