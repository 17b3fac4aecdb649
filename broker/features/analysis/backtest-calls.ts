/** The calls about files and backtests. They load the file readers, so the broker loads this only when one is made. */
import { refuse } from '../../../engine/detection/refuse.ts';
import {
  ConflictError,
  ForbiddenError,
  InputError,
  LimitError,
  NEWEST_EVENTS,
  TocsinEvent,
  formatTime,
  pageOfTable,
} from '../../../sdk/internal.ts';
import type { Disposable, Provenance, Subscription } from '../../../sdk/internal.ts';
import type { CallHandlers, Caller } from '../../kernel/control/handlers.ts';
import { checkTopicFilter } from '../../kernel/interact/session.ts';
import { refuseUnlessReadable } from '../../kernel/interact/subscription-rights.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { BacktestResult, FieldSamples } from './api/index.ts';
import { Comparison } from './change/comparison.ts';
import { findTouched } from './change/touched.ts';
import { Effort } from './effort.ts';
import { ExpiringStore } from './expiring-store.ts';
import { MatchPages } from './match-pages.ts';
import { pastOfFile, topicTest, type Past } from './past.ts';
import { newestEvents, pastOfHistory } from './past-history.ts';
import type { Wanted } from '../../kernel/control/past-range.ts';
import { sampleFields, surveyFields } from './samples.ts';
import { GONE, Sweep } from './sweep.ts';
import { Trial } from './trial.ts';
import { Upload, type TimedEvent } from './upload.ts';

type Parts = Pick<
  Kernel,
  'counters' | 'events' | 'extensions' | 'limits' | 'origin' | 'pipeline' | 'services' | 'subscriptions' | 'tables'
>;

const MAX_AT_ONCE = 8;
const MAX_FLOWS = 20;

export type BacktestCalls = Pick<
  CallHandlers,
  Extract<keyof CallHandlers, `${'files' | 'fields' | 'backtests' | 'changes'}.${string}`>
>;

