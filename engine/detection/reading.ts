/** What a subscription reads of the events that an operator holds. */
import {
  eventNodesOf,
  expressionsOf,
  partsOf,
  readerOf,
  referencesOf,
  sampleName,
  type Aggregate,
  type PatternNode,
  type Sampling,
  type Subscription,
} from '../contracts/index.ts';

/** Those that can read this node's events: its own, and those of whatever stands round it or after it. */
export function aggregatesOver(node: PatternNode, subscription: Subscription): Aggregate[] {
  const leaves = eventNodesOf(node).map(({ index }) => index);
  return expressionsOf(subscription)
    .flatMap(([element, expressions]) => {
      const other = subscription.nodes.find((each) => each.element === element);
      const isApart = other && other.kind !== 'event' && !`${node.id}.`.startsWith(`${other.id}.`);
      return isApart ? [] : expressions.flatMap(partsOf);
    })
    .filter((part) => part.kind === 'aggregate')
    .filter(
      ({ alias }) => alias === undefined || subscription.aliases.get(alias)?.some((leaf) => leaves.includes(leaf)),
    );
}

export function samplingOf(node: PatternNode, aggregates: readonly Aggregate[]): Sampling {
  const references = new Map(aggregates.flatMap(referencesOf).map((each) => [sampleName(each), each]));
  return {
    nodes: node.children.map(({ index }) => index),
    names: [...references.keys()],
    readers: [...references.values()].map(readerOf),
  };
}
