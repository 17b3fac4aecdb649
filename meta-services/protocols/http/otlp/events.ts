/** One event for each log record and each point of a metric. Its attributes are its fields. */
import { stringifyJson, type Data } from '../../../../sdk/internal.ts';
import type { Attributes, Logs, Metrics, Point } from './messages.ts';

/** Each has four numbers, from 1. */
const SEVERITIES = ['trace', 'debug', 'info', 'warn', 'error', 'fatal'];
const KINDS = ['gauge', 'sum', 'histogram', 'exponentialHistogram', 'summary'] as const;
const TEMPORALITIES = [undefined, 'delta', 'cumulative'];
const NO_RECORDED_VALUE = 1;
/** Between them, these say which instance of a service it is. */
const INSTANCE = [
  'service.namespace',
  'service.name',
  'service.instance.id',
  'host.name',
  'k8s.pod.name',
  'container.id',
];

export interface Item {
  topic: string;
  time: number | undefined;
  data: Record<string, Data>;
}

const levelOf = (text: string): string => text.replace(/[%/+#\p{Cc}]/gu, encodeURIComponent);
const timeOf = (nanoseconds: number | bigint | null | undefined): number | undefined =>
  nanoseconds
    ? Number(BigInt(typeof nanoseconds === 'number' ? Math.round(nanoseconds) : nanoseconds) / 1_000_000n)
    : undefined;

function serviceOf({ 'service.name': name }: Attributes): string {
  return typeof name === 'string' && name ? name : 'unknown_service';
}

/** An attribute that has the name of one of the record's own fields is renamed, as a label of Prometheus's is. */
function fieldsOf(own: Record<string, Data | undefined>, attributes: Attributes, resource: Attributes): Item['data'] {
  const isTaken = (name: string): boolean => own[name] !== undefined || name === 'resource';
  return Object.fromEntries([
    ...Object.entries(own).filter((entry): entry is [string, Data] => entry[1] !== undefined),
    ...Object.entries(attributes).map(([name, value]): [string, Data] => [
      isTaken(name) ? `exported_${name}` : name,
      value,
    ]),
    ['resource', resource],
  ]);
}

export function* itemsOfLogs({ resourceLogs }: Logs): Generator<Item> {
  for (const { resource: given, scopeLogs } of resourceLogs) {
    const resource = given?.attributes ?? {};
    const service = serviceOf(resource);
    for (const { scope, logRecords } of scopeLogs) {
      for (const record of logRecords) {
        const { severityNumber, severityText, traceId, spanId, eventName } = record;
        const own = {
          body: record.body ?? null,
          severity: SEVERITIES[((severityNumber ?? 0) - 1) >> 2] ?? (severityText?.toLowerCase() || undefined),
          ...{ severityNumber: severityNumber || undefined, eventName: eventName || undefined },
          ...{ traceId: traceId?.toLowerCase() || undefined, spanId: spanId?.toLowerCase() || undefined },
          ...{ service, scope: scope?.name || undefined },
        };
        const time = timeOf(record.timeUnixNano) ?? timeOf(record.observedTimeUnixNano);
        yield { topic: `otlp/logs/${levelOf(service)}`, time, data: fieldsOf(own, record.attributes, resource) };
      }
    }
  }
}

function valuesOf(kind: (typeof KINDS)[number], point: Point): Record<string, Data | undefined> {
  if ((point.flags ?? 0) & NO_RECORDED_VALUE) return { value: null };
  if (kind === 'gauge' || kind === 'sum') return { value: point.asDouble ?? point.asInt ?? null };
  const { count, sum, min, max, bucketCounts, explicitBounds, quantileValues } = point;
  return {
    ...{
      count: count ?? 0,
      sum: sum ?? (kind === 'summary' ? 0 : undefined),
      min: min ?? undefined,
      max: max ?? undefined,
    },
    ...(bucketCounts.length > 0 && { bounds: explicitBounds, buckets: bucketCounts }),
    ...(kind === 'summary' && {
      quantiles: Object.fromEntries(quantileValues.map(({ quantile, value = 0 }) => [String(quantile ?? 0), value])),
    }),
  };
}

const pairsOf = (attributes: Attributes, names: string[]): string[] =>
  names.filter((name) => name in attributes).map((name) => `${name}=${stringifyJson(attributes[name])}`);

export function* itemsOfMetrics({ resourceMetrics }: Metrics): Generator<Item> {
  for (const { resource: given, scopeMetrics } of resourceMetrics) {
    const resource = given?.attributes ?? {};
    const [service, instance] = [serviceOf(resource), pairsOf(resource, INSTANCE)];
    for (const metric of scopeMetrics.flatMap(({ metrics }) => metrics)) {
      for (const kind of KINDS) {
        const temporality = TEMPORALITIES[metric[kind]?.aggregationTemporality ?? 0];
        for (const point of metric[kind]?.dataPoints ?? []) {
          const { attributes } = point;
          const series = [...instance, ...pairsOf(attributes, Object.keys(attributes).sort())].join(' ');
          const own = { ...valuesOf(kind, point), unit: metric.unit || undefined, temporality, service, series };
          const topic = `otlp/metrics/${levelOf(metric.name || '-')}`;
          yield { topic, time: timeOf(point.timeUnixNano), data: fieldsOf(own, attributes, resource) };
        }
      }
    }
  }
}
