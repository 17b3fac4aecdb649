import {
  InputError,
  RecurringFault,
  UnavailableError,
  elapsed,
  every,
  messageOf,
  plural,
  runEntries,
  type BrokerContext,
  type Counter,
  type Data,
  type Session,
} from '../../../sdk/internal.ts';
import { HttpClient, accepted, readClientTls } from '../../../sdk/node/internal.ts';
import { readSample, type Sample } from './exposition.ts';
import { identify, instanceOf, readTarget, type Settings, type Target } from './settings.ts';

/** Lines, or events, in one turn of the event loop. */
const BATCH = 1000;
/** A label of one of these names is renamed, as Prometheus does with `job` and `instance`. */
const OWN_FIELDS = ['value', 'job', 'instance', 'series'];

function matcherOf(patterns: string[]): RegExp {
  const choices = patterns.map((pattern) =>
    pattern
      .trim()
      .replace(/[^\w*]/g, '\\$&')
      .replace(/\*+/g, '.*'),
  );
  return new RegExp(`^(?:${choices.join('|') || '.*'})$`, 's');
}

/** Scrapes one target, and says each time whether it is up. */
class Scraper {
  private readonly stop = new AbortController();
  private running: Promise<void> | undefined;
  private readonly instance: string;
  private readonly wanted: RegExp;
  private readonly session: Session;
  private readonly trouble: RecurringFault;
  private readonly skipped: Counter;
  private readonly unread: Counter;
  private readonly refused: Counter;
  private lastFault: string | undefined;

  constructor(
    private readonly target: Target,
    private readonly context: BrokerContext<Settings>,
    private readonly http: HttpClient,
  ) {
    this.instance = instanceOf(target);
    this.wanted = matcherOf(target.metrics);
    this.session = context.broker.openSession({ source: `prometheus:${this.instance}` });
    const failures = context.counter('failed_scrapes', 'Scrapes that failed');
    this.trouble = new RecurringFault(context.log, failures, `The target ${this.instance}`);
    this.skipped = context.counter('skipped_scrapes', 'Scrapes left out, since the last was not over');
    this.unread = context.counter('unread_lines', 'Lines that were no samples');
    this.refused = context.counter('refused_samples', 'Samples that the broker did not take');
  }

  run(): void {
    if (this.running) return this.skipped.add();
    this.running = this.scrape()
      .catch((error: unknown) => void (this.stop.signal.aborted || this.trouble.report(error)))
      .finally(() => (this.running = undefined));
  }

  async dispose(): Promise<void> {
    this.stop.abort();
    await this.running;
  }

  private async scrape(): Promise<void> {
    const { clock } = this.context;
    const [time, began] = [clock.now(), elapsed(clock)];
    const up = (value: number, more: Record<string, Data>): void =>
      this.publish(
        { name: 'up', labels: new Map(), value, time },
        { seconds: Math.round(elapsed(clock) - began) / 1000, ...more },
      );
    const samples = await this.read().catch((error: unknown) => {
      // A stop of ours says nothing of the target.
      if (!this.stop.signal.aborted) up(0, { error: messageOf(error) });
      throw error;
    });
    up(1, { samples: samples.length });
    for (const [index, sample] of samples.entries()) {
      if (index % BATCH === BATCH - 1) await this.breathe();
      this.publish({ ...sample, time: sample.time ?? time });
    }
    this.trouble.end();
  }

  private async read(): Promise<Sample[]> {
    const { target, context } = this;
    const { maxBytes, maxSamples } = context.settings;
    const timeout = Math.min(context.settings.timeout, target.every * 0.95);
    const [, name, value] = /^(.*?): *(.*)/.exec(target.header ?? '') ?? [];
    const headers = {
      accept: 'text/plain;version=0.0.4,*/*;q=0.1',
      'x-prometheus-scrape-timeout-seconds': String(timeout / 1000),
      ...(name && { [name]: value! }),
    };
    // Only an admin can change a service's settings.
    const request = {
      url: readTarget(target.url).href,
      trusted: true,
      headers,
      timeout,
      maxBytes,
      signal: this.stop.signal,
    };
    const lines = accepted(await this.http.request(request))
      .body.toString()
      .split('\n');
    const samples: Sample[] = [];
    let [good, bad, first] = [0, 0, undefined as { line: string; reason: string } | undefined];
    for (const [index, line] of lines.entries()) {
      if (index % BATCH === BATCH - 1) await this.breathe();
      try {
        const sample = readSample(line);
        if (sample) good++;
        // A target's own `up`, as a federating Prometheus has it, tells of something else than ours.
        if (sample && this.wanted.test(sample.name))
          samples.push(sample.name === 'up' ? { ...sample, name: 'exported_up' } : sample);
      } catch (error) {
        bad++;
        first ??= { line, reason: `Line ${index + 1}: ${messageOf(error)}` };
      }
      if (samples.length > maxSamples)
        throw new InputError(
          `It has more than ${plural(maxSamples, 'sample')}. Name the metrics to take, or raise maxSamples.`,
        );
      // A web page, or a log, is not read to its end.
      if (bad > good + BATCH) break;
    }
    if (bad > good) throw new InputError(`Its answer is not in Prometheus's format. ${first!.reason}`);
    this.unread.add(bad);
    // The same comes with every scrape, and would crowd out the other rejected events.
    if (first && first.reason !== this.lastFault)
      this.session.reject({ topic: `prometheus/${target.job}`, body: Buffer.from(first.line) }, first.reason);
    this.lastFault = first?.reason;
    return samples;
  }

  private async breathe(): Promise<void> {
    await (this.session.isBehind ? this.context.broker.storage.saved() : new Promise(setImmediate));
    this.stop.signal.throwIfAborted();
  }

  private publish({ name, labels, value, time }: Sample, more?: Record<string, Data>): void {
    const { instance } = this;
    const { job } = this.target;
    // To Prometheus an empty label is none.
    const own = [...labels].filter(([, text]) => text).sort(([a], [b]) => (a < b ? -1 : 1));
    const series = [job, instance, ...own.map(([label, text]) => `${label}=${JSON.stringify(text)}`)].join(' ');
    const fields = Object.fromEntries(
      own.map(([label, text]) => [OWN_FIELDS.includes(label) ? `exported_${label}` : label, text]),
    );
    const topic = `prometheus/${job}/${name.replace(/[%/+#\p{Cc}]/gu, encodeURIComponent)}`;
    try {
      const data = { value, ...fields, ...more, job, instance, series };
      this.session.publish({ topic, data, form: 'untyped', time })?.catch(this.trouble.report);
    } catch (error) {
      this.refused.add();
      // Any other is the sample's own fault, and it is among the rejected events.
      if (error instanceof UnavailableError) this.trouble.report(error);
    }
  }
}

export async function scrapeTargets(context: BrokerContext<Settings>): Promise<void> {
  context.followSettings(['timeout', 'maxBytes', 'maxSamples']);
  await runEntries(context, 'targets', {
    identify,
    prepare: (target) => readClientTls(target),
    start(target, part) {
      const http = part.own(new HttpClient(context.clock, undefined, target));
      const scraper = part.own(new Scraper(target, part, http));
      part.own(every(context.clock, target.every, () => scraper.run()));
      scraper.run();
    },
  });
}
