/** A rule that is drawn on a chart: a field stays beyond a limit for a while. */
import { formatDuration, printLiteral, type Element } from '../../engine/language/index.ts';
import { element } from '../draft/edits.ts';
import { roundTowards } from '../draft/infer.ts';
import type { Point } from './buckets.ts';
import type { EventChoice } from './choices.ts';

export interface Threshold {
  side: 'above' | 'below';
  limit: number;
  /** A duration, if it must last. */
  lasts: string | undefined;
}

export interface Charted {
  choice: EventChoice;
  field: string;
  /** What gives each line its name. */
  by: string;
  /** The events' own times are far from their arrival. */
  isOld: boolean;
}

export function subscriptionOf(
  { choice: { topic, source, when }, field, by, isOld }: Charted,
  { side, limit, lasts }: Threshold,
): Element {
  const tests = [source && `$source = ${printLiteral(source)}`, when && (source ? `(${when})` : when)].filter(Boolean);
  const isOneLine = by === "'all'" || (by === '$topic' && !/[+#]/.test(topic));
  const event = element('event', { topic, ...(tests.length && { when: tests.join(' AND ') }) });
  const state = element(
    'state',
    { when: `${field} ${side === 'above' ? '>' : '<'} ${printLiteral(limit)}`, ...(lasts && { for: lasts }) },
    [event],
  );
  return element('subscription', { ...(!isOneLine && { by }), ...(isOld && { clock: 'event' }) }, [state]);
}

const middleOf = (numbers: number[]): number => numbers.toSorted((a, b) => a - b)[numbers.length >> 1]!;

/** Near the top of what is drawn. */
export function firstThreshold(points: Point[]): Threshold {
  const values = points.map(({ value }) => value).sort((a, b) => a - b);
  return {
    side: 'above',
    limit: roundTowards(values[Math.floor(0.95 * (values.length - 1))]!, middleOf(values) - Number.EPSILON),
    lasts: undefined,
  };
}

/** In milliseconds: the longest that any line stays beyond. */
function longestStay(points: Point[], isBeyond: (point: Point) => boolean): number {
  const since = new Map<string, number>();
  let longest = 0;
  for (const point of points.toSorted((a, b) => a.time - b.time)) {
    const { line, time } = point;
    longest = Math.max(longest, time - (since.get(line) ?? time));
    if (!isBeyond(point)) since.delete(line);
    else if (!since.has(line)) since.set(line, time);
  }
  return longest;
}

const DURATIONS = [1, 5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400].map(
  (seconds) => seconds * 1000,
);

/** One that is crossed between these times, and as seldom as can be at others. Undefined if they have no value, or all. */
export function thresholdFor(points: Point[], from: number, to: number): Threshold | undefined {
  const isInside = ({ time }: Point): boolean => time >= from && time <= to;
  const [inside, outside] = [points.filter(isInside), points.filter((point) => !isInside(point))];
  if (!inside.length || !outside.length) return undefined;
  const usual = middleOf(outside.map(({ value }) => value));
  /** How far it goes from the usual, on the side of that sign. */
  const reach = (some: Point[], sign: number): number =>
    some.reduce(
      (most, { value, min = value, max = value }) => Math.max(most, sign * ((sign > 0 ? max : min) - usual)),
      0,
    );
  const standsOut = (sign: number): number =>
    reach(inside, sign) ** 2 / (reach(outside, sign) + reach(inside, sign) || 1);
  const sign = standsOut(1) >= standsOut(-1) ? 1 : -1;
  const [peak, rival] = [reach(inside, sign), reach(outside, sign)];
  const side = sign > 0 ? 'above' : 'below';
  const limitAt = (far: number, near: number): number => roundTowards(usual + sign * far, usual + sign * near);
  if (rival < peak) return { side, limit: limitAt((peak + rival) / 2, rival), lasts: undefined };
  // Other times go as far, so only how long it lasts can tell it from them.
  const limit = limitAt(peak / 2, peak / 4);
  const isBeyond = ({ value }: Point): boolean => sign * (value - limit) > 0;
  const [own, other] = [true, false].map((within) =>
    longestStay(points, (point) => isInside(point) === within && isBeyond(point)),
  );
  const lasts = DURATIONS.find((each) => each > other! && each < own!);
  return lasts
    ? { side, limit, lasts: formatDuration(lasts) }
    : { side, limit: limitAt(0.9 * peak, 0.8 * peak), lasts: undefined };
}
