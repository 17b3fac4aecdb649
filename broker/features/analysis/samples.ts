import { observeFields } from '../../../engine/detection/observed-fields.ts';
import {
  compileExpression,
  parseExpression,
  toData,
  toText,
  type Data,
  type FieldInfo,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import type { FieldSamples } from './api/index.ts';
import type { Effort } from './effort.ts';

export const SAMPLE_SIZE = 500;
const MAX_FIELDS = 200;
const MAX_LISTS = 8;
const MAX_VALUES = 12;

/** Some items from all along a list. The stride wanders, since a fixed one would miss keys that take turns. */
export function spreadOver<Item>(items: readonly Item[]): readonly Item[] {
  if (items.length <= SAMPLE_SIZE) return items;
  const stride = items.length / SAMPLE_SIZE;
  return Array.from({ length: SAMPLE_SIZE }, (_, at) => items[Math.floor((at + ((at * Math.SQRT2) % 1)) * stride)]!);
}

function summarise(name: string, seen: FieldInfo[]): FieldSamples {
  const counts = new Map<string, { value: Data; count: number }>();
  for (const { sample: value } of seen) {
    const text = toText(value);
    if (value !== null) counts.set(text, { value, count: (counts.get(text)?.count ?? 0) + 1 });
  }
  const numbers = seen.flatMap(({ sample }) => (typeof sample === 'number' ? sample : [])).sort((a, b) => a - b);
  const isNumeric = numbers.length * 2 > seen.length;
  const rank = (share: number): number => numbers[Math.floor((numbers.length - 1) * share)]!;
  return {
    name,
    type: isNumeric ? 'number' : ((seen.find(({ type }) => type !== 'number') ?? seen[0])?.type ?? 'null'),
    count: seen.length,
    distinct: counts.size,
    values: [...counts.values()].sort((a, b) => b.count - a.count).slice(0, MAX_VALUES),
    spread: isNumeric ? { min: rank(0), median: rank(0.5), high: rank(0.95), max: rank(1) } : undefined,
  };
}

/** The fields of some events, with the values that they take. `known` stand in for fields that none of them has. */
async function sampleOwn(events: readonly TocsinEvent[], effort: Effort, known: FieldInfo[]): Promise<FieldSamples[]> {
  const seen = new Map<string, FieldInfo[]>();
  await effort.each(events, (event) => {
    const own = new Map<string, FieldInfo>();
    observeFields(event, own);
    for (const [name, field] of own) {
      if (field.type === 'null') continue;
      if (!seen.has(name) && seen.size < MAX_FIELDS) seen.set(name, []);
      seen.get(name)?.push(field);
    }
  });
  for (const field of known) if (!seen.has(field.name) && seen.size < MAX_FIELDS) seen.set(field.name, [field]);
  return [...seen].map(([name, fields]) => summarise(name, fields));
}

/** The same, and for each list the fields of its items, which `each` reads. */
export async function sampleFields(
  events: readonly TocsinEvent[],
  effort: Effort,
  known: FieldInfo[] = [],
): Promise<FieldSamples[]> {
  const fields: FieldSamples[] = await sampleOwn(events, effort, known);
  for (const field of fields.filter(({ type }) => type === 'list').slice(0, MAX_LISTS)) {
    const read = compileExpression(parseExpression(field.name));
    const itemsOf = (event: TocsinEvent): TocsinEvent[] =>
      [toData(read(event))]
        .flat()
        .slice(0, MAX_VALUES)
        .map((data) => event.with({ data, headers: {}, body: undefined, native: undefined }));
    field.items = await sampleOwn(spreadOver(events.flatMap(itemsOf)), effort, []);
  }
  return fields;
}

/** The fields of a sample of some events, with the least and the greatest of each number among them all. */
export async function surveyFields<Item>(
  items: readonly Item[],
  eventOf: (item: Item) => TocsinEvent,
  effort: Effort,
  known?: FieldInfo[],
): Promise<FieldSamples[]> {
  const fields = await sampleFields(spreadOver(items).map(eventOf), effort, known);
  const measures = fields.flatMap(({ name, spread }) =>
    spread ? { spread, read: compileExpression(parseExpression(name)) } : [],
  );
  if (items.length <= SAMPLE_SIZE || !measures.length) return fields;
  await effort.each(items, (item) => {
    const event = eventOf(item);
    for (const { spread, read } of measures) {
      const value = toData(read(event));
      if (typeof value !== 'number') continue;
      if (value < spread.min) spread.min = value;
      if (value > spread.max) spread.max = value;
    }
  });
  return fields;
}
