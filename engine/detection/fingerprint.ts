import { stringifyJson, type PatternNode, type Subscription } from '../contracts/index.ts';
import { aggregatesOver } from './reading.ts';

const NO_INPUT = { topic: undefined, condition: undefined, each: undefined };

function meaningOf(node: PatternNode, withAliases: boolean, withInputs = true): unknown {
  const { id: _id, index: _index, element, children, ...meaning } = node;
  const settings = node.kind === 'operator' ? { ...node.settings, as: undefined } : undefined;
  const own = { ...meaning, settings, alias: withAliases ? element.attributes.as : undefined };
  const inner = children.map((child) => meaningOf(child, withAliases, withInputs));
  // A run names its places when someone asks why.
  if (node.kind === 'event' && node.place && !withInputs) return { ...own, alias: element.attributes.as };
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

/** All outside the pattern that its operators' rules depend on. */
export function settingOf(subscription: Subscription): string {
  const { notify, nodes, zone } = subscription;
  const read = nodes.flatMap((node) => (node.kind === 'operator' ? [aggregatesOver(node, subscription)] : []));
  return stringifyJson([notify.some(({ cleared, sends }) => cleared || sends.length > 0), zone, read]);
}
