import {
  elapsed,
  InputError,
  RecurringFault,
  UnavailableError,
  parseJson,
  plural,
  type BrokerContext,
  type Counter,
  type Data,
  type Session,
} from '../../../sdk/internal.ts';
import { accepted, type HttpAnswer, type HttpClient } from '../../../sdk/node/internal.ts';
import { identifier } from './changes.ts';
import { refuseError, shapeOf, type Shape } from './errors.ts';
import type { Memory } from './memory.ts';
import { nextPageOf, withLaterPages, type Page } from './pages.ts';
import { readAnswer } from './read.ts';
import type { Records } from './records.ts';
import type { Poll, PollSettings } from './settings.ts';

const NOT_MODIFIED = 304;
const LONGEST_PAUSE = 86_400_000;
/** Records in one turn of the event loop. */
const BATCH = 500;
/** So many of the items that have left a feed are remembered, since feeds bring old ones back. */
const MAX_FORMER_ITEMS = 10_000;

interface Parts {
  context: BrokerContext<PollSettings>;
  session: Session;
  http: HttpClient;
  memory: Memory;
}

function conditionsAfter({ headers }: HttpAnswer): Record<string, string> {
  const [tag, date] = [headers.get('etag'), headers.get('last-modified')];
  return tag ? { 'if-none-match': tag } : date ? { 'if-modified-since': date } : {};
}

/** In milliseconds. GitHub asks for it with a 403, and for its hourly limit only with headers of its own. */
function pauseAfter({ status, headers, retryAfter }: HttpAnswer, now: number): number {
  const reset =
    status >= 400 && headers.get('x-ratelimit-remaining') === '0' ? Number(headers.get('x-ratelimit-reset')) : 0;
  return retryAfter ?? Math.min(Math.max(0, reset * 1000 - now || 0), LONGEST_PAUSE);
}

/** Reads one URL when told to. A change and the memory of it are written in one turn, so a crash repeats or loses none. */
export class Poller {
  private readonly stop = new AbortController();
  private running: Promise<void> | undefined;
  private notBefore = 0;
  private readonly trouble: RecurringFault;
  private readonly skipped: Counter;
  private readonly refused: Counter;

  constructor(
    private readonly poll: Poll,
    private readonly parts: Parts,
  ) {
    const { context } = parts;
    this.trouble = new RecurringFault(
      context.log,
      context.counter('failed_polls', 'Readings that failed, wholly or in part'),
      `The poll of ${poll.topic}`,
    );
    this.skipped = context.counter(
      'skipped_polls',
      'Readings left out, since the last was not over or the server asked for a pause',
    );
    this.refused = context.counter(
      'refused_records',
      'Records that the broker refused, and lists with the rejected events',
    );
  }

  run(): void {
    const { clock } = this.parts.context;
    if (this.running || elapsed(clock) < this.notBefore) return this.skipped.add();
    const failed = (error: unknown): void => {
      if (!this.stop.signal.aborted) this.trouble.report(error);
    };
    this.running = this.read()
      .then(() => this.trouble.end(), failed)
      .finally(() => (this.running = undefined));
  }

  async dispose(): Promise<void> {
    this.stop.abort();
    await this.running;
  }

  private async request(url: string, conditions: Record<string, string> = {}): Promise<HttpAnswer> {
    const { context, http } = this.parts;
    const { clock, settings } = context;
    const [, name, value] = /^(.*?): *(.*)/.exec(this.poll.header ?? '') ?? [];
    // A page on another host is not shown the credentials.
    const isOwn = new URL(url).origin === new URL(this.poll.url).origin;
    const headers = { ...conditions, ...(name && isOwn && { [name]: value! }) };
    const { timeout, maxBytes } = settings;
    // Only an admin can change a service's settings.
    const answer = await http.request({ url, trusted: true, headers, timeout, maxBytes, signal: this.stop.signal });
    this.notBefore = elapsed(clock) + pauseAfter(answer, clock.now());
    return answer;
  }

  private async pageOf(answer: HttpAnswer, url: string, before: Shape | undefined): Promise<Page> {
    const found = await readAnswer(accepted(answer), this.poll, this.parts.context.settings);
    return { ...refuseError(found, before), next: nextPageOf(answer, url) };
  }

  private async read(): Promise<void> {
    const { context, memory } = this.parts;
    const { url } = this.poll;
    let answer = await this.request(url, memory.reading?.conditions);
    if (answer.status === NOT_MODIFIED) {
      if (!nextPageOf(answer, url)) return;
      answer = await this.request(url);
    }
    const first = await this.pageOf(answer, url, memory.reading?.shape);
    const shape = shapeOf(first, memory.reading?.shape);
    const found = await withLaterPages(first, this.poll, context.settings.maxRecords, async (next) =>
      this.pageOf(await this.request(next), next, shape),
    );
    await this.compare(found);
    // That the first page is unchanged says nothing of the others.
    memory.finish({ conditions: found.faults.length || first.next ? {} : conditionsAfter(answer), shape });
    if (found.faults.length)
      throw new InputError(`${plural(found.faults.length, 'record')} could not be read. The first: ${found.faults[0]}`);
    if (found.warning) throw new InputError(found.warning);
  }

  private async compare({ records, form, kind, faults }: Records): Promise<void> {
    const { context, memory } = this.parts;
    const isQuiet = !memory.reading && this.poll.first === 'skip';
    const identify = identifier(records, kind === 'single', this.poll);
    const gone = new Map(memory.seen);
    for (const [index, record] of records.entries()) {
      if (index % BATCH === BATCH - 1) await this.breathe();
      const { key, data, digest } = identify(record);
      const before = memory.seen.get(key);
      gone.delete(key);
      if (before?.digest === digest) continue;
      if (!isQuiet) this.publish(data, before ? 'changed' : 'added', form);
      memory.see(key, { digest, at: context.clock.now() });
    }
    // A record that could not be read may well be one of them.
    if (faults.length && gone.size < context.settings.maxRecords) return;
    const newestFirst = [...gone].sort(([, a], [, b]) => b.at - a.at);
    for (const [index, [key]] of newestFirst.slice(kind === 'feed' ? MAX_FORMER_ITEMS : 0).entries()) {
      if (index % BATCH === BATCH - 1) await this.breathe();
      if (this.poll.removed && kind !== 'feed') this.publish((parseJson(key) as Data[])[0]!, 'removed', form);
      memory.forget(key);
    }
  }

  private async breathe(): Promise<void> {
    await Promise.all([this.parts.context.broker.storage.saved(), new Promise(setImmediate)]);
    this.stop.signal.throwIfAborted();
  }

  private publish(data: Data, polled: string, form: Records['form']): void {
    try {
      this.parts.session
        .publish({ topic: this.poll.topic, data, form, headers: { polled } })
        ?.catch(this.trouble.report);
    } catch (error) {
      // It is not remembered, so the next reading finds it again.
      if (error instanceof UnavailableError) throw error;
      this.refused.add();
    }
  }
}
