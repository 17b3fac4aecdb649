import type { Kernel } from '../kernel.ts';
import { SubscriptionCounters, type CounterInfo, type Metric, type SubscriptionInfo } from '../../../sdk/internal.ts';
import { mayRead } from './delivery-calls.ts';
import type { Caller } from './handlers.ts';
import { subscriptionInfo, visibleTo } from './subscription-calls.ts';

type Parts = Pick<
  Kernel,
  | 'clients'
  | 'cluster'
  | 'counters'
  | 'events'
  | 'extensions'
  | 'pipeline'
  | 'queues'
  | 'rejections'
  | 'retained'
  | 'services'
  | 'store'
  | 'subscriptions'
>;

type Samples = Metric['samples'];

const snake = (name: string): string =>
  name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`).replace(/\W/g, '_');
const samplesOf = (value: number | Samples): Samples => (typeof value === 'number' ? [{ labels: {}, value }] : value);

export const gauge = (name: string, summary: string, value: number | Samples): Metric => ({
  name: `tocsin_${name}`,
  summary,
  type: 'gauge',
  samples: samplesOf(value),
});
export const counter = (name: string, summary: string, value: number | Samples): Metric => ({
  ...gauge(`${snake(name)}_total`, summary, value),
  type: 'counter',
});

export function subscriptionMetrics(infos: SubscriptionInfo[]): Metric[] {
  const each = (value: (info: SubscriptionInfo) => number): Samples =>
    infos.map((info) => ({ labels: { subscription: info.id }, value: value(info) }));
  return [
    gauge(
      'subscription_running',
      '1 while it runs',
      each(({ state }) => Number(state === 'running')),
    ),
    gauge(
      'subscription_keys',
      'Keys for which something waits',
      each(({ keyCount }) => keyCount),
    ),
    ...Object.entries(SubscriptionCounters.shape).map(([name, { description }]) =>
      counter(
        `subscription_${name}`,
        description ?? name,
        each(({ counters }) => counters[name as keyof SubscriptionCounters]),
      ),
    ),
  ];
}

export function queueMetrics({ queues }: Pick<Kernel, 'queues'>, { rights }: Caller): Metric[] {
  const all = queues.all().filter((queue) => mayRead(queue, rights));
  const each = (value: (queue: (typeof all)[number]) => number): Samples =>
    all.map((queue) => ({ labels: { kind: queue.options.kind, queue: queue.options.name }, value: value(queue) }));
  return [
    gauge(
      'queue_events',
      'Events that wait or are not yet acknowledged',
      each(({ size }) => size),
    ),
    counter(
      'queue_dropped',
      'Events dropped or refused because the queue was full',
      each(({ counts }) => counts.dropped),
    ),
    counter(
      'queue_expired',
      'Events that expired while they waited',
      each(({ counts }) => counts.expired),
    ),
  ];
}

export const droppedByQueues = ({ queues, cluster }: Pick<Kernel, 'cluster' | 'queues'>): number =>
  queues.dropped + (cluster?.droppedInShards ?? 0);

/** Those that count over all topics. */
function totals(kernel: Parts): Metric[] {
  const { pipeline, services, counters } = kernel;
  const named =
    (prefix: string) =>
    ({ name, summary, value }: CounterInfo): Metric =>
      counter(prefix + name, summary, value);
  return [
    counter(
      'topics_forgotten',
      'Quiet topics whose counts were forgotten at the limit on topics',
      pipeline.traffic.forgotten,
    ),
    counter('rejected', 'Events rejected', kernel.rejections.total),
    counter('dropped_by_queues', 'Events dropped or refused by any queue that was full', droppedByQueues(kernel)),
    gauge('spill_bytes', 'What waits on disk for slow receivers', kernel.queues.spill.bytes),
    gauge('clients', 'Connected clients', kernel.clients.size),
    gauge('retained', 'Topics with a retained value', kernel.retained.size),
    counter(
      'history_skipped',
      'Events left out of history, since the disk was too slow or full',
      kernel.events.skipped,
    ),
    gauge('journal_entries', 'Events that a recovery would replay', pipeline.journal.length),
    gauge('memory_bytes', 'Resident memory of the process', process.memoryUsage.rss()),
    ...counters.list().map(named('')),
    ...services.ids.flatMap((id) => services.describe(id).counters.map(named(`${id}_`))),
    ...kernel.extensions.flatMap((each) => each.metrics?.() ?? []),
  ];
}

export function collectMetrics(kernel: Parts, caller: Caller): Metric[] {
  const { pipeline, services, store } = kernel;
  const { rights } = caller;
  const { traffic } = pipeline;
  const events = rights.readsAll
    ? traffic.total
    : traffic.flows().reduce((sum, flow) => sum + (rights.maySee(flow) ? flow.count : 0), 0);
  return [
    counter('events', 'Events published', events),
    gauge('store_failing', '1 while the disk refuses writes', Number(store.failure !== undefined)),
    gauge(
      'service_running',
      '1 while it runs',
      services.ids.map((id) => ({ labels: { service: id }, value: Number(services.describe(id).state === 'running') })),
    ),
    ...subscriptionMetrics(visibleTo(kernel, caller).map(subscriptionInfo)),
    ...queueMetrics(kernel, caller),
    ...(rights.readsAll ? totals(kernel) : []),
  ];
}
