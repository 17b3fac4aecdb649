import { expect, test } from 'vitest';
import { eventsIn, readFile, timesIn } from '../../test/support/files.ts';

test.for([
  '2026-01-13 14:30:00,000 INFO started, at last',
  '2026-01-13 14:30:00, Info      started',
  '2026-01-13T15:30:00+01:00 INFO app: started',
  '[2026-01-13 14:30:00] app.INFO: started {"a":1}',
  '[Tue Jan 13 14:30:00 2026] [notice] started',
  '[01.13 14:30:00] app.exe - started',
  '[1768314600] started',
  '01-13-2026,14:30:00.000,1a,started,main.cpp',
  'Main::INFO::2026-01-13 14:30:00,000::started',
  '2026-01-14 01:30:00 AEDT [7] LOG:  started',
  'INFO  [main] 2026/01/13 14:30:00 started',
  'level=info ts=2026-01-13T14:30:00Z msg="started"',
  'app.log.2025-12-01_09:00:00 2026-01-13 14:30:00.000 7 started',
  '- 1768314600 2026.01.13 node-1 2026-01-13-06.30.00.000001 started',
  '1234567890 2026-01-13 14:30:00 started',
  '20260113-14:30:0:0|Step|7|started',
  '13-Jan-2026 14:30:00.000 INFO started',
  'Jan 13, 2026 2:30:00 PM org.example.Main run',
  '01-13 14:30:00.000  1702  2395 D Window: started',
  '1/13/2026\t2:30:00 PM\tBlocked\tby a rule',
  '2026-01-13 14:30:00|INFO|12|3|started',
  '2026-01-13 14:30:00,000 - 5,6',
  '<Jan 13, 2026 2:30:00 PM UTC> <Info> <started>',
  'I0113 14:30:00.000000     1 main.go:7] started',
])('the line %j gives its time, and itself', async (line) => {
  const event = { time: Date.UTC(2026, 0, 13, 14, 30), data: { line } };
  expect(await eventsIn(`${line}\n${line}\n`, { year: 2026 }, 'app.log')).toMatchObject([event, event]);
});

test('lines with no time belong to the record above, however many they are', async () => {
  const trace = `Error: due 2025-01-01 00:00:00\n${'\tat main (a.js:1)\n'.repeat(20_000)}Caused by: nothing`;
  const { events, notes, bad } = await readFile(
    `Banner, version 2\n2026-01-13 14:30:00,100 ERROR failed\n${trace}\n2026-01-13 14:31:00,200 INFO up`,
  );
  expect(events.map(({ id, data }) => [id, data.line])).toEqual([
    ['plant.csv:2', `2026-01-13 14:30:00,100 ERROR failed\n${trace}`],
    ['plant.csv:20005', '2026-01-13 14:31:00,200 INFO up'],
  ]);
  expect([...notes, ...bad]).toEqual([
    expect.stringContaining('read as a log'),
    expect.stringContaining(':1: The lines above'),
  ]);
});

test('a log with only times of day needs its date', async () => {
  const log = '23:59:59 stopping\n00:00:01 stopped\n';
  await expect(readFile(log)).rejects.toThrow('Give --date');
  expect(await timesIn(log, { date: '2026-01-13' })).toEqual(['2026-01-13T23:59:59', '2026-01-14T00:00:01']);
});

test('a table whose rows begin with a time is no log', async () => {
  expect((await eventsIn('seen,note\n2026-01-13 14:30:00,door open\n'))[0].data.note).toBe('door open');
});

test.for([
  ['a line cut short', 'ed;pump;off\n', 2],
  ['a line that continues a record', '2026-01-13 14:29:00;INFO;a\n  at x;y;z\n', 3],
])('%s is no header, though it has as many delimiters as the records', async ([, start, count]) => {
  const events = await eventsIn(`${start}2026-01-13 14:30:00;WARN;b\n2026-01-13 14:31:00;WARN;c\n`);
  expect(events.map(({ data }) => Object.keys(data).join())).toEqual(Array(count).fill('time,line'));
});

test('a comma in a banner and in each message makes no table', async () => {
  const line = '2026-01-13T14:30:00Z: pause (young), 0.01 secs';
  expect(await eventsIn(`Runtime 8, built by us\n${line}\n${line}\n`)).toMatchObject([
    { data: { line } },
    { data: { line } },
  ]);
});

test('a line that begins with a time in another spelling is a record', async () => {
  const log =
    '2026-01-13 14:30:00 up\n[13/Jan/2026:14:31:00 +0000] asked\n2026-01-13 14:32:00 a\n2026-01-13 14:33:00 b\n';
  expect((await timesIn(log)).map((time) => time.slice(-2))).toEqual(['30', '31', '32', '33']);
});
