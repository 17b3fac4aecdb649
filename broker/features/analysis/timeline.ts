/** Thins a backtest's events and matches to what a chart can show. */
import type { CompiledPattern } from '../../../engine/detection/compile.ts';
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
import type { Timeline } from './api/index.ts';
import type { Effort } from './effort.ts';
import type { Past } from './past.ts';
import { sampleFields, spreadOver } from './samples.ts';

const SLOTS = 800;
const MAX_SERIES = 6;
/** With more keys than this, lines for a few of them would say nothing. */
const MANY_KEYS = 30;
const NO_MEASURE = /^(?:id|time|timestamp|date|datetime)$/i;

type Point = [time: number, value: number];

/** Cuts a stretch of time into slots. Of the points in one it keeps their count, or the lowest and the highest. */
export class Slots {
  private readonly slots = new Map<number, Point[]>();

  constructor(private readonly span: { from: number; to: number }) {}

  get points(): Point[] {
    return [...new Set([...this.slots.values()].flat())].sort((a, b) => a[0] - b[0]);
  }

  count(time: number): void {
    this.slotAt([time, 0])[0]![1]++;
  }

  measure(point: Point): void {
    const slot = this.slotAt(point);
    if (point[1] < slot[0]![1]) slot[0] = point;
    if (point[1] > slot[1]![1]) slot[1] = point;
  }

  private slotAt(first: Point): Point[] {
    const { from, to } = this.span;
    const along = (first[0] - from) / (to - from || 1);
    // Deadlines may give matches long after the last event. Slots widen there, so that their number stays bounded.
    const index = Math.floor(SLOTS * (along > 1 ? 1 + Math.log(along) / 4 : along));
    return this.slots.get(index) ?? this.slots.set(index, [first, first]).get(index)!;
  }
}

export const timeOn = ({ clock }: Past, event: TocsinEvent): number => (clock === 'event' ? event.time : event.arrival);

/** From the first event to the last, on the backtest's clock. */
export function spanOf(past: Past): { from: number; to: number } {
  if (!past.events.length) return { from: past.from, to: past.to };
  const pick = (better: typeof Math.min): number =>
    past.events.reduce((best, event) => better(best, timeOn(past, event)), timeOn(past, past.events[0]!));
  return { from: pick(Math.min), to: pick(Math.max) };
}

async function count(past: Past, filters: string[], effort: Effort): Promise<Timeline['series']> {
  const span = spanOf(past);
  const lanes = filters.slice(0, MAX_SERIES).map((name) => ({ name, slots: new Slots(span) }));
  await effort.each(past.events, (event) => {
    for (const { name, slots } of lanes) if (topicMatches(name, event.topic)) slots.count(timeOn(past, event));
  });
  return lanes.map(({ name, slots }) => ({ name, points: slots.points, joined: false }));
}

async function measure(
  past: Past,
  { leaves }: CompiledPattern,
  field: string,
  effort: Effort,
): Promise<Timeline['series']> {
  const span = spanOf(past);
  const read = compileExpression(parseExpression(field), {});
  const [all, others] = [new Slots(span), new Slots(span)];
  const byKey = new Map<string, Slots>();
  await effort.each(past.events, (event) => {
    const value = asNumber(read(event));
    if (value === undefined) return;
    const key = leaves.find(({ source }) => topicMatches(source.topic, event.topic))?.keyOf?.(event) ?? event.topic;
    if (!byKey.has(key) && byKey.size <= MANY_KEYS)
      byKey.set(key, byKey.size < MAX_SERIES - 1 ? new Slots(span) : others);
    for (const slots of [all, byKey.get(key)]) slots?.measure([timeOn(past, event), Number(value)]);
  });
  if (byKey.size > MANY_KEYS) return [{ name: 'all keys', points: all.points, joined: false }];
  return [...byKey].slice(0, MAX_SERIES).map(([key, slots]) => ({
    name: slots === others ? 'others' : key,
    points: slots.points,
    joined: slots !== others,
  }));
}

/** A field's values for each key, or without one the events of each topic. By default, a field that the pattern tests. */
export async function seriesOf(
  past: Past,
  { subscription, detection }: Run,
  wanted: string | undefined,
  effort: Effort,
): Promise<Pick<Timeline, 'plot' | 'plottable' | 'series'>> {
  const fields = await sampleFields(spreadOver(past.events), effort);
  const plottable = fields.filter(({ name, spread }) => spread && !NO_MEASURE.test(name)).map(({ name }) => name);
  const filters = topicsReadBy(subscription);
  const { numeric, all } = fieldsRead([{ ...subscription, notify: [] }]);
  const keys = subscription.nodes
    .flatMap((node) => (node.kind === 'event' && node.by !== '*' ? node.by : []))
    .map(printExpression);
  const tested = (filters.length > 1 ? [] : [...numeric, ...all.filter((name) => !keys.includes(name))]).map(printName);
  const isWithin = (name: string, outer: string): boolean =>
    `${name}.`.toLowerCase().startsWith(`${outer}.`.toLowerCase());
  const usual = tested.flatMap((outer) => plottable.filter((name) => isWithin(name, outer)))[0];
  const plot = wanted === '' || plottable.includes(wanted!) ? wanted! : (usual ?? '');

  return {
    plot,
    plottable,
    series: await (plot ? measure(past, detection.pattern, plot, effort) : count(past, filters, effort)),
  };
}
