/** What every filter needs in order to take a condition apart. */
import {
  expandBetween,
  printExpression,
  type Comparison,
  type Expression,
  type Literal,
  type Numeric,
} from '../language/index.ts';

/** A literal in the one form that {@link toConstant} gives, so that it can be a key of a Map. */
export type Constant = Exclude<Literal, null>;

export interface Bound {
  operator: '<' | '<=' | '>' | '>=';
  value: Numeric;
}

/**
 * A smallest test. Only *true* counts, and neither NULL nor unlike types give it, so a predicate and its seeming
 * opposite can both fail: `NOT (v < 5)` is not `v >= 5`. That is why a negation is never taken apart.
 */
export type Predicate = { key: string; expression: Expression } & (
  | { kind: 'equals'; subject: Expression; constants: Constant[] }
  /** One bound, or a lower and an upper one. */
  | { kind: 'range'; subject: Expression; bounds: Bound[] }
  | { kind: 'opaque' }
);

/** A condition as ANDs and ORs of predicates. It is true exactly when this is, reading "not true" as false. */
export type Formula = Predicate | { kind: 'and' | 'or'; operands: Formula[] };

const MIRRORED: Record<Comparison, Comparison> = { '=': '=', '<>': '<>', '<': '>', '<=': '>=', '>': '<', '>=': '<=' };

/** A double past 2^53 can equal a bigint, so both are keyed as bigints. */
export function toConstant(value: Constant): Constant {
  const large = typeof value === 'number' && Number.isInteger(value) && !Number.isSafeInteger(value);
  return large ? BigInt(value) : value;
}

function constantOf(expression: Expression): Constant | undefined {
  return expression.kind === 'literal' && expression.value !== null ? toConstant(expression.value) : undefined;
}

function toPredicate(expression: Expression): Predicate {
  if (expression.kind === 'compare' && expression.left.kind === 'literal' && expression.right.kind !== 'literal') {
    const { operator, left, right } = expression;
    return toPredicate({ kind: 'compare', operator: MIRRORED[operator], left: right, right: left });
  }
  const key = printExpression(expression);
  if (expression.kind === 'in' && !expression.negated) {
    const constants = expression.choices.map(constantOf);
    if (constants.every((constant) => constant !== undefined)) {
      return { kind: 'equals', key, expression, subject: expression.operand, constants: [...new Set(constants)] };
    }
  }
  if (expression.kind === 'compare') {
    const { operator, left: subject } = expression;
    const bound = constantOf(expression.right);
    if (operator === '=' && bound !== undefined)
      return { kind: 'equals', key, expression, subject, constants: [bound] };
    if (operator !== '=' && operator !== '<>' && (typeof bound === 'number' || typeof bound === 'bigint')) {
      return { kind: 'range', key, expression, subject, bounds: [{ operator, value: bound }] };
    }
  }
  return { kind: 'opaque', key, expression };
}

/** Makes one range of a lower and an upper bound on the same subject. Apart, each would be true of half of all events. */
function joinBounds(operands: Formula[]): Formula[] {
  const result: Formula[] = [];
  const open = new Map<string, number>();
  for (const operand of operands) {
    if (operand.kind !== 'range' || operand.bounds.length > 1) {
      result.push(operand);
      continue;
    }
    const subject = printExpression(operand.subject);
    const [side, otherSide] = operand.bounds[0]!.operator.startsWith('>') ? '><' : '<>';
    const position = open.get(otherSide + subject);
    if (position === undefined) open.set(side + subject, result.push(operand) - 1);
    else {
      const other = result[position] as typeof operand;
      const [lower, upper] = side === '>' ? [operand, other] : [other, operand];
      const expression: Expression = { kind: 'and', operands: [lower.expression, upper.expression] };
      result[position] = {
        ...operand,
        key: printExpression(expression),
        expression,
        bounds: [lower.bounds[0]!, upper.bounds[0]!],
      };
      open.delete(otherSide + subject);
    }
  }
  return result;
}

export function toFormula(condition: Expression): Formula {
  // A BETWEEN of anything but constants stays whole: taking nested ones apart would double their size at each level.
  const plain = condition.kind === 'between' && condition.low.kind === 'literal' && condition.high.kind === 'literal';
  if (plain) return toFormula(expandBetween(condition));
  if (condition.kind !== 'and' && condition.kind !== 'or') return toPredicate(condition);
  const { kind } = condition;
  const parts = condition.operands.map(toFormula).flatMap((part) => (part.kind === kind ? part.operands : [part]));
  const operands = kind === 'and' ? joinBounds(parts) : parts;
  return operands.length === 1 ? operands[0]! : { kind, operands };
}

function expressionOf(formula: Formula): Expression {
  return 'operands' in formula
    ? { kind: formula.kind, operands: formula.operands.map(expressionOf) }
    : formula.expression;
}

/** The formula as one predicate that is tested whole. */
export function toOpaque(formula: Formula): Predicate {
  const expression = expressionOf(formula);
  return { kind: 'opaque', key: printExpression(expression), expression };
}

/**
 * The formula as an OR of ANDs. An OR that would multiply the ANDs past `most` is left whole, as one opaque
 * predicate, so the result is never much larger than the condition.
 */
export function toConjunctions(formula: Formula, most = 16): Predicate[][] {
  if (!('operands' in formula)) return [[formula]];
  if (formula.kind === 'or') return formula.operands.flatMap((operand) => toConjunctions(operand, most));
  let result: Predicate[][] = [[]];
  for (const operand of formula.operands) {
    const own = toConjunctions(operand, most);
    const choices = result.length * own.length > most ? [[toOpaque(operand)]] : own;
    if (choices.length === 1) for (const conjunction of result) conjunction.push(...choices[0]!);
    else result = result.flatMap((conjunction) => choices.map((choice) => [...conjunction, ...choice]));
  }
  return result;
}
