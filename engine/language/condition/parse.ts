import { AGGREGATES, isAggregate, type AggregateKind, type AggregateName } from '../aggregates/kinds.ts';
import type { Arithmetic } from '../arithmetic.ts';
import { quote, suggest } from '../words.ts';
import { Cursor } from './cursor.ts';
import {
  PROPERTIES,
  isEveryItem,
  mapOperands,
  partsOf,
  type Aggregate,
  type Comparison,
  type Expression,
  type Reference,
} from './expression.ts';
import { FORMS, FUNCTIONS } from './functions.ts';
import { likeFault } from './like.ts';
import { KEYWORDS, SOFT_KEYWORDS, type Token } from './tokens.ts';

const FURTHEST_BACK = 1000;
const LARGEST_CASE_SUBJECT = 20;

/** Which names before a dot are aliases where an expression stands. */
export interface AliasScope {
  /** Those that it may read. Aggregates of events are allowed only where this is given. */
  readable?: ReadonlySet<string>;
  /** Those that exist but cannot be read from here, each with the reason. */
  unreadable?: ReadonlyMap<string, string>;
  /** The alias of the very event that bare names read. `implied` when it is only that event's topic. */
  own?: { name: string; implied: boolean };
  /** It is on an `<event>`, where `sum(items[*].price)` is of that event's own list. */
  isEvent?: boolean;
  /** It is the condition of a place in a `<run>`, which may read the rows before. */
  isRow?: boolean;
}

const COMPARISONS: Record<string, Comparison> = {
  '=': '=',
  '==': '=',
  '<>': '<>',
  '!=': '<>',
  '<': '<',
  '<=': '<=',
  '>': '>',
  '>=': '>=',
};

/** The operands that cannot be lists. Two lists can be equal, but no list equals a literal. */
function singleValuesOf(expression: Expression): Expression[] {
  switch (expression.kind) {
    case 'compare': {
      const sides = [expression.left, expression.right];
      return ['=', '<>'].includes(expression.operator) && sides.every(({ kind }) => kind !== 'literal') ? [] : sides;
    }
    case 'arithmetic':
      return [expression.left, expression.right];
    case 'between':
      return [expression.operand, expression.low, expression.high];
    case 'in':
      return [expression.operand, ...expression.choices];
    case 'like':
      return [expression.operand];
    default:
      return [];
  }
}

/** Recursive descent over the JMS selector grammar, loosest operator first. */
class Parser extends Cursor {
  /** The aggregate or `prev` that is being read, in which bare names read other events than outside. */
  private within: 'aggregate' | 'prev' | undefined;
  private insideItems = false;
  /** How often the event's own alias has been read. */
  private ownReads = 0;

  constructor(
    source: string,
    private readonly scope: AliasScope,
  ) {
    super(source);
  }

  list(): Expression[] {
    const items = [this.expression()];
    while (this.take(',')) items.push(this.expression());
    return items;
  }

  expression(): Expression {
    return this.nested(() => this.joined('or', () => this.joined('and', () => this.negation())));
  }

  condition(): Expression {
    const first = this.next;
    return this.asTest(this.expression(), first);
  }

  /** Refuses what can never be true or false, such as `price + 1`. */
  private asTest(expression: Expression, first: Token): Expression {
    const { kind } = expression;
    const constant = kind === 'literal' && expression.value !== null && typeof expression.value !== 'boolean';
    if (!constant && kind !== 'arithmetic' && kind !== 'negate') return expression;
    const message = 'This is a value, where a test is needed. Compare it with something, as in price > 50.';
    throw this.error(message, first, this.tokens[this.at - 1]);
  }

  private joined(kind: 'and' | 'or', operand: () => Expression): Expression {
    const word = kind.toUpperCase();
    let first = this.next;
    const only = operand();
    if (!this.sees(word)) return only;
    const operands = [this.asTest(only, first)];
    while (this.take(word)) {
      first = this.next;
      operands.push(this.asTest(operand(), first));
    }
    return { kind, operands };
  }

  private negation(): Expression {
    if (!this.take('NOT')) return this.test();
    const first = this.next;
    const operand = this.nested(() => this.negation());
    return { kind: 'not', operand: this.asTest(operand, first) };
  }

  /** Refuses `items[*].price > 50` and the like, which would be false or NULL for every event. */
  private ofSingleValues(expression: Expression, first: Token): Expression {
    if (!singleValuesOf(expression).some(isEveryItem)) return expression;
    const message =
      'With [*] this is a list, where one value is needed. Test its items, as in any(items, price > 50), ' +
      'or make one value of them, as in sum(items[*].price).';
    throw this.error(message, first, this.tokens[this.at - 1]);
  }

