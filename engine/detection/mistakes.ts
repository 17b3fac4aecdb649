/**
 * What the language allows but can never do what its author meant. It is refused when a subscription is saved or tried.
 * One that is stored already goes on running.
 */
import {
  TextError,
  expressionsOf,
  isAction,
  isEveryItem,
  locateProblem,
  mapOperands,
  parseCondition,
  partsOf,
  printExpression,
  quote,
  type Element,
  type Expression,
  type PatternNode,
  type Problem,
  type Subscription,
} from '../contracts/index.ts';
import type { Prepared } from './compile.ts';
import { labelOf } from './labels.ts';
import { RunnableOperator } from './operator-node.ts';

interface Mistake {
  element: Element;
  attribute: string;
  message: string;
}

const TRENDS = ['increase', 'rate', 'slope', 'zscore'];
const PLACEHOLDER = /\$?\{+\s*[\p{L}_$][\p{L}\p{N}_.$()]*\s*\}+/u;

/** The indexes of the `<event>` nodes that can give an occurrence of this node its last event. */
function lastLeaves(node: PatternNode): number[] {
  if (node.kind === 'event') return [node.index];
  const children = node.children.filter(({ kind }) => kind !== 'not');
  return (node.kind === 'seq' ? children.slice(-1) : children).flatMap(lastLeaves);
}

/** The aggregate in `v > max(a.v)` or `v < min(a.v)`, which `v` cannot pass if it is one of the values. */
function outdoneIn(test: Expression): Expression | undefined {
  if (test.kind !== 'compare' || !['<', '>'].includes(test.operator)) return undefined;
  const [low, high] = test.operator === '<' ? [test.left, test.right] : [test.right, test.left];
  if (low.kind === 'aggregate' && low.name === 'max' && high.kind === 'field') return low;
  return high.kind === 'aggregate' && high.name === 'min' && low.kind === 'field' ? high : undefined;
}

/** The comparisons in a condition, each as the fields and properties that it reads outside aggregates. */
function referencesByTest(condition: Expression): (Expression & { kind: 'field' | 'property' })[][] {
  if (condition.kind === 'and' || condition.kind === 'or') return condition.operands.flatMap(referencesByTest);
  if (condition.kind === 'not') return referencesByTest(condition.operand);
  const references: (Expression & { kind: 'field' | 'property' })[] = [];
  const outdone = outdoneIn(condition);
  const visit = (part: Expression): Expression => {
    if (part.kind === 'field' || part.kind === 'property') references.push(part);
    const isNewest = part.kind === 'aggregate' && !part.where && (part.name === 'last' || part === outdone);
    if (isNewest && part.of?.kind === 'field') references.push({ ...part.of, alias: part.alias });
    return ['aggregate', 'prev', 'any', 'all'].includes(part.kind) ? part : mapOperands(part, visit);
  };
  visit(condition);
  return [references];
}

/** `v > a.v`, where `a` is the very event that `v` reads. Its author takes `a` for the event before. */
function comparedWithItself(element: Element, node: PatternNode, { aliases, nodes }: Subscription): Mistake[] {
  const { when } = element.attributes;
  if (!when?.includes('.')) return [];
  const last = lastLeaves(node);
  // A name that an earlier child of its sequence has too reads that child.
  const isShared = (leaves: number[]): boolean => {
    const seq = element === node.element && nodes.find(({ children }) => children.includes(node as never));
    return (
      node.kind === 'event' &&
      !!seq &&
      (['seq', 'not'].includes(seq.kind) || !!node.place) &&
      leaves.some((leaf) => leaf < node.index)
    );
  };
  const same = [...aliases].flatMap(([alias, leaves]) =>
    last.every((leaf) => leaves.includes(leaf)) && !isShared(leaves) ? alias : [],
  );
  let condition: Expression;
  try {
    // Read anew, since the checker turns an event's own alias into bare names.
    condition = parseCondition(when, { readable: new Set(aliases.keys()) });
  } catch (error) {
    if (error instanceof TextError) return [];
    throw error;
  }
  for (const references of referencesByTest(condition)) {
    const bare = references.filter(({ alias }) => alias === undefined).map(printExpression);
    for (const reference of references.filter(({ alias }) => alias !== undefined && same.includes(alias))) {
      const name = printExpression({ ...reference, alias: undefined });
      if (!bare.includes(name)) continue;
      const message =
        `Here ${printExpression(reference)} and ${name} read the same event, so this compares a value with itself. ` +
        `To compare an event with the one before, write prev(${name}) in a <run>, or put two <event> in a <seq>.`;
      return [{ element, attribute: 'when', message }];
    }
  }
  return [];
}

