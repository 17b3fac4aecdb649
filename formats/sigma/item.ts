/** One line of a search, `Field|modifier: values`, as a test. Sigma's logic has two values, so no test is ever NULL. */
import { FUNCTIONS, quote, suggest, toText, type Comparison, type Expression } from '../../engine/language/index.ts';
import { BODY, ITEM, anyText, call, compared, isNull, joined, literal, not } from './build.ts';
import { hasField, valueOf, type Field, type Names } from './mapping.ts';
import type { Part } from './part.ts';
import { expand, printLike, printWildcard, readPattern, spellDashes } from './pattern.ts';
import { toBase64, withAnyDash, withStars, type Encoding, type Pattern } from './pattern.ts';
import { toRe2 } from './regex.ts';

export const ORDERS: Record<string, Comparison> = { lt: '<', lte: '<=', gt: '>', gte: '>=' };
const PLACES = ['contains', 'startswith', 'endswith'];
const ENCODINGS = ['utf16', 'utf16le', 'utf16be'];
const DATE_PARTS = ['minute', 'hour', 'day', 'week', 'month', 'year'];
const SYNONYMS = new Map(Object.entries({ wide: 'utf16le', ignorecase: 'i', multiline: 'm', dotall: 's' }));

interface Item {
  line: Part;
  /** Undefined for keywords. */
  field: Field | undefined;
  subject: Expression;
  modifiers: string[];
  names: Names;
}

/** Each kind of test, with the modifiers that choose it and those that may go with them. */
interface Kind {
  chosenBy: string[];
  takes: string[];
  /** Whether any of the values is met. */
  test(item: Item, values: Part[]): Expression;
}

function patternsOf({ line, field, modifiers, names }: Item, value: Part): Pattern[] {
  const written = value.text();
  if (written.includes('\0')) throw value.refuse('A subscription cannot hold the character NUL.');
  // A number that is typed as 0x10 may be logged so, or as 16.
  const isWhole = modifiers.every((modifier) => modifier === 'cased');
  let patterns = [...new Set([written, isWhole ? toText(value.data!) : written])].map(readPattern);
  let encoding: Encoding = 'utf8';
  for (const [at, modifier] of modifiers.entries()) {
    if (ENCODINGS.includes(modifier)) {
      if (!modifiers[at + 1]?.startsWith('base64'))
        throw line.refuse('UTF-16 gives bytes, and fields hold text. Put base64 or base64offset after it.', 'key');
      encoding = modifier as Encoding;
    } else if (modifier.startsWith('base64')) {
      patterns = patterns.flatMap((each) => toBase64(each, encoding, modifier === 'base64offset', value));
      encoding = 'utf8';
    } else if (modifier === 'expand') patterns = patterns.flatMap((each) => expand(each, names.placeholders, value));
    else if (modifier === 'windash') patterns = patterns.map(withAnyDash);
    else if (PLACES.includes(modifier))
      patterns = patterns.map((each) => withStars(each, modifier !== 'startswith', modifier !== 'endswith'));
  }
  const isAnywhere = !field && !modifiers.some((modifier) => PLACES.includes(modifier));
  return isAnywhere ? patterns.map((each) => withStars(each, true, true)) : patterns;
}

const STRINGS: Kind = {
  chosenBy: [],
  takes: [...PLACES, ...ENCODINGS, 'base64', 'base64offset', 'windash', 'expand', 'cased'],
  test(item, values) {
    const { subject, modifiers } = item;
    if (!modifiers.includes('cased')) {
      const patterns = new Set(values.flatMap((value) => patternsOf(item, value)).map(printWildcard));
      return { kind: 'call', name: 'wildcard', args: [subject, ...[...patterns].map(literal)] };
    }
    const tests = values
      .flatMap((value) => patternsOf(item, value).flatMap((each) => spellDashes(each, value)))
      .map((each): Expression => ({ kind: 'like', negated: false, operand: ITEM, ...printLike(each) }));
    return anyText(subject, joined('or', tests));
  },
};

const ofEach =
  (test: (item: Item, value: Part) => Expression): Kind['test'] =>
  (item, values) => {
    const tests = values.map((value) => test(item, value));
    return anyText(item.subject, joined('or', tests));
  };

function testRange(_item: Item, value: Part): Expression {
  const written = value.text();
  const range = written.includes('/') ? written : `${written}/${written.includes(':') ? 128 : 32}`;
  const fault = FUNCTIONS.get('cidr')!.fault!([undefined, range]);
  if (fault) throw value.refuse(fault);
  return call('cidr', ITEM, literal(range));
}

