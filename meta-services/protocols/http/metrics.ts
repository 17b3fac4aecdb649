import type { Metric } from '../../../sdk/internal.ts';

export const METRICS_TYPE = 'text/plain; version=0.0.4; charset=utf-8';

const printName = (name: string): string => name.replace(/\W/g, '_').replace(/^\d/, '_$&');
const escapeHelp = (text: string): string => text.replaceAll('\\', '\\\\').replaceAll('\n', '\\n');
const printValue = (value: number): string =>
  String(value)
    .replace(/^Infinity/, '+Inf')
    .replace('-Infinity', '-Inf');

function printLabels(labels: Record<string, string>): string {
  const pairs = Object.entries(labels).map(
    ([name, value]) => `${printName(name)}="${escapeHelp(value).replaceAll('"', '\\"')}"`,
  );
  return pairs.length ? `{${pairs.join(',')}}` : '';
}

/** Prometheus's text exposition format, version 0.0.4. */
export function printMetrics(metrics: readonly Metric[]): string {
  return metrics
    .flatMap(({ name: given, summary, type, samples }) => {
      const name = printName(given);
      return [
        `# HELP ${name} ${escapeHelp(summary)}\n# TYPE ${name} ${type}\n`,
        ...samples.map(({ labels, value }) => `${name}${printLabels(labels)} ${printValue(value)}\n`),
      ];
    })
    .join('');
}
