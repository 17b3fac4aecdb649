import { TextError } from '../problem.ts';
import { narrow, readNumber, type Numeric } from '../value.ts';
import { closest, quote, suggest } from '../words.ts';
import {
  AGGREGATES,
  PROPERTIES,
  mapOperands,
  partsOf,
  type Aggregate,
  type AggregateName,
  type Arithmetic,
  type Comparison,
  type Expression,
  type Path,
} from './expression.ts';
import { FUNCTIONS } from './functions.ts';
import { likeFault } from './like.ts';
import { KEYWORDS, tokenize, type Token } from './tokens.ts';

const MAX_EXPRESSION_LENGTH = 65_536;
const MAX_EXPRESSION_DEPTH = 100;

/** Which names before a dot are aliases where an expression stands. */
export interface AliasScope {
  /** Those that it may read. Aggregates are allowed only where this is given. */
  readable?: ReadonlySet<string>;
  /** Those that exist but cannot be read from here, each with the reason. */
  unreadable?: ReadonlyMap<string, string>;
  /** The alias of the very event that bare names read. `implied` when it is only that event's topic. */
  own?: { name: string; implied: boolean };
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

/** Recursive descent over the JMS selector grammar, loosest operator first. */
class Parser {
  private readonly tokens: Token[];
  private at = 0;
  private depth = 0;
  private insideAggregate = false;

  constructor(
    source: string,
    private readonly scope: AliasScope,
  ) {
    if (source.length > MAX_EXPRESSION_LENGTH) {
      throw new TextError(`An expression can have ${MAX_EXPRESSION_LENGTH} characters at most. Shorten it.`);
    }
    this.tokens = tokenize(source);
  }

