import {
  AGGREGATES,
  UnreadableContent,
  asTruth,
  closest,
  compileExpression,
  describeValue,
  equalValues,
  fieldOfItem,
  itemsOf,
  partsOf,
  printExpression,
  quote,
  readNumber,
  spellingIn,
  toText,
  type Environment,
  type Expression,
  type FieldInfo,
  type ReadablePlace,
  type TocsinEvent,
  type Value,
} from '../contracts/index.ts';
import { observeFields } from './observed-fields.ts';

const MOST_NAMED = 8;
const OF_NUMBERS = /^(?:abs|floor|ceil|round|sqrt|power|ln|bit(?:and|or|xor)?)$/;

/** What an expression is read against. */
export interface Reading {
  environment: Environment;
  event: TocsinEvent | undefined;
  places?: readonly (ReadablePlace & { event: TocsinEvent })[];
}

function valueOf(expression: Expression, { environment, event, places }: Reading): Value {
  return compileExpression(expression, environment)(event, places);
}

function missingField(field: Expression & { kind: 'field' }, { environment, event, places = [] }: Reading): string {
  const nodes = field.alias === undefined ? undefined : environment.aliases?.get(field.alias);
  const owner = nodes ? places.findLast(({ node }) => nodes.includes(node))?.event : event;
  if (!owner) return `there was no event to read \`${printExpression(field)}\` from`;
  const name = printExpression({ kind: 'field', path: field.path });
  const head = `the field \`${printExpression(field)}\` is missing`;
  if (owner.content instanceof UnreadableContent) return `${head}, as the body cannot be read: ${owner.content.reason}`;
  const fields = new Map<string, FieldInfo>();
  observeFields(owner, fields);
  if (spellingIn([Object.fromEntries(fields)], name)) return `the field \`${printExpression(field)}\` is NULL`;
  const likely = closest(name, fields.keys());
  const names = likely ? [likely] : [...fields.keys()].slice(0, MOST_NAMED);
  return names.length ? `${head}; this topic has ${names.map((each) => `\`${each}\``).join(', ')}` : head;
}

function emptyLookup({ args }: Expression & { kind: 'call' }, reading: Reading): string | undefined {
  const values = args.map((arg) => valueOf(arg, reading));
  if (values.includes(null)) return undefined;
  const [table, key, column] = values.map(toText) as [string, string, string];
  const { tables } = reading.environment;
  const columns = tables?.columnsOf(table);
  if (!tables || !columns) return `there is no lookup table ${quote(table)}`;
  const head = `the lookup table ${quote(table)} has`;
  if (!columns.some((each) => each.toLowerCase() === column.toLowerCase())) return `${head} no column ${quote(column)}`;
  return tables.lookup(table, key, columns[0]!) === null
    ? `${head} no row ${quote(key)}`
    : `${head} nothing under ${quote(column)} for ${quote(key)}`;
}

/** Without those that are read in other events, or in the items of a list. */
function partsReadHere(expression: Expression): Expression[] {
  const elsewhere = partsOf(expression).flatMap((part) => {
    if (part.kind === 'aggregate' || part.kind === 'prev') return partsOf(part).slice(1);
    return 'test' in part ? partsOf(part.test) : [];
  });
  return partsOf(expression).filter((part) => !elsewhere.includes(part));
}

function whyNotItems({ kind, operand, test }: Expression & { kind: 'any' | 'all' }, reading: Reading): string {
  const [list, name] = [valueOf(operand, reading), printExpression(operand)];
  if (list === null) return whyNull(operand, reading);
  const items = itemsOf(list);
  if (!items.length) return `${name} was an empty list`;
  const event = reading.event!;
  const ofItem = (item: Value): Reading => ({
    ...reading,
    event: Object.assign(Object.create(event) as TocsinEvent, {
      field: (field: string): Value => fieldOfItem(item, field) ?? event.field(field),
    }),
  });
  const at = Math.max(
    0,
    items.findIndex((item) => asTruth(valueOf(test, ofItem(item))) !== true),
  );
  const why = `in item ${at + 1}, ${whyNot(test, ofItem(items[at]!))}`;
  return kind === 'all'
    ? `not all of ${name} met the test: ${why}`
    : `none of the ${items.length} in ${name} met the test: ${why}`;
}

/** JSON's `"150"` is text, which arithmetic, functions and aggregates of numbers pass over. */
function quotedNumber(expression: Expression, reading: Reading): string | undefined {
  const numbersOf = (part: Expression): Expression[] => {
    if (valueOf(part, reading) !== null) return [];
    if (part.kind === 'aggregate') return part.of && AGGREGATES[part.name].onlyNumbers ? [part.of] : [];
    if (part.kind === 'arithmetic') return [part.left, part.right];
    return part.kind === 'call' && OF_NUMBERS.test(part.name) ? part.args : [];
  };
  for (const part of partsReadHere(expression).flatMap(numbersOf)) {
    const [value, name] = [valueOf(part, reading), printExpression(part)];
    if (typeof value === 'string' && readNumber(value) !== undefined)
      return `${name} was the text ${describeValue(value)}, which number(${name}) would read as a number`;
  }
  return undefined;
}

/** Why an expression has no value, if that is for want of a field, a table's cell or a number. */
export function whyNull(expression: Expression, reading: Reading): string {
  const parts = partsReadHere(expression);
  const early = parts.find((part) => part.kind === 'prev' && !reading.places?.at(-1)?.rowBefore?.(part.back));
  if (early) return `there was no row yet for ${printExpression(early)} to read`;
  const missing = parts.find((part) => part.kind === 'field' && valueOf(part, reading) === null);
  if (missing?.kind === 'field') return missingField(missing, reading);
  const lookup = parts.find(
    (part) => part.kind === 'call' && part.name === 'lookup' && valueOf(part, reading) === null,
  );
  return (
    (lookup?.kind === 'call' && emptyLookup(lookup, reading)) ||
    quotedNumber(expression, reading) ||
    `${printExpression(expression)} was NULL`
  );
}

function whyNotCompared(test: Expression & { kind: 'compare' }, reading: Reading): string {
  const { operator, left, right } = test;
  const [a, b] = [valueOf(left, reading), valueOf(right, reading)];
  if (a === null || b === null) return whyNull(a === null ? left : right, reading);
  const other = right.kind === 'literal' ? describeValue(b) : `${printExpression(right)} (${describeValue(b)})`;
  const isUnlike =
    operator === '=' || operator === '<>'
      ? equalValues(a, b) === undefined
      : valueOf(test, { ...reading, environment: { ...reading.environment, unknowns: true } }) === null;
  const unlike = isUnlike ? ', as they are of unlike types' : '';
  const isExcluded = operator === '<>' && !unlike;
  const excluded = right.kind === 'literal' ? 'which is ruled out' : `the same as ${printExpression(right)}`;
  const wanted = isExcluded ? excluded : operator === '=' ? `not ${other}` : `not ${operator} ${other}`;
  return `${printExpression(left)} was ${typeof a === 'string' ? `'${a.slice(0, 80)}'` : describeValue(a)}, ${wanted}${unlike}`;
}

/** Why a condition is not true, with the values: "price was 48, not > 50". */
export function whyNot(condition: Expression, reading: Reading): string {
  const fails = (part: Expression): boolean => asTruth(valueOf(part, reading)) !== true;
  if (condition.kind === 'and') return whyNot(condition.operands.find(fails) ?? condition.operands[0]!, reading);
  if (condition.kind === 'or')
    return [...new Set(condition.operands.map((part) => whyNot(part, reading)))].join(', and ');
  if (condition.kind === 'compare') return whyNotCompared(condition, reading);
  if (condition.kind === 'any' || condition.kind === 'all') return whyNotItems(condition, reading);
  if (valueOf(condition, reading) === null) return whyNull(condition, reading);
  const text = printExpression(condition);
  if (
    condition.kind === 'between' ||
    condition.kind === 'in' ||
    condition.kind === 'like' ||
    condition.kind === 'is-null'
  ) {
    const subject = printExpression(condition.operand);
    const value = valueOf(condition.operand, reading);
    if (value === null) return whyNull(condition.operand, reading);
    return `${subject} was ${describeValue(value)}, so \`${text}\` is false`;
  }
  const fields = partsReadHere(condition).filter(({ kind }) =>
    ['field', 'property', 'aggregate', 'prev'].includes(kind),
  );
  const values = new Set(fields.map((part) => `${printExpression(part)} was ${describeValue(valueOf(part, reading))}`));
  return values.size
    ? `${[...values].slice(0, MOST_NAMED).join(' and ')}, so \`${text}\` is not true`
    : `\`${text}\` is not true`;
}
