/** Turns an expression into nested closures. A user's text never becomes JavaScript source. */
import { Tally } from '../aggregates/tally.ts';
import { calculate } from '../arithmetic.ts';
import { asNumber, asText, asTruth, compareValues, equalValues, type Value } from '../value.ts';
import type { Comparison, Expression, Reference } from './expression.ts';
import { FUNCTIONS } from './functions.ts';
import { compileLike, compileLikeInAnyCase } from './like.ts';
import { compileAggregate, sampleName } from './of-events.ts';
import { fieldOfItem, follow, itemsOf, readPath } from './paths.ts';
import type { Environment, Evaluate, ReadableEvent, ReadablePlace, Test } from './scope.ts';

type Truth = boolean | null;
type Form<Kind> = Extract<Expression, { kind: Kind }>;
type Read = (event: ReadableEvent | undefined) => Value;

/** One `any` inside another multiplies the work. */
const MOST_ITEMS_TESTED = 1_000_000;

/** Where a part of an expression stands. */
interface Surroundings extends Environment {
  /** The item that each `any` or `all` around it is testing, the innermost first. */
  items?: { current: Value }[];
  /** How many more items the outermost of them may go through, with all that is inside it. */
  budget?: { left: number };
  /** Bare names may then read a row of a window. */
  inAggregate?: boolean;
}

/** NULL when either side is NULL. Of unlike types, `=` and `<>` are false, and the others give `unlike`. */
export function compare(operator: Comparison, a: Value, b: Value, unlike: false | null = false): Truth {
  if (a === null || b === null) return null;
  if (operator === '=' || operator === '<>') return equalValues(a, b) === (operator === '=');
  const sign = compareValues(a, b);
  if (Number.isNaN(sign)) return unlike;
  return operator === '<' ? sign < 0 : operator === '<=' ? sign <= 0 : operator === '>' ? sign > 0 : sign >= 0;
}

/** Compiles `compare` for two expressions. Beside text that the author wrote in quotes, text with no type is text. */
function comparer(operator: Comparison, sides: Expression[], { unknowns }: Environment): (a: Value, b: Value) => Truth {
  const unlike = unknowns ? null : false;
  return sides.some((side) => side.kind === 'literal' && typeof side.value === 'string')
    ? (a, b) => compare(operator, asText(a) ?? a, asText(b) ?? b, unlike)
    : (a, b) => compare(operator, a, b, unlike);
}

/** The same event, but with its fields read by `field`. */
export function withFields(event: ReadableEvent, field: (name: string) => Value): ReadableEvent {
  const { id, ownId, topic, source, time, ownTime, priority, retained } = event;
  return {
    id,
    ownId,
    topic,
    source,
    time,
    ownTime,
    priority,
    retained,
    field,
    get data() {
      return event.data;
    },
  };
}

function lastOf(nodes: readonly number[], places: readonly ReadablePlace[] = []): ReadableEvent | undefined {
  for (let i = places.length - 1; i >= 0; i--) if (nodes.includes(places[i]!.node)) return places[i]!.event;
  return undefined;
}

export function readerOf(reference: Reference): Read {
  if (reference.kind === 'property') {
    const { name } = reference;
    if (name === 'id') return (event) => (event ? (event.ownId ?? event.id) : null);
    if (name === 'time') return (event) => (event ? (event.ownTime ?? event.time) : null);
    return (event) => (event ? event[name] : null);
  }
  const { path } = reference;
  const [name] = path;
  if (path.length === 1) return (event) => (event ? event.field(name) : null);
  return (event) => (event ? readPath(event, path) : null);
}

