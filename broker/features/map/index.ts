import { InputError, quote, type CheckedInput, type Output } from '../../../sdk/internal.ts';
import { topicTest } from '../../kernel/control/event-views.ts';
import type { Feature } from '../../kernel/control/feature.ts';
import type { Stroke, Viewer } from '../../kernel/drawing.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { Flow } from '../../kernel/publish/traffic.ts';
import { inSlices } from '../../kernel/services/slices.ts';
import { MAP_CALLS } from './api.ts';
import { dependantsOf, isShown, neighbourhoodOf } from './dependants.ts';
import { fold, foremost, show } from './fold.ts';
import { Graph, type Vertex } from './graph.ts';
import { kernelStrokes } from './kernel-strokes.ts';
import { TOPIC, drawTopics } from './topics.ts';

const MOST_LISTED = 50;

type Asked = CheckedInput<'map.get'>;

/** A search also finds a topic that has no node of its own. Choosing it gives it one. */
function listedFor({ search, kind }: Asked, graph: Graph, scope: Vertex[], flows: Flow[]): Vertex[] {
  const text = search.trim().toLowerCase();
  const holds = (name: string): boolean => name.toLowerCase().includes(text);
  if (kind) return scope.filter(({ node }) => node.kind === kind && holds(node.name));
  if (!text) return scope.filter(({ node }) => node.faults.length);
  for (const { topic } of flows) if (holds(topic)) graph.vertex(TOPIC + topic);
  return [...graph.vertices.values()].filter(({ node }) => holds(node.name));
}

async function drawMap(
  kernel: Pick<Kernel, 'extensions' | 'pipeline' | 'services' | 'subscriptions'>,
  asked: Asked,
  viewer: Viewer,
): Promise<Output<'map.get'>> {
  const { node, limit } = asked;
  if (node !== undefined && !/^\w+:./s.test(node))
    throw new InputError(`${quote(node)} names no node. Write a kind and a name, as in subscription:overheat.`);
  const filter = node?.startsWith(TOPIC) ? node.slice(TOPIC.length) : undefined;
  // It throws for what is no filter.
  if (filter !== undefined) topicTest(filter);
  const drawings: Iterable<Stroke>[] = await Promise.all([
    kernelStrokes(kernel, viewer),
    ...kernel.extensions.map(async (each) => (await each.draw?.(viewer)) ?? []),
  ]);
  const answer: Output<'map.get'> = { nodes: [], edges: [], dependants: [], listed: [], listedCount: 0 };

  function* steps(): Generator<void> {
    const graph = new Graph();
    for (const strokes of drawings) yield* graph.draw(strokes);
    const flows: Flow[] = [];
    for (const flow of kernel.pipeline.traffic.flows()) {
      if (viewer.rights.maySee(flow)) flows.push(flow);
      yield;
    }
    yield* drawTopics(graph, flows, kernel.pipeline.now(), filter);
    yield* graph.finish();
    const chosen = node === undefined ? undefined : graph.vertices.get(node);
    const scope = chosen ? neighbourhoodOf(chosen) : node ? [] : [...graph.vertices.values()].filter(isShown);
    yield* fold(scope, chosen, limit, answer);
    if (chosen) [answer.chosen, answer.dependants] = [show(chosen), dependantsOf(chosen)];
    yield;
    const listed = listedFor(asked, graph, scope, flows);
    [answer.listed, answer.listedCount] = [foremost(listed, MOST_LISTED).map(show), listed.length];
  }

  await inSlices(steps(), (slice) => slice());
  return answer;
}

/** One graph of the kernel's things and of what each feature draws. It is made for each call, and nothing is kept. */
export const map: Feature = {
  name: 'map',
  load: (kernel) => ({
    calls: MAP_CALLS,
    handlers: {
      'map.get': (asked, { principal, rights, api }) =>
        drawMap(kernel, asked, { principal, rights, api: api!, business: asked.business }),
    },
  }),
};