  private test(): Expression {
    const first = this.next;
    return this.ofSingleValues(this.testOf(this.sum()), first);
  }

  private testOf(operand: Expression): Expression {
    const operator = this.next.kind === 'symbol' ? COMPARISONS[this.next.text] : undefined;
    if (operator) return this.comparison(operator, operand);
    if (this.take('IS')) {
      const negated = this.take('NOT');
      this.require('NULL');
      return { kind: 'is-null', negated, operand };
    }
    const negated = this.take('NOT');
    if (this.take('BETWEEN')) {
      const low = this.sum();
      this.require('AND');
      return { kind: 'between', negated, operand, low, high: this.sum() };
    }
    if (this.take('IN')) {
      this.require('(');
      const choices = this.list();
      this.require(')');
      return { kind: 'in', negated, operand, choices };
    }
    if (this.take('LIKE')) return this.like(operand, negated);
    if (this.take('ILIKE')) return { ...this.like(operand, negated), ignoresCase: true };
    if (negated) throw this.expected('BETWEEN, IN, LIKE or ILIKE');
    return operand;
  }

  private comparison(operator: Comparison, left: Expression): Expression {
    this.at++;
    const right = this.sum();
    if (this.next.kind === 'symbol' && COMPARISONS[this.next.text]) {
      throw this.error('Comparisons cannot be chained. Join two with AND, or use BETWEEN.');
    }
    return { kind: 'compare', operator, left, right };
  }

  private like(operand: Expression, negated: boolean): Expression & { kind: 'like' } {
    const first = this.next;
    const pattern = this.text();
    const escape = this.take('ESCAPE') ? this.text() : undefined;
    const fault = likeFault(pattern, escape);
    if (fault) throw this.error(fault, first, this.tokens[this.at - 1]);
    return { kind: 'like', negated, operand, pattern, ...(escape !== undefined && { escape }) };
  }

  private sum(): Expression {
    return this.chain(['+', '-'], () => this.chain(['*', '/', '%'], () => this.signed()));
  }

  private chain(operators: Arithmetic[], operand: () => Expression): Expression {
    const [depth, first] = [this.depth, this.next];
    let left = operand();
    for (let operator; (operator = operators.find((symbol) => this.take(symbol)));) {
      this.deepen();
      left = this.ofSingleValues({ kind: 'arithmetic', operator, left, right: operand() }, first);
    }
    this.depth = depth;
    return left;
  }

  private signed(): Expression {
    if (this.take('+')) return this.nested(() => this.signed());
    if (!this.take('-')) return this.primary();
    const operand = this.nested(() => this.signed());
    const value = operand.kind === 'literal' ? operand.value : null;
    if (typeof value === 'number') return { kind: 'literal', value: 0 - value };
    return typeof value === 'bigint' ? { kind: 'literal', value: -value } : { kind: 'negate', operand };
  }

  private primary(): Expression {
    const token = this.next;
    if (token.kind === 'number') return { kind: 'literal', value: this.number() };
    if (token.kind === 'text') return { kind: 'literal', value: this.text() };
    if (this.take('TRUE')) return { kind: 'literal', value: true };
    if (this.take('FALSE')) return { kind: 'literal', value: false };
    if (this.take('NULL')) return { kind: 'literal', value: null };
    if (this.take('(')) {
      const inner = this.expression();
      this.require(')');
      return inner;
    }
    const plain = token.kind === 'name' && !KEYWORDS.has(token.text.toUpperCase());
    if (!plain && token.kind !== 'quoted-name') throw this.expected("a field, a number or 'text'");
    if (this.seesCase()) return this.nested(() => this.cases());
    if (!plain || !this.sees('(', 1)) return this.reference();
    const operand = this.call();
    const steps = this.steps();
    return steps.length ? { kind: 'inside', operand, steps } : operand;
  }

  /** A field named `case` is never followed by a value. */
  private seesCase(): boolean {
    if (!this.sees('CASE')) return false;
    const { kind, text } = this.tokens[this.at + 1]!;
    const word = text.toUpperCase();
    if (kind === 'name') return word === 'WHEN' || !(KEYWORDS.has(word) || SOFT_KEYWORDS.has(word));
    return kind !== 'end' && (kind !== 'symbol' || text === '(');
  }