function testNumber({ line, modifiers }: Item, value: Part): Expression {
  const { data } = value;
  if (typeof data !== 'bigint' && !Number.isFinite(data)) throw value.refuse('Expected a number here, with no quotes.');
  const [part, order] = [DATE_PARTS, Object.keys(ORDERS)].map((kinds) => {
    const [first, second] = modifiers.filter((modifier) => kinds.includes(modifier));
    if (second) throw line.refuse(`${second} does not go with ${first}. Give each a line of its own.`, 'key');
    return first;
  });
  const number = part ? call('date_part', literal(part), ITEM) : call('number', ITEM);
  return call('coalesce', compared(number, order ? ORDERS[order]! : '=', literal(data as number)), literal(false));
}

function testOtherField({ line, subject, modifiers, names }: Item, value: Part): Expression {
  const [place, second] = modifiers.filter((modifier) => PLACES.includes(modifier));
  if (second) throw line.refuse(`${second} does not go with ${place}.`, 'key');
  if (/[*?]/.test(value.text())) throw value.refuse('The name of a field cannot hold a wildcard.');
  const field = names.one(value.text(), value);
  const inCase = (text: Expression): Expression => (modifiers.includes('cased') ? text : call('lower', text));
  const [own, other] = [inCase(ITEM), inCase(call('concat', valueOf(field, true)))];
  const length = call('length', other);
  const rest: Expression = { kind: 'arithmetic', operator: '-', left: call('length', own), right: length };
  const start: Expression =
    place === 'endswith' ? { kind: 'arithmetic', operator: '+', left: rest, right: literal(1) } : literal(1);
  const test =
    place === 'contains'
      ? call('contains', own, other)
      : compared(place ? call('substring', own, start, length) : own, '=', other);
  return joined('and', [not(isNull(valueOf(field))), anyText(subject, test)]);
}

const KINDS: Kind[] = [
  {
    chosenBy: ['re'],
    takes: ['i', 'm', 's', 'contains'],
    test: ofEach(({ modifiers }, value) => {
      const flags = ['i', 'm', 's'].filter((flag) => modifiers.includes(flag));
      return call('matches', ITEM, literal(toRe2(value, flags.join(''))));
    }),
  },
  { chosenBy: ['cidr'], takes: [], test: ofEach(testRange) },
  { chosenBy: [...Object.keys(ORDERS), ...DATE_PARTS], takes: [], test: ofEach(testNumber) },
  {
    chosenBy: ['fieldref'],
    takes: [...PLACES, 'cased'],
    test: (item, values) =>
      joined(
        'or',
        values.map((value) => testOtherField(item, value)),
      ),
  },
  {
    chosenBy: ['exists'],
    takes: [],
    test({ line, field }) {
      if (!field || typeof line.data !== 'boolean') throw line.refuse('exists takes a field, and true or false.');
      return line.data ? hasField(field) : not(hasField(field));
    },
  },
];

const KNOWN = [
  'all',
  'neq',
  ...SYNONYMS.keys(),
  ...[STRINGS, ...KINDS].flatMap((kind) => [...kind.chosenBy, ...kind.takes]),
];

function kindOf(modifiers: string[], line: Part): Kind {
  const unknown = modifiers.find((modifier) => !KNOWN.includes(modifier));
  if (unknown !== undefined)
    throw line.refuse(`There is no modifier ${quote(unknown)}. ${suggest(unknown, [...new Set(KNOWN)])}`, 'key');
  const kind = KINDS.find(({ chosenBy }) => modifiers.some((modifier) => chosenBy.includes(modifier))) ?? STRINGS;
  const stray = modifiers.find((modifier) => ![...kind.chosenBy, ...kind.takes].includes(modifier));
  if (!stray) return kind;
  const chosen = modifiers.find((modifier) => kind.chosenBy.includes(modifier));
  throw line.refuse(chosen ? `${stray} does not go with ${chosen}.` : `${stray} goes only with re.`, 'key');
}

/** @param key `Field|modifier|modifier`, with no field for keywords. */
export function testOfItem(key: string, line: Part, names: Names): Expression {
  const [name = '', ...written] = key.split('|');
  const modifiers = written
    .filter((each) => each !== 'all' && each !== 'neq')
    .map((each) => SYNONYMS.get(each) ?? each);
  const kind = kindOf(modifiers, line);
  const values = line.items().filter((value) => value.isGiven);
  const takesNull = !values.length || values.length < line.items().length;
  if (takesNull && (!name || modifiers.length)) throw line.refuse('null goes only with a field that has no modifier.');
  const isNegated = written.includes('neq');
  const fields = !name ? [undefined] : isNegated || takesNull ? [names.one(name, line)] : names.each(name);
  const tests = fields.map((field) => {
    const item = { line, field, subject: field ? valueOf(field) : BODY, modifiers, names };
    const needsAll = written.includes('all');
    const groups = needsAll ? values.map((value) => [value]) : values.length ? [values] : [];
    return joined(needsAll ? 'and' : 'or', [
      ...groups.map((group) => kind.test(item, group)),
      ...(takesNull ? [isNull(item.subject)] : []),
    ]);
  });
  return isNegated ? not(joined('or', tests)) : joined('or', tests);
}
