import type { Output } from '../../../sdk/internal.ts';

type Point = Output<'events.series'>['points'][number];
type Bucket = Required<Point> & { sum: number };

/** A series, gathered from its newest value back, up to a number of points. */
export class Series {
  /** Older values were left out. */
  isFull = false;
  private readonly points: Point[] = [];
  private readonly buckets = new Map<string, Bucket>();
  /** The time of the value at which it stopped. */
  private oldest = -Infinity;

  /** @param every Milliseconds. With it, each point sums up a bucket. */
  constructor(
    private readonly limit: number,
    private readonly every: number | undefined,
  ) {}

  /** False once it has no room. */
  add(time: number, line: string, value: number): boolean {
    const { every, buckets, points } = this;
    const start = (this.oldest = every ? Math.floor(time / every) * every : time);
    const bucket = every ? buckets.get(`${start} ${line}`) : undefined;
    if (bucket) {
      bucket.count++;
      bucket.sum += value;
      [bucket.min, bucket.max] = [Math.min(bucket.min, value), Math.max(bucket.max, value)];
    } else if (points.length + buckets.size === this.limit) this.isFull = true;
    else if (!every) points.push({ time, value, line });
    else buckets.set(`${start} ${line}`, { time: start, line, value, sum: value, min: value, max: value, count: 1 });
    return !this.isFull;
  }

  /**
   * Oldest first.
   * @param isCut It has not had all its values. The buckets at which it stopped are then left out, since they would be wrong.
   * @param counts The value of a bucket is how many it has, and not their mean.
   */
  finish(isCut: boolean, counts: boolean): Point[] {
    if (!this.every) return this.points.reverse();
    return [...this.buckets.values()]
      .filter(({ time }) => !isCut || time > this.oldest)
      .map(({ time, line, count, sum, min, max }) =>
        counts ? { time, line, count, value: count } : { time, line, count, value: sum / count, min, max },
      )
      .sort((a, b) => a.time - b.time || (a.line < b.line ? -1 : 1));
  }
}
