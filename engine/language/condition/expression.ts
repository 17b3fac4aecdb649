import type { Reduction } from '../aggregates/tally.ts';
import type { Arithmetic } from '../arithmetic.ts';
import type { Numeric } from '../value.ts';

export type Literal = null | boolean | Numeric | string;
export type Comparison = '=' | '<>' | '<' | '<=' | '>' | '>=';

/** A name in a record, or a position in a list. */
export type PathStep = string | number;
export type Path = [string, ...PathStep[]];
/** The position that stands for `[*]`. */
export const EVERY_ITEM = -1;

export const PROPERTIES = ['topic', 'source', 'time', 'priority', 'id', 'retained', 'data'] as const;
export type Property = (typeof PROPERTIES)[number];

export interface Aggregate extends Reduction {
  kind: 'aggregate';
  /** Whose events it reads; without one, all of them. Inside `of` and `where`, bare names read each in turn. */
  alias?: string;
  /** Absent in `count(a)`. */
  of?: Expression;
  where?: Expression;
}

/** With `pastItems`, a field inside `any` or `all` is the event's, even if an item has one of that name. */
export type Reference =
  | { kind: 'field'; alias?: string; path: Path; pastItems?: true }
  | { kind: 'property'; alias?: string; name: Property };

/** A parsed condition, guard, key or field. It is plain data with no positions, so equal text gives equal trees. */
export type Expression =
  | { kind: 'literal'; value: Literal }
  | Reference
  /** A path into what a call gives. */
  | { kind: 'inside'; operand: Expression; steps: PathStep[] }
  | { kind: 'negate'; operand: Expression }
  | { kind: 'arithmetic'; operator: Arithmetic; left: Expression; right: Expression }
  | { kind: 'compare'; operator: Comparison; left: Expression; right: Expression }
  | { kind: 'between'; negated: boolean; operand: Expression; low: Expression; high: Expression }
  | { kind: 'in'; negated: boolean; operand: Expression; choices: Expression[] }
  | { kind: 'like'; negated: boolean; operand: Expression; pattern: string; escape?: string; ignoresCase?: true }
  | { kind: 'is-null'; negated: boolean; operand: Expression }
  | { kind: 'not'; operand: Expression }
  | { kind: 'and' | 'or'; operands: Expression[] }
  | { kind: 'call'; name: string; args: Expression[] }
  | { kind: 'case'; branches: [test: Expression, value: Expression][]; otherwise: Expression }
  | { kind: 'any' | 'all'; operand: Expression; test: Expression }
  /** An aggregate of the items of one list, and not of several events. */
  | ({ kind: 'of-list'; operand: Expression } & Reduction)
  /** Read in the row of a run that lies `back` before this one. */
  | { kind: 'prev'; operand: Expression; back: number }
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
    case 'inside':
    case 'of-list':
    case 'prev':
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
    case 'case': {
      const { branches, otherwise } = expression;
      return {
        kind: 'case',
        branches: branches.map(([test, value]) => [map(test), map(value)]),
        otherwise: map(otherwise),
      };
    }
    case 'any':
    case 'all':
      return { ...expression, operand: map(expression.operand), test: map(expression.test) };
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

export function readsTables(expression: Expression): boolean {
  return partsOf(expression).some((part) => part.kind === 'call' && part.name === 'lookup');
}

/** Whether it is a path with `[*]` in it, and so always a list. */
export function isEveryItem(expression: Expression | undefined): boolean {
  if (expression?.kind === 'inside') return expression.steps.includes(EVERY_ITEM);
  return expression?.kind === 'field' && expression.path.includes(EVERY_ITEM);
}

/** The tests that must all be true for the expression to be true. */
export function conjunctsOf(expression: Expression): Expression[] {
  return expression.kind === 'and' ? expression.operands.flatMap(conjunctsOf) : [expression];
}

export function allOf(conjuncts: Expression[]): Expression | undefined {
  return conjuncts.length > 1 ? { kind: 'and', operands: conjuncts } : conjuncts[0];
}
