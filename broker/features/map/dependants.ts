import type { Dependants } from './api.ts';
import type { Vertex } from './graph.ts';

const MOST_NAMED = 8;

/** All that are reached from `start`, by way of those for which `next` says to go on. */
function spread(start: Vertex, next: (vertex: Vertex) => [Vertex, goesOn: boolean][]): Set<Vertex> {
  const [found, open] = [new Set<Vertex>(), new Set([start])];
  for (const vertex of open)
    for (const [other, goesOn] of next(vertex)) {
      found.add(other);
      if (goesOn) open.add(other);
    }
  return found;
}

const fedBy = ({ outs }: Vertex): [Vertex, boolean][] =>
  [...outs.values()].filter(({ how }) => how !== 'uses').map(({ to, how }) => [to, how === 'feeds']);
const usersOf = ({ ins }: Vertex): [Vertex, boolean][] =>
  ins.filter(({ how }) => how === 'uses' || how === 'tells').map(({ from }) => [from, true]);

/**
 * What it feeds, and what uses it. The two ways never mix: a subscription that cannot reach a recipient still feeds the next
 * in its chain. Topics are only the way between.
 */
export function dependantsOf(chosen: Vertex): Dependants[] {
  const all = new Set([...spread(chosen, fedBy), ...spread(chosen, usersOf)]);
  const near = new Set([
    ...spread(chosen, (vertex) => fedBy(vertex).map(([other]) => [other, other.node.kind === 'topic'])),
    ...usersOf(chosen).map(([other]) => other),
  ]);
  const groups = new Map<string, Dependants>();
  for (const vertex of all) {
    const { kind, name } = vertex.node;
    if (vertex === chosen || kind === 'topic') continue;
    const direct = near.has(vertex);
    const key = `${Number(!direct)} ${Number(kind !== 'subscription')} ${kind}`;
    if (!groups.has(key)) groups.set(key, { kind, direct, count: 0, names: [] });
    groups.get(key)!.names.push(name);
  }
  return [...groups]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, group]) => ({ ...group, count: group.names.length, names: group.names.sort().slice(0, MOST_NAMED) }));
}

/** All that leads to it, and all that it leads to. */
export function neighbourhoodOf(chosen: Vertex): Vertex[] {
  const before = spread(chosen, (vertex) =>
    vertex.ins
      .filter(({ from }) => vertex === chosen || isShown(from))
      .map(({ from, how }) => [from, how !== 'inhibits']),
  );
  const after = spread(chosen, ({ outs }) => [...outs.values()].map(({ to, how }) => [to, how !== 'inhibits']));
  return [...new Set([chosen, ...before, ...after])];
}

/** A channel comes on stage once something is sent through it. */
export const isShown = ({ isBackstage, node, ins }: Vertex): boolean =>
  !isBackstage || node.faults.length > 0 || ins.some(({ how }) => how !== 'feeds');
