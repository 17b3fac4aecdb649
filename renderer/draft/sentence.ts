/** Reads a subscription back as one plain sentence. */
import {
  fillSentence,
  findTag,
  formatDuration,
  listWords,
  plural,
  printExpression,
  type Aggregate,
  type AggregateName,
  type AttributeType,
  type EventNode,
  type Expression,
  type Notify,
  type OperatorNode,
  type PatternNode,
  type Range,
  type Subscription,
  type Vocabulary,
} from '../../engine/language/index.ts';

const UNITS = { ms: 'millisecond', s: 'second', m: 'minute', h: 'hour', d: 'day' };
export const COMPARISONS = {
  '=': 'is',
  '<>': 'is not',
  '>': 'is above',
  '>=': 'is at least',
  '<': 'is below',
  '<=': 'is at most',
};
const AGGREGATES: Record<Exclude<AggregateName, 'count' | 'percentile' | 'top'>, string> = {
  sum: 'sum of',
  avg: 'average of',
  min: 'lowest',
  max: 'highest',
  first: 'first',
  last: 'last',
  latest: 'latest',
  list: 'list of',
  median: 'median of',
  stddev: 'standard deviation of',
  zscore: 'z-score of the newest',
  increase: 'growth of',
  rate: 'growth a second of',
  slope: 'change a second of',
};
const CONTEXTS = {
  chronicle: '',
  continuous: ', once for each start',
  cumulative: ', with all that fit in one match',
  unrestricted: ', in every combination',
  recent: ', taking the newest of each',
};

function span(milliseconds: unknown): string {
  const [, count, unit] = /^(\d+)(\w+)$/.exec(formatDuration(milliseconds as number))!;
  return plural(Number(count), UNITS[unit as keyof typeof UNITS]);
}

function aggregateWords({ name, alias, of, distinct, where, argument }: Omit<Aggregate, 'kind'>): string {
  const what = of ? `${distinct ? 'different ' : ''}${words(of)}` : '';
  const filter = where ? ` where ${words(where)}` : '';
  if (name === 'count')
    return `the number of ${of ? `${what} values` : `${alias && alias.length > 1 ? `${alias} ` : ''}events`}${filter}`;
  if (name === 'top') return `the ${argument} commonest ${what}${filter}`;
  const ranked = argument === 50 ? AGGREGATES.median : `percentile ${argument} of`;
  return `the ${name === 'percentile' ? ranked : AGGREGATES[name]} ${what}${filter}`;
}

/** Tests become words. Arithmetic and functions stay as they are written, which is shorter and as clear. */
function words(expression: Expression): string {
  const is = 'negated' in expression && expression.negated ? 'is not' : 'is';
  switch (expression.kind) {
    case 'and':
    case 'or':
      return expression.operands
        .map((each) => ('operands' in each ? `(${words(each)})` : words(each)))
        .join(` ${expression.kind} `);
    case 'not':
      return `it is false that ${'operands' in expression.operand ? `(${words(expression.operand)})` : words(expression.operand)}`;
    case 'compare':
      return `${words(expression.left)} ${COMPARISONS[expression.operator]} ${words(expression.right)}`;
    case 'between':
      return `${words(expression.operand)} ${is} from ${words(expression.low)} to ${words(expression.high)}`;
    case 'in':
      return `${words(expression.operand)} ${is} ${listWords(expression.choices.map(words))}`;
    case 'is-null':
      return `${words(expression.operand)} is ${expression.negated ? 'present' : 'missing'}`;
    case 'like':
      return `${words(expression.operand)} ${is} like '${expression.pattern}'${expression.ignoresCase ? ' in any case' : ''}`;
    case 'call': {
      if (expression.name !== 'wildcard') return printExpression(expression);
      const [subject, ...patterns] = expression.args.map(words);
      return `${subject} fits ${listWords(patterns)}`;
    }
    case 'any':
    case 'all':
      return `for ${expression.kind === 'any' ? 'some' : 'each'} of ${words(expression.operand)}, ${words(expression.test)}`;
    case 'prev':
      return `${words(expression.operand)} ${expression.back === 1 ? 'in the row' : plural(expression.back, 'row')} before`;
    case 'of-list':
      return aggregateWords({ ...expression, of: expression.operand });
    case 'aggregate':
      return aggregateWords(expression);
    case 'literal':
      return typeof expression.value === 'boolean' ? String(expression.value) : printExpression(expression);
    default:
      return printExpression(expression);
  }
}

const isSet = (setting: unknown): boolean => setting !== undefined && setting !== Infinity && setting !== 0;

const clause = (lead: string, setting: unknown, say: (value: never) => string): string =>
  isSet(setting) ? `${lead}${say(setting as never)}` : '';

/** Undefined for a type that reads best as it is written. */
function settingWords(type: AttributeType, setting: unknown, noun: string | undefined): string | undefined {
  if (type === 'duration') return span(setting);
  if (type === 'period' && typeof setting === 'string') return noun ? `the calendar ${setting}` : setting;
  if (type === 'period') return noun ? `the ${noun} ${span(setting)}` : span(setting);
  if (type === 'condition' || type === 'expression') return words(setting as Expression);
  return type === 'count' && noun ? plural(setting as number, noun) : undefined;
}

function attributeWords({ element, settings }: OperatorNode): string {
  const attributes = Object.entries(element.attributes).filter(([name]) => name in settings);
  return clause(' with ', attributes.map((pair) => pair.join(' ')).join(', ') || undefined, String);
}

