import {
  compileExpression,
  readTime,
  type Expression,
  type Subscription,
  type TocsinEvent,
} from '../contracts/index.ts';

const HALF_AN_HOUR = 1_800_000;
const STRAGGLING = 300_000;
const OWN_FIELD: Expression = { kind: 'field', path: ['time'] };

/** Undefined if the event's field is no time. `newest` is the latest of the times before it. */
export type Timing = (event: TocsinEvent, newest: number) => number | undefined;

/** Reads an event's time as `time` and `zone` say. Undefined for a subscription that leaves it its own. */
export function timingOf({ clock, time, zone, lateness }: Subscription): Timing | undefined {
  if (clock !== 'event' || (!time && zone === undefined)) return undefined;
  const read = compileExpression(time ?? OWN_FIELD);
  return (event, newest) => {
    const value = read(event);
    if (value === null && !time) return event.ownTime;
    // In the hour that comes twice, a live event is the one near its arrival, and an old one follows those before it.
    return readTime(value, zone, (first, second) => {
      const isLive = event.arrival >= first - HALF_AN_HOUR && event.arrival < second + HALF_AN_HOUR;
      const isFirst = isLive
        ? event.arrival < (first + second) / 2
        : first >= newest - Math.min(HALF_AN_HOUR, lateness + STRAGGLING);
      return isFirst ? first : second;
    });
  };
}
