/** The values of a typed record: an element whose `type` attribute says how its text reads. */
import { TextError, quote, readNumber, suggest, type Data, type Numeric } from '../../engine/contracts/index.ts';
import type { XmlElement } from './parser.ts';

export const NULL_TEXT = 'NULL';
const INTEGER = /^[+-]?\d+$/;
const NOT_FINITE = /^(?:NaN|[+-]?Infinity)$/;

export function fitsBits(value: Numeric, bits: 32 | 64): boolean {
  const bound = bits === 32 ? 2 ** 31 : 2 ** 63;
  return value >= -bound && value < bound;
}

function integerOf(text: string, bits: 32 | 64): Numeric | undefined {
  const value = INTEGER.test(text) ? readNumber(text) : undefined;
  return value !== undefined && fitsBits(value, bits) ? value : undefined;
}

/** Java writes NaN and Infinity, which JSON and conditions have no place for. */
function decimalOf(text: string): number | null | undefined {
  const value = readNumber(text);
  return value !== undefined ? Number(value) : NOT_FINITE.test(text) ? null : undefined;
}

/** Each gives undefined for text that is not of its type. */
const SCALARS = new Map<string, { read(text: string): Data | undefined; advice: string }>([
  ['int', { read: (text) => integerOf(text, 32), advice: 'Write a whole number that fits 32 bits, or use long' }],
  ['long', { read: (text) => integerOf(text, 64), advice: 'Write a whole number that fits 64 bits' }],
  ['float', { read: decimalOf, advice: 'Write a number such as 12.5' }],
  ['double', { read: decimalOf, advice: 'Write a number such as 12.5' }],
  [
    'boolean',
    {
      read: (text) => (/^(?:true|1)$/i.test(text) ? true : /^(?:false|0)$/i.test(text) ? false : undefined),
      advice: 'Write true or false',
    },
  ],
]);
const TYPES = ['string', ...SCALARS.keys(), 'hashtable'];

export const faultIn = ({ start }: XmlElement, message: string): TextError => new TextError(message, start);

function readEntry(entry: XmlElement): [key: Data, value: Data] {
  if (entry.name !== 'HASHTABLE')
    throw faultIn(entry, `A hashtable holds only <HASHTABLE> elements, not ${quote(entry.name)}.`);
  const [first, second, third] = entry.children;
  if (first?.name !== 'KEY' || second?.name !== 'VALUE' || third)
    throw faultIn(entry, 'Each <HASHTABLE> holds one <KEY> and then one <VALUE>.');
  const key = readValue(first);
  if (key !== null && typeof key === 'object') throw faultIn(first, 'A key cannot be a hashtable. Use a string.');
  return [key, readValue(second)];
}

/** A hashtable's keys and values. Null if it is NULL. */
export function readEntries(table: XmlElement): [key: Data, value: Data][] | null {
  const text = table.children.length ? '' : table.text.trim();
  if (text === '') return table.children.map(readEntry);
  if (text === NULL_TEXT) return null;
  throw faultIn(
    table,
    `<${table.name}> is a hashtable, and holds text. Give it <HASHTABLE> elements, or another type.`,
  );
}

export const nameOfKey = (key: Data): string =>
  key === null ? NULL_TEXT : (key as string | Numeric | boolean).toString();

/** The format has no lists, so a hashtable whose keys are the numbers 0, 1, 2 and so on stands for one. */
function readHashtable(table: XmlElement): Data {
  const entries = readEntries(table);
  if (entries?.length && entries.every(([key], index) => key === index)) return entries.map(([, value]) => value);
  return entries && Object.fromEntries(entries.map(([key, value]) => [nameOfKey(key), value]));
}

export function readValue(element: XmlElement): Data {
  const { name, text, children } = element;
  const type = element.attributes.type?.toLowerCase() ?? 'string';
  if (type === 'hashtable') return readHashtable(element);
  const scalar = SCALARS.get(type);
  if (!scalar && type !== 'string') throw faultIn(element, `There is no type ${quote(type)}. ${suggest(type, TYPES)}`);
  const child = children[0];
  if (child) throw faultIn(child, `<${name}> holds <${child.name}>, where only text may stand. Write < as &lt;.`);
  // In CDATA, NULL is those four letters.
  if (!scalar) return text === NULL_TEXT && !element.hasCdata ? null : text;
  const word = text.trim();
  const value = word === NULL_TEXT ? null : scalar.read(word);
  if (value === undefined)
    throw faultIn(element, `${quote(word)} is no ${type}. ${scalar.advice}, or NULL for no value.`);
  return value;
}
