import { SubscriptionCounters } from '../sdk/api/index.ts';

/** A line for each counter of a backtest that is not zero, and that its summary does not tell otherwise. */
export function describeCounters({
  events: _events,
  matches: _matches,
  untested: _listed,
  ...others
}: SubscriptionCounters): string[] {
  const names = Object.keys(others) as (keyof typeof others)[];
  return names
    .filter((name) => others[name])
    .map(
      (name) => `${name}: ${others[name].toLocaleString('en-US')}. ${SubscriptionCounters.shape[name].description}.`,
    );
}
