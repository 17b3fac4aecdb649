import { TextError } from '../problem.ts';
import { narrow, readNumber, type Numeric } from '../value.ts';
import { closest, quote } from '../words.ts';
import { EVERY_ITEM, type PathStep } from './expression.ts';
import { KEYWORDS, SOFT_KEYWORDS, tokenize, type Token } from './tokens.ts';

const MAX_EXPRESSION_LENGTH = 65_536;
const MAX_EXPRESSION_DEPTH = 100;

/** Goes through the tokens of one expression, and reads the parts that hold no other expression. */
export class Cursor {
  protected readonly tokens: Token[];
  protected at = 0;
  protected depth = 0;

  constructor(source: string) {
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

  protected get next(): Token {
    return this.tokens[this.at]!;
  }

  protected sees(word: string, ahead = 0): boolean {
    const token = this.tokens[this.at + ahead];
    return (token?.kind === 'symbol' || token?.kind === 'name') && token.text.toUpperCase() === word;
  }

  protected take(word: string): boolean {
    const seen = this.sees(word);
    if (seen) this.at++;
    return seen;
  }

  protected error(message: string, first = this.next, last = first): TextError {
    return new TextError(message, first.start, last.end);
  }

  protected expected(what: string): TextError {
    const before = this.tokens[this.at - 1];
    const place = before ? ` after ${quote(before.text)}` : '';
    const found = this.next.kind === 'end' ? 'nothing follows' : `found ${quote(this.next.text)}`;
    return this.error(`Expected ${what}${place}, but ${found}.`);
  }

  protected require(word: string): void {
    if (!this.take(word)) throw this.expected(KEYWORDS.has(word) || SOFT_KEYWORDS.has(word) ? word : `"${word}"`);
  }

  protected deepen(): void {
    if (++this.depth <= MAX_EXPRESSION_DEPTH) return;
    throw this.error(`An expression can be nested ${MAX_EXPRESSION_DEPTH} deep at most. Simplify it.`);
  }

  protected nested<T>(read: () => T): T {
    const depth = this.depth;
    this.deepen();
    const result = read();
    this.depth = depth;
    return result;
  }

  protected text(): string {
    if (this.next.kind !== 'text') throw this.expected("text in 'single quotes'");
    return this.tokens[this.at++]!.text;
  }

  protected number(): Numeric {
    if (this.next.kind !== 'number') throw this.expected('a number');
    const { text } = this.next;
    // JMS takes Java's literals, with their hexadecimal form and their type suffixes.
    const value = /^0x/i.test(text) ? narrow(BigInt(text.replace(/l$/i, ''))) : readNumber(text.replace(/[lfd]$/i, ''));
    if (value === undefined) throw this.error(`${quote(text)} is too large for a number. Use a smaller one.`);
    this.at++;
    return value;
  }

  private position(): number {
    if (this.next.kind !== 'number' || !/^\d{1,9}$/.test(this.next.text))
      throw this.expected('a position, from 0, or *');
    return Number(this.number());
  }

  protected name(): string {
    if (this.next.kind !== 'name' && this.next.kind !== 'quoted-name') throw this.expected('a name');
    return this.tokens[this.at++]!.text;
  }

  /** What follows the first name of a path. */
  protected steps(): PathStep[] {
    const steps: PathStep[] = [];
    for (;;) {
      if (this.take('.')) steps.push(this.name());
      else if (this.take('[')) {
        steps.push(this.take('*') ? EVERY_ITEM : this.next.kind === 'text' ? this.text() : this.position());
        this.require(']');
      } else return steps;
    }
  }
}