/** `rate(v)` in a `<state>` of one `<event>`, which never has the two values that it needs. */
function trendsWithoutWindow(subscription: Subscription): Mistake[] {
  return expressionsOf(subscription).flatMap(([element, expressions]) => {
    if (element.tag !== 'state' || element.children.length > 1) return [];
    const trend = expressions
      .flatMap(partsOf)
      .find((part) => part.kind === 'aggregate' && TRENDS.includes(part.name) && !isEveryItem(part.of));
    if (!trend) return [];
    const message = `A <state> reads only the newest event, so ${printExpression(trend)} is always NULL. Use a <window>, which takes for and until too.`;
    return [{ element, attribute: 'when', message }];
  });
}

function ofTopicRead(node: PatternNode): Mistake[] {
  if (node.kind !== 'event') return [];
  const levels = node.topic.split('/');
  const at = levels.findIndex((level) => PLACEHOLDER.test(level) || /(?:^|\.)(?:\*+|>)$/.test(level));
  if (at < 0) return [];
  const message = PLACEHOLDER.test(levels[at]!)
    ? `A topic is taken as it is written, so nothing fills in ${quote(levels[at]!)}. Write + there, and by="level(${at + 1})" to tell its values apart.`
    : `${quote(levels[at]!)} is taken as it is written. Join levels with /, and write + for one level or # for all the rest.`;
  return [{ element: node.element, attribute: 'topic', message }];
}

function ofNotify(element: Element, index: number, { subscription, pattern }: Prepared): Mistake[] {
  const { topic, cleared, severity, actions } = subscription.notify[index]!;
  const mistakes = comparedWithItself(element, subscription.pattern, subscription);
  const [placeholder] = PLACEHOLDER.exec(topic) ?? [];
  if (placeholder) {
    const message = `A topic is taken as it is written, so nothing fills in ${quote(placeholder)}. Remove it: each match has its key in the field key, which a reader can select by.`;
    mistakes.push({ element, attribute: 'topic', message });
  }
  const { root } = pattern;
  const clears = root instanceof RunnableOperator && root.rule.clears !== false;
  for (const [at, child] of element.children.filter(({ tag }) => isAction(tag)).entries()) {
    const { on } = actions[at]!;
    const label = labelOf(subscription.pattern);
    if (on === 'cleared' && !(clears && subscription.ends)) {
      const message = `A match of ${label} never ends, so this would never be done. Remove it, or make the whole pattern a <state>, a <silence> or a <window>.`;
      mistakes.push({ element: child, attribute: 'on', message });
    } else if (on === 'acknowledged' && !subscription.ends && !severity) {
      const message = `A match of ${label} raises no alarm, so there is nothing to acknowledge. Give the <notify> a severity.`;
      mistakes.push({ element: child, attribute: 'on', message });
    }
  }
  if (cleared && !clears) {
    const message = `A match of ${labelOf(subscription.pattern)} never ends, so nothing would ever clear. Remove cleared, or make the whole pattern a <state>, a <silence> or a <window>.`;
    mistakes.push({ element, attribute: 'cleared', message });
  }
  return mistakes;
}

export function findMistakes(prepared: Prepared): Problem[] {
  const { subscription, document } = prepared;
  const notifies = subscription.root.children.filter(({ tag }) => tag === 'notify');
  return [
    ...subscription.nodes.flatMap((node) => [
      ...ofTopicRead(node),
      ...comparedWithItself(node.element, node, subscription),
    ]),
    ...trendsWithoutWindow(subscription),
    ...notifies.flatMap((element, index) => ofNotify(element, index, prepared)),
  ].map(({ message, ...target }) => locateProblem(document, target, message));
}
