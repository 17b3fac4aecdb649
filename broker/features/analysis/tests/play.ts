/** Runs one timeline on the real engine. */
import { Backtest, type BacktestOptions } from '../../../kernel/backtest.ts';
import { InputError, LimitError, formatProblem } from '../../../../sdk/internal.ts';
import type { ServiceRegistry, SkippedEvents, TriedMatch } from '../../../../sdk/internal.ts';
import type { Timeline } from './timeline.ts';

const [MAX_MATCHES, MAX_DEADLINES] = [10_000, 1_000_000];

export interface Source {
  text: string;
  /** What messages call it. */
  file?: string | undefined;
  fallbackId: string;
}

/** What a timeline is played on. The first of the `sources` is the one that is tested. */
export interface Stage extends Pick<BacktestOptions, 'caps' | 'tables' | 'isLive'> {
  services: ServiceRegistry;
  sources: Source[];
}

export interface Played {
  backtest: Backtest;
  /** Those of the one that is tested, in order of time. */
  matches: TriedMatch[];
  /** Of the subscriptions' texts, such as that a table is missing. */
  warnings: string[];
  skipped: SkippedEvents[];
  /** How many events were left out for want of a key. */
  withoutKey: number;
  /** The first one that the end left waiting, or Infinity. */
  nextDeadline: number;
}

/** It yields after each event and each deadline, so that a broker can go on with its work. */
export function* play(
  { services, sources, ...options }: Stage,
  { start, arrivals, end }: Pick<Timeline, 'start' | 'arrivals' | 'end'>,
  why?: BacktestOptions['why'],
): Generator<void, Played> {
  const [matches, warnings]: [TriedMatch[], string[]] = [[], []];
  const onMatch = (match: TriedMatch): unknown =>
    match.subscription === backtest.subscriptions[0]!.id && matches.push(match);
  const backtest: Backtest = new Backtest(services, { ...options, why, onMatch });
  let deadlines = 0;
  function* reach(time: number): Generator<void> {
    while (backtest.nextDeadline <= time && matches.length <= MAX_MATCHES) {
      if (++deadlines > MAX_DEADLINES + arrivals.length)
        throw new LimitError(`Over ${MAX_DEADLINES} deadlines pass in it. Stop its clock sooner.`);
      yield backtest.advance(backtest.nextDeadline);
    }
    if (matches.length > MAX_MATCHES)
      throw new LimitError(`It makes over ${MAX_MATCHES} matches, which is more than a test can list.`);
  }
  try {
    for (const { text, file, fallbackId } of sources) {
      const problems = backtest.add(text, { fallbackId });
      const error = problems.find(({ severity }) => severity === 'error');
      if (error)
        throw new InputError(formatProblem(error, file), file ? { line: error.line, column: error.column } : {});
      warnings.push(...problems.map((each) => formatProblem(each, file)));
    }
    backtest.advance(start);
    for (const { init, at } of arrivals) {
      yield* reach(at);
      yield backtest.arrive(init, at);
    }
    yield* reach(end);
    const { nextDeadline } = backtest;
    void backtest.finish(end);
    const { skipped, counters } = backtest;
    return { backtest, matches, warnings, skipped, withoutKey: counters.withoutKey, nextDeadline };
  } finally {
    backtest.dispose();
  }
}