export function backtestCalls(kernel: Parts): BacktestCalls {
  const { pipeline, counters, origin } = kernel;
  const now = (): number => pipeline.now();
  const displaced = counters.counter('displaced_backtests', "Files and backtests dropped to make room for another's");
  const uploads = new ExpiringStore<Upload>(now, displaced, 'The broker no longer holds that file. Open it again.');
  const trials = new ExpiringStore<Trial>(now, displaced, GONE, (trial) => trial.dispose());
  // Apart from the trials, of which a composer makes a new one at each edit.
  const readings = new ExpiringStore<MatchPages>(now, displaced, GONE, (pages) => pages.dispose());
  const comparisons = new ExpiringStore<Comparison>(now, displaced, GONE, (each) => each.dispose());
  pipeline.beat.listen(() => [uploads, trials, readings, comparisons].forEach((store) => store.sweep()));
  let working = 0;

  async function work<Result>({ signal }: Caller, task: (effort: Effort) => Promise<Result>): Promise<Result> {
    if (working >= MAX_AT_ONCE) throw new LimitError(`${MAX_AT_ONCE} backtests are running. Try again in a moment.`);
    working++;
    try {
      return await task(new Effort(signal));
    } finally {
      working--;
    }
  }

  function recordsOf(id: string, { principal }: Caller): TimedEvent[] {
    const { events } = uploads.get(id, principal.name);
    if (!events) throw new ConflictError("The file's events have not been read. Read them first.");
    return events;
  }

  function ifReadable<Item extends { provenance: Provenance }>(item: Item, { rights }: Caller): Item {
    if (!rights.covers(item.provenance)) throw new ForbiddenError('Your rights have changed. Run the backtest again.');
    return item;
  }

  /** Work that goes on over several calls is kept from one to the next. */
  async function turnPage<Work extends Disposable & { provenance: Provenance }, Page extends { more: boolean }>(
    store: ExpiringStore<Work>,
    next: string | undefined,
    begin: () => Promise<Work>,
    advance: (item: Work) => Promise<Page>,
    caller: Caller,
  ): Promise<Page & { next?: string }> {
    const { name } = caller.principal;
    const item = next === undefined ? await begin() : store.get(next, name);
    let goesOn = next !== undefined;
    try {
      const page = await advance(item);
      ifReadable(item, caller);
      if ((goesOn = page.more)) return { ...page, next: next ?? store.add(item, name) };
      return page;
    } finally {
      if (!goesOn && next === undefined) item.dispose();
      else if (!goesOn) store.remove(next!);
    }
  }

  const trialOf = (id: string, caller: Caller): Trial => ifReadable(trials.get(id, caller.principal.name), caller);

  function subscriptionOf(text: string): Subscription {
    const { prepared, problems } = pipeline.engine.repository.prepare(text, { fallbackId: 'draft' });
    return (prepared ?? refuse(problems)).subscription;
  }

  function pastOf(
    subscription: Subscription,
    { file, ...wanted }: Wanted & { file?: string | undefined },
    caller: Caller,
    effort: Effort,
  ): Promise<Past> {
    if (file === undefined) {
      refuseUnlessReadable(subscription, caller.rights);
      return pastOfHistory(kernel, [subscription], wanted, caller.rights, effort);
    }
    if ((wanted.from ?? wanted.to ?? wanted.last) !== undefined)
      throw new InputError('from, to and last choose a part of history. Leave them out for a file.');
    return pastOfFile(kernel, recordsOf(file, caller), subscription, effort);
  }

  function told(id: string, result: Omit<BacktestResult, 'id'>): BacktestResult {
    const unfinished = result.more ? [`It has come only as far as ${result.reached}.`] : [];
    return { id, ...result, notes: [...unfinished, ...result.notes] };
  }

  async function fieldsOf(
    filter: string,
    file: string | undefined,
    caller: Caller,
    effort: Effort,
  ): Promise<FieldSamples[]> {
    checkTopicFilter(filter);
    const onTopic = topicTest([filter]);
    if (file !== undefined) {
      const records = recordsOf(file, caller).filter(({ topic }) => onTopic(topic));
      const ofBacktest = { ...origin, isBacktest: true };
      return surveyFields(records, (record) => new TocsinEvent(record, 0, record.time, '', ofBacktest), effort);
    }
    const events = await newestEvents(kernel, { topics: [filter] }, caller.rights, NEWEST_EVENTS, effort);
    // A quiet topic may have left history, while its fields are still known.
    const flows = events.length
      ? []
      : pipeline.traffic.flows().filter((flow) => onTopic(flow.topic) && caller.rights.maySee(flow));
    return surveyFields(
      events,
      (event) => event,
      effort,
      flows.slice(0, MAX_FLOWS).flatMap((flow) => flow.fields()),
    );
  }

  return {
    'files.upload'({ name, base64, id }, { principal }) {
      const upload = id === undefined ? new Upload(name) : uploads.get(id, principal.name);
      try {
        upload.append(base64);
      } catch (error) {
        if (id !== undefined) uploads.remove(id);
        throw error;
      }
      return { id: id ?? uploads.add(upload, principal.name) };
    },

    'files.events': ({ id, choices }, caller) =>
      work(caller, (effort) => uploads.get(id, caller.principal.name).readEvents(choices, effort)),

    'files.table': ({ id, choices }, caller) =>
      work(caller, () => uploads.get(id, caller.principal.name).readTable(choices)),

    'files.rows'({ id, from }, { principal }) {
      const { table } = uploads.get(id, principal.name);
      if (!table) throw new ConflictError('The file has not been read as a table. Read it first.');
      return pageOfTable(table, from);
    },

    'files.text'({ id }, { principal }) {
      const upload = uploads.get(id, principal.name);
      uploads.remove(id);
      return upload.readText();
    },

    'fields.list': ({ topics, file }, caller) =>
      work(caller, async (effort) => {
        const found = [];
        for (const topic of topics) found.push({ topic, fields: await fieldsOf(topic, file, caller, effort) });
        return found;
      }),

    'backtests.run': ({ text, plot, seconds, ...source }, caller) =>
      work(caller, async (effort) => {
        const subscription = subscriptionOf(text);
        const past = await pastOf(subscription, source, caller, effort);
        const trial = new Trial(kernel, subscription, past, await sampleFields(past.sample, effort), plot);
        const result = await trial.run(seconds, effort);
        return told(trials.add(trial, caller.principal.name), result);
      }),

    'backtests.resume': ({ id, seconds }, caller) =>
      work(caller, async (effort) => {
        const trial = trialOf(id, caller);
        const result = await trial.run(seconds, effort);
        // It reads with the rights that it began with.
        ifReadable(trial, caller);
        return told(id, result);
      }),

    'backtests.matches': ({ text, seconds, next, ...range }, caller) =>
      work(caller, async (effort) => {
        async function begin(): Promise<MatchPages> {
          const subscription = subscriptionOf(text);
          return new MatchPages(new Sweep(kernel, [subscription], await pastOf(subscription, range, caller, effort)));
        }
        return turnPage(readings, next, begin, (pages) => pages.next(seconds, effort), caller);
      }),

    'changes.preview': ({ subscriptions, seconds, next, ...range }, caller) =>
      work(caller, async (effort) => {
        const touched = next === undefined ? findTouched(kernel, subscriptions, caller.rights) : undefined;
        if (touched?.length === 0) {
          const time = formatTime(now());
          return {
            from: time,
            to: time,
            reached: time,
            more: false,
            eventCount: 0,
            notes: [],
            subscriptions: [],
            matches: [],
            told: [],
          };
        }
        async function begin(): Promise<Comparison> {
          const all = touched!.flatMap(({ before, after }) => [after ?? [], before ?? []].flat());
          const past = await pastOfHistory(kernel, all, range, caller.rights, effort);
          return new Comparison(kernel, touched!, past, caller.principal);
        }
        return turnPage(comparisons, next, begin, (comparison) => comparison.next(seconds, effort), caller);
      }),

    'backtests.step': ({ id, step, time }, caller) =>
      work(caller, (effort) => {
        const trial = trialOf(id, caller);
        return trial.step(time === undefined ? step : trial.stepNearest(time), effort);
      }),

    'backtests.why': ({ id, step }, caller) => work(caller, (effort) => trialOf(id, caller).why(step, effort)),
  };
}
