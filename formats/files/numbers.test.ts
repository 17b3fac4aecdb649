import { expect, test } from 'vitest';
import { columnIn, readFile } from '../../test/support/files.ts';
import { readEvents } from './index.ts';
import { plainNumber } from './numbers.ts';

const tableOf = (cells, name = 'v') => `time;${name}\n${cells.map((cell) => `1;${cell}`).join('\n')}`;

test.for([
  ['21.5 °C|22°C|-3 ℃', '21.5|22|-3'],
  ['95%|7,5 %', '95|7.5'],
  ['12 kWh|1.200,5 kWh|500 Wh', '12|1200.5|0.5'],
  ['0 s|950 ms|1.2 s|2s|1.5 mins|5m|250 µs', '0|950|1200|2000|90000|300000|0.25'],
  ['900 KiB|1.1 MiB|512 B', '900|1126.4|0.5'],
  ['20 °C|212 °F|32 °F', '20|100|0'],
  ['950|1.2 K|3 Mil', '950|1200|3000000'],
  ['3.3V|12V', '3.3|12'],
  ['n/a|n/a|n/a|0,5', 'n/a|n/a|n/a|0.5'],
  ['1.000,50 €|-2,25 €', '1000.50|-2.25'],
  ['="007"|="12"', '007|12'],
])('the cells %s are %s', async ([cells, numbers]) => {
  expect(await columnIn('v', tableOf(cells.split('|')))).toEqual(numbers.split('|'));
});

test.for(['12 Main St|14 Main St', '3a|4b|7|8|9', '12A|14C|3B', '2700 K|3000 K', '5 apples|6 pears', '4th|5th'])(
  'the cells %s stay as they are',
  async (cells) => {
    expect(await columnIn('v', tableOf(cells.split('|')))).toEqual(cells.split('|'));
  },
);

test("a column's unit is the one in its name, and each conversion is told once", async () => {
  const { events, notes } = await readFile(tableOf(['950 ms', '2 s', '10 ms'], 'took (s)'));
  expect(events.map(({ data }) => data['took (s)'])).toEqual(['0.95', '2', '0.01']);
  expect(notes).toEqual([expect.stringContaining('"950 ms" is read as 0.95, in s'), expect.stringContaining('"2 s"')]);
});

test('the files of one backtest come out on one scale', async () => {
  const sources = ['950 ms', '1.2 s'].map((cell) => ({ name: 'a', bytes: Buffer.from(tableOf([cell])) }));
  const values = [];
  for await (const batch of readEvents(sources, { onRemark() {} })) values.push(...batch.map(({ data }) => data.v));
  expect(values).toEqual(['950', '1200']);
});

test('dates with points show that a comma marks decimals', async () => {
  expect(await columnIn('v', 'Datum;v\n29.10.2022;381,000\n')).toEqual(['381.000']);
});

test.for([
  [' 80,5 ', '80.5'],
  ['1.234', '1.234'],
  ['1.234,5', '1234.5'],
  ['007', '007'],
  ['1,234', undefined],
  ['10.0.0.1', undefined],
  ['80 °C', undefined],
  ['', undefined],
])('%j alone is the number %s', ([text, number]) => {
  expect(plainNumber(text)).toBe(number);
});
