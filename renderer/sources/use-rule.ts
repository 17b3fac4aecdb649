/** The rule on a chart lives in the address, as `?above=90&for=5m`. */
import { printXml, type Element } from '../../engine/language/index.ts';
import { useLatest } from '../connection/calls.ts';
import { useRecentEvents } from '../connection/recent-events.ts';
import { LARGE_LAG } from '../draft/infer.ts';
import { changeQuery, useQuery, type Step } from '../navigation/route.ts';
import { isoOf, type Range } from '../ui/range.ts';
import { subscriptionOf, type Charted, type Threshold } from './threshold.ts';

const SECONDS = 5;

export interface Rule {
  threshold: Threshold;
  subscription: Element;
  /** The part of history that it is tried on. */
  range: Range;
  /** The times of its matches on the chart, each with how many it stands for. Undefined until they are known. */
  matches: [time: number, count: number][] | undefined;
  isFresh: boolean;
  note: string | undefined;
}

export function drawRule(threshold: Threshold | undefined, step?: Step): void {
  changeQuery(
    {
      above: undefined,
      below: undefined,
      for: threshold?.lasts,
      ...(threshold && { [threshold.side]: String(threshold.limit) }),
    },
    step,
  );
}

/** @param shown The times at the chart's edges. */
export function useRule(
  charted: Omit<Charted, 'isOld'>,
  shown: [from: number, to: number] | undefined,
): Rule | undefined {
  const { above, below, for: lasts } = useQuery();
  const limit = Number(above ?? below);
  const threshold: Threshold | undefined = Number.isFinite(limit)
    ? { side: above ? 'above' : 'below', limit, lasts }
    : undefined;
  const [newest] = useRecentEvents(threshold ? [charted.choice.topic] : [], Infinity).data ?? [];
  const isOld = newest !== undefined && Math.abs(Date.parse(newest.arrival) - Date.parse(newest.time)) > LARGE_LAG;
  const subscription = threshold && subscriptionOf({ ...charted, isOld }, threshold);
  // History goes by arrival, and a chart by the events' own times. The start is rounded, so that a chart that moves on asks again only now and then.
  const range =
    isOld || !shown
      ? { from: isoOf(0) }
      : { from: isoOf(Math.floor(shown[0] / 10_000) * 10_000), to: charted.choice.to };
  const input = subscription &&
    newest &&
    shown && { text: printXml(subscription), ...range, seconds: SECONDS, plot: '' };
  const { data, error, isFresh } = useLatest('backtests.run', input || undefined);
  if (!threshold || !subscription) return undefined;
  const all: Rule['matches'] =
    data &&
    (data.matches.length < data.counters.matches
      ? data.timeline.matches
      : data.matches.map(({ time }) => [Date.parse(time), 1]));
  return {
    ...{ threshold, subscription, range, isFresh: isFresh && data !== undefined },
    matches: error
      ? undefined
      : all?.filter(
          ([time]) => shown && time >= shown[0] && time <= Math.max(shown[1], charted.choice.to ? 0 : Infinity),
        ),
    note: error ?? (data?.more ? 'Only a part of the range could be tried. Narrow it.' : undefined),
  };
}
