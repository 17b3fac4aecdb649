/** What a key's state weighs, and how it is made lighter. Both work on the form that all detectors share. */
import {
  expressionsOf,
  isRecord,
  occurrenceOf,
  partsOf,
  readsOf,
  stringifyJson,
  toData,
  type Data,
  type KeyState,
  type NodeState,
  type Occurrence,
  type Subscription,
  type TocsinEvent,
} from '../contracts/index.ts';

/** A key that is over a cap by itself loses this part of each list, so that it is not over again at the next event. */
const SHED = 0.1;

const listsOf = (state: KeyState): Occurrence[][] =>
  state.flatMap((node) => (node ? [...node.waiting, node.held ?? []] : []));

export function weigh(state: KeyState): number {
  const events = new Set<TocsinEvent>();
  for (const list of listsOf(state)) for (const each of list) for (const { event } of readsOf(each)) events.add(event);
  let bytes = 0;
  for (const { weight } of events) bytes += weight;
  return bytes;
}

/** Drops the oldest of each list, but never its newest. Gives how many went. */
export function shed(state: KeyState, dropped: (node: number, occurrence: Occurrence) => void): number {
  let count = 0;
  state.forEach((node, index) => {
    for (const list of listsOf([node])) {
      for (const occurrence of list.splice(0, Math.min(list.length - 1, Math.ceil(list.length * SHED)))) {
        dropped(index, occurrence);
        count++;
      }
    }
  });
  return count;
}

/** A field that takes more than this is dropped from a window's older events, unless the subscription reads it. */
const BULKY = 256;

/**
 * What gives an event without its bulky fields, for a window's older events, which only aggregates read. Undefined if the
 * subscription reads whole bodies.
 */
export function slimmerFor(subscription: Subscription): ((event: TocsinEvent) => TocsinEvent) | undefined {
  const parts = expressionsOf(subscription)
    .flatMap(([, expressions]) => expressions)
    .flatMap(partsOf);
  if (parts.some((part) => part.kind === 'call' && part.name === 'xpath')) return undefined;
  const names = [...new Set(parts.flatMap((part) => (part.kind === 'field' ? part.path[0] : [])))];
  return (event) => {
    if (event.weight <= 4 * BULKY) return event;
    const light = Object.entries(isRecord(event.data) ? event.data : {}).filter(
      ([, value]) => stringifyJson(value).length <= BULKY,
    );
    const read = names.map((name): [string, Data] => [name, toData(event.field(name))]);
    const kept = [...light, ...read.filter(([name, value]) => value !== null && !light.some(([own]) => own === name))];
    return event.with({ id: event.ownId, body: undefined, contentType: undefined, data: Object.fromEntries(kept) });
  };
}

/** Slims all but the newest event in a window's list. */
export function slim({ waiting }: NodeState, slimmer: (event: TocsinEvent) => TocsinEvent): void {
  waiting[0] = waiting[0]!.map((occurrence, index, { length }) => {
    const { node, event, arrival } = occurrence.places[0]!;
    const slimmed = index < length - 1 ? slimmer(event) : event;
    return slimmed === event ? occurrence : occurrenceOf(node, { ...arrival, event: slimmed });
  });
}
