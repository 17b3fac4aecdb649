/** Which events an alarm is about, and which of their numbers to chart. */
import {
  parseDuration,
  partsOf,
  printExpression,
  printLiteral,
  topicMatches,
  type EventNode,
  type Expression,
  type PatternNode,
  type Subscription,
} from '../../engine/language/index.ts';
import { PRESETS } from '../ui/range.ts';

export interface Origin {
  topic: string;
  /** Picks out the events of its key. */
  when?: string;
  /** The fields that the pattern tests, outermost first. */
  tested: string[];
  /** Those that its key is made of. */
  keyedBy: string[];
}

/** A key is text, whatever the field held. */
function equals(part: Expression, text: string): string {
  const name = ['field', 'property', 'call'].includes(part.kind) ? printExpression(part) : `(${printExpression(part)})`;
  const asText = `${name} = ${printLiteral(text)}`;
  return /^(?:-?(?:0|[1-9]\d*)(?:\.\d+)?|true|false)$/.test(text) ? `(${asText} OR ${name} = ${text})` : asText;
}

function keyCondition(by: Expression[], key: string | null): string | undefined {
  const texts = key === null ? [] : by.length === 1 ? [key] : key.split('/');
  // With a slash inside one of several parts, there is no telling where each ends.
  if (!by.length || texts.length !== by.length) return undefined;
  return by.map((part, index) => equals(part, texts[index]!)).join(' AND ');
}

function testsOf(node: PatternNode): Expression[] {
  const settings = node.kind === 'operator' ? Object.values(node.settings).flat() : [];
  const own = [...settings, 'guard' in node && node.guard, node.kind === 'event' && node.condition];
  return [...own.filter((each) => typeof each === 'object'), ...node.children.flatMap(testsOf)];
}

const fieldsIn = (expressions: Expression[]): string[] =>
  expressions
    .flatMap(partsOf)
    .flatMap((part) => (part.kind === 'field' ? printExpression({ kind: 'field', path: part.path }) : []));

/** Of a pattern on several topics, it takes the one that `lastTopic` came from. */
export function originOf({ nodes, pattern }: Subscription, key: string | null, lastTopic?: string): Origin {
  const leaves = nodes.filter((node): node is EventNode => node.kind === 'event');
  const leaf = leaves.find(({ topic }) => lastTopic !== undefined && topicMatches(topic, lastTopic)) ?? leaves[0]!;
  const by = leaf.by === '*' ? [] : leaf.by;
  const fields = { tested: fieldsIn(testsOf(pattern)), keyedBy: fieldsIn(by) };
  const isTopic = by.length === 1 && printExpression(by[0]!) === '$topic';
  return isTopic && key ? { topic: key, ...fields } : { topic: leaf.topic, when: keyCondition(by, key), ...fields };
}

export function fieldToChart({ tested, keyedBy }: Origin, numeric: string[]): string | undefined {
  return [...tested, ...numeric].find((name) => numeric.includes(name) && !keyedBy.includes(name));
}

/** A range that shows how an alarm of this age began. For a young one, the newest values do. */
export function rangeFor(age: number): string | undefined {
  const presets = Object.keys(PRESETS);
  if (age < parseDuration(presets[0]!) / 2) return undefined;
  return presets.find((preset) => parseDuration(preset) > 1.5 * age) ?? presets.at(-1);
}
