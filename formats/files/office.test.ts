import { expect, test } from 'vitest';
import { readFile as read } from '../../test/support/files.ts';

test('amounts of money and percentages are numbers', async () => {
  const { events } = await read('time;euro;dollar;share\n1;1.000,50 €;-$1,200.25;95%\n');
  expect(events[0].data).toMatchObject({ euro: '1000.50', dollar: '-1200.25', share: '95' });
});

test.for([
  ['Date;Time\n13.03.2026;10.30', 'not read as seconds'],
  ['Date,Time\n2026-03-13,930', 'not read as seconds'],
  ['date,value\n260313,1', 'not read as seconds'],
  ['Date,Time\n,10:45', 'The date is empty'],
])('%j is a bad record', async ([content, words]) => {
  expect(await read(content)).toEqual({ events: [], notes: [], bad: [expect.stringContaining(words)] });
});

test('a format makes a small number beside a date seconds', async () => {
  expect((await read('date,time\n2026-03-13,930', { timeFormat: 'seconds' })).events[0].time).toBe(930_000);
});
