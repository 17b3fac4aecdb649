/** A field's values over a range of time, summed up in buckets. */
import { lacksIn, type Input, type Output } from '../../sdk/api/index.ts';
import { parseDuration } from '../../engine/language/index.ts';
import { isoOf } from '../ui/range.ts';

const MOST_BUCKETS = 400;
export const MAX_LINES = 100;
const WIDTHS = '1ms 10ms 100ms 1s 5s 15s 30s 1m 2m 5m 10m 15m 30m 1h 2h 3h 6h 12h 1d 2d 7d 30d 365d'.split(' ');

type Answer = Output<'events.series'>;
export type Point = Answer['points'][number];
type Ask = (input: Pick<Input<'events.series'>, 'from' | 'to' | 'before' | 'every' | 'seconds'>) => Promise<Answer>;

/** A round width, in milliseconds. */
export const widthFor = (span: number): number =>
  WIDTHS.map(parseDuration).find((width) => span / width <= MOST_BUCKETS) ?? Math.ceil(span / MOST_BUCKETS);

/** Two of the same time and line become one. */
export function merged(...lists: Point[][]): Point[] {
  const all = new Map<string, Point>();
  for (const point of lists.flat()) {
    const key = `${point.time} ${point.line}`;
    const old = all.get(key);
    const count = (old?.count ?? 0) + point.count!;
    const value = old && (old.value * old.count! + point.value * point.count!) / count;
    all.set(
      key,
      old
        ? { ...old, count, value: value!, min: Math.min(old.min!, point.min!), max: Math.max(old.max!, point.max!) }
        : point,
    );
  }
  return [...all.values()];
}

export interface Part {
  points: Point[];
  notes: string[];
  /** All from this time on has been read, up to this sequence number. */
  reached: number;
  newest: number;
}

/**
 * Reads a range from its end back. An answer that stopped early is of no use, since events need not have come in the order
 * of their times. So a part that is too much for one is asked for again in smaller ones.
 */
export async function* bucketParts(ask: Ask, from: number, to: number, width: number): AsyncGenerator<Part> {
  let newest: number | undefined;
  for (let end = to, count = Math.ceil((to - from) / width) + 1; end > from;) {
    const start = Math.max(from, (Math.ceil(end / width) - count) * width);
    const before = newest === undefined ? undefined : newest + 1;
    const seconds = count === 1 ? 60 : end === to ? 0.3 : 3;
    const answer = await ask({ from: isoOf(start), to: isoOf(end), before, every: `${width}ms`, seconds });
    newest ??= answer.newest;
    if (answer.more && count > 1) {
      count = Math.ceil(count / 4);
      continue;
    }
    if (!answer.points.length) count *= 4;
    const notes = [...lacksIn(answer), ...(answer.more ? ['A bucket holds too much to draw. Narrow the range.'] : [])];
    yield { points: answer.points, notes, reached: (end = start), newest };
  }
}
