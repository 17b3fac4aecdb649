import { formatTime, percentileOf } from '../../../../sdk/internal.ts';
import type { AlarmReport } from '../api/index.ts';
import type { AlarmLogRow } from './alarm-log.ts';
import { isActive, type Alarm } from './alarm.ts';

const [MINUTE, PERIOD, DAY] = [60_000, 600_000, 86_400_000];
const FLOOD = { over: 10, under: 5 };
const [WORST, MOST_NAMED] = [10, 100];

interface Tally {
  readonly row: AlarmLogRow;
  count: number;
  /** When it was raised the last three times. */
  times: number[];
  chatters: boolean;
  /** When it was first raised since it was last acknowledged. */
  waitsSince: number | undefined;
}

type ReportPart = Pick<AlarmReport, 'worst' | 'chattering' | 'stale'> & Record<'counts' | 'waits', number[]>;

/** Sums up the alarms' log, which it is given in order. */
export class Report {
  private readonly counts: number[];
  private readonly start: number;
  private readonly tallies = new Map<string, Tally>();
  private readonly waits: number[] = [];

  constructor(
    private readonly from: number,
    private readonly to: number,
  ) {
    this.start = Math.floor(from / PERIOD) * PERIOD;
    this.counts = Array<number>(Math.floor((to - this.start) / PERIOD) + 1).fill(0);
  }

  add(row: AlarmLogRow): void {
    const { alarm, time, what } = row;
    const known = this.tallies.get(alarm);
    if (what === 'acknowledged' && known?.waitsSince !== undefined) {
      this.waits.push(Math.max(0, time - known.waitsSince));
      known.waitsSince = undefined;
    }
    if (what !== 'raised') return;
    this.counts[Math.floor((time - this.start) / PERIOD)]!++;
    const times = [...(known?.times.slice(-2) ?? []), time];
    this.tallies.set(alarm, {
      ...{ row, times, count: (known?.count ?? 0) + 1, waitsSince: known?.waitsSince ?? time },
      chatters: (known?.chatters ?? false) || (times.length === 3 && time - times[0]! <= MINUTE),
    });
  }

  /** What one desk has to say. */
  part(listed: Alarm[], now: number): ReportPart {
    const often = [...this.tallies.values()].sort((a, b) => b.count - a.count);
    const name = ({ row, count }: Tally): AlarmReport['worst'][number] => ({
      ...{ id: row.alarm, subscription: row.subscription, title: row.note, count },
      key: JSON.parse(row.key) as string | null,
    });
    const stale = listed
      .filter((alarm) => isActive(alarm) && now - alarm.since > DAY)
      .sort((a, b) => a.since - b.since);
    return {
      ...{ counts: this.counts, waits: this.waits, worst: often.slice(0, WORST).map(name) },
      chattering: often
        .filter(({ chatters }) => chatters)
        .slice(0, MOST_NAMED)
        .map(name),
      stale: stale
        .slice(0, MOST_NAMED)
        .map(({ id, subscription, key, title, since }) => ({ id, subscription, key, title, since: formatTime(since) })),
    };
  }

  /** For one that was given no rows itself. */
  of(parts: ReportPart[]): AlarmReport {
    const { counts } = this;
    for (const part of parts) part.counts.forEach((count, at) => (counts[at]! += count));
    const waits = parts.flatMap((part) => part.waits).sort((a, b) => a - b);
    const [median, p90, longest] = [50, 90, 100].map((rank) => (waits.length ? percentileOf(waits, rank)! : undefined));
    const oftenest = (list: 'worst' | 'chattering', most: number): AlarmReport['worst'] =>
      parts
        .flatMap((part) => part[list])
        .sort((a, b) => b.count - a.count)
        .slice(0, most);
    return {
      ...{ from: formatTime(this.from), to: formatTime(this.to), raised: counts.reduce((a, b) => a + b, 0) },
      rate: counts.map((count, at) => ({ time: this.timeOf(at), count })),
      floods: this.floods(),
      worst: oftenest('worst', WORST),
      chattering: oftenest('chattering', MOST_NAMED),
      stale: parts
        .flatMap(({ stale }) => stale)
        .sort((a, b) => Date.parse(a.since) - Date.parse(b.since))
        .slice(0, MOST_NAMED),
      acknowledged: { count: waits.length, median, p90, longest },
    };
  }

  private timeOf(period: number): string {
    return formatTime(this.start + period * PERIOD);
  }

  private floods(): AlarmReport['floods'] {
    const floods: AlarmReport['floods'] = [];
    let open: AlarmReport['floods'][number] | undefined;
    for (const [at, count] of this.counts.entries()) {
      if (count < FLOOD.under) open = undefined;
      else if (!open && count > FLOOD.over) floods.push((open = { from: this.timeOf(at), to: '', count: 0 }));
      if (open) [open.to, open.count] = [this.timeOf(at + 1), open.count + count];
    }
    return floods;
  }
}