function whereOf(node: PatternNode): string {
  if (node.kind !== 'event') return '';
  const tests = [node.condition, node.each?.condition, node.correlation].filter((test) => test !== undefined);
  const own = tests.length ? [words(tests.length > 1 ? { kind: 'and', operands: tests } : tests[0]!)] : [];
  const extras = Object.keys(node.extras).flatMap((name) => (node.element.attributes[name] ? `its ${name} holds` : []));
  return clause(' where ', [...own, ...extras].join(' and ') || undefined, String);
}

const sourceOf = ({ topic, each }: EventNode): string => (each ? `an item of ${words(each.list)} on ${topic}` : topic);

function timesOf(node: PatternNode): string {
  const [least, most] = (node.kind === 'event' && (node.place?.times as Range | undefined)) || [1, 1];
  if (most === 1) return least ? '' : 'perhaps ';
  return most === Infinity ? `${least} or more ` : least === most ? `${most} ` : `${least} to ${most} `;
}

class PatternDescriber {
  constructor(private readonly vocabulary: Vocabulary) {}

  tell(node: PatternNode): string {
    return this.bare(node) + clause(', provided that ', 'guard' in node ? node.guard : undefined, words);
  }

  /** Brackets keep a part with commas of its own from running into its neighbours. */
  private part(node: PatternNode): string {
    return node.children.length > 1 || ('guard' in node && node.guard) ? `(${this.tell(node)})` : this.tell(node);
  }

  private subject(node: PatternNode): string {
    const where = whereOf(node).trim();
    return node.kind === 'event' ? `${sourceOf(node)}${where && ` (${where})`}` : `(${this.tell(node)})`;
  }

  private bare(node: PatternNode): string {
    const parts = (): string[] =>
      node.children.map((child) => (child.kind === 'not' ? this.bare(child) : this.part(child)));
    switch (node.kind) {
      case 'event':
        return `${sourceOf(node)} arrives${whereOf(node)}`;
      case 'not':
        return `no ${listWords(node.children.map((child) => this.subject(child)))} arrives`;
      case 'or':
        return listWords(parts());
      case 'operator':
        return this.operator(node);
      default: {
        const list = node.kind === 'seq' ? parts().join(', then ') : `${listWords(parts(), 'and')}, in any order`;
        return list + clause(', all within ', node.within, span) + CONTEXTS[node.context];
      }
    }
  }

  private operator(node: OperatorNode): string {
    const { tag, settings, children, element } = node;
    const spec = findTag(this.vocabulary, tag);
    const subjects = listWords(
      children.map((child) => this.subject(child)),
      'and',
    );
    const isNested = children.some(({ kind }) => kind !== 'event');
    const template = (isNested ? spec?.nestedSentence : undefined) ?? spec?.sentence;
    if (!spec || !template) return `“${spec?.title ?? tag}”${attributeWords(node)} holds of ${subjects}`;
    return fillSentence(template, {
      isSet: (name) => name.startsWith('$') || isSet(settings[name]),
      say: (name, noun) => {
        if (name === '$children') return subjects;
        if (name === '$steps') return children.map((child) => timesOf(child) + this.subject(child)).join(', then ');
        if (name === '$clauses')
          return listWords(
            children.map((child) => this.part(child)),
            'and',
          );
        const attribute = spec.attributes.find((each) => each.name === name);
        const written = element.attributes[name] ?? attribute?.default;
        return attribute && written !== undefined
          ? (settingWords(attribute.type, settings[name], noun) ?? written)
          : '';
      },
    });
  }
}

function sendWords({ to, after, every }: Notify['sends'][number]): string {
  const later = clause(' after ', after, span) + clause(' every ', every, span);
  return to + (later && `${later} unless it is acknowledged`);
}

function actionWords(action: Notify['actions'][number]): string {
  const moment = { match: '', cleared: ' when it ends', acknowledged: ' when it is acknowledged' }[action.on];
  if (action.kind === 'call') return `call ${action.endpoint}${moment}`;
  return `publish ${/^\w{1,20}$/.test(action.body) ? `${action.body} ` : ''}on ${action.topic.replace(/\{\{\s*(.*?)\s*\}\}/g, '‹$1›')}${moment}`;
}

function notifyWords({ actions, sends, limit, when, cleared, topic }: Notify, id: string): string {
  const whom = sends.length ? `tell ${listWords(sends.map(sendWords), 'and')}` : '';
  const action = whom || (topic === `matches/${id}` ? '' : `publish on ${topic}`);
  const often = limit && `at most once ${limit.per === 'day' ? 'a day' : `in ${span(limit.per)}`}`;
  const parts = [
    action,
    ...actions.map(actionWords),
    when && `only if ${words(when)}`,
    often,
    cleared && 'report its end too',
  ];
  return parts.filter(Boolean).join(', ');
}

export function sentenceOf({ id, pattern, notify, root, time, zone }: Subscription, vocabulary: Vocabulary): string {
  const firstKey = (node: PatternNode): string | undefined =>
    node.kind === 'event' ? node.element.attributes.by?.replace('*', '') : node.children.map(firstKey).find(Boolean);
  const by = root.attributes.by ?? firstKey(pattern);
  const start = by ? `For each ${by.trim()}, match when` : 'Match when';
  const timing = time && `time each event by ${words(time)}${zone ? `, in ${zone}` : ''}`;
  const ends = [timing, ...notify.map((each) => notifyWords(each, id))].filter(Boolean);
  return `${[`${start} ${new PatternDescriber(vocabulary).tell(pattern)}`, ...ends].join('; ')}.`;
}
