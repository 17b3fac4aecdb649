import { isRecord, parseXml, readNumber, type Data, type XmlElement } from '../../../sdk/internal.ts';

const withoutPrefix = (name: string): string => name.slice(name.indexOf(':') + 1);

/** An element that holds only text is that text. In any other, attributes and children are fields, and the text is `text`. */
function readElement(element: XmlElement, source: string): Data {
  const { attributes, children, inside, end } = element;
  // RFC 4287, 3.1.1.3: here the children are the text.
  if (attributes.type === 'xhtml') return source.slice(inside, source.lastIndexOf('<', end - 1)).trim();
  const fields = new Map<string, Data[]>();
  const add = (name: string, value: Data): unknown => fields.get(name)?.push(value) ?? fields.set(name, [value]);
  for (const [name, value] of Object.entries(attributes)) if (!/^xmlns(?::|$)/.test(name)) add(name, value);
  for (const child of children) add(child.name, readElement(child, source));
  const text = element.text.trim();
  if (!fields.size) return text;
  if (text) add('text', text);
  // A prefix is dropped unless it tells two names apart, as in link and atom:link.
  const named = new Map([...fields].filter(([name]) => !name.includes(':')));
  for (const [name, values] of fields)
    if (name.includes(':')) named.set(named.has(withoutPrefix(name)) ? name : withoutPrefix(name), values);
  return Object.fromEntries([...named].map(([name, values]) => [name, values.length === 1 ? values[0]! : values]));
}

/** A document as one field, named as its outermost element is. Throws an `InputError` with the place of a fault. */
export function readXmlData(text: string): Record<string, Data> {
  return parseXml(text, (root, source) => ({ [withoutPrefix(root.name)]: readElement(root, source) }));
}

function withNumbers(data: Data): Data {
  if (typeof data === 'string') return /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/.test(data) ? (readNumber(data) ?? data) : data;
  return Array.isArray(data) ? data.map(withNumbers) : mapFields(data, withNumbers);
}

function mapFields(data: Data, change: (value: Data) => Data): Data {
  return isRecord(data) ? Object.fromEntries(Object.entries(data).map(([name, value]) => [name, change(value)])) : data;
}

/** Only a record's own fields can be untyped text, so what is plainly a number further in becomes one. */
export function withInnerNumbers(record: Data): Data {
  return mapFields(record, (value) => (typeof value === 'string' ? value : withNumbers(value)));
}
