import {
  formatDuration,
  formatTime,
  parseDuration,
  type SkippedEvents,
  type SubscriptionCounters,
  type TocsinEvent,
} from '../contracts/index.ts';

/** For each kind. Past it, the source that was quiet longest gives way. */
const MAX_SOURCES = 20;
/** In milliseconds. Putting a cause into words can cost far more than the test did, so it is not done at each event. */
const CAUSE_AGE = 1000;

/** Rounded up to whole seconds, or past an hour to minutes, as someone would write it. */
function roundUp(duration: number): number {
  const unit = duration > 3_600_000 ? 60_000 : 1000;
  return Math.ceil(duration / unit) * unit;
}

interface Tally {
  entry: SkippedEvents;
  arrival: number;
  sequence: number;
}

/** The events that one subscription could not use, tallied so that its owner can find their sources and mend them. */
export class Skipped {
  /** Undefined while there are none, as for most subscriptions. */
  private tallies: Map<SkippedEvents['kind'], Map<string, Tally>> | undefined;

  /** @param isOurs False for an event that another partition answers for. */
  constructor(
    private readonly counters: SubscriptionCounters,
    private readonly isOurs: (event: TocsinEvent) => boolean,
  ) {}

  late(event: TocsinEvent, by: number, lateness: number): void {
    this.counters.late++;
    const needed = roundUp(lateness + by);
    const entry = this.add('late', event, () => 'it came after the event clock had passed its time');
    if (needed > parseDuration(entry.lateness ?? '0s')) entry.lateness = formatDuration(needed);
  }

  /** An event that several conditions give up on counts once. */
  untested(event: TocsinEvent, cause: string): void {
    if (this.tallies?.get('untested')?.get(event.source)?.sequence === event.sequence || !this.isOurs(event)) return;
    this.counters.untested++;
    this.add('untested', event, () => cause);
  }

  unknown(event: TocsinEvent, cause: () => string): void {
    this.add('unknown', event, cause);
  }

  list(): SkippedEvents[] {
    return [...(this.tallies?.values() ?? [])].flatMap((bySource) =>
      [...bySource.values()].map(({ entry }) => ({ ...entry })),
    );
  }

  load(entries: readonly SkippedEvents[]): void {
    for (const entry of entries)
      this.ofKind(entry.kind).set(entry.source, { entry: { ...entry }, arrival: Date.parse(entry.time), sequence: -1 });
  }

  private ofKind(kind: SkippedEvents['kind']): Map<string, Tally> {
    const tallies = (this.tallies ??= new Map<SkippedEvents['kind'], Map<string, Tally>>());
    return tallies.get(kind) ?? tallies.set(kind, new Map()).get(kind)!;
  }

  private add(kind: SkippedEvents['kind'], event: TocsinEvent, cause: () => string): SkippedEvents {
    const { source, topic, arrival, sequence } = event;
    const bySource = this.ofKind(kind);
    let tally = bySource.get(source);
    if (!tally || arrival - tally.arrival >= CAUSE_AGE) {
      const example = { cause: cause(), topic, event: event.ownId, time: formatTime(arrival) };
      tally = { entry: { kind, source, count: 0, ...tally?.entry, ...example }, arrival, sequence };
      bySource.delete(source);
      bySource.set(source, tally);
      if (bySource.size > MAX_SOURCES) bySource.delete(bySource.keys().next().value!);
    }
    tally.sequence = sequence;
    tally.entry.count++;
    return tally.entry;
  }
}

/** What several partitions have tallied of one subscription. All of them have the same event clock. */
export function joinSkipped(lists: readonly (readonly SkippedEvents[])[]): SkippedEvents[] {
  const joined = new Map<string, SkippedEvents>();
  for (const entry of lists.flat().sort((a, b) => a.time.localeCompare(b.time))) {
    const name = `${entry.kind} ${entry.source}`;
    const before = joined.get(name)?.count ?? 0;
    joined.set(name, {
      ...entry,
      count: entry.kind === 'late' ? Math.max(before, entry.count) : before + entry.count,
    });
  }
  return [...joined.values()];
}
