import { availableParallelism } from 'node:os';
import { describeSkipped } from '../../sdk/api/index.ts';
import { Hints, STDIN, TimeSorter, readOneTime, type TimedEvent } from '../../formats/files/index.ts';
import { plural, quote } from '../../engine/language/index.ts';
import { describeCounters } from '../counters.ts';
import type { ConnectionFlags, FileFlags, RangeFlags } from '../flags.ts';
import { EventFiles, readSubscription, reportProblems, timeFlagsOf } from '../input.ts';
import { UsageError, print, say } from '../output.ts';
import { Progress } from '../progress.ts';
import { readTables } from '../tables.ts';
import { ThreadedTrial } from '../threaded-trial.ts';
import { MAX_UNPRINTED, Trial, type Matcher, type Plan, type Result } from '../trial.ts';
import { WhyPrinter } from '../why.ts';

/** In bytes. A smaller file is done before a second thread has started and warmed up. */
const WORTH_A_THREAD = 16 * 2 ** 20;

type Flags = FileFlags &
  ConnectionFlags &
  RangeFlags & {
    until?: string;
    detector?: string;
    filter?: string;
    why?: string[];
    with?: string[];
    table?: string[];
  };

function readUntil({ until, zone, dateOrder }: Flags): number | undefined {
  const time = until === undefined ? undefined : readOneTime(until, { zone, dateOrder });
  if (until === undefined || time !== undefined) return time;
  throw new UsageError(`--until ${quote(until)} is not one clear time. Write it like 2026-01-05T10:00:00Z.`);
}

interface Input {
  files: EventFiles;
  hints: Hints;
  until: number | undefined;
}

interface Tally extends Result {
  read: number;
  moved: number;
  afterUntil: number;
}

/**
 * Most files are in order of time already, and a sort of a large one costs more than all the rest. So this matches as it
 * reads, and holds the matches back. At the first record out of order, or with too much held, it gives up, having
 * printed nothing.
 */
async function feedAsRead(matcher: Matcher, { files, hints, until }: Input): Promise<Tally | undefined> {
  const tally = { read: 0, moved: 0, afterUntil: 0 };
  let latest = -Infinity;
  /** Those up to --until, unless one is out of order. */
  function inOrder(batch: TimedEvent[]): TimedEvent[] | undefined {
    const due: TimedEvent[] = [];
    let time = latest;
    for (const event of batch) {
      hints.see(event);
      if (until !== undefined && event.time > until) continue;
      if (event.time < time) return undefined;
      time = event.time;
      due.push(event);
    }
    latest = time;
    tally.read += batch.length;
    tally.afterUntil += batch.length - due.length;
    return due;
  }
  try {
    for await (const batch of files.read('Matching')) {
      const due = inOrder(batch as TimedEvent[]);
      if (!due || !(await matcher.take(due))) return undefined;
    }
    const result = await matcher.finish(until);
    return result && { ...tally, ...result };
  } finally {
    await matcher.dispose();
  }
}

async function feedSorted(trial: Trial, { files, hints, until }: Input): Promise<Tally> {
  const { backtest, matches } = trial;
  const sorter = new TimeSorter<TimedEvent>();
  let afterUntil = 0;
  for await (const batch of files.read('Reading')) {
    for (const event of batch as TimedEvent[]) {
      hints.see(event);
      if (until !== undefined && event.time > until) afterUntil++;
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
  return { read: sorter.count + afterUntil, moved: sorter.moved, afterUntil, ...(await trial.finish(until)) };
}

export async function run(argument: string, paths: string[], flags: Flags): Promise<void> {
  if (paths.length && (flags.from ?? flags.to) !== undefined)
    throw new UsageError("--from and --to are for a broker's history. Give no file with them, or use --until.");
  if (flags.from !== undefined) return (await import('../past-backtest.ts')).backtestPast(argument, flags);
  if (!paths.length) throw new UsageError("Give a file of events, or --from 7d for a running broker's history.");
  if ([argument, ...paths].filter((path) => path === STDIN).length > 1)
    throw new UsageError('Only one argument can be - (stdin).');
  const until = readUntil(flags);
  const why = flags.why && new WhyPrinter(flags.why, flags.with !== undefined);
  const options = {
    why,
    tables: await readTables(flags.table, flags.decimal),
    filter: flags.filter,
    detector: flags.detector,
  };
  const plan: Plan = { options, subscriptions: [] };
  let trial = await Trial.open(plan);
  for (const [index, each] of [argument, ...(flags.with ?? [])].entries()) {
    const { text, file, fallbackId } = await readSubscription(each);
    const id = index > 0 && fallbackId === 'pattern' ? `pattern-${index + 1}` : fallbackId;
    if (!reportProblems(trial.backtest.add(text, { fallbackId: id }), file))
      return void (await trial.backtest.finish());
    plan.subscriptions.push({ text, fallbackId: id });
  }

  const { subscriptions } = trial.backtest;
  const hints = new Hints(subscriptions);
  const files = new EventFiles(paths, { ...timeFlagsOf(subscriptions[0]!), ...flags, fields: hints.fields.all });
  const input = { files, hints, until };
  let tally: Tally | undefined;
  // Several files seldom follow one another in time, and --why prints as it goes.
  if (paths.length === 1 && !why && files.canBeReadAgain) {
    // Tables stay on the thread that read them.
    const isShared = files.size! >= WORTH_A_THREAD && availableParallelism() > 1 && !flags.table;
    const forThread = { ...plan, options: { filter: flags.filter, detector: flags.detector } };
    tally = await feedAsRead(isShared ? new ThreadedTrial(trial.backtest, forThread) : trial, input);
    if (!tally) trial = await Trial.open(plan);
  }
  const { read, moved, afterUntil, matches, counters, skipped } = tally ?? (await feedSorted(trial, input));
  for (const lines of matches) await print([lines]);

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
      ...skipped.map(describeSkipped),
      ...hints.list(),
      ...(why?.missing() ?? []),
    ].join('\n'),
  );
}
