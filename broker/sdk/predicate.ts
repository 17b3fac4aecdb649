/** What every filter needs in order to take a condition apart. */
import {
  UntypedText,
  expandBetween,
  printExpression,
  type Comparison,
  type Expression,
  type Literal,
  type Numeric,
  type Value,
} from '../language/index.ts';

/** A literal in the one form that {@link constantsEqualTo} gives, so that it can be a key of a Map. */
export type Constant = Exclude<Literal, null>;

/**
 * A smallest test. Only *true* counts, and neither NULL nor unlike types give it, so a predicate and its seeming
 * opposite can both fail: `NOT (v < 5)` is not `v >= 5`. That is why a negation is never taken apart.
 */
export type Predicate = { key: string; expression: Expression } & (
  | { kind: 'equals'; subject: Expression; constants: Constant[] }
  | { kind: 'range'; subject: Expression; operator: '<' | '<=' | '>' | '>='; bound: Numeric }
  | { kind: 'opaque' }
);

/** A condition as ANDs and ORs of predicates. It is true exactly when this is, reading "not true" as false. */
export type Formula = Predicate | { kind: 'and' | 'or'; operands: Formula[] };

const MIRRORED: Record<Comparison, Comparison> = { '=': '=', '<>': '<>', '<': '>', '<=': '>=', '>': '<', '>=': '<=' };

/** A double past 2^53 can equal a bigint, so both are keyed as bigints. */
function toConstant(value: Constant): Constant {
  const large = typeof value === 'number' && Number.isInteger(value) && !Number.isSafeInteger(value);
  return large ? BigInt(value) : value;
}

/** The constants that a value equals. Untyped text can equal two: as text, and as a number or a truth. */
export function constantsEqualTo(value: Value): Constant[] {
  if (value instanceof UntypedText) {
    const typed = value.number ?? value.boolean;
    return typed === undefined ? [value.text] : [value.text, toConstant(typed)];
  }
  return typeof value === 'object' ? [] : [toConstant(value)];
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
      return { kind: 'range', key, expression, subject, operator, bound };
    }
  }
  return { kind: 'opaque', key, expression };
}

export function toFormula(condition: Expression): Formula {
  if (condition.kind === 'between') return toFormula(expandBetween(condition));
  if (condition.kind !== 'and' && condition.kind !== 'or') return toPredicate(condition);
  return { kind: condition.kind, operands: condition.operands.map(toFormula) };
}

function expressionOf(formula: Formula): Expression {
  return 'operands' in formula
    ? { kind: formula.kind, operands: formula.operands.map(expressionOf) }
    : formula.expression;
}

function opaque(formula: Formula): Predicate {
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
    const choices = result.length * own.length > most ? [[opaque(operand)]] : own;
    if (choices.length === 1) for (const conjunction of result) conjunction.push(...choices[0]!);
    else result = result.flatMap((conjunction) => choices.map((choice) => [...conjunction, ...choice]));
  }
  return result;
}
