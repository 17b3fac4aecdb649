import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  TextError,
  compileExpression,
  parseCondition,
  parseExpression,
  printExpression,
  toData,
} from '../../sdk/internal.ts';
import { condition, eventOf } from '../support/conditions.ts';

const typed = eventOf(
  {
    n: 7,
    half: 0.5,
    big: 9007199254740993n,
    s: 'Hello',
    digits: '10',
    yes: true,
    none: null,
    list: ['a', 2],
    order: { items: [{ sku: 'k1' }] },
    cart: [{ cost: 10, sizes: [1, 2] }, { cost: 30, sizes: [3] }, {}],
    nothing: [],
    'a b': 1,
    shadowed: 'body',
  },
  {
    id: 'e1',
    time: Date.parse('2026-01-04T23:30:00Z'),
    priority: 7,
    headers: { shadowed: 'header', price: '120' },
    untypedHeaders: true,
  },
);
const row = eventOf(
  { nine: '9', ten: '10', word: 'abc', empty: '', flag: 'TRUE', zip: '01234', big: '9007199254740993' },
  { form: 'untyped' },
);
const valueOf = (text, event = typed) => toData(compileExpression(parseExpression(text))(event));

test.each([
  ['wildcard(s, other)', 'Write each pattern out'],
  ["wildcard(s, 'a[b')", 'is not closed'],
  ["wildcard(s, '[a-z]')", 'use matches()'],
  ["date_part('era', $time)", 'Write year'],
])('%s is refused', (text, message) => {
  expect(() => parseCondition(text)).toThrow(message);
});

