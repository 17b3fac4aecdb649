import type { Metric } from '../../../sdk/internal.ts';

export const METRICS_TYPE = 'text/plain; version=0.0.4; charset=utf-8';

/** In Prometheus's text format. The figures are read from the broker at each request, so each registry serves once. */
export async function printMetrics(metrics: readonly Metric[]): Promise<string> {
  const { AggregatorRegistry } = await import('prom-client');
  const collected = metrics.map(({ name, summary, type, samples }) => ({
    ...{ name, help: summary, type, aggregator: 'first' },
    values: samples.map(({ name: metricName, labels, value }) => ({ metricName, labels, value })),
  }));
  return AggregatorRegistry.aggregate([collected]).metrics();
}
