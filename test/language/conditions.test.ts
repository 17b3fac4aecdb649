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
  ['round(distance(51.5074, -0.1278, 48.8566, 2.3522))', 344],
])('%s', (text, expected) => expect(valueOf(text)).toEqual(expected));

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
    ...`a b.c ( ) [ ] 1 1e999 0x 'x' ' " , . + - * / = < ! AND OR NOT IN LIKE ESCAPE BETWEEN IS NULL count WHERE DISTINCT round extract hour cidr level $time $x é`.split(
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
