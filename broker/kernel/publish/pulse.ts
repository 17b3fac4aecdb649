import type { Labelled, TocsinEvent } from '../../../sdk/internal.ts';

const KEPT_BEATS = 600;
/** Each subscription keeps only a few, so that a busy one does not hide the rest. */
const [KEPT_SUBSCRIPTIONS, KEPT_OF_EACH] = [20, 3];

/** Events and matches a second. */
class Rates {
  readonly series = { times: [] as number[], events: [] as number[], matches: [] as number[] };

  /** The counts are of what came in `span`. */
  add(time: number, span: number, events: number, matches: number): void {
    const { series } = this;
    const perSecond = (count: number): number => Math.round((count * 10_000) / span) / 10;
    series.times.push(time);
    series.events.push(perSecond(events));
    series.matches.push(perSecond(matches));
    if (series.times.length > KEPT_BEATS) for (const list of Object.values(series)) list.shift();
  }
}

interface Viewer {
  maySeeMatch(match: Labelled): boolean;
  maySee(flow: Labelled): boolean;
}

/** The broker's recent past at a glance, so that a console that has just opened has something to draw. */
export class Pulse {
  matches = 0;
  private readonly rates = new Rates();
  /** For each who may not read all topics: their own rates, from when they first asked until they stop asking. */
  private readonly narrowed = new Map<Viewer, { rates: Rates; idleBeats: number }>();
  /** By source. It is cut back only when it has doubled, which spares each match the work of keeping it in order. */
  private kept = new Map<string, TocsinEvent[]>();
  private last: { time: number; events: number; matches: number } | undefined;

  matched(match: TocsinEvent): void {
    this.matches++;
    this.keep(match);
  }

  keep(match: TocsinEvent): void {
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

  /** Without a viewer, of all topics. */
  ratesFor(viewer?: Viewer): Rates['series'] {
    if (!viewer) return this.rates.series;
    const rates = this.narrowed.get(viewer)?.rates ?? new Rates();
    this.narrowed.set(viewer, { rates, idleBeats: 0 });
    return rates.series;
  }

  /** `events` is the count of all so far, and `flows` are those that have had any since the last beat. */
  beat(time: number, events: number, flows: readonly (Labelled & { news: number; holdsMatches: boolean })[]): void {
    const { last, matches } = this;
    if (last && time <= last.time) return;
    this.last = { time, events, matches };
    if (!last) return;
    this.rates.add(time, time - last.time, events - last.events, matches - last.matches);
    for (const [viewer, own] of this.narrowed) {
      const seen = flows.filter((flow) => viewer.maySee(flow));
      const total = (some: typeof flows): number => some.reduce((sum, { news }) => sum + news, 0);
      own.rates.add(
        time,
        time - last.time,
        total(seen),
        total(flows.filter((flow) => flow.holdsMatches && viewer.maySeeMatch(flow))),
      );
      if (++own.idleBeats > KEPT_BEATS) this.narrowed.delete(viewer);
    }
  }

  /** The subscriptions that matched last. */
  private latest(): [string, TocsinEvent[]][] {
    return [...this.kept].sort(([, a], [, b]) => b.at(-1)!.sequence - a.at(-1)!.sequence).slice(0, KEPT_SUBSCRIPTIONS);
  }
}
