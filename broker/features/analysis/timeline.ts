/** Thins a backtest's events and matches to what a chart can show. */
import { topicsReadBy } from '../../../engine/detection/graph.ts';
import type { Run } from '../../../engine/detection/run.ts';
import { fieldsRead } from '../../../formats/files/index.ts';
import {
  asNumber,
  compileExpression,
  parseExpression,
  printExpression,
  printName,
  topicMatches,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import type { FieldSamples, Timeline } from './api/index.ts';
import type { Past } from './past.ts';

const SLOTS = 800;
const MAX_SERIES = 6;
/** With more keys than this, lines for a few of them would say nothing. */
const MANY_KEYS = 30;
const NO_MEASURE = /^(?:id|time|timestamp|date|datetime)$/i;

type Point = [time: number, value: number];

/** Cuts time into slots, which double in width whenever there are too many. Each has its count, or its lowest and highest point. */
class Slots {
  private slots = new Map<number, Point[]>();
  private width = 1;

  get points(): Point[] {
    const points = [...new Set([...this.slots.values()].flat())];
    return points.map((point): Point => [...point]).sort((a, b) => a[0] - b[0]);
  }

  constructor(private readonly counts: boolean) {}

  add(point: Point): void {
    this.put(point);
    while (this.slots.size > SLOTS) {
      const { points } = this;
      [this.slots, this.width] = [new Map<number, Point[]>(), 2 * this.width];
      for (const each of points) this.put(each);
    }
  }

  private put(point: Point): void {
    const index = Math.floor(point[0] / this.width);
    const slot = this.slots.get(index);
    if (!slot) this.slots.set(index, [point, point]);
    else if (this.counts) slot[0]![1] += point[1];
    else if (point[1] < slot[0]![1]) slot[0] = point;
    else if (point[1] > slot[1]![1]) slot[1] = point;
  }
}

export const timeOn = ({ clock }: Past, event: TocsinEvent): number => (clock === 'event' ? event.time : event.arrival);

interface Drawing {
  see(event: TocsinEvent, time: number): void;
  series(): Timeline['series'];
}

function counting(filters: string[]): Drawing {
  const lanes = filters.slice(0, MAX_SERIES).map((name) => ({ name, slots: new Slots(true) }));
  return {
    see({ topic }, time) {
      for (const { name, slots } of lanes) if (topicMatches(name, topic)) slots.add([time, 1]);
    },
    series: () => lanes.map(({ name, slots }) => ({ name, points: slots.points, joined: false })),
  };
}

function measuring({ detection: { pattern } }: Run, field: string): Drawing {
  const read = compileExpression(parseExpression(field), {});
  const [all, others] = [new Slots(false), new Slots(false)];
  const byKey = new Map<string, Slots>();
  return {
    see(event, time) {
      const value = asNumber(read(event));
      if (value === undefined) return;
      const leaf = pattern.leaves.find(({ source }) => topicMatches(source.topic, event.topic));
      const key = leaf?.keyOf?.(event) ?? event.topic;
      if (!byKey.has(key) && byKey.size <= MANY_KEYS)
        byKey.set(key, byKey.size < MAX_SERIES - 1 ? new Slots(false) : others);
      for (const slots of [all, byKey.get(key)]) slots?.add([time, Number(value)]);
    },
    series() {
      if (byKey.size > MANY_KEYS) return [{ name: 'all keys', points: all.points, joined: false }];
      return [...byKey].slice(0, MAX_SERIES).map(([key, slots]) => ({
        name: slots === others ? 'others' : key,
        points: slots.points,
        joined: slots !== others,
      }));
    },
  };
}

/** A field that the pattern tests. */
function usualPlot({ subscription }: Run, plottable: string[]): string | undefined {
  const filters = topicsReadBy(subscription);
  const { numeric, all } = fieldsRead([{ ...subscription, notify: [] }]);
  const keys = subscription.nodes
    .flatMap((node) => (node.kind === 'event' && node.by !== '*' ? node.by : []))
    .map(printExpression);
  const tested = (filters.length > 1 ? [] : [...numeric, ...all.filter((name) => !keys.includes(name))]).map(printName);
  const isWithin = (name: string, outer: string): boolean =>
    `${name}.`.toLowerCase().startsWith(`${outer}.`.toLowerCase());
  return tested.flatMap((outer) => plottable.filter((name) => isWithin(name, outer)))[0];
}

/** Draws a field's values for each key, or without one the events of each topic, as the events go by. */
export class Plotter {
  private readonly plot: string;
  private readonly plottable: string[];
  private readonly drawing: Drawing;
  private readonly marks = new Slots(true);
  private first = Infinity;
  private last = -Infinity;

  constructor(
    private readonly past: Past,
    run: Run,
    fields: FieldSamples[],
    wanted: string | undefined,
  ) {
    this.plottable = fields.filter(({ name, spread }) => spread && !NO_MEASURE.test(name)).map(({ name }) => name);
    this.plot = wanted === '' || this.plottable.includes(wanted!) ? wanted! : (usualPlot(run, this.plottable) ?? '');
    this.drawing = this.plot ? measuring(run, this.plot) : counting(topicsReadBy(run.subscription));
  }

  /** From the first event or match to the last, on the backtest's clock. */
  get timeline(): Timeline {
    const { plot, plottable, first, last } = this;
    const { from, to } = first <= last ? { from: first, to: last } : this.past;
    return { from, to, plot, plottable, series: this.drawing.series(), matches: this.marks.points };
  }

  see(event: TocsinEvent): void {
    this.drawing.see(event, this.cover(timeOn(this.past, event)));
  }

  mark(time: number): void {
    this.marks.add([this.cover(time), 1]);
  }

  private cover(time: number): number {
    this.first = Math.min(this.first, time);
    this.last = Math.max(this.last, time);
    return time;
  }
}
