import {
  expressionsOf,
  formatDuration,
  locateProblem,
  partsOf,
  quote,
  suggest,
  type CompiledNode,
  type Element,
  type Expression,
  type LookupTables,
  type Problem,
} from '../contracts/index.ts';
import type { Prepared } from './compile.ts';
import { findContradiction } from './contradiction.ts';
import { RunnableOperator } from './operator-node.ts';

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
  const test =
    source.kind === 'event'
      ? (source.condition ?? source.each?.condition ?? source.correlation)
      : 'guard' in source
        ? source.guard
        : undefined;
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

const literalOf = (part?: Expression): unknown => (part?.kind === 'literal' ? part.value : null);

/** A table that is missing, or whose key is not its first column, gives NULL for every key. Nothing else would say so. */
function doubtsAboutLookup([table, key, column]: readonly Expression[], tables: LookupTables): string[] {
  const [name, wanted] = [literalOf(table), literalOf(column)];
  if (typeof name !== 'string') return [];
  const columns = tables.columnsOf(name);
  if (!columns) return [`There is no lookup table ${quote(name)}, so looking in it gives NULL. Import it first.`];
  const placeOf = (text: string): number => columns.findIndex((each) => each.toLowerCase() === text.toLowerCase());
  const doubts: string[] = [];
  if (typeof wanted === 'string' && placeOf(wanted) < 0)
    doubts.push(`The lookup table ${quote(name)} has no column ${quote(wanted)}. ${suggest(wanted, columns)}`);
  const field = key?.kind === 'field' ? key.path.at(-1) : undefined;
  if (typeof field === 'string' && placeOf(field) > 0) {
    doubts.push(
      `The lookup table ${quote(name)} is searched by its first column, ${quote(columns[0]!)}. If ${quote(field)} is its key, put that column first.`,
    );
  }
  return doubts;
}

function doubtsAboutTables({ pattern }: Prepared, expressions: Expression[]): Set<string> {
  const { tables } = pattern.environment;
  const doubts = (part: Expression): string[] =>
    tables && part.kind === 'call' && part.name === 'lookup' ? doubtsAboutLookup(part.args, tables) : [];
  return new Set(expressions.flatMap(partsOf).flatMap(doubts));
}

/** What is valid but probably not meant: a pattern that can wait for ever, or can never match. */
export function findWarnings(prepared: Prepared): Problem[] {
  const { subscription, pattern, document } = prepared;
  const warn = (element: Element, message: string, attribute?: string): Problem => ({
    ...locateProblem(document, { element, attribute }, message),
    severity: 'warning',
  });
  const aboutNodes = pattern.nodes.flatMap((node) => {
    const doubt = doubtAbout(node, subscription.keyed);
    // The compiled pattern may have come from another subscription, so the element is taken from this one.
    return doubt ? warn(subscription.nodes[node.index]!.element, doubt.message, doubt.attribute) : [];
  });
  const aboutTables = expressionsOf(subscription).flatMap(([element, expressions]) =>
    [...doubtsAboutTables(prepared, expressions)].map((message) => warn(element, message)),
  );
  const aboutClock = [
    'lateness',
    'idle',
    'time',
    ...(subscription.nodes.some(({ tag }) => tag === 'window') ? [] : ['zone']),
  ]
    .filter((name) => subscription.clock === 'arrival' && name in subscription.root.attributes)
    .map((name) => warn(subscription.root, `${name} does nothing on the arrival clock. Add clock="event".`, name));
  return [...aboutClock, ...aboutNodes, ...aboutTables];
}
