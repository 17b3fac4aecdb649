import type { Reduction } from '../aggregates/tally.ts';
import { EVERY_ITEM, type Aggregate, type Expression, type Literal, type Path, type PathStep } from './expression.ts';
import { KEYWORDS, PLAIN_NAME } from './tokens.ts';

/** How tightly each form binds. An operand that binds less tightly than its place asks for gets parentheses. */
const [OR, AND, NOT, TEST, SUM, PRODUCT, SIGN, ATOM] = [0, 1, 2, 3, 4, 5, 6, 7];

function binding(expression: Expression): number {
  switch (expression.kind) {
    case 'or':
      return OR;
    case 'and':
      return AND;
    case 'not':
      return NOT;
    case 'compare':
    case 'between':
    case 'in':
    case 'like':
    case 'is-null':
      return TEST;
    case 'arithmetic':
      return '+-'.includes(expression.operator) ? SUM : PRODUCT;
    case 'negate':
      return SIGN;
    default:
      return ATOM;
  }
}

export function printName(name: string): string {
  const plain =
    PLAIN_NAME.test(name) &&
    !name.startsWith('$') &&
    !KEYWORDS.has(name.toUpperCase()) &&
    name.toUpperCase() !== 'CASE';
  return plain ? name : `"${name.replaceAll('"', '""')}"`;
}

export function printLiteral(value: Literal): string {
  if (typeof value === 'string') return `'${value.replaceAll("'", "''")}'`;
  // Sixteen bare digits would be read back as a 64-bit integer.
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER ? value.toExponential() : `${value}`;
  return String(value).toUpperCase();
}

const printSteps = (steps: PathStep[]): string =>
  steps
    .map((step) => (typeof step === 'string' ? `.${printName(step)}` : `[${step === EVERY_ITEM ? '*' : step}]`))
    .join('');

export function printPath(path: Path): string {
  return printSteps(path).slice(1);
}

function printReduction({ name, distinct, argument }: Reduction, subject: string): string {
  return `${name}(${distinct ? 'DISTINCT ' : ''}${subject}${argument === undefined ? '' : `, ${argument}`})`;
}

function printAggregate(aggregate: Aggregate): string {
  const { alias, of, where } = aggregate;
  const subject = of ? print(of, OR, alias) : alias === undefined ? '*' : printName(alias);
  return printReduction(aggregate, subject + (where ? ` WHERE ${print(where, OR)}` : ''));
}

/** `bareAlias` is put before bare names, inside an aggregate. */
function printForm(expression: Expression, bareAlias?: string): string {
  const inner = (operand: Expression, least: number): string => print(operand, least, bareAlias);
  const list = (items: Expression[]): string => items.map((item) => inner(item, OR)).join(', ');
  const not = 'negated' in expression && expression.negated ? 'NOT ' : '';
  switch (expression.kind) {
    case 'literal':
      return printLiteral(expression.value);
    case 'field':
    case 'property': {
      const alias = expression.alias ?? bareAlias;
      const rest = expression.kind === 'field' ? printPath(expression.path) : `$${expression.name}`;
      if (alias === undefined && 'pastItems' in expression) return `$event.${rest}`;
      return alias === undefined ? rest : `${printName(alias)}.${rest}`;
    }
    case 'negate':
      return `-${inner(expression.operand, ATOM)}`;
    case 'arithmetic': {
      const own = binding(expression);
      return `${inner(expression.left, own)} ${expression.operator} ${inner(expression.right, own + 1)}`;
    }
    case 'compare':
      return `${inner(expression.left, SUM)} ${expression.operator} ${inner(expression.right, SUM)}`;
    case 'between':
      return `${inner(expression.operand, SUM)} ${not}BETWEEN ${inner(expression.low, SUM)} AND ${inner(expression.high, SUM)}`;
    case 'in':
      return `${inner(expression.operand, SUM)} ${not}IN (${list(expression.choices)})`;
    case 'like': {
      const escape = expression.escape === undefined ? '' : ` ESCAPE ${printLiteral(expression.escape)}`;
      return `${inner(expression.operand, SUM)} ${not}${expression.ignoresCase ? 'ILIKE' : 'LIKE'} ${printLiteral(expression.pattern)}${escape}`;
    }
    case 'is-null':
      return `${inner(expression.operand, SUM)} IS ${not}NULL`;
    case 'not':
      return `NOT ${inner(expression.operand, ATOM)}`;
    case 'and':
    case 'or': {
      const operands = expression.operands.map((operand) => inner(operand, binding(expression) + 1));
      return operands.join(` ${expression.kind.toUpperCase()} `);
    }
    case 'call':
      return `${expression.name}(${list(expression.args)})`;
    case 'inside':
      return inner(expression.operand, ATOM) + printSteps(expression.steps);
    case 'case': {
      const { branches, otherwise } = expression;
      const tests = branches.map(([test, value]) => `WHEN ${inner(test, OR)} THEN ${inner(value, OR)}`);
      const isNull = otherwise.kind === 'literal' && otherwise.value === null;
      return `CASE ${tests.join(' ')}${isNull ? '' : ` ELSE ${inner(otherwise, OR)}`} END`;
    }
    case 'any':
    case 'all':
      return `${expression.kind}(${inner(expression.operand, OR)}, ${print(expression.test, OR)})`;
    case 'of-list':
      return printReduction(expression, inner(expression.operand, OR));
    case 'prev':
      return `prev(${inner(expression.operand, OR)}${expression.back === 1 ? '' : `, ${expression.back}`})`;
    case 'aggregate':
      return printAggregate(expression);
  }
}

function print(expression: Expression, least: number, bareAlias?: string): string {
  const text = printForm(expression, bareAlias);
  return binding(expression) < least ? `(${text})` : text;
}

/** The one spelling of an expression. It parses back to the same tree, so it also serves as a key. */
export function printExpression(expression: Expression): string {
  return print(expression, OR);
}
