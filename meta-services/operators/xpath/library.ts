/** The parts of the `xpath` package that are used here. It exports them all, though its types do not say so. */
import xpath from 'xpath';
import type { XmlNode } from './document.ts';

export interface Context {
  contextNode: XmlNode;
  contextPosition: number;
  contextSize: number;
  clone(): Context;
}

export interface Expression {
  evaluate(context: Context): object;
}

export interface Step {
  axis: number;
  nodeTest: { type: number; matches(node: XmlNode, context: Context): boolean };
  predicates: Expression[];
}

export interface Path extends Expression {
  filter?: Expression;
  filterPredicates?: Expression[];
  locationPath?: { absolute: boolean };
}

export interface NodeSet {
  nodes: XmlNode[];
  size: number;
  add(node: XmlNode): void;
  addArray(nodes: XmlNode[]): void;
  first(): XmlNode | undefined;
  toArray(): XmlNode[];
  stringForNode(node: XmlNode): string;
}

export interface Options {
  node: XmlNode;
  namespaces(prefix: string): string;
  allowAnyNamespaceForNoPrefix: boolean;
}

interface Class<Instance> {
  new (): Instance;
  prototype: Instance;
}

export const library = xpath as unknown as {
  parse(text: string): { expression: { expression: Expression }; evaluateBoolean(options: Options): boolean };
  PathExpr: Class<Path> & {
    applySteps(steps: Step[], context: Context, nodes: XmlNode[]): XmlNode[];
    predicateMatches(predicate: Expression, context: Context): boolean;
  };
  Step: { STEPNAMES: Record<number, string> };
  NodeTest: { NAMETESTQNAME: number };
  XNodeSet: Class<NodeSet>;
  XNumber: Class<Expression & { num: number }>;
  XString: Class<Expression & { str: string }>;
  XPathContext: Class<Context>;
};