  private cases(): Expression {
    this.at++;
    const subject = this.sees('WHEN') ? undefined : this.expression();
    // It stands in each branch, which multiplies its size.
    if (subject && partsOf(subject).length > LARGEST_CASE_SUBJECT)
      throw this.error('What this CASE compares is too long. Write CASE WHEN x = ... instead.');
    const branches: [Expression, Expression][] = [];
    this.require('WHEN');
    do {
      const test: Expression = subject
        ? { kind: 'compare', operator: '=', left: subject, right: this.sum() }
        : this.condition();
      this.require('THEN');
      branches.push([test, this.expression()]);
    } while (this.take('WHEN'));
    const otherwise: Expression = this.take('ELSE') ? this.expression() : { kind: 'literal', value: null };
    this.require('END');
    return { kind: 'case', branches, otherwise };
  }

  private reference(): Expression {
    const head = this.next;
    if (!this.sees('.', 1)) return this.path();
    const { readable, unreadable, own, isRow } = this.scope;
    const alias = head.text;
    const isOwn = own?.name === alias;
    if (head.kind === 'name' && alias.toLowerCase() === '$event') {
      if (!this.insideItems)
        throw this.error('$event reads past an item only inside any() and all(). Here, write the name alone.');
      this.at += 2;
      return ofEvent(this.path(), true);
    }
    // In a run an event's own alias is the row at hand, and inside an aggregate all the rows that its place has taken.
    if (readable?.has(alias) && !(isOwn && (isRow ? this.within !== 'aggregate' : own.implied))) {
      if (this.within === 'prev') throw this.error(`prev() reads a row by its distance. Remove ${alias}, or prev.`);
      this.at += 2;
      return { ...this.path(), alias };
    }
    if (isOwn) {
      this.at += 2;
      this.ownReads++;
      const inner = ofEvent(this.path(), this.insideItems);
      if (!own.implied || inner.kind !== 'field') return inner;
      // On the topic `order`, `order.total` may be a path in the body or the event's own `total`.
      return { kind: 'call', name: 'coalesce', args: [{ kind: 'field', path: [alias, ...inner.path] }, inner] };
    }
    const reason = unreadable?.get(alias);
    if (reason) throw this.error(reason);
    return this.path();
  }

  private path(): Reference {
    const head = this.next;
    const first = this.name();
    if (head.kind !== 'name' || !first.startsWith('$')) return { kind: 'field', path: [first, ...this.steps()] };
    const name = PROPERTIES.find((property) => `$${property}` === first.toLowerCase());
    if (name) return { kind: 'property', name };
    const known = PROPERTIES.map((property) => `$${property}`);
    throw this.error(`Events have no ${first}. ${suggest(first, known)}`, head);
  }

  private call(): Expression {
    const head = this.next;
    const name = head.text.toLowerCase();
    this.at += 2;
    if (isAggregate(name)) return this.aggregate(name, head);
    if (name === 'any' || name === 'all') return this.ofItems(name);
    if (name === 'prev') return this.previous(head);
    const known = FUNCTIONS.get(name);
    if (!known) {
      const advice = suggest(name, [...FUNCTIONS.keys(), ...Object.keys({ ...AGGREGATES, ...FORMS })]);
      throw this.error(`There is no function ${quote(head.text)}. ${advice}`, head);
    }
    const args = this.sees(')') ? [] : this.list();
    const close = this.next;
    this.require(')');
    const [least, most] = known.takes;
    const wrongCount = args.length < least || args.length > most;
    const fault = wrongCount
      ? `Wrong number of arguments. Write ${known.usage}.`
      : known.fault?.(args.map((arg) => (arg.kind === 'literal' ? arg.value : undefined)));
    if (fault) throw this.error(fault, head, close);
    return { kind: 'call', name, args };
  }

  private ofItems(kind: 'any' | 'all'): Expression {
    const operand = this.expression();
    if (!this.take(',')) throw this.error(`${kind}() takes a list and a test. Write ${FORMS[kind].usage}.`);
    const { insideItems } = this;
    this.insideItems = true;
    const test = this.condition();
    this.insideItems = insideItems;
    this.require(')');
    return { kind, operand, test };
  }

  private previous(head: Token): Expression {
    if (!this.scope.isRow)
      throw this.error(
        'prev() reads the row before in a <run>. Use it in the condition of an <event> inside one.',
        head,
      );
    if (this.within) throw this.error('prev() cannot stand inside an aggregate or another prev().', head);
    const { insideItems } = this;
    [this.within, this.insideItems] = ['prev', false];
    const operand = this.expression();
    [this.within, this.insideItems] = [undefined, insideItems];
    const rule = `prev() reads from 1 to ${FURTHEST_BACK} rows back.`;
    const back = this.sees(',') ? this.argument({ least: 1, most: FURTHEST_BACK, isWhole: true, rule }) : 1;
    this.require(')');
    return { kind: 'prev', operand, back };
  }

