import { calendarOf, type CalendarUnit, type RuleSetup, type Samples } from '../../../sdk/internal.ts';

type Period = number | CalendarUnit;

/** How far back a window reaches. */
export interface Reach {
  /** The rows that are in it at this time, with any event of that very time. */
  at(samples: Samples, now: number): Samples;
  /** Those that a test at an interval reads, which comes before any event of its time. */
  before(samples: Samples, now: number): Samples;
  /** When an event of this time leaves. */
  leaves(time: number): number;
  isFull(samples: Samples): boolean;
}

const zoneOf = ({ settings, zone }: RuleSetup): string => (settings.zone as string | undefined) ?? zone;

export function reachOf(setup: RuleSetup): Reach {
  const { over, last } = setup.settings as { over: Period; last?: number };
  if (last !== undefined) {
    const newest = (samples: Samples): Samples => samples.newest(last);
    return { at: newest, before: newest, leaves: () => Infinity, isFull: ({ length }) => length === last };
  }
  // Times are whole milliseconds.
  const period = typeof over === 'string' && calendarOf(over, zoneOf(setup));
  const start = period ? (now: number) => period(now).start : (now: number) => now - (over as number) + 1;
  return {
    at: (samples, now) => samples.since(start(now)),
    before: (samples, now) => samples.since(start(now - 1)),
    leaves: period ? (time) => period(time).end : (time) => time + (over as number),
    isFull: () => true,
  };
}

/** Gives the time of the first test after a time. */
export function testsOf(setup: RuleSetup): (time: number) => number {
  const every = setup.settings.every as Period;
  if (typeof every === 'number') return (time) => (Math.floor(time / every) + 1) * every;
  const period = calendarOf(every, zoneOf(setup));
  return (time) => period(time).end;
}
