/** The values of a typed record: an element whose `type` attribute says how its text reads. */
import { quote, readNumber, suggest, type Data, type Numeric } from '../../language/index.ts';
import type { XmlCursor } from './cursor.ts';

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

function enterPart(cursor: XmlCursor, name: string): void {
  if (!cursor.enter() || cursor.name !== name)
    throw cursor.fault('Each <HASHTABLE> holds one <KEY> and then one <VALUE>.');
}

/**
 * Goes through the hashtable that the cursor has just entered. `visit` is called in each `<VALUE>`, and must leave it.
 * False if the hashtable is NULL.
 */
export function visitEntries(cursor: XmlCursor, visit: (key: Data) => void): boolean {
  const { name, start } = cursor;
  let isEmpty = true;
  for (; cursor.enter(); isEmpty = false) {
    if (cursor.name !== 'HASHTABLE')
      throw cursor.fault(`A hashtable holds only <HASHTABLE> elements, not ${quote(cursor.name)}.`);
    enterPart(cursor, 'KEY');
    const key = readValue(cursor);
    if (key !== null && typeof key === 'object') throw cursor.fault('A key cannot be a hashtable. Use a string.');
    enterPart(cursor, 'VALUE');
    visit(key);
    if (cursor.enter()) throw cursor.fault('Each <HASHTABLE> holds one <KEY> and then one <VALUE>.');
  }
  const text = isEmpty ? cursor.text.trim() : '';
  if (text !== '' && text !== NULL_TEXT)
    throw cursor.fault(
      `<${name}> is a hashtable, and holds text. Give it <HASHTABLE> elements, or another type.`,
      start,
    );
  return text === '';
}

export const nameOfKey = (key: Data): string =>
  key === null ? NULL_TEXT : (key as string | Numeric | boolean).toString();

/** The format has no lists, so a hashtable whose keys are the numbers 0, 1, 2 and so on stands for one. */
function readHashtable(cursor: XmlCursor): Data {
  const entries: [Data, Data][] = [];
  if (!visitEntries(cursor, (key) => entries.push([key, readValue(cursor)]))) return null;
  if (entries.length && entries.every(([key], index) => key === index)) return entries.map(([, value]) => value);
  return Object.fromEntries(entries.map(([key, value]) => [nameOfKey(key), value]));
}

const typeOf = (cursor: XmlCursor): string => cursor.attribute('type')?.toLowerCase() ?? 'string';

/** Reads the element that the cursor has just entered, and leaves it. */
export function readValue(cursor: XmlCursor, type = typeOf(cursor)): Data {
  if (type === 'hashtable') return readHashtable(cursor);
  const scalar = SCALARS.get(type);
  if (!scalar && type !== 'string') throw cursor.fault(`There is no type ${quote(type)}. ${suggest(type, TYPES)}`);
  cursor.leave();
  const { text } = cursor;
  // In CDATA, NULL is those four letters.
  if (!scalar) return text === NULL_TEXT && cursor.isPlain ? null : text;
  const word = text.trim();
  const value = word === NULL_TEXT ? null : scalar.read(word);
  if (value === undefined) throw cursor.fault(`${quote(word)} is no ${type}. ${scalar.advice}, or NULL for no value.`);
  return value;
}

/** Refuses what {@link readValue} would, but cuts out no string and builds no hashtable. */
export function checkValue(cursor: XmlCursor): void {
  const type = typeOf(cursor);
  if (type === 'string') cursor.leave();
  else if (type === 'hashtable') visitEntries(cursor, () => checkValue(cursor));
  else readValue(cursor, type);
}
