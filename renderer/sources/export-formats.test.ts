import { expect, test } from 'vitest';
import { inSlices } from '../ui/slices.ts';
import { jsonLineOf, tableOf } from './export-formats.ts';

const event = (data, rest = {}) => ({ time: 'T', topic: 'a', source: 's', id: 'e1', headers: {}, data, ...rest });

test('a table has a column for each field of any event, and loses none to a name that is taken', async () => {
  const events = [
    event({ id: 'e1', topic: 'other', at: { x: 1 }, tags: ['p'] }, { headers: { unit: 'C' } }),
    event(9007199254740993n),
    event({ at: { x: 2 }, 'at.x': 3 }),
    event(null, { unreadable: 'No', body: 'AAE=', bodyEncoding: 'base64' }),
  ];
  const [none, own] = [undefined, ['T', 'a', 's', 'e1']];
  expect(await inSlices(tableOf(events))).toEqual([
    ['time', 'topic', 'source', 'id', 'unit', 'data.topic', 'at.x', 'tags', 'value', 'base64', 'other fields'],
    [...own, 'C', 'other', 1, '["p"]', none, none, null],
    [...own, none, none, none, none, 9007199254740993n, none, null],
    [...own, none, none, 2, none, none, none, '{"at.x":3}'],
    [...own, none, none, none, none, none, 'AAE=', null],
  ]);
});

test('a JSON line keeps nesting and every digit', async () => {
  expect(jsonLineOf(event({ order: { n: 9007199254740993n } }))).toBe(
    '{"time":"T","topic":"a","source":"s","id":"e1","order":{"n":9007199254740993}}\n',
  );
});
