import { expect } from 'vitest';
import { Backtest, type BacktestOptions } from '../../broker/kernel/backtest.ts';
import type { Match } from '../../sdk/internal.ts';
import { builtIn } from '../../meta-services/index.ts';

export type Row = { id: string; topic: string; time: string | number; [field: string]: unknown };

export const timeOf = (time: string | number) => (typeof time === 'string' ? Date.parse(time) : time);

/** The matches of some subscriptions over rows, each of which is its event's whole data. */
export async function backtest(
  texts: string | string[],
  rows: Row[],
  options: Partial<BacktestOptions> & { until?: string | number } = {},
) {
  const matches: Match[] = [];
  const run = await Backtest.open({ loaders: [builtIn], ...options, onMatch: (match) => matches.push(match) });
  for (const text of [texts].flat()) expect(run.add(text).filter(({ severity }) => severity === 'error')).toEqual([]);
  for (const row of rows.toSorted((a, b) => timeOf(a.time) - timeOf(b.time))) {
    run.feed({ id: row.id, topic: row.topic, time: timeOf(row.time), data: row as never });
  }
  const counters = await run.finish(options.until === undefined ? undefined : timeOf(options.until));
  return { matches, counters };
}
