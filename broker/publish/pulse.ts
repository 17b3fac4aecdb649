import type { TocsinEvent } from '../sdk/index.ts';

const KEPT_BEATS = 600;
/** Each subscription keeps only a few, so that a busy one does not hide the rest. */
const [KEPT_SUBSCRIPTIONS, KEPT_OF_EACH] = [20, 3];

/** The broker's recent past at a glance, so that a console that has just opened has something to draw. */
export class Pulse {
  matches = 0;
  readonly rates = { times: [] as number[], events: [] as number[], matches: [] as number[] };
  /** By source. It is cut back only when it has doubled, which spares each match the work of keeping it in order. */
  private kept = new Map<string, TocsinEvent[]>();
  private last: { time: number; events: number; matches: number } | undefined;

  matched(match: TocsinEvent): void {
    this.matches++;
    const { kept } = this;
    const own = kept.get(match.source);
    if (own) {
      if (own.push(match) > KEPT_OF_EACH) own.shift();
    } else if (kept.set(match.source, [match]).size > 2 * KEPT_SUBSCRIPTIONS) this.kept = new Map(this.latest());
  }

  /** Newest first. */
  get recent(): TocsinEvent[] {
    return this.latest()
      .flatMap(([, own]) => own)
      .sort((a, b) => b.sequence - a.sequence);
  }

  forget(unwanted: (topic: string) => boolean): void {
    for (const [source, own] of this.kept) if (own.some(({ topic }) => unwanted(topic))) this.kept.delete(source);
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

  /** The subscriptions that matched last. */
  private latest(): [string, TocsinEvent[]][] {
    return [...this.kept].sort(([, a], [, b]) => b.at(-1)!.sequence - a.at(-1)!.sequence).slice(0, KEPT_SUBSCRIPTIONS);
  }
}
