import { TextError, type Span } from '../problem.ts';
import { quote } from '../words.ts';
import { MAX_DOCUMENT_DEPTH, type Document, type Element, type ElementSpans } from './element.ts';
import { INFIX, WORD, endOfValue } from './shorthand.ts';

const SPACE = /\s*/y;
const NAME = /[\p{L}_][\p{L}\p{N}_.:-]*/uy;
const JSON_TEXT = /"[^"\\]*(?:\\.[^"\\]*)*"/y;
const NOTIFY = /notify(?=[\s[{]|==>|$)/iy;
const MODE = /\[\s*([\p{L}\p{N}_-]+)\s*\]/uy;

type Located = Span & { text: string };

class ShorthandReader {
  readonly spans = new Map<Element, ElementSpans>();
  private at = 0;
  private depth = 0;

  constructor(private readonly text: string) {}

  subscription(): Element {
    const root = this.withAttributes(this.element('subscription', { start: 0, end: 1 }));
    root.children.push(this.pattern());
    while (this.take('==>')) root.children.push(this.notify());
    if (this.sees(')')) throw new TextError('This ")" closes nothing. Remove it, or add a "(".', this.at);
    if (this.at < this.text.length) throw this.expected('";", "&", "|", "[" or "==>"');
    return root;
  }

  private sees(symbol: string): boolean {
    SPACE.lastIndex = this.at;
    this.at += SPACE.exec(this.text)![0].length;
    return this.text.startsWith(symbol, this.at);
  }

  private take(symbol: string): boolean {
    const seen = this.sees(symbol);
    if (seen) this.at += symbol.length;
    return seen;
  }

  private require(symbol: string): void {
    if (!this.take(symbol)) throw this.expected(`"${symbol}"`);
  }

  private match(pattern: RegExp): Located | undefined {
    this.sees('');
    const start = (pattern.lastIndex = this.at);
    const found = pattern.exec(this.text);
    if (!found) return undefined;
    this.at += found[0].length;
    return { text: found[1] ?? found[0], start, end: this.at };
  }

  private expected(what: string): TextError {
    const rest = /^\S{0,20}/.exec(this.text.slice(this.at))![0];
    const found = rest ? `found ${quote(rest)}` : 'the shorthand ends';
    return new TextError(`Expected ${what}, but ${found}.`, this.at, this.at + rest.length);
  }

  private element(tag: string, name: Span, children: Element[] = []): Element {
    const element = { tag, attributes: {}, children };
    this.spans.set(element, { name, attributes: new Map() });
    return element;
  }

  private set(element: Element, name: Located, value: Located): void {
    const key = name.text.toLowerCase();
    if (Object.hasOwn(element.attributes, key))
      throw new TextError(`${key} is given twice. Remove one.`, name.start, name.end);
    element.attributes = { ...element.attributes, [key]: value.text };
    this.spans.get(element)!.attributes.set(key, { name, locate: (offset) => value.start + offset });
  }

  private nested<T>(read: () => T): T {
    if (++this.depth > MAX_DOCUMENT_DEPTH) {
      throw new TextError(`Patterns can be nested ${MAX_DOCUMENT_DEPTH} deep at most. Flatten this one.`, this.at);
    }
    const result = read();
    this.depth--;
    return result;
  }

  private pattern(level = 0): Element {
    const infix = INFIX[level];
    if (!infix) return this.unary();
    const children = [this.pattern(level + 1)];
    if (!this.sees(infix.symbol)) return children[0]!;
    const name = { start: this.at, end: this.at + 1 };
    while (this.take(infix.symbol)) children.push(this.pattern(level + 1));
    return this.element(infix.tag, name, children);
  }

  private unary(): Element {
    if (!this.take('!')) return this.withAttributes(this.primary());
    const name = { start: this.at - 1, end: this.at };
    return this.element('not', name, [this.nested(() => this.unary())]);
  }

  private primary(): Element {
    if (this.take('(')) {
      const inner = this.nested(() => this.pattern());
      this.require(')');
      return inner;
    }
    const quoted = this.sees('"');
    const word = this.topic();
    if (!word) throw this.expected('a topic or "("');
    if (!quoted && this.take('(')) {
      const children = this.list(')', () => this.pattern());
      return this.element(word.text.toLowerCase(), word, children);
    }
    const event = this.element('event', word);
    this.set(event, { ...word, text: 'topic' }, word);
    return event;
  }

  private list(close: string, item: () => Element): Element[] {
    const items: Element[] = [];
    if (this.take(close)) return items;
    do items.push(this.nested(item));
    while (this.take(','));
    this.require(close);
    return items;
  }

  private topic(): Located | undefined {
    return this.sees('"') ? this.quoted() : this.match(WORD);
  }

  private quoted(): Located {
    const start = this.at;
    const found = this.match(JSON_TEXT);
    try {
      return { text: JSON.parse(found?.text ?? '') as string, start: start + 1, end: this.at };
    } catch {
      throw new TextError('This quoted text is not closed, or has a wrong \\ escape. Write it as in JSON.', start);
    }
  }

  private withAttributes(element: Element): Element {
    while (this.take('[')) {
      const open = this.at - 1;
      const name = this.match(NAME);
      if (!name) throw this.expected('the name of an attribute, as in [within 10m]');
      this.set(element, name, this.value(open));
      this.require(']');
    }
    return element;
  }

  private value(open: number): Located {
    if (this.take('=')) {
      if (!this.sees('"')) throw this.expected('a value in "double quotes" (or leave out the "=")');
      return this.quoted();
    }
    const start = this.at;
    const end = endOfValue(this.text, start);
    if (end < 0) throw new TextError('This "[", or a quote after it, is never closed. Add what is missing.', open);
    this.at = end;
    return { text: this.text.slice(start, end).trimEnd(), start, end };
  }

  private notify(): Element {
    const word = this.match(NOTIFY);
    if (!word) throw this.expected('Notify after "==>"');
    const notify = this.element('notify', word);
    const mode = this.match(MODE);
    if (mode)
      this.set(notify, { ...mode, text: 'mode' }, { ...mode, start: mode.start + 1, text: mode.text.toLowerCase() });
    const topic = this.topic();
    if (topic) this.set(notify, { ...topic, text: 'topic' }, topic);
    this.withAttributes(notify);
    if (this.take('{')) notify.children = this.list('}', () => this.notifyChild());
    return notify;
  }

  private notifyChild(): Element {
    const name = this.match(NAME);
    if (!name) throw this.expected('field, limit, inhibit, send, publish or call');
    const child = this.withAttributes(this.element(name.text.toLowerCase(), name));
    const text = this.sees('"') && this.quoted().text;
    if (text) child.text = text;
    return this.withAttributes(child);
  }
}

/** Reads shorthand into the tree that its XML would give. Throws a {@link TextError}. */
export function readShorthand(text: string): Document {
  const reader = new ShorthandReader(text);
  return { text, root: reader.subscription(), spans: reader.spans };
}
