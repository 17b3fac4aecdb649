import type { ReadablePlace, Test } from '../language/index.ts';
import type { TocsinEvent } from './event.ts';
import type { Samples } from './samples.ts';

/** One event as one key of one subscription saw it. Every occurrence that holds the event shares this object. */
export interface Arrival {
  readonly event: TocsinEvent;
  /** On the subscription's clock. */
  readonly time: number;
  /** Its place in the one order of events and passing deadlines. */
  readonly step: number;
  /** The indexes of the nodes that have used it up. Kept here, the mark lasts exactly as long as it can matter. */
  usedAt?: number[];
}

/** An event in the place of the `<event>` node with index `node`. */
export interface Place extends ReadablePlace {
  readonly node: number;
  readonly event: TocsinEvent;
  readonly arrival: Arrival;
  readonly samples?: Samples;
}

/** The events that satisfy one node. It never changes, so any number of lists may hold it. */
export interface Occurrence {
  /** In order of time. */
  readonly places: readonly Place[];
  /** What aliases and aggregates read, where that is not just `places`. */
  readonly reads?: readonly Place[];
  readonly begin: number;
  readonly beginStep: number;
  readonly end: number;
  readonly endStep: number;
}

/** Where a subscription's clock stands. */
export interface Moment {
  readonly now: number;
  readonly step: number;
}

export function occurrenceOf(node: number, arrival: Arrival): Occurrence {
  const { event, time, step } = arrival;
  return {
    places: [{ node, event, arrival }],
    reads: undefined,
    begin: time,
    beginStep: step,
    end: time,
    endStep: step,
  };
}

export function readsOf(occurrence: Occurrence): readonly Place[] {
  return occurrence.reads ?? occurrence.places;
}

const inOrder = (a: Place, b: Place): number => a.arrival.step - b.arrival.step || a.node - b.node;

function merge(parts: readonly Occurrence[], placesOf: (part: Occurrence) => readonly Place[]): readonly Place[] {
  if (parts.length === 1) return placesOf(parts[0]!);
  const all: Place[] = [];
  let sorted = true;
  for (const part of parts) {
    for (const place of placesOf(part)) {
      if (sorted && all.length > 0 && inOrder(all[all.length - 1]!, place) >= 0) sorted = false;
      all.push(place);
    }
  }
  if (sorted) return all;
  // Of two places that are the same, the one that gives aggregates the most stays.
  const worth = ({ samples, isSuperseded }: Place): number => samples?.length ?? (isSuperseded ? -1 : 0);
  all.sort((a, b) => inOrder(a, b) || worth(b) - worth(a));
  return all.filter((place, i) => i === 0 || inOrder(all[i - 1]!, place) !== 0);
}

const ownPlaces = (part: Occurrence): readonly Place[] => part.places;

/** The occurrence that `parts` make together, complete at this moment. `context` is what its aggregates read. */
export function combine(
  parts: readonly Occurrence[],
  { now, step }: Moment,
  context?: readonly Occurrence[],
): Occurrence {
  const places = merge(parts, ownPlaces);
  const reads = context || parts.some((part) => part.reads) ? merge(context ?? parts, readsOf) : undefined;
  let begin = now;
  let beginStep = step;
  for (const part of parts) if (part.beginStep < beginStep) ({ begin, beginStep } = part);
  return { places, reads, begin, beginStep, end: now, endStep: step };
}

/** Its events in order of time, each once. */
export function eventsOf({ places }: Occurrence): TocsinEvent[] {
  return places.filter((place, i) => places[i - 1]?.arrival !== place.arrival).map(({ event }) => event);
}

/** The event that a guard's bare names read. */
export function lastEventOf({ places }: Occurrence): TocsinEvent | undefined {
  return places[places.length - 1]?.event;
}

export function passes(guard: Test | undefined, occurrence: Occurrence): boolean {
  return !guard || guard(lastEventOf(occurrence), readsOf(occurrence));
}

export function shareAnEvent(a: Occurrence, b: Occurrence): boolean {
  if (a.endStep < b.beginStep || b.endStep < a.beginStep) return false;
  return a.places.some(({ arrival }) => b.places.some((place) => place.arrival === arrival));
}

export function haveSameEvents(a: Occurrence, b: Occurrence): boolean {
  const [these, those] = [eventsOf(a), eventsOf(b)];
  return these.length === those.length && these.every((event, i) => event === those[i]);
}

export function useUp({ places }: Occurrence, node: number): void {
  for (const { arrival } of places) if (!(arrival.usedAt ??= []).includes(node)) arrival.usedAt.push(node);
}

/** Whether the node has used up any of its events. */
export function isUsedUp({ places }: Occurrence, node: number): boolean {
  for (const { arrival } of places) if (arrival.usedAt?.includes(node)) return true;
  return false;
}

/** The first position in a waiting list whose occurrence ends after `step`. */
export function firstEndingAfter(list: readonly Pick<Occurrence, 'endStep'>[], step: number): number {
  let low = 0;
  let high = list.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (list[middle]!.endStep > step) high = middle;
    else low = middle + 1;
  }
  return low;
}
