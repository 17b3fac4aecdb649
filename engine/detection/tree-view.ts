/** A running subscription as a tree, with what waits at each node. */
import {
  eventsOf,
  formatTime,
  listWords,
  sizeOf,
  type CompiledNode,
  type NodeInfo,
  type NodeState,
  type Occurrence,
  type WaitingInfo,
} from '../contracts/index.ts';
import type { Key } from './keys.ts';
import { labelOf } from './labels.ts';
import { toMatchEvent } from './match-maker.ts';
import { RunnableOperator } from './operator-node.ts';
import type { Run } from './run.ts';
import { keysOf, viewKey } from './views.ts';

const MOST_OF_A_LIST = 20;
const MOST_EVENTS = 5;
/** Counting stops here, so that looking at a large subscription does not hold up its events. */
const MOST_KEYS_COUNTED = 20_000;

const timeOrNothing = (time: number): string | undefined => (Number.isFinite(time) ? formatTime(time) : undefined);

function waitsFor(node: CompiledNode, state: NodeState): string {
  if (node instanceof RunnableOperator) return node.rule.describe?.(state) ?? 'its next step';
  const labels = (children: readonly CompiledNode[]): string[] => children.map(({ source }) => labelOf(source));
  const positives = node.children.filter(({ kind }) => kind !== 'not');
  const has = ({ position }: CompiledNode): boolean => state.waiting[position]!.length > 0;
  const wishes: string[] = [];
  if (state.held?.length)
    wishes.push(`the time to run out with no ${listWords(labels(node.children.at(-1)!.children))}`);
  const missing = positives.filter((child) => !has(child));
  if (positives.some(has)) {
    const next = node.kind === 'seq' ? missing.slice(0, 1) : missing;
    wishes.push(next.length ? listWords(labels(next), 'and') : `another ${listWords([...new Set(labels(positives))])}`);
  }
  return wishes.join('; ') || 'its <not> to stop forbidding';
}

/** The rule of such a node may keep them in any of its lists, and some of them twice. */
const holdsEvents = ({ kind, children }: CompiledNode): boolean =>
  kind === 'operator' && children.every((child) => child.kind === 'event');

function countAt(node: CompiledNode, state: NodeState): number {
  if (state.samples || !state.held || !holdsEvents(node)) return state.samples?.length ?? sizeOf(state);
  return new Set([...state.waiting.flat(), ...state.held].map(({ places }) => places.at(-1)?.arrival)).size;
}

function waitingAt(node: CompiledNode, key: Key, { waiting, held = [] }: NodeState): WaitingInfo[] {
  const describe =
    (child: string | null) =>
    (occurrence: Occurrence): WaitingInfo => {
      const { begin, end } = occurrence;
      const events = eventsOf(occurrence);
      const expires = 'within' in node ? timeOrNothing(begin + node.within) : undefined;
      const times = { begin: formatTime(begin), end: formatTime(end), expires };
      return { key, child, ...times, eventCount: events.length, events: events.slice(-MOST_EVENTS).map(toMatchEvent) };
    };
  if (holdsEvents(node)) {
    const all = [...waiting.flatMap((list) => list.slice(-MOST_OF_A_LIST)), ...held];
    const childOf = ({ places }: Occurrence): string | null =>
      node.children.find(({ index }) => index === places.at(-1)?.node)?.source.id ?? null;
    const distinct = new Map(all.map((each) => [`${childOf(each)} ${each.places.at(-1)?.arrival.step}`, each]));
    // A row of a run waits for the run, whichever place it reached last.
    return [...distinct.values()].map((each) =>
      describe(node.children.length > 1 && !held.length ? null : childOf(each))(each),
    );
  }
  return [
    ...waiting.flatMap((list, position) =>
      list.slice(-MOST_OF_A_LIST).map(describe(node.children[position]!.source.id)),
    ),
    ...held.slice(-MOST_OF_A_LIST).map(describe(null)),
  ];
}

/** Lists the `most` keys that were active last, or only the one that is named. */
export function viewTree(
  { detection, subscription }: Run,
  most: number,
  key?: string,
): { keys: Key[]; tree: NodeInfo } {
  const { pattern } = detection;
  const infos = pattern.nodes.map(({ index, source }): NodeInfo => {
    const { attributes } = subscription.nodes[index]!.element;
    return {
      id: source.id,
      tag: source.tag,
      attributes,
      occurred: detection.occurrences[index]!,
      waitingCount: 0,
      waiting: [],
      waitsFor: [],
      children: [],
    };
  });
  for (const { index, children } of pattern.nodes)
    infos[index]!.children = children.map((child) => infos[child.index]!);

  const keys: Key[] = [];
  for (const each of key === undefined ? keysOf(detection) : [key]) {
    const entry = viewKey(detection, each);
    if (!entry?.state.some(Boolean)) continue;
    const rank = keys.push(each) - 1;
    entry.state.forEach((state, index) => {
      if (!state) return;
      const [node, info] = [pattern.nodes[index]!, infos[index]!];
      info.waitingCount += countAt(node, state);
      if (rank >= most) return;
      const waiting = waitingAt(node, entry.key, state);
      // The deadline of a <seq> or an <and> is only its detector's reminder to tidy up.
      const deadline =
        node.kind === 'operator'
          ? timeOrNothing(state.deadline)
          : waiting.flatMap(({ expires }) => expires ?? []).sort()[0];
      info.waiting.push(...waiting);
      info.waitsFor.push({ key: entry.key, what: waitsFor(node, state), deadline });
    });
    if (keys.length === MOST_KEYS_COUNTED) break;
  }
  return { keys: keys.slice(0, most), tree: infos[pattern.root.index]! };
}
