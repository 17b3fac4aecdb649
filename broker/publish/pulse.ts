import type { TocsinEvent } from '../sdk/index.ts';

const KEPT_BEATS = 600;
const KEPT_MATCHES = 30;

/** The broker's recent past at a glance, so that a console that has just opened has something to draw. */
export class Pulse {
  matches = 0;
  readonly rates = { times: [] as number[], events: [] as number[], matches: [] as number[] };
  /** Oldest first. */
  recent: TocsinEvent[] = [];
  private last: { time: number; events: number; matches: number } | undefined;

  matched(match: TocsinEvent): void {
    this.matches++;
    if (this.recent.push(match) > KEPT_MATCHES) this.recent.shift();
  }

  /** `events` is the count of all so far. */
  beat(time: number, events: number): void {
    const { last, rates, matches } = this;
    if (last && time <= last.time) return;
    this.last = { time, events, matches };
    if (!last) return;
    const perSecond = (count: number): number => Math.round((count * 10_000) / (time - last.time)) / 10;
    rates.times.push(time);
    rates.events.push(perSecond(events - last.events));
    rates.matches.push(perSecond(matches - last.matches));
    if (rates.times.length > KEPT_BEATS) for (const list of Object.values(rates)) list.shift();
  }
}
