/**
 * A topic's node is a filter that something reads, so their number does not grow with the topics. What nothing reads is
 * gathered by its first level.
 */
import { TopicTree, filtersOverlap } from '../../../sdk/internal.ts';
import type { Flow } from '../../kernel/publish/traffic.ts';
import { sumOf, type Graph, type Vertex } from './graph.ts';

export const TOPIC = 'topic:';
const UNREAD = 'No subscription reads it';

const branchOf = (topic: string): string => topic.replace(/\/[^]*/, '/#');
const isRead = ({ outs }: Vertex): boolean => [...outs.keys()].some(({ node }) => node.kind === 'subscription');

class Topics {
  private readonly tree = new TopicTree<Vertex>();
  readonly all: Vertex[] = [];
  private readonly overlaps = new Map<string, Vertex[]>();

  constructor(private readonly graph: Graph) {}

  add(filter: string): Vertex {
    const vertex = this.graph.vertex(TOPIC + filter);
    if (this.tree.get(filter)) return vertex;
    vertex.node.rate = 0;
    this.tree.set(filter, vertex);
    this.all.push(vertex);
    this.overlaps.clear();
    return vertex;
  }

  covering(topic: string): Vertex[] {
    return this.tree.match(topic);
  }

  overlapping(filter: string): Vertex[] {
    if (!/[+#]/.test(filter)) return this.covering(filter);
    if (!this.overlaps.has(filter))
      this.overlaps.set(
        filter,
        this.all.filter(({ node }) => filtersOverlap(node.name, filter)),
      );
    return this.overlaps.get(filter)!;
  }
}

/** `chosen` is a filter that gets a node whether or not anything names it. */
export function* drawTopics(graph: Graph, flows: Iterable<Flow>, now: number, chosen?: string): Generator<void> {
  const topics = new Topics(graph);
  const strokes = graph.topicStrokes;
  for (const stroke of strokes) {
    if ('reads' in stroke) graph.link(topics.add(stroke.reads), graph.vertex(stroke.to), 'feeds');
    yield;
  }
  const read = new Set([...graph.vertices.values()].filter((each) => each.node.kind === 'topic' && isRead(each)));
  if (chosen !== undefined) {
    const readers = topics.overlapping(chosen).flatMap(({ outs }) => [...outs.keys()]);
    for (const reader of readers) graph.link(topics.add(chosen), reader, 'feeds');
    topics.add(chosen);
  }

  const written = strokes.filter((stroke) => 'publishes' in stroke);
  const unread = written.filter(
    ({ publishes, onlyIfRead }) => !onlyIfRead && !topics.overlapping(publishes).some((each) => read.has(each)),
  );
  for (const { publishes } of unread) topics.add(publishes).node.note = UNREAD;
  const named = new Set([...read, ...unread.map(({ publishes }) => topics.add(publishes))]);
  for (const stroke of written) {
    const from = graph.vertex(stroke.from);
    // A subscription never gets its own matches.
    const isOwn = ({ outs }: Vertex): boolean => from.node.kind === 'subscription' && outs.size === 1 && outs.has(from);
    for (const topic of topics.overlapping(stroke.publishes)) if (!isOwn(topic)) graph.link(from, topic, 'feeds');
    yield;
  }

  for (const flow of flows) {
    yield;
    const { source, topic, simulated, holdsMatches } = flow;
    const rate = flow.rate(now);
    const isDrawn = graph.vertices.get(source)?.isSource;
    const covering = topics.covering(topic);
    const isNamed = covering.some((each) => named.has(each));
    // The matches of one that is gone, and what the broker says of itself, matter only while they flow to a reader.
    if (!isDrawn && ((holdsMatches && !rate) || (topic.startsWith('$') && !covering.length))) continue;
    const from = graph.source(source);
    if (!isNamed && !isDrawn) {
      const branch = graph.vertex(TOPIC + branchOf(topic));
      if (!covering.includes(branch)) {
        covering.push(branch);
        branch.node.note = 'The topics in it that no subscription reads';
      }
    }
    for (const { node } of [from, ...covering]) {
      node.rate = sumOf(node.rate, rate);
      if (simulated) node.simulated = true;
    }
    for (const to of covering) {
      // What it published before an edit is no longer its way.
      const edge = isDrawn ? from.outs.get(to) : graph.link(from, to, 'feeds');
      if (edge) edge.rate = sumOf(edge.rate, rate);
    }
  }
  for (const { node, outs } of topics.all) for (const edge of outs.values()) edge.rate = node.rate;
}
