import type { HotSpot } from '../../../sdk/internal.ts';
import { sum } from '../sum.ts';

/** One event in so many is looked at. */
const SAMPLING = 16;
const MAX_NAMES = 10_000;
const MOST_TOLD = 10;
/** What has this part of the cluster's events, and at least so many a second, is hot. */
const [HOT_SHARE, HOT_RATE] = [0.2, 100];

type Spot = Omit<HotSpot, 'rate'>;

const nameOf = ({ partition, kind, name }: Spot): string => `${partition} ${kind} ${name}`;

/** Finds the keys and topics that send the most of this node's events to one partition. */
export class Heat {
  /** Of the last whole period. */
  hottest: HotSpot[] = [];
  private readonly counts = new Map<string, Spot & { count: number }>();
  private began = performance.now();

  static isSampled(): boolean {
    return Math.random() * SAMPLING < 1;
  }

  note(spot: Spot): void {
    const known = this.counts.get(nameOf(spot));
    if (known) known.count++;
    else if (this.counts.size < MAX_NAMES) this.counts.set(nameOf(spot), { ...spot, count: 1 });
  }

  endPeriod(): void {
    const seconds = (performance.now() - this.began) / 1000;
    this.hottest = [...this.counts.values()]
      .sort((a, b) => b.count - a.count)
      .slice(0, MOST_TOLD)
      .map(({ count, ...spot }) => ({ ...spot, rate: Math.round((count * SAMPLING) / seconds) }));
    this.counts.clear();
    this.began = performance.now();
  }
}

/** Of what all the nodes have found, the spots that more nodes would not relieve. Hottest first. */
export function hotAmong(spots: HotSpot[], published: number): HotSpot[] {
  return [...new Map(spots.map((spot) => [nameOf(spot), spot]))]
    .map(([name, spot]) => ({ ...spot, rate: sum(spots.flatMap((each) => (nameOf(each) === name ? each.rate : []))) }))
    .filter(({ rate }) => rate >= Math.max(HOT_RATE, HOT_SHARE * published))
    .sort((a, b) => b.rate - a.rate);
}