function compileReference(reference: Reference, { aliases, items, inAggregate }: Surroundings): Evaluate {
  const whole = readerOf(reference);
  if (reference.alias !== undefined) {
    const nodes = aliases?.get(reference.alias) ?? [];
    return (_event, places) => whole(lastOf(nodes, places));
  }
  const name = inAggregate ? sampleName(reference) : undefined;
  const read: Read = name === undefined ? whole : (event) => (event?.sampled ? event.sampled(name) : whole(event));
  if (!items || reference.kind === 'property' || reference.pastItems) return read;
  const { path } = reference;
  return (event) => {
    for (const { current } of items) {
      const value = fieldOfItem(current, path[0]);
      if (value !== undefined) return follow(value, path, 1);
    }
    return read(event);
  };
}

/** As an OR or an AND of the test on each item. */
function compileOfItems(expression: Form<'any' | 'all'>, around: Surroundings): Evaluate {
  const { kind, operand, test } = expression;
  const item: { current: Value } = { current: null };
  const budget = around.budget ?? { left: 0 };
  const read = compileExpression(operand, around);
  const holds = compileExpression(test, { ...around, budget, items: [item, ...(around.items ?? [])] });
  const decisive = kind === 'any';
  return (event, places) => {
    const list = read(event, places);
    if (list === null) return null;
    if (!around.budget) budget.left = MOST_ITEMS_TESTED;
    let result: Truth = !decisive;
    for (item.current of itemsOf(list)) {
      const truth = --budget.left < 0 ? null : asTruth(holds(event, places));
      if (budget.left < 0) {
        around.onGiveUp?.(expression, `it went through over ${MOST_ITEMS_TESTED} items`);
        return null;
      }
      if (truth === null) result = null;
      else if (truth === decisive) return decisive;
    }
    return result;
  };
}

function compileOfList(expression: Form<'of-list'>, around: Surroundings): Evaluate {
  const read = compileExpression(expression.operand, around);
  return (event, places) => {
    const list = read(event, places);
    if (list === null) return null;
    if (!Array.isArray(list)) {
      around.onGiveUp?.(expression, 'here it takes a list, and got one value. To read several events, use a <window>');
      return null;
    }
    if (around.budget) around.budget.left -= list.length;
    const tally = new Tally(expression);
    for (const item of list) tally.enter(item);
    return tally.result();
  };
}

/** `decisive` is the truth that ends the search: false for AND, true for OR. */
function compileJunction(operands: Evaluate[], decisive: boolean): Evaluate {
  return (event, places) => {
    let result: Truth = !decisive;
    for (const operand of operands) {
      const truth = asTruth(operand(event, places));
      if (truth === decisive) return decisive;
      if (truth === null) result = null;
    }
    return result;
  };
}

function compileIn({ operand, choices, negated }: Form<'in'>, environment: Environment): Evaluate {
  const read = compileExpression(operand, environment);
  const texts = new Set<string>();
  const others: Evaluate[] = [];
  for (const choice of choices) {
    if (choice.kind === 'literal' && typeof choice.value === 'string') texts.add(choice.value);
    else others.push(compileExpression(choice, environment));
  }
  return (event, places) => {
    const value = read(event, places);
    if (value === null) return null;
    const text = asText(value);
    if (text !== undefined && texts.has(text)) return !negated;
    let result: Truth = negated;
    for (const other of others) {
      const equal = compare('=', value, other(event, places));
      if (equal) return !negated;
      if (equal === null) result = null;
    }
    return result;
  };
}

/** JMS defines NOT BETWEEN by its two comparisons, so unlike types fail it as they fail BETWEEN. */
export function expandBetween({ operand, low, high, negated }: Form<'between'>): Expression {
  return {
    kind: negated ? 'or' : 'and',
    operands: [
      { kind: 'compare', operator: negated ? '<' : '>=', left: operand, right: low },
      { kind: 'compare', operator: negated ? '>' : '<=', left: operand, right: high },
    ],
  };
}

