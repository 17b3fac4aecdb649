import type { Element } from './element.ts';
import { INFIX, WORD, endOfValue } from './shorthand.ts';

function printTopic(topic: string): string {
  WORD.lastIndex = 0;
  return WORD.exec(topic)?.[0] === topic ? topic : JSON.stringify(topic);
}

function printAttribute([name, value]: [string, string]): string {
  const bare = /^[^\s=](?:.*\S)?$/.test(value) && endOfValue(`${value}]`, 0) === value.length;
  return bare ? `[${name} ${value}]` : `[${name}=${JSON.stringify(value)}]`;
}

function withAttributes(head: string, attributes: Element['attributes']): string {
  return [head, ...Object.entries(attributes).map(printAttribute)].join(' ').trimStart();
}

/** `least` is the loosest infix level that may stand here without parentheses. */
function printPattern({ tag, attributes, children }: Element, least: number): string {
  const { topic, ...others } = attributes;
  const plain = Object.keys(attributes).length === 0;
  if (tag === 'event' && topic !== undefined && !children.length) return withAttributes(printTopic(topic), others);
  if (tag === 'not' && plain && children.length === 1) return `!${printPattern(children[0]!, INFIX.length)}`;
  const level = INFIX.findIndex((infix) => infix.tag === tag);
  if (level < 0 || children.length < 2) {
    return withAttributes(`${tag}(${children.map((child) => printPattern(child, 0)).join(', ')})`, attributes);
  }
  const { symbol } = INFIX[level]!;
  const joined = children.map((child) => printPattern(child, level + 1)).join(symbol === ';' ? '; ' : ` ${symbol} `);
  return plain && level >= least ? joined : withAttributes(`(${joined})`, attributes);
}

function printNotify({ attributes, children }: Element): string {
  const { topic, ...others } = attributes;
  const mode = /^[a-z][a-z\d_-]*$/.test(others.mode ?? '') ? others.mode : undefined;
  if (mode) delete others.mode;
  const head = mode ? `Notify[${mode[0]!.toUpperCase()}${mode.slice(1)}]` : 'Notify';
  const line = withAttributes(topic === undefined ? head : `${head} ${printTopic(topic)}`, others);
  const inner = children.map(
    ({ tag, attributes, text }) => withAttributes(tag, attributes) + (text ? ` ${JSON.stringify(text)}` : ''),
  );
  return inner.length ? `${line} { ${inner.join(', ')} }` : line;
}

/** A subscription on one line. All but the XML's comments comes back when the line is read. */
export function printShorthand(root: Element): string {
  const patterns = root.children.filter(({ tag }) => tag !== 'notify').map((pattern) => printPattern(pattern, 0));
  const head = [withAttributes('', root.attributes), patterns.join(' ')].join(' ').trim();
  return [head, ...root.children.filter(({ tag }) => tag === 'notify').map(printNotify)].join(' ==> ');
}