  private aggregate(name: AggregateName, head: Token): Expression {
    const { within, ownReads } = this;
    const { argument, takesItems, readsTimes } = AGGREGATES[name];
    const mayReadEvents = this.scope.readable !== undefined && !within;
    const refusal = (): Error =>
      this.error(
        within
          ? `Inside ${within === 'prev' ? 'prev()' : 'another aggregate'}, an aggregate reads only a list, as in sum(items[*].price).`
          : `${name}() reads several events, and here there is only one. Use it in a <window>, a guard or a field.`,
        head,
      );
    this.within = within ?? 'aggregate';
    const result: Aggregate = { kind: 'aggregate', name, distinct: !this.sees(')', 1) && this.take('DISTINCT') };
    if (name !== 'count' || result.distinct || !(this.sees(')', 1) || this.sees('WHERE', 1)))
      result.of = this.expression();
    else if (mayReadEvents) this.counted(result);
    else throw refusal();
    if (this.take('WHERE')) result.where = this.condition();
    if (argument) result.argument = this.argument(argument);
    if (!result.where && this.take('WHERE')) result.where = this.condition();
    this.require(')');
    this.within = within;

    const { of, where, alias: _alias, ...reduction } = result;
    const isOfThisEvent = (this.scope.isEvent || this.insideItems) && isEveryItem(of) && !aliasIn(of);
    if (mayReadEvents && !isOfThisEvent && this.ownReads === ownReads) return bindAggregate(result);
    if (!of || readsTimes || !(takesItems || isEveryItem(of))) throw refusal();
    if (where)
      throw this.error(`WHERE chooses among events, and here ${name}() reads a list. Use any() or all().`, head);
    return { ...reduction, kind: 'of-list', operand: of };
  }

  private counted(aggregate: Aggregate): void {
    if (this.take('*')) return;
    const token = this.next;
    const alias = this.name();
    const known = [...this.scope.readable!];
    if (!known.includes(alias)) {
      const advice = known.length ? suggest(alias, known) : 'Give an event one with as="name", or write count(*).';
      throw this.error(this.scope.unreadable?.get(alias) ?? `There is no alias ${quote(alias)}. ${advice}`, token);
    }
    aggregate.alias = alias;
  }

  private argument({ least, most, isWhole, rule }: NonNullable<AggregateKind['argument']>): number {
    this.require(',');
    const token = this.next;
    const number = Number(this.number());
    if (number < least || number > most || (isWhole && !Number.isInteger(number))) throw this.error(rule, token);
    return number;
  }
}

/** A reference with no alias, which reads the event and none of its items. */
function ofEvent(reference: Reference, insideItems: boolean): Reference {
  if (reference.kind === 'property') return { kind: 'property', name: reference.name };
  return { kind: 'field', path: reference.path, ...(insideItems && { pastItems: true }) };
}

function aliasIn(expression: Expression | undefined): string | undefined {
  return (expression ? partsOf(expression) : []).flatMap((part) => ('alias' in part && part.alias) || [])[0];
}

/** The first alias inside an aggregate says whose events it reads. Inside, that alias means each event in turn. */
function bindAggregate(aggregate: Aggregate): Expression {
  const alias = aggregate.alias ?? aliasIn(aggregate.of);
  if (alias === undefined) return aggregate;
  const unbind = (part: Expression, insideItems = false): Expression => {
    if ((part.kind === 'field' || part.kind === 'property') && part.alias === alias) return ofEvent(part, insideItems);
    return mapOperands(part, (inner) => unbind(inner, insideItems || ('test' in part && inner === part.test)));
  };
  return unbind({ ...aggregate, alias });
}

/** Parses something that is true or false. Like the two below, it throws a {@link TextError}. */
export function parseCondition(source: string, scope: AliasScope = {}): Expression {
  const parser = new Parser(source, scope);
  return parser.whole(() => parser.condition());
}

export function parseExpression(source: string, scope: AliasScope = {}): Expression {
  const parser = new Parser(source, scope);
  return parser.whole(() => parser.expression());
}

/** Parses expressions with commas between them, as in `by`. */
export function parseExpressions(source: string, scope: AliasScope = {}): Expression[] {
  const parser = new Parser(source, scope);
  return parser.whole(() => parser.list());
}
