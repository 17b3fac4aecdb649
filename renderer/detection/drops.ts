import type { SubscriptionCounters } from '../../sdk/api/index.ts';
import { plural } from '../../engine/language/index.ts';

const DROPS: Record<Exclude<keyof SubscriptionCounters, 'events' | 'matches'>, (count: number) => string> = {
  withoutKey: (count) => `${plural(count, 'event')} left out for lack of a key`,
  late: (count) => `${plural(count, 'event')} too late for the event clock`,
  untested: (count) => `${plural(count, 'event')} that a condition could not test`,
  limited: (count) => `${plural(count, 'match', 'matches')} held back by a limit`,
  droppedOccurrences: (count) => `${plural(count, 'waiting occurrence')} dropped at the cap`,
  droppedKeys: (count) => `${plural(count, 'key')} dropped at the cap`,
  droppedEvents: (count) => `${plural(count, 'event')} dropped while waiting for the event clock`,
  cutShort: (count) => `${plural(count, 'search', 'searches')} cut short at the cap on work`,
};

/** A phrase for each kind of thing that was dropped or held back. */
export function describeDrops(counters: SubscriptionCounters): string[] {
  return Object.entries(DROPS).flatMap(([name, describe]) => {
    const count = counters[name as keyof typeof DROPS];
    return count ? [describe(count)] : [];
  });
}