  whole<T>(read: () => T): T {
    const result = read();
    const { kind, text } = this.next;
    if (kind === 'end') return result;
    if (text === ')') throw this.error('This ")" closes nothing. Remove it, or add a "(".');
    const likely = kind === 'name' ? closest(text, KEYWORDS) : undefined;
    const advice = likely ? `Did you mean ${likely}?` : 'Put a comparison, AND or OR before it.';
    throw this.error(`${quote(text)} cannot follow what is before it. ${advice}`);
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

  private get next(): Token {
    return this.tokens[this.at]!;
  }

  private sees(word: string, ahead = 0): boolean {
    const token = this.tokens[this.at + ahead];
    return (token?.kind === 'symbol' || token?.kind === 'name') && token.text.toUpperCase() === word;
  }

  private take(word: string): boolean {
    const seen = this.sees(word);
    if (seen) this.at++;
    return seen;
  }

  private error(message: string, first = this.next, last = first): TextError {
    return new TextError(message, first.start, last.end);
  }

  private expected(what: string): TextError {
    const before = this.tokens[this.at - 1];
    const place = before ? ` after ${quote(before.text)}` : '';
    const found = this.next.kind === 'end' ? 'nothing follows' : `found ${quote(this.next.text)}`;
    return this.error(`Expected ${what}${place}, but ${found}.`);
  }

  private require(word: string): void {
    if (!this.take(word)) throw this.expected(KEYWORDS.has(word) ? word : `"${word}"`);
  }

  private deepen(): void {
    if (++this.depth <= MAX_EXPRESSION_DEPTH) return;
    throw this.error(`An expression can be nested ${MAX_EXPRESSION_DEPTH} deep at most. Simplify it.`);
  }

  private nested(read: () => Expression): Expression {
    const depth = this.depth;
    this.deepen();
    const result = read();
    this.depth = depth;
    return result;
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

  private test(): Expression {
    const operand = this.sum();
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
    if (negated) throw this.expected('BETWEEN, IN or LIKE');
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

  private like(operand: Expression, negated: boolean): Expression {
    const first = this.next;
    const pattern = this.text();
    const escape = this.take('ESCAPE') ? this.text() : undefined;
    const fault = likeFault(pattern, escape);
    if (fault) throw this.error(fault, first, this.tokens[this.at - 1]);
    return { kind: 'like', negated, operand, pattern, ...(escape !== undefined && { escape }) };
  }

  private text(): string {
    if (this.next.kind !== 'text') throw this.expected("text in 'single quotes'");
    return this.tokens[this.at++]!.text;
  }

  private sum(): Expression {
    return this.chain(['+', '-'], () => this.chain(['*', '/'], () => this.signed()));
  }

  private chain(operators: Arithmetic[], operand: () => Expression): Expression {
    const depth = this.depth;
    let left = operand();
    for (let operator; (operator = operators.find((symbol) => this.take(symbol)));) {
      this.deepen();
      left = { kind: 'arithmetic', operator, left, right: operand() };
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
    return plain && this.sees('(', 1) ? this.call() : this.reference();
  }

  private number(): Numeric {
    if (this.next.kind !== 'number') throw this.expected('a number');
    const { text } = this.next;
    // JMS takes Java's literals, with their hexadecimal form and their type suffixes.
    const value = /^0x/i.test(text) ? narrow(BigInt(text.replace(/l$/i, ''))) : readNumber(text.replace(/[lfd]$/i, ''));
    if (value === undefined) throw this.error(`${quote(text)} is too large for a number. Use a smaller one.`);
    this.at++;
    return value;
  }

  private reference(): Expression {
    const head = this.next;
    if (!this.sees('.', 1)) return this.path();
    const { readable, unreadable, own } = this.scope;
    const alias = head.text;
    if (readable?.has(alias) && !(own?.name === alias && own.implied)) {
      this.at += 2;
      return { ...this.path(), alias };
    }
    if (own?.name === alias) {
      this.at += 2;
      const inner = this.path();
      if (!own.implied || inner.kind !== 'field') return inner;
      // On the topic `order`, `order.total` may be a path in the body or the event's own `total`.
      return { kind: 'call', name: 'coalesce', args: [{ kind: 'field', path: [alias, ...inner.path] }, inner] };
    }
    const reason = unreadable?.get(alias);
    if (reason) throw this.error(reason);
    return this.path();
  }

  private path(): Expression & { kind: 'field' | 'property' } {
    const head = this.next;
    const path: Path = [this.name()];
    if (head.kind === 'name' && head.text.startsWith('$')) {
      const name = PROPERTIES.find((property) => `$${property}` === head.text.toLowerCase());
      if (name) return { kind: 'property', name };
      const known = PROPERTIES.map((property) => `$${property}`);
      throw this.error(`Events have no ${head.text}. ${suggest(head.text, known)}`, head);
    }
    for (;;) {
      if (this.take('.')) path.push(this.name());
      else if (this.take('[')) {
        path.push(this.next.kind === 'text' ? this.text() : this.position());
        this.require(']');
      } else return { kind: 'field', path };
    }
  }

  private position(): number {
    if (this.next.kind !== 'number' || !/^\d{1,9}$/.test(this.next.text)) throw this.expected('a position, from 0,');
    return Number(this.number());
  }

  private name(): string {
    if (this.next.kind !== 'name' && this.next.kind !== 'quoted-name') throw this.expected('a name');
    return this.tokens[this.at++]!.text;
  }

  private call(): Expression {
    const head = this.next;
    const name = head.text.toLowerCase();
    const aggregate = AGGREGATES.find((known) => known === name);
    this.at += 2;
    if (aggregate) return this.aggregate(aggregate, head);
    const known = FUNCTIONS.get(name);
    if (!known) {
      const advice = suggest(name, [...FUNCTIONS.keys(), ...AGGREGATES]);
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

  private aggregate(name: AggregateName, head: Token): Expression {
    if (this.insideAggregate) throw this.error('An aggregate cannot stand inside another. Use only one.', head);
    if (!this.scope.readable) {
      throw this.error(
        `${name}() reads several events, and here there is only one. Use it in a guard or a field.`,
        head,
      );
    }
    this.insideAggregate = true;
    const result: Aggregate = { kind: 'aggregate', name, distinct: !this.sees(')', 1) && this.take('DISTINCT') };
    if (name === 'count' && !result.distinct && (this.sees(')', 1) || this.sees('WHERE', 1))) this.counted(result);
    else result.of = this.expression();
    if (this.take('WHERE')) result.where = this.condition();
    if (name === 'percentile') result.rank = this.rank();
    if (!result.where && this.take('WHERE')) result.where = this.condition();
    this.require(')');
    this.insideAggregate = false;
    return bindAggregate(result);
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

  private rank(): number {
    this.require(',');
    const token = this.next;
    const rank = Number(this.number());
    if (rank > 100) throw this.error('A percentile is from 0 to 100.', token);
    return rank;
  }
}

/** The first alias inside an aggregate says whose events it reads. Inside, that alias means each event in turn. */
function bindAggregate(aggregate: Aggregate): Expression {
  const named = (aggregate.of ? partsOf(aggregate.of) : []).map((part) => ('alias' in part ? part.alias : undefined));
  const alias = aggregate.alias ?? named.find((name) => name !== undefined);
  if (alias === undefined) return aggregate;
  const unbind = (part: Expression): Expression => {
    if (part.kind === 'field' && part.alias === alias) return { kind: 'field', path: part.path };
    if (part.kind === 'property' && part.alias === alias) return { kind: 'property', name: part.name };
    return mapOperands(part, unbind);
  };
  return mapOperands({ ...aggregate, alias }, unbind);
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
