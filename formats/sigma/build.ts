/** Short ways to make expressions. */
import type { Comparison, Expression, Literal } from '../../engine/language/index.ts';

export const BODY: Expression = { kind: 'property', name: 'data' };
export const ITEM: Expression = { kind: 'field', path: ['value'] };

export const literal = (value: Literal): Expression => ({ kind: 'literal', value });
export const call = (name: string, ...args: Expression[]): Expression => ({ kind: 'call', name, args });
export const isNull = (operand: Expression): Expression => ({ kind: 'is-null', negated: false, operand });

export function compared(left: Expression, operator: Comparison, right: Expression): Expression {
  return { kind: 'compare', operator, left, right };
}

export function not(operand: Expression): Expression {
  if (operand.kind === 'is-null') return { ...operand, negated: !operand.negated };
  return operand.kind === 'not' ? operand.operand : { kind: 'not', operand };
}

export function joined(kind: 'and' | 'or', tests: Expression[]): Expression {
  const operands = tests.flatMap((test) => (test.kind === kind ? test.operands : test));
  return operands.length === 1 ? operands[0]! : { kind, operands };
}

/** Whether the value, or one inside it, meets a test of {@link ITEM}. It is false of a missing field. */
export function anyText(value: Expression, test: Expression): Expression {
  return { kind: 'any', operand: call('texts', value), test };
}
