import { stringifyJson, type PatternNode, type Subscription } from '../contracts/index.ts';

const NO_INPUT = { topic: undefined, condition: undefined };

function meaningOf(node: PatternNode, withAliases: boolean, withInputs = true): unknown {
  const { id: _id, index: _index, element, children, ...meaning } = node;
  const settings = node.kind === 'operator' ? { ...node.settings, as: undefined } : undefined;
  const own = { ...meaning, settings, alias: withAliases ? element.attributes.as : undefined };
  const inner = children.map((child) => meaningOf(child, withAliases, withInputs));
  return [withInputs || node.kind !== 'event' ? own : { ...own, ...NO_INPUT }, inner];
}

/** Equal for two nodes that mean the same, however they were spelt. An alias does not change what a node does. */
export function fingerprint(node: PatternNode, withAliases = true): string {
  return stringifyJson(meaningOf(node, withAliases));
}

/** Equal for two patterns that differ only in the topics and conditions of their `<event>` nodes, which no machine tests. */
export function shapeOf({ pattern, keyed, aliases }: Subscription): string {
  return stringifyJson([keyed, [...aliases], meaningOf(pattern, false, false)]);
}
