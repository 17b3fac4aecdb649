/** A condition as the rows of a form, and back. A test that fits no row stays whole, as a row of text. */
import type { FieldSamples } from '../../../broker/features/analysis/api/index.ts';
import {
  TextError,
  parseCondition,
  parseExpression,
  printExpression,
  printLiteral,
  readNumber,
  type Expression,
  type Literal,
} from '../../../engine/language/index.ts';
import { COMPARISONS } from '../../draft/sentence.ts';
import { roundTowards } from '../../draft/infer.ts';

export const TESTS = {
  ...COMPARISONS,
  IN: 'is one of',
  'NOT IN': 'is none of',
  contains: 'contains',
  LIKE: 'is like',
  ILIKE: 'is like, in any case',
  'IS NULL': 'is missing',
  'IS NOT NULL': 'is present',
};
export type Test = keyof typeof TESTS;

/** Without a `test`, `field` is the whole text. */
export interface Row {
  field: string;
  test?: Test;
  value: string;
}

export interface Rows {
  join: 'AND' | 'OR';
  rows: Row[];
}

/** What a condition can read where it stands. */
export interface Scope {
  fields: FieldSamples[];
  aliases: string[];
}

export const takesValue = (test: Test): boolean => !test.startsWith('IS');

function attempt(parse: typeof parseCondition, text: string, { aliases }: Scope): Expression | undefined {
  try {
    return parse(text, { readable: new Set(aliases), isRow: true });
  } catch (error) {
    if (error instanceof TextError) return undefined;
    throw error;
  }
}

/** Plain text needs no quotes in a row. A number, a quoted text, another field or a call is taken as it is written. */
function spell(typed: string, field: string, scope: Scope): string {
  const text = typed.trim();
  const type = scope.fields.find(({ name }) => name === field)?.type;
  if (readNumber(text) !== undefined) return type === 'text' ? printLiteral(text) : text;
  if (/^(?:true|false)$/i.test(text)) return type === 'text' ? printLiteral(text) : text.toUpperCase();
  const parsed = attempt(parseExpression, text, scope);
  const readsMore =
    scope.fields.some(({ name }) => name === text) || scope.aliases.some((alias) => text.includes(`${alias}.`));
  return parsed && (readsMore || type === 'number' || /^['$]|\(/.test(text)) ? text : printLiteral(text);
}

/** The reverse of {@link spell}. */
function unspell(value: Expression, field: string, scope: Scope): string {
  const printed = printExpression(value);
  const bare = value.kind === 'literal' && typeof value.value === 'string' ? value.value : '';
  return bare && !bare.includes(',') && spell(bare, field, scope) === printed ? bare : printed;
}

export function printRow({ field: typed, test, value }: Row, scope: Scope): string {
  const field = typed.trim();
  if (!test || !field) return field;
  if (!takesValue(test)) return `${field} ${test}`;
  if (!value.trim()) return '';
  const asText = value.trim().startsWith("'") ? value.trim() : printLiteral(value.trim());
  if (test === 'contains') return `contains(${field}, ${asText})`;
  if (test.endsWith('LIKE')) return `${field} ${test} ${asText}`;
  if (!test.endsWith('IN')) return `${field} ${test} ${spell(value, field, scope)}`;
  const items = value.match(/\s*'(?:[^']|'')*'|[^,]+/g)?.filter((item) => item.trim()) ?? [];
  return items.length ? `${field} ${test} (${items.map((item) => spell(item, field, scope)).join(', ')})` : '';
}

function partsOf(test: Expression): [Expression, Test, Expression[]] | undefined {
  switch (test.kind) {
    case 'compare':
      return [test.left, test.operator, [test.right]];
    case 'in':
      return [test.operand, test.negated ? 'NOT IN' : 'IN', test.choices];
    case 'is-null':
      return [test.operand, test.negated ? 'IS NOT NULL' : 'IS NULL', []];
    case 'like':
      return [test.operand, test.ignoresCase ? 'ILIKE' : 'LIKE', [{ kind: 'literal', value: test.pattern }]];
    case 'call':
      return test.name === 'contains' ? [test.args[0]!, 'contains', test.args.slice(1)] : undefined;
    default:
      return undefined;
  }
}

function rowOf(expression: Expression, scope: Scope): Row {
  const whole = printExpression(expression);
  const [left, test, values = []] = partsOf(expression) ?? [];
  const field = left ? printExpression(left) : '';
  const row = { field, test, value: values.map((value) => unspell(value, field, scope)).join(', ') };
  // Only a row that prints as the very same test may stand for it.
  if (printRow(row, scope) === whole) return row;
  return { field: 'operands' in expression ? `(${whole})` : whole, value: '' };
}

/** Undefined if the text is no condition. */
export function readRows(text: string, scope: Scope): Rows | undefined {
  if (!text.trim()) return { join: 'AND', rows: [] };
  const condition = attempt(parseCondition, text, scope);
  if (!condition) return undefined;
  const tests = 'operands' in condition ? condition.operands : [condition];
  return { join: condition.kind === 'or' ? 'OR' : 'AND', rows: tests.map((test) => rowOf(test, scope)) };
}

/** Rows that are not filled in yet are left out. */
export function printRows({ join, rows }: Rows, scope: Scope): string {
  return rows
    .map((row) => printRow(row, scope))
    .filter(Boolean)
    .join(` ${join} `);
}

/** Values to offer for a field, each as a row spells it, with what it is. */
export function samplesOf(
  { name, spread, values, distinct }: FieldSamples,
  scope: Scope,
): { value: string; note: string }[] {
  const short = (number: number): string => String(Number.isInteger(number) ? number : Number(number.toPrecision(4)));
  if (spread && distinct > 4)
    return Object.entries(spread).map(([note, number]) => ({
      value: short(number),
      note: note === 'high' ? '95%' : note,
    }));
  return values.map(({ value, count }) => ({
    value: unspell({ kind: 'literal', value: value as Literal }, name, scope),
    note: `×${count}`,
  }));
}

/** A test that is likely to be wanted on a field, and that some of its events pass. */
export function firstRow(field: FieldSamples, scope: Scope): Row {
  const { name, spread, values } = field;
  if (spread)
    return {
      field: name,
      test: '>=',
      value: String(spread.high > spread.median ? roundTowards(spread.high, spread.median) : spread.high),
    };
  if (values.length) return { field: name, test: '=', value: samplesOf(field, scope)[0]!.value };
  return { field: name, test: field.type === 'number' ? '>=' : 'contains', value: '' };
}
