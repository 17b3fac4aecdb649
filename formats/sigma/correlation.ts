/** A correlation as a pattern over the events of the rules that it names. */
import { mapOperands, parseDuration, printExpression, quote, suggest } from '../../engine/language/index.ts';
import type { Element, Expression } from '../../engine/language/index.ts';
import { call } from './build.ts';
import { ORDERS } from './item.ts';
import type { Part } from './part.ts';
import { element } from './write.ts';

/** What a correlation reads: the events that meet a rule, or the matches of another correlation. */
export interface Input {
  /** Its id and its name. */
  labels: string[];
  isCorrelation: boolean;
  topic: string;
  when?: string;
  read(field: string, place: Part): Expression;
}

export interface Correlated {
  pattern: Element;
  /** What each field of `group-by` is in a match. */
  groups: [name: string, value: string][];
}

const AGGREGATES: Record<string, (value: string) => string> = {
  event_count: () => 'count(*)',
  value_count: (value) => `count(DISTINCT texts(${value})[*])`,
  value_sum: (value) => `sum(number(${value}))`,
  value_avg: (value) => `avg(number(${value}))`,
};
const TYPES = [...Object.keys(AGGREGATES), 'temporal', 'temporal_ordered'];
const COMPARISONS: Record<string, string> = { ...ORDERS, eq: '=', neq: '<>' };

function ofAlias(part: Expression, alias: string): Expression {
  if (part.kind === 'field' || part.kind === 'property') return { ...part, alias };
  return mapOperands(part, (operand) => ofAlias(operand, alias));
}

function readTimespan(part: Part): string {
  const [, count, unit] = /^(\d+)([smhdw])$/.exec(part.text()) ?? [];
  const span = unit === 'w' ? `${Number(count) * 7}d` : part.text();
  try {
    if (unit && parseDuration(span) > 0) return span;
  } catch (error) {
    throw part.refuse((error as Error).message);
  }
  throw part.refuse('A timespan is a whole number above 0 and s, m, h, d or w, such as 90m.');
}

function readBounds(condition: Part, others: string[]): [operator: string, bound: number][] {
  if (typeof condition.data === 'string')
    throw condition.refuse("The condition of a correlation is a map such as gte: 10, in Sigma's specification.");
  return condition.entries([...Object.keys(COMPARISONS), ...others]).flatMap((entry) => {
    if (others.includes(entry.key)) return [];
    if (!Number.isFinite(entry.data)) throw entry.refuse('Expected a number here, with no quotes.');
    return [[COMPARISONS[entry.key]!, entry.data as number]];
  });
}

/** @param isRead Another correlation reads its matches, and so must hear of each time that it holds. */
export function correlate(correlation: Part, inputs: Input[], isRead: boolean): Correlated {
  correlation.entries(['type', 'rules', 'aliases', 'group-by', 'timespan', 'condition', 'generate']);
  const type = correlation.get('type').text();
  if (!TYPES.includes(type))
    throw correlation.get('type').refuse(`The type ${quote(type)} is not carried over. ${suggest(type, TYPES)}`);
  const timespan = readTimespan(correlation.get('timespan'));
  const condition = correlation.get('condition');
  const aggregate = AGGREGATES[type];
  const hasField = type.startsWith('value_');
  const bounds = readBounds(condition, hasField ? ['field'] : []);

  function readIn(input: Input, name: Part): Expression {
    const aliases = correlation.get('aliases').get(name.text());
    const own = aliases.entries().find(({ key }) => input.labels.includes(key));
    return input.read((own ?? name).text(), own ?? name);
  }
  const groupBy = correlation.get('group-by').items();
  const keys = inputs.map((input) => groupBy.map((name) => readIn(input, name)));
  const aliases = inputs.map((_, at) => `rule${at + 1}`);
  const events = inputs.map(({ topic, when }, at) =>
    element('event', { topic, as: aliases[at], by: keys[at]!.map(printExpression).join(', ') || undefined, when }),
  );
  const groups = groupBy.map((name, at): [string, string] => {
    const reads = keys.map((key) => key[at]!);
    const isAlike = new Set(reads.map(printExpression)).size === 1;
    const value = isAlike ? reads[0]! : call('coalesce', ...reads.map((read, input) => ofAlias(read, aliases[input]!)));
    return [name.text(), printExpression(value)];
  });

  if (type === 'temporal_ordered') {
    if (bounds.some(([operator, bound]) => !['>=', '='].includes(operator) || bound !== inputs.length))
      throw condition.refuse('An order is carried over only of all the rules. Remove this condition.');
    const attributes = { within: timespan, context: isRead ? 'unrestricted' : undefined };
    return { pattern: events.length > 1 ? element('seq', attributes, events) : events[0]!, groups };
  }

  let measure = aliases.map((alias) => `CASE WHEN count(${alias}) > 0 THEN 1 ELSE 0 END`).join(' + ');
  if (aggregate) {
    if (!bounds.length) throw condition.refuse(`${type} needs a condition, such as gte: 10.`, 'key');
    if (type !== 'value_count' && inputs.some((input) => input.isCorrelation))
      throw correlation
        .get('rules')
        .refuse(`Sigma does not say how often a correlation occurs, so ${type} cannot count it.`);
    const values = new Set(
      hasField ? inputs.map((input) => printExpression(readIn(input, condition.get('field')))) : [''],
    );
    if (values.size > 1) throw condition.get('field').refuse('This field must have one name in all the rules.');
    measure = aggregate([...values][0]!);
  }
  const tests = bounds.length
    ? bounds.map(([operator, bound]) => `${measure} ${operator} ${bound}`)
    : aliases.map((alias) => `count(${alias}) > 0`);
  // "Fewer than 5" is true at every first event, so it can be told only once a period is over.
  const slides = type !== 'value_avg' && bounds.every(([operator]) => operator.startsWith('>'));
  const attributes = slides
    ? { again: isRead ? 'true' : undefined, when: tests.join(' AND ') }
    : { every: timespan, when: ['count(*) > 0', ...tests].join(' AND ') };
  return { pattern: element('window', { over: timespan, ...attributes }, events), groups };
}
