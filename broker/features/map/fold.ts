/** Makes a graph of any size small enough to read. */
import { plural } from '../../../sdk/internal.ts';
import type { MapEdge, MapNode } from './api.ts';
import { isShown } from './dependants.ts';
import { sumOf, type Vertex } from './graph.ts';

const rounded = <Item extends { rate?: number | undefined }>(item: Item): Item =>
  item.rate ? { ...item, rate: Number(item.rate.toPrecision(3)) } : item;
export const show = ({ node }: Vertex): MapNode => rounded(node);

/** A rate counts only by its order of magnitude, or the map would be another at each look. */
const weightOf = ({ node: { faults, alarms, rate }, ins, outs }: Vertex): number =>
  (faults.length ? 1000 : 0) +
  (alarms ? 100 : 0) +
  (rate ? Math.max(2, 10 + Math.floor(Math.log10(rate))) : 0) +
  (ins.length || outs.size ? 1 : 0);

const byId = (a: { id: string }, b: { id: string }): number => (a.id < b.id ? -1 : 1);

/** The `count` that matter most: faults, then alarms, then the busiest. It sorts no more than those. */
export function foremost(vertices: Iterable<Vertex>, count: number): Vertex[] {
  const best: { vertex: Vertex; weight: number }[] = [];
  for (const vertex of vertices) {
    const weight = weightOf(vertex);
    const isBefore = (other: (typeof best)[number]): boolean =>
      weight === other.weight ? vertex.node.id < other.vertex.node.id : weight > other.weight;
    if (best.length === count && !isBefore(best.at(-1)!)) continue;
    const place = best.findIndex(isBefore);
    best.splice(place < 0 ? best.length : place, 0, { vertex, weight });
    if (best.length > count) best.pop();
  }
  return best.map(({ vertex }) => vertex);
}

function byKind(vertices: Iterable<Vertex>): Map<string, Vertex[]> {
  const kinds = new Map<string, Vertex[]>();
  for (const vertex of vertices) {
    if (!kinds.has(vertex.node.kind)) kinds.set(vertex.node.kind, []);
    kinds.get(vertex.node.kind)!.push(vertex);
  }
  return new Map([...kinds].sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Up to `most` of each kind. It grows outwards from its first picks, so that whole ways are shown and not loose ends. */
function* pick(scope: Vertex[], chosen: Vertex | undefined, most: number, shown: Set<Vertex>): Generator<void> {
  const [kinds, inScope] = [byKind(scope), new Set(scope)];
  // To fold a single node would save nothing.
  const room = new Map([...kinds].map(([kind, all]) => [kind, all.length === most + 1 ? most + 1 : most]));
  function take(candidates: Vertex[]): Vertex[] {
    const open = candidates.filter((each) => room.get(each.node.kind) && inScope.has(each) && !shown.has(each));
    const taken = [...byKind(new Set(open))].flatMap(([kind, some]) => foremost(some, room.get(kind)!));
    for (const vertex of taken) {
      shown.add(vertex);
      room.set(vertex.node.kind, room.get(vertex.node.kind)! - 1);
    }
    return taken;
  }
  const faulty = scope.filter(({ node }) => node.faults.length);
  for (const seeds of chosen ? [[chosen], scope] : [faulty, kinds.get('subscription') ?? [], scope])
    for (let wave = take(seeds); wave.length;) {
      wave = take(wave.flatMap(({ ins, outs }) => [...ins.map(({ from }) => from), ...outs.keys()]));
      yield;
    }
}

/** Fills `drawn`. What has no room is folded into one node for each kind, which takes over its edges, rates and faults. */
export function* fold(
  scope: Vertex[],
  chosen: Vertex | undefined,
  most: number,
  drawn: { nodes: MapNode[]; edges: MapEdge[] },
): Generator<void> {
  const shown = new Set<Vertex>();
  yield* pick(scope, chosen, most, shown);
  const nodes = [...shown].map(show);
  const ids = new Map([...shown].map((vertex) => [vertex, vertex.node.id]));
  for (const [kind, rest] of byKind(scope.filter((each) => !shown.has(each)))) {
    const node: MapNode = { id: `${kind}:`, kind, name: '', faults: [], folded: rest.length };
    const faulty = rest.filter((each) => each.node.faults.length).length;
    if (faulty) node.faults.push(`${plural(faulty, 'has', 'have')} a fault`);
    for (const vertex of rest) {
      ids.set(vertex, node.id);
      // Filters overlap, so their sum would count an event twice.
      if (kind !== 'topic') node.rate = sumOf(node.rate, vertex.node.rate);
      node.alarms = sumOf(node.alarms, vertex.node.alarms);
      node.simulated ||= vertex.node.simulated;
      yield;
    }
    nodes.push(rounded(node));
  }
  const edges = new Map<string, MapEdge>();
  for (const [vertex, from] of ids) {
    for (const { to: far, how, rate } of vertex.outs.values()) {
      const to = ids.get(far);
      if (to === undefined || to === from) continue;
      if (chosen && vertex !== chosen && far !== chosen && !isShown(vertex)) continue;
      const key = `${from}\0${to}`;
      edges.set(key, { from, to, how, rate: sumOf(edges.get(key)?.rate, rate) });
    }
    yield;
  }
  drawn.nodes = nodes.sort(byId);
  drawn.edges = [...edges].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, edge]) => rounded(edge));
}
