/** `tocsin backtest --from`, which a running broker does over its history. */
import type { Output } from '../sdk/api/index.ts';
import type {} from '../broker/features/analysis/api/index.ts';
import { plural, stringifyJson } from '../engine/language/index.ts';
import { Connection } from './connection.ts';
import { describeCounters } from './counters.ts';
import type { ConnectionFlags, RangeFlags } from './flags.ts';
import { placedIn, readSubscription } from './input.ts';
import { print, say } from './output.ts';
import { Progress } from './progress.ts';

type Page = Output<'backtests.matches'>;

export async function backtestPast(argument: string, flags: ConnectionFlags & RangeFlags): Promise<void> {
  const broker = new Connection(flags);
  const { text, file } = await readSubscription(argument);
  const ask = (next?: string): Promise<Page> =>
    broker.call('/api/backtests/matches', { from: flags.from, to: flags.to, seconds: 1, next }, text);
  let page = await ask().catch((error: unknown) => Promise.reject(placedIn(file, error)));
  const progress = new Progress('Matching', Date.parse(page.to) - Date.parse(page.from) || 1);
  for (let reached = page.from; ; page = await ask(page.next)) {
    await print(page.matches.map((match) => stringifyJson(match)));
    progress.advance(Date.parse(page.reached) - Date.parse(reached));
    reached = page.reached;
    if (!page.more) break;
  }
  progress.end();
  const { eventCount, from, to, counters, notes } = page;
  const summary = `${plural(eventCount, 'event')} from ${from} to ${to}, ${plural(counters.matches, 'match', 'matches')}.`;
  say([summary, ...describeCounters(counters), ...notes].join('\n'));
}
