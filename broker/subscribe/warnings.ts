import { formatDuration, locateProblem, type CompiledNode, type Problem } from '../sdk/index.ts';
import { findContradiction } from './contradiction.ts';
import { RunnableOperator } from './operator-node.ts';
import type { Prepared } from './repository.ts';

/** The least time from the beginning of an occurrence of the node to its end. */
function shortestDelay(node: CompiledNode): number {
  const delays = node.children.filter(({ kind }) => kind !== 'not').map(shortestDelay);
  if (node instanceof RunnableOperator) return node.rule.shortestDelay ?? 0;
  if (node.kind === 'or') return Math.min(...delays);
  if (node.kind === 'and') return Math.max(...delays);
  if (node.kind !== 'seq') return 0;
  return node.children.at(-1)!.kind === 'not' ? node.within : delays.reduce((sum, delay) => sum + delay, 0);
}

function doubtAbout(node: CompiledNode, keyed: boolean): { message: string; attribute?: string } | undefined {
  const { source } = node;
  const test = source.kind === 'event' ? source.condition : 'guard' in source ? source.guard : undefined;
  const contradiction = test && findContradiction(test);
  if (contradiction) return { message: contradiction, attribute: 'when' };
  if (node instanceof RunnableOperator) return node.rule.waitsForEver ? { message: node.rule.waitsForEver } : undefined;
  if (node.kind !== 'seq' && node.kind !== 'and') return undefined;
  // Without keys, `recent` keeps only the newest of each child, however long it waits.
  if (node.within === Infinity && (keyed || node.context !== 'recent')) {
    return { message: `Events can wait at this <${node.kind}> for ever. Add within="..." to let the old ones go.` };
  }
  const least = shortestDelay({ ...node, children: node.children.filter(({ kind }) => kind !== 'not') });
  if (least < node.within) return undefined;
  const message = `This can never match: its children take at least ${formatDuration(least)}. Make within longer than that.`;
  return { message, attribute: 'within' };
}

/** What is valid but probably not meant: a pattern that can wait for ever, or can never match. */
export function findWarnings({ subscription, pattern, document }: Prepared): Problem[] {
  return pattern.nodes.flatMap((node) => {
    const doubt = doubtAbout(node, subscription.keyed);
    // The compiled pattern may have come from another subscription, so the element is taken from this one.
    const { element } = subscription.nodes[node.index]!;
    if (!doubt) return [];
    return { ...locateProblem(document, { element, attribute: doubt.attribute }, doubt.message), severity: 'warning' };
  });
}
