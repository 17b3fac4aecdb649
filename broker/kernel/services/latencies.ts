import Histogram from 'prom-client/lib/histogram.js';
import type { Metric } from '../../../sdk/internal.ts';

/** In seconds: from ten microseconds to a quarter of an hour, in steps of about three. */
const BUCKETS = [1e-5, 3e-5, 1e-4, 3e-4, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000];

export type Latency = Pick<Histogram<string>, 'observe' | 'startTimer'>;

/** The broker's histograms of how long things take. */
export class Latencies {
  private readonly all: Histogram<string>[] = [];

  add(name: string, help: string, labelNames: string[] = []): Latency {
    const histogram = new Histogram({
      name: `tocsin_${name}_seconds`,
      help,
      labelNames,
      buckets: BUCKETS,
      registers: [],
    });
    this.all.push(histogram);
    return histogram;
  }

  async list(): Promise<Metric[]> {
    return (await Promise.all(this.all.map((each) => each.get()))).map(({ name, help, values }) => ({
      name,
      summary: help,
      type: 'histogram',
      samples: values.map(({ metricName, labels, value }) => ({
        name: metricName,
        labels: Object.fromEntries(Object.entries(labels).map(([label, text]) => [label, String(text)])),
        value,
      })),
    }));
  }
}
