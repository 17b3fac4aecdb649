import {
  compare,
  partsOf,
  printExpression,
  toConjunctions,
  toFormula,
  type Bound,
  type Expression,
  type Predicate,
} from '../contracts/index.ts';

type Bounded = Predicate & { kind: 'equals' | 'range' };

/** Text that came with no type can equal both `'1'` and `1`, so only constants of one type rule each other out. */
const sameType = (a: unknown, b: unknown): boolean => typeof a === typeof b;

/** Whether no number lies within both bounds. */
function apart(a: Bound, b: Bound): boolean {
  return (
    a.operator[0] !== b.operator[0] && !(compare(a.operator, b.value, a.value) && compare(b.operator, a.value, b.value))
  );
}

function exclude(a: Bounded, b: Bounded): boolean {
  if (a.kind === 'range')
    return b.kind === 'range' ? a.bounds.some((one) => b.bounds.some((other) => apart(one, other))) : exclude(b, a);
  return a.constants.every((constant) =>
    b.kind === 'equals'
      ? b.constants.every((other) => sameType(constant, other) && constant !== other)
      : typeof constant !== 'string' && b.bounds.some(({ operator, value }) => !compare(operator, constant, value)),
  );
}

const MOST_COMPARED = 64;

function clash(conjunction: Predicate[]): string | undefined {
  const bounded = conjunction.filter((predicate) => predicate.kind !== 'opaque').slice(0, MOST_COMPARED);
  const subjects = bounded.map(({ subject }) => printExpression(subject));
  for (const [i, a] of bounded.entries()) {
    const b = bounded.find((other, j) => j >= i && subjects[i] === subjects[j] && exclude(a, other));
    if (b) return `nothing meets ${a === b ? a.key : `${a.key} AND ${b.key}`}. Did you mean OR?`;
  }
  return undefined;
}

/** Why a condition, or a test in it, can never be true, where that is plain to see. */
export function findContradiction(condition: Expression): string | undefined {
  const isNull = (side: Expression): boolean => side.kind === 'literal' && side.value === null;
  if (partsOf(condition).some((part) => part.kind === 'compare' && (isNull(part.left) || isNull(part.right)))) {
    return 'A comparison with NULL is never true. Write IS NULL or IS NOT NULL.';
  }
  const clashes = toConjunctions(toFormula(condition)).map(clash);
  return clashes.includes(undefined) ? undefined : `This can never match: ${clashes[0]}`;
}