test.each([
  ['n = 7 and NOT (n <> 7) AnD n == 7.0 AND n != 8', true],
  ['1 + 2 * 3 - 4 / 8', 6.5],
  ['-n - -1', -6],
  ['n / 0', null],
  ['missing > 1', null],
  ['NOT (missing > 1)', null],
  ['missing > 1 OR n = 7', true],
  ['missing > 1 AND n = 8', false],
  ['NOT n = 7 OR yes', true],
  ['digits = 10', false],
  ['digits <> 10', false],
  ['s NOT BETWEEN 1 AND 2', false],
  ['n BETWEEN 7 AND 7', true],
  ['n NOT BETWEEN missing AND 3', true],
  ["s IN ('a', 'Hello')", true],
  ['n IN (1, NULL)', null],
  ['n NOT IN (1, 2)', true],
  ["s LIKE 'H_l%'", true],
  ["s LIKE '%l%l%o'", true],
  ["s LIKE 'Hel%llo'", false],
  ["'50%' LIKE '50!%' ESCAPE '!'", true],
  ["'a.c' LIKE 'a._'", true],
  ["'abc' LIKE 'a._'", false],
  ['none IS NULL AND missing IS NULL AND n IS NOT NULL', true],
  ["'it''s'", "it's"],
  ['order.items[0].sku', 'k1'],
  ['order.items[1].sku', null],
  ['order.constructor', null],
  ['toString', null],
  ['"a b" + 0x10 + 1L', 18],
  ['shadowed', 'header'],
  ['price > 50', true],
  ['big = 9007199254740992', false],
  ['big + 2', 9007199254740995n],
  ['9007199254740991 + 2', 9007199254740993n],
  ["concat($topic, ' ', $source, ' ', $id, ' ', $priority, ' ', $retained, none)", 'plant/line-1/temp test e1 7 false'],
  ['level(2)', 'line-1'],
  ['level(4)', null],
  ['abs(-2) + floor(1.9) + ceil(1.1)', 5],
  ['round(1.005, 2)', 1.01],
  ['round(-2.5)', -3],
  ['number(digits) + 1', 11],
  ['number(s)', null],
  ['concat(lower(s), upper(s))', 'helloHELLO'],
  ["length('é😀') + length(list)", 4],
  ["contains(s, 'ell') AND contains(list, 2) AND NOT contains(list, 'b')", true],
  ['coalesce(none, missing, n)', 7],
  ["matches(s, '^h') OR NOT matches(s, '(?i)^h')", false],
  ["extract('took 250 ms', '(\\d+) ms') > 200", true],
  ["extract('a=b', '(?P<k>\\w)=(?P<v>\\w)', 'v')", 'b'],
  ["extract(s, 'x')", null],
  ["matches('aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!', '^(a+)+$')", false],
  [
    "concat(hour($time), '/', weekday($time), ' ', hour($time, 'Asia/Seoul'), '/', weekday($time, 'Asia/Seoul'))",
    '23/7 8/1',
  ],
  ["hour('2026-07-01 12:00', 'Europe/Paris')", 14],
  ["cidr('10.1.2.3', '10.0.0.0/8') AND cidr('::ffff:10.1.2.3', '10.0.0.0/8') AND cidr('fd00::1', 'fd00::/8')", true],
  ["cidr('192.0.2.1', '10.0.0.0/8') OR cidr('fd00::1', '10.0.0.0/8') OR cidr(s, '10.0.0.0/8')", false],
  ["CASE WHEN n > 9 THEN 'big' WHEN n > 5 THEN 'middling' ELSE 'small' END", 'middling'],
  ['CASE WHEN missing > 1 THEN 1 END', null],
  ["CASE n WHEN 6 THEN 'six' WHEN 7 THEN 'seven' END", 'seven'],
  ['concat(n % 4, -n % 4, n % 0, 7.5 % 2, big % 10)', '3-31.53'],
  ["s ILIKE 'hE%O' AND s NOT ILIKE 'x%' AND s NOT LIKE 'h%' AND 'ÄB' ILIKE 'ä_'", true],
  ['concat(bitand(n, 5), bitor(n, 8), bitxor(n, 1), bitand(half, 1))', '5156'],
  ['bit(n, 2) AND NOT bit(n, 3) AND bit(big, 53) AND bit(big, 0) AND bit(-1, 70)', true],
  ['bitor(4294967296, 1)', 4294967297],
  ['sqrt(16) + power(2, 10) + ln(1)', 1028],
  ['coalesce(sqrt(-1), ln(0), power(0, -1))', null],
  ["concat(trim('  a b '), substring(s, 2, 3), substring(s, 0, 2), substring('😀é!', 2))", 'a bellHé!'],
  ["replace('a.b.c', '.', '$&')", 'a$&b$&c'],
  ["split('a,,7', ',')", ['a', '', 7]],
  ["split('a,7', ',')[1] > 6 AND substring('T=21', 3) > 9", true],
  ["(time('2026-03-29T03:30', 'Europe/Berlin') - time('2026-03-29T01:30', 'Europe/Berlin')) / duration('1m')", 60],
  ["time('2026-01-05T08:30+09:00', 'Europe/Berlin') = $time AND time(1767569400) = $time", true],
  ["json(from_base64('eyJhIjpbeyJiIjoiw6k/In1dfQ==')).a[0].b", 'é?'],
  ["from_base64('w6k_')", 'é?'],
  ["coalesce(from_base64('*'), json('{'), time(s))", null],
  ['order.items[*].sku', ['k1']],
  ['sum(cart[*].cost) + max(cart[*].cost) + median(cart[*].cost) + count(cart[*].cost)', 40 + 30 + 20 + 2],
  ['sum(cart[*].sizes[*])', 6],
  ['any(cart, cost > 20 AND n = 7) AND NOT all(cart, cost IS NOT NULL)', true],
  ['any(cart, any(sizes, value > cost / 10))', true],
  ['all(cart, cost > 5)', null],
  ['NOT any(nothing, TRUE) AND all(nothing, FALSE)', true],
  ['any(missing, TRUE)', null],
  ['texts(cart)', ['10', '1', '2', '30', '3']],
  ["wildcard(s, 'x', 'h?L*[aO]') AND wildcard(list, '2') AND wildcard($data, 'K1') AND wildcard('[*', '[[][*]')", true],
  ["wildcard(missing, '*') OR wildcard(s, 'hell', '?ell', '*l?l*', '*h?*e*')", false],
  ["concat(pick($data, 'order.items.SKU'), pick($data, '*.cost'), pick($data, 'order.none'))", 'k1[10,30]'],
  ["has($data, 'none') AND NOT has($data, 'missing')", true],
  ["date_part('day', '2026-01-05T08:30+09:00') * 100 + date_part('day', $time)", 504],
  ['all(cart, $event.cost IS NULL)', true],
  ["any(s, value = 'Hello')", true],
  ['round(distance(51.5074, -0.1278, 48.8566, 2.3522))', 344],
])('%s', (text, expected) => {
  expect(valueOf(text)).toEqual(expected);
  expect(parseExpression(printExpression(parseExpression(text)))).toEqual(parseExpression(text));
});

