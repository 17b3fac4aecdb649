/** Aggregates over the events of an occurrence. */
import { AGGREGATES } from '../aggregates/kinds.ts';
import { Tally } from '../aggregates/tally.ts';
import { asTruth } from '../value.ts';
import { isEveryItem, partsOf, readsOtherEvents, readsTables } from './expression.ts';
import type { Aggregate, Expression, Reference } from './expression.ts';
import { printExpression } from './print.ts';
import type { Environment, Evaluate, ReadableEvent, ReadablePlace, ReadableSamples, Tallier } from './scope.ts';

/** The name under which a window keeps what this reads. */
export function sampleName(reference: Reference): string {
  return printExpression(
    reference.kind === 'field' ? { kind: 'field', path: reference.path } : { kind: 'property', name: reference.name },
  );
}

/** What an aggregate reads of each of its events. */
export function referencesOf(aggregate: Aggregate): Reference[] {
  return partsOf(aggregate).flatMap((part): Reference | [] => {
    if (part.kind === 'call' && part.name === 'level') return { kind: 'property', name: 'topic' };
    return (part.kind === 'field' || part.kind === 'property') && part.alias === undefined ? part : [];
  });
}

/** The window that has all the events of these nodes, if one has. */
function onlyWindow(places: readonly ReadablePlace[], nodes: Tallier['nodes']): ReadableSamples | undefined {
  if (places.length === 1 && !nodes) return places[0]!.samples;
  let found: ReadableSamples | undefined;
  for (const { samples } of places) {
    if (!samples || (nodes && !samples.nodes.some((node) => nodes.includes(node)))) continue;
    if (found) return undefined;
    found = samples;
  }
  for (const { node } of found ? places : [])
    if (!found!.nodes.includes(node) && (!nodes || nodes.includes(node))) return undefined;
  return found;
}

/** With each window's events among them. */
function spreadOut(places: readonly ReadablePlace[]): readonly ReadablePlace[] {
  if (!places.some(({ samples }) => samples)) return places;
  return places
    .flatMap((place) => [place, ...(place.samples?.places() ?? [])])
    .sort((a, b) => a.arrival!.step - b.arrival!.step || a.node - b.node);
}

export function compileAggregate(
  aggregate: Aggregate,
  { aliases, tables, unknowns }: Environment,
  compile: (part: Expression) => Evaluate,
): Evaluate {
  const nodes = aggregate.alias === undefined ? undefined : (aliases?.get(aggregate.alias) ?? []);
  const parts = [aggregate.of, aggregate.where];
  const [of, where] = parts.map((part) => part && compile(part));
  const takesItems = AGGREGATES[aggregate.name].takesItems ?? isEveryItem(aggregate.of);

  function enter(
    tally: Tally,
    event: ReadableEvent,
    time: number,
    row: number,
    places?: readonly ReadablePlace[],
  ): void {
    if (where && asTruth(where(event, places)) !== true) return;
    const value = of ? of(event, places) : true;
    if (takesItems && Array.isArray(value)) for (const item of value) tally.enter(item, time, row);
    else tally.enter(value, time, row);
  }

  const tallier: Tallier | undefined = parts.some((part) => part && readsOtherEvents(part))
    ? undefined
    : {
        name: `${printExpression(aggregate)}${unknowns ? ' with unknowns' : ''}`,
        nodes,
        revision: readsTables(aggregate) ? () => tables?.revision ?? 0 : () => 0,
        begin: () => new Tally(aggregate),
        enter,
      };

  return (_event, places = []) => {
    const window = tallier && onlyWindow(places, nodes);
    if (window) return window.resultOf(tallier);
    const tally = new Tally(aggregate);
    let previous: number | ReadableEvent | undefined;
    for (const { node, event, arrival, isSuperseded } of spreadOut(places)) {
      // One event can fill two places, or be in two windows, and counts once.
      if ((arrival?.step ?? event) === previous || (nodes && !nodes.includes(node))) continue;
      if (isSuperseded && aggregate.name !== 'latest') continue;
      previous = arrival?.step ?? event;
      enter(tally, event, arrival?.time ?? event.time, 0, places);
    }
    return tally.result();
  };
}
