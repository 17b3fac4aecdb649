import type { NodeFacts, Relation, Stroke } from '../../kernel/drawing.ts';
import type { MapNode } from './api.ts';

export interface Edge {
  from: Vertex;
  to: Vertex;
  how: Relation;
  rate?: number | undefined;
}

export interface Vertex {
  readonly node: MapNode;
  readonly ins: Edge[];
  /** By the far end, so that two nodes have one edge however often it is drawn. */
  readonly outs: Map<Vertex, Edge>;
  isSource?: boolean | undefined;
  isBackstage?: boolean | undefined;
}

export const sumOf = (a: number | undefined, b: number | undefined): number | undefined =>
  a === undefined ? b : a + (b ?? 0);

function note({ node }: Vertex, { fault, rate, alarms, note: text, isOff }: NodeFacts): void {
  if (fault && !node.faults.includes(fault)) node.faults.push(fault);
  if (rate !== undefined) node.rate = sumOf(node.rate, rate);
  if (alarms) node.alarms = sumOf(node.alarms, alarms);
  if (text) node.note = text;
  if (isOff) node.isOff = true;
}

/** All that one viewer may see. Its long steps are generators, so that they can be done in slices. */
export class Graph {
  readonly vertices = new Map<string, Vertex>();
  /** Those that name nodes which may be drawn later. */
  private readonly pending: Stroke[] = [];

  vertex(id: string): Vertex {
    let vertex = this.vertices.get(id);
    if (vertex) return vertex;
    const colon = id.indexOf(':');
    const node = { id, kind: id.slice(0, colon), name: id.slice(colon + 1), faults: [] };
    this.vertices.set(id, (vertex = { node, ins: [], outs: new Map() }));
    return vertex;
  }

  source(name: string): Vertex {
    const own = this.vertices.get(name);
    return own?.isSource ? own : this.vertex(`source:${name}`);
  }

  link(from: Vertex, to: Vertex, how: Relation): Edge {
    let edge = from.outs.get(to);
    if (edge) return edge;
    from.outs.set(to, (edge = { from, to, how }));
    to.ins.push(edge);
    return edge;
  }

  *draw(strokes: Iterable<Stroke>): Generator<void> {
    for (const stroke of strokes) {
      if ('node' in stroke) {
        const vertex = this.vertex(stroke.node);
        vertex.isSource ||= stroke.isSource;
        vertex.isBackstage = stroke.isBackstage;
        note(vertex, stroke);
      } else this.pending.push(stroke);
      yield;
    }
  }

  /** Who reads and who publishes on which topic filters. */
  get topicStrokes(): Stroke[] {
    return this.pending.filter((stroke) => 'reads' in stroke || 'publishes' in stroke);
  }

  /** Once every node is there. */
  *finish(): Generator<void> {
    const { vertices } = this;
    const byKind = new Map<string, Vertex[]>();
    const every = (prefix: string): Vertex[] => {
      if (!byKind.has(prefix))
        byKind.set(
          prefix,
          [...vertices.values()].filter(({ node }) => node.id.startsWith(prefix)),
        );
      return byKind.get(prefix)!;
    };
    for (const stroke of this.pending)
      if ('expected' in stroke && !vertices.has(stroke.expected)) note(this.vertex(stroke.expected), stroke);
    for (const stroke of this.pending) {
      if ('about' in stroke && vertices.has(stroke.about)) note(this.vertex(stroke.about), stroke);
      if ('source' in stroke) note(this.source(stroke.source), stroke);
      if ('how' in stroke && vertices.has(stroke.to)) {
        const { from, to, how } = stroke;
        const starts = vertices.has(from) ? [this.vertex(from)] : /^\w+:\*$/.test(from) ? every(from.slice(0, -1)) : [];
        for (const start of starts) this.link(start, this.vertex(to), how);
      }
      yield;
    }
  }
}
