import type { Numeric } from '../value.ts';

export type Literal = null | boolean | Numeric | string;
export type Comparison = '=' | '<>' | '<' | '<=' | '>' | '>=';
export type Arithmetic = '+' | '-' | '*' | '/';
export type Path = [string, ...(string | number)[]];

export const PROPERTIES = ['topic', 'source', 'time', 'priority', 'id', 'retained'] as const;
export type Property = (typeof PROPERTIES)[number];

export const AGGREGATES = ['count', 'sum', 'avg', 'min', 'max', 'first', 'last', 'list', 'percentile'] as const;
export type AggregateName = (typeof AGGREGATES)[number];

export interface Aggregate {
  kind: 'aggregate';
  name: AggregateName;
  /** Whose events it reads; without one, all of them. Inside `of` and `where`, bare names read each in turn. */
  alias?: string;
  /** Absent in `count(a)`. */
  of?: Expression;
  distinct: boolean;
  where?: Expression;
  /** The second argument of `percentile`. */
  rank?: number;
}

/** A parsed condition, guard, key or field. It is plain data with no positions, so equal text gives equal trees. */
export type Expression =
  | { kind: 'literal'; value: Literal }
  | { kind: 'field'; alias?: string; path: Path }
  | { kind: 'property'; alias?: string; name: Property }
  | { kind: 'negate'; operand: Expression }
  | { kind: 'arithmetic'; operator: Arithmetic; left: Expression; right: Expression }
  | { kind: 'compare'; operator: Comparison; left: Expression; right: Expression }
  | { kind: 'between'; negated: boolean; operand: Expression; low: Expression; high: Expression }
  | { kind: 'in'; negated: boolean; operand: Expression; choices: Expression[] }
  | { kind: 'like'; negated: boolean; operand: Expression; pattern: string; escape?: string }
  | { kind: 'is-null'; negated: boolean; operand: Expression }
  | { kind: 'not'; operand: Expression }
  | { kind: 'and' | 'or'; operands: Expression[] }
  | { kind: 'call'; name: string; args: Expression[] }
  | Aggregate;

/** A copy of `expression` with each direct operand replaced. */
export function mapOperands(expression: Expression, map: (operand: Expression) => Expression): Expression {
  switch (expression.kind) {
    case 'literal':
    case 'field':
    case 'property':
      return expression;
    case 'negate':
    case 'not':
    case 'like':
    case 'is-null':
      return { ...expression, operand: map(expression.operand) };
    case 'arithmetic':
    case 'compare':
      return { ...expression, left: map(expression.left), right: map(expression.right) };
    case 'between':
      return { ...expression, operand: map(expression.operand), low: map(expression.low), high: map(expression.high) };
    case 'in':
      return { ...expression, operand: map(expression.operand), choices: expression.choices.map(map) };
    case 'and':
    case 'or':
      return { ...expression, operands: expression.operands.map(map) };
    case 'call':
      return { ...expression, args: expression.args.map(map) };
    case 'aggregate': {
      const { of, where } = expression;
      return { ...expression, ...(of && { of: map(of) }), ...(where && { where: map(where) }) };
    }
  }
}

/** The expression and everything inside it, outermost first. */
export function partsOf(expression: Expression): Expression[] {
  const parts: Expression[] = [];
  const visit = (part: Expression): Expression => {
    parts.push(part);
    return mapOperands(part, visit);
  };
  visit(expression);
  return parts;
}

/** Whether it reads more than the one event that its bare names read. */
export function readsOtherEvents(expression: Expression): boolean {
  return partsOf(expression).some((part) => part.kind === 'aggregate' || ('alias' in part && part.alias !== undefined));
}

/** The tests that must all be true for the expression to be true. */
export function conjunctsOf(expression: Expression): Expression[] {
  return expression.kind === 'and' ? expression.operands.flatMap(conjunctsOf) : [expression];
}

export function allOf(conjuncts: Expression[]): Expression | undefined {
  return conjuncts.length > 1 ? { kind: 'and', operands: conjuncts } : conjuncts[0];
}
