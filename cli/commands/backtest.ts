import { InputError, SubscriptionCounters } from '../../broker/api/index.ts';
import { Backtest, type BacktestOptions } from '../../broker/backtest.ts';
import { Hints, STDIN, TimeSorter, fieldsRead, readOneTime, type FileEvent } from '../../broker/files/index.ts';
import { plural, quote, stringifyJson } from '../../broker/language/index.ts';
import { builtIn } from '../../meta-services/index.ts';
import type { FileFlags } from '../flags.ts';
import { EventFiles, readSubscription, reportProblems, type SubscriptionText } from '../input.ts';
import { UsageError, print, say } from '../output.ts';
import { Progress } from '../progress.ts';
import { readTables } from '../tables.ts';
import { WhyPrinter } from '../why.ts';

const MAX_UNPRINTED = 256;
/** In characters of matches. */
const MAX_HELD = 64 * 2 ** 20;

type Flags = FileFlags & {
  until?: string;
  detector?: string;
  filter?: string;
  why?: string[];
  with?: string[];
  table?: string[];
};
type TimedEvent = FileEvent & { time: number };

function readUntil({ until, zone, dateOrder }: Flags): number | undefined {
  const time = until === undefined ? undefined : readOneTime(until, { zone, dateOrder });
  if (until === undefined || time !== undefined) return time;
  throw new UsageError(`--until ${quote(until)} is not one clear time. Write it like 2026-01-05T10:00:00Z.`);
}

function describeCounters({ events: _events, matches: _matches, ...others }: SubscriptionCounters): string[] {
  const names = Object.keys(others) as (keyof typeof others)[];
  return names
    .filter((name) => others[name])
    .map(
      (name) => `${name}: ${others[name].toLocaleString('en-US')}. ${SubscriptionCounters.shape[name].description}.`,
    );
}

/** One backtest, and the matches that it has made but that are not yet printed. */
interface Trial {
  backtest: Backtest;
  matches: string[];
}

interface Input {
  files: EventFiles;
  hints: Hints;
  until: number;
}

interface Tally {
  read: number;
  moved: number;
  afterUntil: number;
}

async function openTrial(options: Omit<BacktestOptions, 'loaders'>): Promise<Trial> {
  const matches: string[] = [];
  const backtest = await Backtest.open({
    ...options,
    loaders: [builtIn],
    onMatch: (match) => matches.push(stringifyJson(match)),
  }).catch((error: unknown) => {
    throw error instanceof InputError ? new UsageError(error.message) : error;
  });
  return { backtest, matches };
}

/**
 * Most files are in order of time already, and a sort of a large one costs more than all the rest. So this matches as it
 * reads, and holds the matches back. At the first record out of order, or with too much held, it gives up, having
 * printed nothing.
 */
async function feedAsRead({ backtest, matches }: Trial, { files, hints, until }: Input): Promise<Tally | undefined> {
  const tally = { read: 0, moved: 0, afterUntil: 0 };
  const held: string[] = [];
  let heldLength = 0;
  let latest = -Infinity;
  function feed(batch: TimedEvent[]): boolean {
    for (const event of batch) {
      hints.see(event);
      if (event.time > until) tally.afterUntil++;
      else if (event.time < latest) return false;
      else {
        latest = event.time;
        backtest.feed(event);
        if (matches.length < MAX_UNPRINTED) continue;
        held.push(matches.splice(0).join('\n'));
        if ((heldLength += held.at(-1)!.length) > MAX_HELD) return false;
      }
    }
    tally.read += batch.length;
    return true;
  }
  for await (const batch of files.read('Matching')) if (!feed(batch as TimedEvent[])) return undefined;
  for (const lines of held) await print([lines]);
  return tally;
}

async function feedSorted({ backtest, matches }: Trial, { files, hints, until }: Input): Promise<Tally> {
  const sorter = new TimeSorter<TimedEvent>();
  let afterUntil = 0;
  for await (const batch of files.read('Reading')) {
    for (const event of batch as TimedEvent[]) {
      hints.see(event);
      if (event.time > until) afterUntil++;
      else sorter.add(event);
    }
  }
  const progress = new Progress('Matching', sorter.count);
  for (const batch of sorter.sorted()) {
    for (const event of batch) {
      backtest.feed(event);
      if (matches.length >= MAX_UNPRINTED) await print(matches.splice(0));
    }
    await print(matches.splice(0));
    progress.advance(batch.length);
  }
  sorter.close();
  progress.end();
  return { read: sorter.count + afterUntil, moved: sorter.moved, afterUntil };
}

export async function run(argument: string, paths: string[], flags: Flags): Promise<void> {
  if ([argument, ...paths].filter((path) => path === STDIN).length > 1)
    throw new UsageError('Only one argument can be - (stdin).');
  const until = readUntil(flags);
  const why = flags.why && new WhyPrinter(flags.why, flags.with !== undefined);
  const options = { why, tables: await readTables(flags.table), filter: flags.filter, detector: flags.detector };
  let trial = await openTrial(options);
  const subscriptions: Omit<SubscriptionText, 'file'>[] = [];
  for (const [index, each] of [argument, ...(flags.with ?? [])].entries()) {
    const { text, file, fallbackId } = await readSubscription(each);
    const id = index > 0 && fallbackId === 'pattern' ? `pattern-${index + 1}` : fallbackId;
    if (!reportProblems(trial.backtest.add(text, { fallbackId: id }), file))
      return void (await trial.backtest.finish());
    subscriptions.push({ text, fallbackId: id });
  }

  const fields = fieldsRead(trial.backtest.subscriptions);
  const files = new EventFiles(paths, { ...flags, fields: fields.all });
  const hints = new Hints(trial.backtest.topics, fields);
  const input = { files, hints, until: until ?? Infinity };
  let tally: Tally | undefined;
  // Several files seldom follow one another in time, and --why prints as it goes.
  if (paths.length === 1 && !why && files.canBeReadAgain && !(tally = await feedAsRead(trial, input))) {
    await trial.backtest.finish();
    trial = await openTrial(options);
    for (const { text, fallbackId } of subscriptions) trial.backtest.add(text, { fallbackId });
  }
  const { read, moved, afterUntil } = tally ?? (await feedSorted(trial, input));
  const counters = await trial.backtest.finish(until);
  await print(trial.matches);

  const summary = [
    `${plural(read, 'record')} read`,
    `${moved.toLocaleString('en-US')} moved in the sort by time`,
    ...(afterUntil ? [`${afterUntil.toLocaleString('en-US')} after --until`] : []),
    plural(counters.matches, 'match', 'matches'),
  ];
  say(
    [
      `${summary.join(', ')}.`,
      ...files.shortfall,
      ...describeCounters(counters),
      ...hints.list(),
      ...(why?.missing() ?? []),
    ].join('\n'),
  );
}
