import {
  isInstant,
  readsOf,
  type CompiledCombining,
  type CompiledEvent,
  type CompiledNode,
  type Occurrence,
  type Place,
  type Test,
} from '../../../sdk/index.ts';

/** A child that must occur. Its *level* is its place among those, leaving out each `<not>`. */
export interface Level {
  readonly position: number;
  readonly node: CompiledNode;
  readonly correlation: Test | undefined;
  /** Each of its occurrences begins and ends in one step. */
  readonly instant: boolean;
  /** The `<not>` children between the level before and this one. For level 0, those that stand first. */
  readonly notsBefore: Not[];
}

export interface Not {
  readonly position: number;
  readonly events: readonly CompiledEvent[];
}

export interface Layout {
  readonly node: CompiledCombining;
  readonly levels: Level[];
  readonly lastNots: Not[];
}

export function layOut(node: CompiledCombining): Layout {
  const levels: Level[] = [];
  let nots: Not[] = [];
  for (const [position, child] of node.children.entries()) {
    if (child.kind === 'not') nots.push({ position, events: child.children as CompiledEvent[] });
    else {
      const correlation = child.kind === 'event' ? child.correlation : undefined;
      levels.push({ position, node: child, correlation, instant: isInstant(child), notsBefore: nots });
      nots = [];
    }
  }
  return { node, levels, lastNots: nots };
}

/** The test that a forbidding event must still pass for each candidate, if it has one. */
export function correlationOf({ events }: Not, forbidding: Occurrence): Test | undefined {
  const { node } = forbidding.places[0]!;
  return events.find(({ index }) => index === node)!.correlation;
}

/** Whether the event forbids, given the places of the children before its `<not>`. */
export function forbids(not: Not, forbidding: Occurrence, places: () => readonly Place[]): boolean {
  const correlation = correlationOf(not, forbidding);
  return !correlation || correlation(forbidding.places[0]!.event, places());
}

/** The places of the first `count` parts of a sequence, which are in order of time as they stand. */
export function placesBefore(parts: readonly Occurrence[], count: number): readonly Place[] {
  return count === 1 ? readsOf(parts[0]!) : parts.slice(0, count).flatMap(readsOf);
}