test('the functions of text, bits and lists agree with plain readings of them', () => {
  const text = fc.array(fc.constantFrom('a', 'B', 'b', ' ', '😀', 'é'), { maxLength: 6 });
  const small = fc.integer({ min: -3, max: 8 });
  const items = fc.array(fc.record({ v: fc.option(small) }), { maxLength: 4 });
  fc.assert(
    fc.property(text, text, small, small, items, (letters, part, a, b, items) => {
      const [s, t, vs] = [letters.join(''), part.slice(0, 2).join(''), items.map(({ v }) => v)];
      const some = (truths) => truths.includes(true) || (truths.includes(null) ? null : false);
      const failsAny = some(vs.map((v) => (v === null ? null : v <= a)));
      const known = vs.filter((v) => v !== null);
      const plain = {
        'substring(s, a, b)': b < 0 ? null : letters.filter((_, n) => n + 1 >= a && n + 1 < a + b).join(''),
        "replace(s, t, '-')": t ? s.replaceAll(t, '-') : s,
        'length(split(s, t))': t ? s.split(t).length : 1,
        "s ILIKE 'b%_É'": /^b.+é$/iu.test(s),
        'a % b': b ? (a % b) + 0 : null,
        'bitand(a, b) * 10000 + bitor(a, b) * 100 + bitxor(a, b)': (a & b) * 10_000 + (a | b) * 100 + (a ^ b),
        'bit(a, b)': b < 0 ? null : ((a >> b) & 1) === 1,
        'CASE WHEN a > b THEN a WHEN a < b THEN b END': a === b ? null : Math.max(a, b),
        'any(items, v > a)': some(vs.map((v) => (v === null ? null : v > a))),
        'all(items, v > a)': failsAny === null ? null : !failsAny,
        'sum(items[*].v)': known.length ? known.reduce((sum, v) => sum + v) : null,
        'json(from_base64(packed)).s': s,
      };
      const event = eventOf({ s, t, a, b, items, packed: Buffer.from(JSON.stringify({ s })).toString('base64') });
      expect(Object.fromEntries(Object.keys(plain).map((each) => [each, valueOf(each, event)]))).toEqual(plain);
    }),
  );
});

describe('text that came with no type', () => {
  test.each([
    ['nine < ten', true],
    ["nine < '10'", false],
    ['nine + 1', 10],
    ['word > 1 OR word <= 1', false],
    ['word > ten', false],
    ['empty IS NULL', true],
    ['flag = TRUE AND flag', true],
    ["zip = 1234 AND zip = '01234'", true],
    ['zip', '01234'],
    ['big > 9007199254740992', true],
  ])('%s', (text, expected) => expect(valueOf(text, row)).toEqual(expected));
});

test('a body that is one value is the field value', () => {
  expect([21.5, 'ON', [3]].map((data) => valueOf('value', eventOf(data)))).toEqual([21.5, 'ON', [3]]);
});

describe('aggregates', () => {
  const rows = [
    { v: 4, u: 'a' },
    { v: null, u: 'a' },
    { v: 1, u: 'b' },
    { v: 10, u: 'c' },
  ];
  const places = [...rows.map((data) => ({ node: 0, event: eventOf(data) })), { node: 1, event: eventOf({ v: 3 }) }];
  const scope = { readable: new Set(['a', 'b', 'c']) };
  const aliases = new Map([
    ['a', [0]],
    ['b', [1]],
    ['c', [2]],
  ]);

  test.each([
    ['count(a)', 4],
    ['count(*)', 5],
    ['count(a.v)', 3],
    ['count(DISTINCT a.u)', 3],
    ['count(a WHERE v >= 4)', 2],
    ['count(a WHERE a.v > b.v)', 2],
    ['sum(a.v * 2)', 30],
    ["avg(a.v WHERE u <> 'c')", 2.5],
    ['min(a.v) + max(a.v)', 11],
    ['max(a.u)', 'c'],
    ['first(a.v) - last(a.v)', -6],
    ['list(DISTINCT a.u)', ['a', 'b', 'c']],
    ['percentile(a.v, 75)', 7],
    ['a.v - v', 7],
    ['count(c)', 0],
    ['sum(c.v)', null],
  ])('%s', (text, expected) => {
    const expression = parseExpression(text, scope);
    expect(compileExpression(expression, { aliases })(places[4].event, places)).toEqual(expected);
    expect(parseExpression(printExpression(expression), scope)).toEqual(expression);
  });
});

test('a printed condition parses back to the same tree', () => {
  fc.assert(
    fc.property(
      condition,
      (text) => void expect(parseCondition(printExpression(parseCondition(text)))).toEqual(parseCondition(text)),
    ),
  );
});

test('any text is a condition that can be run, or an error with a place', () => {
  const word = fc.constantFrom(
    ...`a b.c ( ) [ ] 1 1e999 0x 'x' ' " , . + - * / = < ! AND OR NOT IN LIKE ESCAPE BETWEEN IS NULL count WHERE DISTINCT round extract hour cidr level $time $x é CASE WHEN THEN ELSE END % ILIKE any all sum prev json top $event`.split(
      ' ',
    ),
  );
  const texts = fc.oneof(
    fc.array(word, { maxLength: 12 }).map((words) => words.join(' ')),
    fc.string({ unit: 'binary' }),
  );
  fc.assert(
    fc.property(texts, (text) => {
      try {
        compileExpression(parseCondition(text, { readable: new Set(['b']) }))(typed, []);
      } catch (error) {
        expect(error).toBeInstanceOf(TextError);
        expect(error.span.start).toBeLessThanOrEqual(text.length);
      }
    }),
    { numRuns: 5000 },
  );
});

test.each(['('.repeat(20_000), 'NOT '.repeat(10_000), '-'.repeat(20_000), `1${'+1'.repeat(20_000)}`])(
  'deep nesting is refused (%#)',
  (text) => {
    expect(() => parseCondition(text)).toThrow('nested 100 deep at most');
  },
);
