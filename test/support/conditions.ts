/** Random conditions, and events that often meet them. */
import fc from 'fast-check';
import { DataContent, TocsinEvent } from '../../sdk/internal.ts';

const field = fc.constantFrom('a', 'b', 'c', 'a', 'b', 'abs(a)', 'o.x', '"odd name"');
const number = fc.constantFrom('0', '1', '2', '3', '-1', '1.5', '9007199254740993', '9007199254740992', '1e16');
const literal = fc.oneof(
  { arbitrary: number, weight: 3 },
  fc.constantFrom("'1'", "'x'", "'it''s'", 'TRUE', 'FALSE', 'NULL'),
);
const operator = fc.constantFrom('=', '=', '=', '<>', '<', '<=', '>', '>=');
const not = fc.constantFrom('', '', 'NOT ');
const joined = (...parts) =>
  fc.tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part))).map((all) => all.join(''));

const predicate = fc.oneof(
  { arbitrary: joined(field, ' ', operator, ' ', literal), weight: 6 },
  joined(literal, ' ', operator, ' ', field),
  joined(field, ' ', operator, ' ', field),
  joined(field, ' + 1 * -', field, ' ', operator, ' (', number, ' - 1) / 2'),
  joined(field, ' ', not, 'BETWEEN ', number, ' AND ', number),
  joined(
    field,
    ' ',
    not,
    'IN (',
    fc.array(literal, { minLength: 1, maxLength: 3 }).map((all) => all.join(', ')),
    ')',
  ),
  joined(field, ' ', not, 'LIKE ', fc.constantFrom("'x%'", "'_'", "'%!%' ESCAPE '!'")),
  joined(field, ' IS ', not, 'NULL'),
  fc.oneof(
    joined(field, ' ', not, "ILIKE 'X%'"),
    joined('CASE WHEN ', field, ' > 1 THEN ', field, ' % 2 ELSE ', literal, ' END ', operator, ' ', literal),
    joined(fc.constantFrom('any', 'all'), '(', field, ', value ', operator, ' ', field, ')'),
    joined('sum(c[*]) ', operator, ' ', number),
  ),
  field,
);

export const { condition } = fc.letrec((tie) => {
  const operands = fc.array(tie('condition'), { minLength: 2, maxLength: 4 });
  return {
    condition: fc.oneof(
      { maxDepth: 3 },
      predicate,
      operands.map((all) => `(${all.join(' AND ')})`),
      operands.map((all) => `(${all.join(' OR ')})`),
      tie('condition').map((inner) => `NOT (${inner})`),
    ),
  };
}) as { condition: fc.Arbitrary<string> };

const value = fc.constantFrom(
  0,
  1,
  2,
  3,
  -1,
  1.5,
  9007199254740993n,
  9007199254740992,
  1e16,
  '1',
  '2.0',
  'x',
  'true',
  true,
  false,
  null,
  [1],
);

export function eventOf(data, init = {}) {
  return new TocsinEvent({ topic: 'plant/line-1/temp', data, ...init }, 1, 0, 'test', {
    idPrefix: 'e',
    read: () => new DataContent(null),
  });
}

export const event = fc
  .tuple(
    fc.record({ a: value, b: value, c: value, o: fc.record({ x: value }), 'odd name': value }, { requiredKeys: ['a'] }),
    fc.boolean(),
  )
  .map(([data, untyped]) => eventOf(data, { form: untyped ? 'untyped' : undefined }));
