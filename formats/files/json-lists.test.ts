import { expect, test } from 'vitest';
import { eventsIn, readFile } from '../../test/support/files.ts';

const [ONE, TWO] = ['2026-01-13T10:00:00Z', '2026-01-13T11:00:00Z'];
const SECONDS = [ONE, TWO].map((time) => Date.parse(time) / 1000);
const RECORDS = [
  { time: ONE, value: 1 },
  { time: TWO, value: 2 },
];
const read = (value, options?) => eventsIn(JSON.stringify(value), options);

test.for(
  Object.entries({
    'any key': { id: 'export-1', results: RECORDS },
    'several objects': { reply: { page: { items: RECORDS } }, errors: [{ code: 1 }] },
    'an export with a time of its own': { timestamp: '2026-03-01T00:00:00Z', data: RECORDS },
    'an array of arrays': [[RECORDS[0]], [RECORDS[1]]],
    'an array for each column': { hourly: { time: [ONE, TWO], value: [1, 2] } },
    'names and rows': { series: [{ columns: ['time', 'value'], values: RECORDS.map(Object.values) }] },
    'rows under a header': [['time', 'value'], ...RECORDS.map(Object.values)],
    'rows under a header, in a wrapper': { range: 'A1:B3', values: [['time', 'value'], ...RECORDS.map(Object.values)] },
    'names with types': {
      tables: [{ columns: ['time', 'value'].map((name) => ({ name, type: 'any' })), rows: RECORDS.map(Object.values) }],
    },
    'a data frame': {
      frames: [{ schema: { fields: [{ name: 'time' }, { name: 'value' }] }, data: { values: [SECONDS, [1, 2]] } }],
    },
    'an entry for each time': { rates: { [ONE]: 1, [TWO]: 2 } },
    pairs: SECONDS.map((time, index) => [time, index + 1]),
    'pairs with the time last': [{ datapoints: SECONDS.map((time, index) => [index + 1, time]) }],
  }),
)('records are found in %s', async ([, value]) => {
  const events = await read(value);
  expect(events.map(({ time, data }) => [time / 1000, data.value])).toEqual(SECONDS.map((time, at) => [time, at + 1]));
  expect(new Set(events.map(({ id }) => id)).size).toBe(2);
  expect(Object.keys(events[0].data)).toEqual(['time', 'value']);
});

test('the records of a series have its labels, but not its id', async () => {
  const result = ['a', 'b'].map((job) => ({ id: job, metric: { job }, values: [[SECONDS[0], '1.5']] }));
  expect((await read({ status: 'success', data: { result } })).map(({ data }) => data)).toEqual(
    ['a', 'b'].map((job) => ({ time: SECONDS[0], value: 1.5, parent_id: job, metric: { job } })),
  );
  expect((await read({ hall: [RECORDS[0]], attic: [RECORDS[1]] })).map(({ data }) => data.series)).toEqual([
    'hall',
    'attic',
  ]);
});

test('a bad record inside a wrapper is named by its own line', async () => {
  const { events, bad } = await readFile(
    `{"note": "{ [",\n"data": [\n{"time": 1, "list": [{}]},\n{"time": "soon"}\n]}`,
  );
  expect(events.map(({ id }) => id)).toEqual(['plant.csv:3']);
  expect(bad).toEqual([expect.stringMatching(/^plant.csv:4: "soon"/)]);
});

test('an event that holds a list stays one event', async () => {
  const batches = [ONE, TWO].map((time) => ({ time, parts: RECORDS }));
  expect((await read(batches)).map(({ data }) => data)).toEqual(batches);
  for (const event of [batches[0], { order: 7, items: [{ due: ONE }, { due: TWO }] }])
    expect((await read(event, { timeOptional: true })).map(({ data }) => data)).toEqual([event]);
});

test('records with no time are named by their own fields', async () => {
  await expect(read({ data: [{ site: 'a' }, { site: 'b' }] })).rejects.toThrow('Its fields are "site"');
});

test('a wrapper may be longer than a record may', async () => {
  const rows = Array.from({ length: 2000 }, (_, index) => `{"time": ${index}, "pad": "${'x'.repeat(10_000)}"}`);
  const { events, notes, bad } = await readFile(`{"tags": [1], "a": {"rows": [\n${rows.join(',\n')}\n]}, "more": [2]}`);
  expect(events.map(({ time }) => time / 1000)).toEqual(rows.map((_, index) => index));
  expect(events.at(-1).id).toBe('plant.csv:2001');
  expect([...notes, ...bad]).toEqual([
    expect.stringMatching(/:1: The records are/),
    expect.stringMatching(/:2002: .*not read/),
  ]);
});

test("rows of text are a table's, and rows with no header have numbered columns", async () => {
  const rows = [
    ['seen', 'v', 'w'],
    [ONE, '1.5', null],
  ];
  expect(await read(rows)).toMatchObject([{ form: 'untyped', data: { seen: ONE, v: '1.5', w: '' } }]);
  expect(
    await read([
      [ONE, 1, 2],
      [TWO, 3, 4],
    ]),
  ).toMatchObject([{ data: { column3: 2 } }, { data: { column3: 4 } }]);
  expect((await read(rows, { timeOptional: true })).map(({ data }) => data)).toEqual(rows);
});
