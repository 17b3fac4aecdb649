import { InputError, SubscriptionCounters } from '../../broker/api/index.ts';
import { Backtest } from '../../broker/backtest.ts';
import { Hints, STDIN, TimeSorter, fieldsRead, readOneTime, type FileEvent } from '../../broker/files/index.ts';
import { plural, quote, stringifyJson } from '../../broker/language/index.ts';
import { builtIn } from '../../meta-services/index.ts';
import type { FileFlags } from '../flags.ts';
import { EventFiles, readSubscription, reportProblems } from '../input.ts';
import { UsageError, print, say } from '../output.ts';
import { Progress } from '../progress.ts';
import { readTables } from '../tables.ts';
import { WhyPrinter } from '../why.ts';

const MAX_UNPRINTED = 256;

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

export async function run(argument: string, paths: string[], flags: Flags): Promise<void> {
  if ([argument, ...paths].filter((path) => path === STDIN).length > 1)
    throw new UsageError('Only one argument can be - (stdin).');
  const until = readUntil(flags);
  const matches: string[] = [];
  const why = flags.why && new WhyPrinter(flags.why, flags.with !== undefined);
  const backtest = await Backtest.open({
    why,
    tables: await readTables(flags.table),
    loaders: [builtIn],
    filter: flags.filter,
    detector: flags.detector,
    onMatch: (match) => matches.push(stringifyJson(match)),
  }).catch((error: unknown) => {
    throw error instanceof InputError ? new UsageError(error.message) : error;
  });
  for (const [index, each] of [argument, ...(flags.with ?? [])].entries()) {
    const { text, file, fallbackId } = await readSubscription(each);
    const id = index > 0 && fallbackId === 'pattern' ? `pattern-${index + 1}` : fallbackId;
    if (!reportProblems(backtest.add(text, { fallbackId: id }), file)) return void (await backtest.finish());
  }

  const fields = fieldsRead(backtest.subscriptions);
  const files = new EventFiles(paths, { ...flags, fields: fields.all });
  const hints = new Hints(backtest.topics, fields);
  const sorter = new TimeSorter<TimedEvent>();
  let afterUntil = 0;
  for await (const batch of files.read('Reading')) {
    for (const event of batch as TimedEvent[]) {
      hints.see(event);
      if (event.time > (until ?? Infinity)) afterUntil++;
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
  const counters = await backtest.finish(until);
  await print(matches);

  const summary = [
    `${plural(sorter.count + afterUntil, 'record')} read`,
    `${sorter.moved.toLocaleString('en-US')} moved in the sort by time`,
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
