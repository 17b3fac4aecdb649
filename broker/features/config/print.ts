/** Things as XML that reads back as just the same. */
import { escapeXmlAttribute, escapeXmlText } from '../../../engine/language/syntax/xml-text.ts';
import { isRecord } from '../../../sdk/internal.ts';
import type { Thing } from '../../kernel/control/configurable.ts';
import type { Field, Form } from './form.ts';

/** Stands for a secret. */
export class Variable {
  constructor(readonly name: string) {}
}

/** A list is the pieces of one text. */
type Value = string | number | boolean | Variable | (string | Variable)[];

export interface Node {
  tag: string;
  attributes?: Record<string, Value | undefined>;
  children?: Node[];
  text?: string;
}

/** What a reader of text would tidy away or join to its neighbour, and what no editor shows. */
const FRAGILE = /[\u0300-\u036f]|[\u1160-\u11ff]|[\u3099-\u309a]|\ufeff|(?![\t\n])\p{Cc}/gu;
const guarded = (text: string): string => text.replace(FRAGILE, (found) => `&#${found.codePointAt(0)};`);

function attributeText(value: Value): string {
  const written = (piece: Exclude<Value, unknown[]>): string =>
    piece instanceof Variable ? `\${${piece.name}}` : String(piece).replace(/\$(?=[${])/g, '$$$$');
  const text = guarded(escapeXmlAttribute([value].flat().map(written).join('')));
  return text.includes('&quot;') && !text.includes("'") ? `'${text.replaceAll('&quot;', '"')}'` : `"${text}"`;
}

function bodyText(text: string): string {
  const escaped = guarded(escapeXmlText(text));
  return /[<&]/.test(text) && guarded(text) === text && !text.includes(']]>') ? `<![CDATA[${text}]]>` : escaped;
}

export function printNode({ tag, attributes = {}, children = [], text }: Node, indent = ''): string {
  const given = Object.entries(attributes).map(([name, value]) =>
    value === undefined ? '' : ` ${name}=${attributeText(value)}`,
  );
  const open = `${indent}<${tag}${given.join('')}`;
  if (text) return `${open}>${bodyText(text)}</${tag}>\n`;
  if (!children.length) return `${open}/>\n`;
  return `${open}>\n${children.map((child) => printNode(child, `${indent}  `)).join('')}${indent}</${tag}>\n`;
}

const isLong = (value: unknown): value is string => typeof value === 'string' && /[\n<]/.test(value);
const isWord = (value: unknown): boolean => typeof value === 'string' && /^\S+$/.test(value);

function nodeFor(tag: string, value: unknown, form: Form, name?: string): Node {
  const own =
    form.is === 'object'
      ? nodeOf(tag, value as Thing, form.fields)
      : isLong(value)
        ? { text: value }
        : { attributes: { value: (value ?? undefined) as Value } };
  return { ...own, tag, attributes: { ...(name !== undefined && { name }), ...(own as Node).attributes } };
}

export function nodeOf(tag: string, thing: Thing, fields: Field[]): Node {
  const attributes: Node['attributes'] = {};
  const children: Node[] = [];
  for (const { name, tag: inner, form } of fields) {
    const value = thing[name];
    if (value === undefined || value === null) continue;
    if (form.is === 'list' && Array.isArray(value)) {
      if (form.item.is === 'value' && value.every(isWord)) attributes[name] = value.join(' ');
      else children.push(...value.map((item) => nodeFor(inner, item, form.item)));
    } else if (form.is === 'map' && isRecord(value))
      children.push(...Object.entries(value).map(([key, item]) => nodeFor(inner, item, form.item, key)));
    else if (form.is === 'object' || isLong(value)) children.push(nodeFor(inner, value, form));
    else attributes[name] = value as Value;
  }
  return { tag, attributes, children };
}
