import { expect, test } from 'vitest';
import { parseCondition, readDocument } from '../../../engine/language/index.ts';
import { vocabulary } from '../../../test/support/vocabulary.ts';
import { printRow, printRows, readRows } from './condition-rows.ts';
import { scopeAt } from './scope.ts';

const fields = [
  { name: 'user', type: 'text' },
  { name: 'value', type: 'number' },
];
const scope = { fields, aliases: ['a'] };

test.each([
  ['user', '=', "o'clock", "user = 'o''clock'"],
  ['user', '=', '007', "user = '007'"],
  ['user', '=', 'user-17', "user = 'user-17'"],
  ['user', '<>', 'a.user', 'user <> a.user'],
  ['value', '>', '2 * a.value', 'value > 2 * a.value'],
  ['other', '=', 'true', 'other = TRUE'],
  ['other', '>=', '9007199254740993', 'other >= 9007199254740993'],
  ['user', 'IN', "root, 'a, b', ", "user IN ('root', 'a, b')"],
  ['user', 'contains', '5', "contains(user, '5')"],
  ['user', 'IS NULL', 'left over', 'user IS NULL'],
  ['user', '=', ' ', ''],
])('the row %s %s %s is %s', (field, test, value, text) => {
  expect(printRow({ field, test, value }, scope)).toBe(text);
});

test.each([
  ["user = 'value' AND user != ' x' AND user = '' AND user = 5 AND value = '5'", 4],
  ["user NOT IN ('a', 'b,c') OR user LIKE 'x%' OR count(a WHERE value > 1) >= -2", 3],
  ["(value < 1 OR value > 9) AND NOT cidr(ip, '10.0.0.0/8') AND user NOT LIKE 'x' AND value BETWEEN 1 AND 2", 0],
  ['user = other AND contains(user, a.user)', 0],
])('%s keeps its meaning through the rows', (text, asForms) => {
  const rows = readRows(text, scope);
  const parse = (each) => parseCondition(each, { readable: new Set(['a']) });
  expect(parse(printRows(rows, scope))).toEqual(parse(text));
  expect(rows.rows.filter(({ test }) => test).length).toBe(asForms);
  expect(readRows(`${text} AND`, scope)).toBeUndefined();
});

test('each place is offered the fields that it can read', () => {
  const { root } = readDocument('a; !b; window(c/d) [over 1m]').document;
  const seen = new Map(
    ['a', 'b', 'c/d'].map((topic) => [topic, [{ name: topic.at(-1).repeat(2), type: 'number', spread: {} }]]),
  );
  const names = (...path) => scopeAt(root, path, { fields: seen, vocabulary }).fields.map(({ name }) => name);
  expect(names(0, 0)).toEqual(['aa']);
  expect(names(0, 1, 0)).toEqual(['bb', 'a.aa']);
  expect(names(0, 2)).toEqual([
    'count(*)',
    'avg(dd)',
    'max(dd)',
    'sum(dd)',
    'rate(dd)',
    'slope(dd)',
    'zscore(dd)',
    'dd',
  ]);
});
