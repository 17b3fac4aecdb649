/** Where clocks go back, an hour comes twice. The records around a time tell which of the two it is. */
import { isRecord, readNumber, type Data } from '../../engine/contracts/index.ts';

const MINUTE = 60_000;
/** Of one such hour. More are decided in several lots. */
const MAX_HELD = 200_000;

interface Timed {
  time?: number;
  data: Data;
}

/** What tells one sensor's records from another's: all the text that is neither a number nor a time. */
function seriesOf({ data }: Timed): string {
  const isLabel = (value: Data): boolean =>
    typeof value === 'string' && readNumber(value) === undefined && !/\d:\d\d/.test(value);
  return JSON.stringify(Object.values(isRecord(data) ? data : {}).filter(isLabel));
}

function groupBy<Item>(items: Item[], keyOf: (item: Item) => unknown): Item[][] {
  const groups = new Map<unknown, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()];
}

/** Of records that share a time and are oldest first, those of the second round. */
function secondRound(group: Timed[], usual: number): Timed[] {
  const series = groupBy(group, seriesOf);
  if (series.some(({ length }) => length % 2)) return group.slice(usual);
  return series.flatMap((records) => records.slice(records.length / 2));
}

/** Holds back the events of that hour, which come with the earlier of their two times, until it has seen them all. */
export class RepeatedHour<Event extends Timed> {
  private held: Event[] = [];
  private length = 0;
  /** The last time outside the hour, and how many records shared it. */
  private before = NaN;
  private sharing = 0;

  /** @param repeat How much later the event's time comes again, or 0. */
  add(event: Event, repeat: number, to: Event[]): void {
    const { held } = this;
    const time = event.time ?? NaN;
    if (held.length && (!repeat || held.length >= MAX_HELD || Math.abs(time - held[0]!.time!) > repeat))
      this.release(to, time);
    if (repeat) {
      this.length = repeat;
      this.held.push(event);
      return;
    }
    this.sharing = time === this.before ? this.sharing + 1 : 1;
    this.before = time;
    to.push(event);
  }

  release(to: Event[], after = NaN): void {
    const { held } = this;
    if (!held.length) return;
    const isFalling = this.isFalling(after);
    for (const event of this.later(isFalling ? held.toReversed() : held)) event.time! += this.length;
    for (const event of held) to.push(event);
    this.held = [];
  }

  /** By the nearer neighbour, since the other may belong to the next sensor's part of the file. */
  private isFalling(after: number): boolean {
    const { held } = this;
    const start = held[0]!.time!;
    const [step] = [start - this.before, after - start].filter(Boolean).sort((a, b) => Math.abs(a) - Math.abs(b));
    if (step !== undefined) return step < 0;
    return held.reduce((sum, { time }, index) => sum + Math.sign(time! - (held[index - 1]?.time ?? time!)), 0) < -1;
  }

  private later(events: Timed[]): Timed[] {
    // Records are often a few seconds out of order, so only the longest step back is the clock's.
    let turn = { index: 0, step: MINUTE - 1 };
    for (let index = 1; index < events.length; index++) {
      const step = events[index - 1]!.time! - events[index]!.time!;
      if (step > turn.step) turn = { index, step };
    }
    if (turn.index) return events.slice(turn.index);
    // Hourly readings never step back, nor do sorted ones. Their times are then shared by more records than is usual.
    const groups = groupBy(events, ({ time }) => time);
    const usual = this.sharing || groupBy(groups[0]!, seriesOf).length;
    const doubled = groups.filter((group) => group.length > usual && group[0]!.time! % MINUTE === 0);
    return doubled.length * 2 > groups.length ? doubled.flatMap((group) => secondRound(group, usual)) : [];
  }
}
