/**
 * The library parses an expression, and has its operators and functions. Its steps and node-sets take quadratic time
 * and have no bound, so they are replaced here by ones that use the document's numbering, and count their work.
 */
import { InputError } from '../../../sdk/internal.ts';
import { AXES } from './axes.ts';
import { DOCUMENT, ELEMENT, TEXT, type XmlDocument, type XmlNode } from './document.ts';
import { library, type Context, type Expression, type NodeSet, type Step } from './library.ts';

/** For one expression on one body. To look at a node is one step. */
const MAX_WORK = 10_000_000;
const WORK_OF_OPERATION = 4;
const CHARACTERS_IN_A_STEP = 2;

/** The evaluation that is going on. There is one at a time, since none waits for anything. */
let run: { document: XmlDocument; work: number; absolute: Map<Expression, object> } | undefined;

function spend(work: number): void {
  if ((run!.work += work) > MAX_WORK)
    throw new InputError('The xpath takes too much work on so large a body. Simplify it, or send smaller bodies.');
}

function inOrder(nodes: XmlNode[]): XmlNode[] {
  spend(nodes.length);
  if (nodes.every((node, index) => !index || nodes[index - 1]!.order < node.order)) return nodes;
  spend(nodes.length);
  return nodes.sort((a, b) => a.order - b.order).filter((node, index) => node.order !== nodes[index - 1]?.order);
}

function stringValue(node: XmlNode): string {
  let text = '';
  if (node.nodeType !== ELEMENT && node.nodeType !== DOCUMENT) text = node.value;
  else {
    const { nodes } = run!.document;
    spend(node.end - node.order);
    for (let at = node.order; at < node.end; at++) if (nodes[at]!.nodeType === TEXT) text += nodes[at]!.value;
  }
  spend(WORK_OF_OPERATION + text.length / CHARACTERS_IN_A_STEP);
  return text;
}

function applyStep({ axis, nodeTest, predicates }: Step, outer: Context, starts: XmlNode[]): XmlNode[] {
  const name = library.Step.STEPNAMES[axis];
  if (!name) throw new Error('there is no such axis');
  const wantsElement = nodeTest.type <= library.NodeTest.NAMETESTQNAME && name !== 'attribute' && name !== 'namespace';
  // As in following-sibling::item[1], which need not go to the end.
  const enough = numberIn(predicates[0]) ?? Infinity;
  const context = predicates.length ? outer.clone() : outer;
  const all: XmlNode[] = [];
  let found: XmlNode[];
  const visit = (node: XmlNode): boolean => {
    spend(name === 'namespace' ? 4 * WORK_OF_OPERATION : 1);
    if ((!wantsElement || node.nodeType === ELEMENT) && nodeTest.matches(node, context)) found.push(node);
    return found.length < enough;
  };
  for (const start of starts) {
    found = predicates.length ? [] : all;
    AXES[name]!(start, visit, run!.document.nodes);
    if (found === all) continue;
    for (const predicate of predicates) {
      context.contextSize = found.length;
      found = found.filter((node, index) => {
        [context.contextNode, context.contextPosition] = [node, index + 1];
        return library.PathExpr.predicateMatches(predicate, context);
      });
    }
    for (const node of found) all.push(node);
  }
  return inOrder(all);
}

function numberIn(expression: Expression | undefined): number | undefined {
  if (expression instanceof library.PathExpr && !expression.locationPath && !expression.filterPredicates?.length)
    return numberIn(expression.filter);
  return expression instanceof library.XNumber ? expression.num : undefined;
}

/** A set's nodes are always in order, and none is there twice. */
const NODE_SET: Partial<NodeSet> & ThisType<NodeSet> = {
  add(node) {
    this.addArray([node]);
  },
  addArray(nodes) {
    this.size = (this.nodes = inOrder(this.nodes.concat(nodes))).length;
  },
  first() {
    return this.nodes[0];
  },
  toArray() {
    return this.nodes.slice();
  },
  stringForNode: stringValue,
};

/** Not done as this file loads, since that would load the library in a broker that has no use for it. */
export function useNumbering(): void {
  Object.assign(library.XNodeSet.prototype, NODE_SET);
  library.PathExpr.applySteps = (steps, context, nodes) =>
    steps.reduce((from, step) => applyStep(step, context, from), nodes);
}

/** Has a part count its work. A path from the root gives the same wherever it stands, so it is followed once. */
export function meter(part: Expression): void {
  const { XNodeSet, XString } = library;
  const evaluate = part.evaluate.bind(part);
  const isAbsolute = part instanceof library.PathExpr && !part.filter && part.locationPath?.absolute;
  part.evaluate = (context) => {
    const result = (isAbsolute && run!.absolute.get(part)) || evaluate(context);
    if (isAbsolute) run!.absolute.set(part, result);
    // The library copies a set to compare with it, which is quick for each node.
    const size = result instanceof XString ? result.str.length : result instanceof XNodeSet ? result.size / 8 : 0;
    spend(WORK_OF_OPERATION + size / CHARACTERS_IN_A_STEP);
    return result;
  };
}

export function within<Result>(document: XmlDocument, evaluate: () => Result): Result {
  run = { document, work: 0, absolute: new Map() };
  try {
    return evaluate();
  } finally {
    run = undefined;
  }
}
