/** XML that is no typed record: the root's attributes and children are its fields, and theirs are paths. */
import {
  DataContent,
  UntypedText,
  toData,
  untyped,
  type Content,
  type Data,
  type Value,
  type XmlElement,
} from '../../../sdk/internal.ts';

const localName = (name: string): string => name.slice(name.lastIndexOf(':') + 1);

/** Only a field of the root can stay untyped, so deeper text takes the type that it looks like. */
function settle(value: Value): Data {
  if (!(value instanceof UntypedText)) return toData(value);
  return value.text === 'true' || value.text === 'false' ? value.text === 'true' : toData(value);
}

type Fields = Map<string, Value[]>;

const oneOrList = (values: Value[]): Value => (values.length === 1 ? values[0]! : values.map(settle));
const recordOf = (fields: Fields): Data =>
  Object.fromEntries([...fields].map(([name, values]) => [name, settle(oneOrList(values))]));

/** An element that holds only text is that text. */
function readElement({ attributes, children, text }: XmlElement): Fields | Value {
  const fields: Fields = new Map();
  const add = (name: string, value: Value): unknown => fields.get(name)?.push(value) ?? fields.set(name, [value]);
  for (const [name, value] of Object.entries(attributes))
    if (!/^xmlns(?::|$)/.test(name)) add(localName(name), untyped(value));
  for (const child of children) {
    const read = readElement(child);
    add(localName(child.name), read instanceof Map ? recordOf(read) : read);
  }
  const value = untyped(text.trim());
  if (!fields.size) return value;
  if (value !== null) add('value', value);
  return fields;
}

export function readElements(element: XmlElement): Content {
  const root = readElement(element);
  if (!(root instanceof Map)) return new DataContent(root instanceof UntypedText ? root.text : toData(root), true);
  return { data: recordOf(root), field: (name) => oneOrList(root.get(name) ?? [null]) };
}