/** Reads the operand once: expanding nested BETWEENs would double the work at each level. */
function compileBetween({ operand, low, high, negated }: Form<'between'>, environment: Environment): Evaluate {
  const [read, readLow, readHigh] = [operand, low, high].map((part) => compileExpression(part, environment));
  const toLow = comparer(negated ? '<' : '>=', [operand, low], environment);
  const toHigh = comparer(negated ? '>' : '<=', [operand, high], environment);
  return (event, places) => {
    const value = read!(event, places);
    const lower = toLow(value, readLow!(event, places));
    const upper = toHigh(value, readHigh!(event, places));
    if (lower === negated || upper === negated) return negated;
    return lower === null || upper === null ? null : !negated;
  };
}

export function compileExpression(expression: Expression, environment: Surroundings = {}): Evaluate {
  const compile = (operand: Expression): Evaluate => compileExpression(operand, environment);
  switch (expression.kind) {
    case 'literal':
      return () => expression.value;
    case 'field':
    case 'property':
      return compileReference(expression, environment);
    case 'negate':
      return compile({
        kind: 'arithmetic',
        operator: '-',
        left: { kind: 'literal', value: 0 },
        right: expression.operand,
      });
    case 'arithmetic': {
      const [left, right] = [compile(expression.left), compile(expression.right)];
      return (event, places) => {
        const a = asNumber(left(event, places));
        const b = asNumber(right(event, places));
        return a === undefined || b === undefined ? null : calculate(expression.operator, a, b);
      };
    }
    case 'compare': {
      const [left, right] = [compile(expression.left), compile(expression.right)];
      const test = comparer(expression.operator, [expression.left, expression.right], environment);
      return (event, places) => test(left(event, places), right(event, places));
    }
    case 'between':
      return compileBetween(expression, environment);
    case 'in':
      return compileIn(expression, environment);
    case 'like': {
      const read = compile(expression.operand);
      const fits = (expression.ignoresCase ? compileLikeInAnyCase : compileLike)(expression.pattern, expression.escape);
      return (event, places) => {
        const value = read(event, places);
        const text = asText(value);
        return value === null ? null : (text !== undefined && fits(text)) !== expression.negated;
      };
    }
    case 'is-null': {
      const read = compile(expression.operand);
      return (event, places) => (read(event, places) === null) !== expression.negated;
    }
    case 'not': {
      const read = compile(expression.operand);
      return (event, places) => {
        const truth = asTruth(read(event, places));
        return truth === null ? null : !truth;
      };
    }
    case 'and':
    case 'or':
      return compileJunction(expression.operands.map(compile), expression.kind === 'or');
    case 'call': {
      const apply = FUNCTIONS.get(expression.name)!.make(environment, (cause) => {
        environment.onGiveUp?.(expression, cause);
        return null;
      });
      const args = expression.args.map(compile);
      return (event, places) => {
        const values = new Array<Value>(args.length);
        for (let i = 0; i < args.length; i++) values[i] = args[i]!(event, places);
        return apply(values, event);
      };
    }
    case 'inside': {
      const read = compile(expression.operand);
      return (event, places) => follow(read(event, places), expression.steps);
    }
    case 'case': {
      const branches = expression.branches.map((branch) => branch.map(compile) as [Evaluate, Evaluate]);
      const otherwise = compile(expression.otherwise);
      return (event, places) =>
        (branches.find(([test]) => asTruth(test(event, places)))?.[1] ?? otherwise)(event, places);
    }
    case 'any':
    case 'all':
      return compileOfItems(expression, environment);
    case 'of-list':
      return compileOfList(expression, environment);
    case 'prev': {
      const read = compileExpression(expression.operand, { ...environment, items: undefined });
      return (_event, places) => {
        const row = places?.[places.length - 1]?.rowBefore?.(expression.back);
        return row ? read(row) : null;
      };
    }
    case 'aggregate':
      return compileAggregate(expression, environment, (part) =>
        compileExpression(part, { ...environment, items: undefined, budget: undefined, inAggregate: true }),
      );
  }
}

/** Only true passes: false and NULL do not. */
export function compileCondition(expression: Expression, environment: Environment = {}): Test {
  const evaluate = compileExpression(expression, environment);
  return (event, places) => asTruth(evaluate(event, places)) === true;
}
