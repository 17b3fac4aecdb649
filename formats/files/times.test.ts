import fc from 'fast-check';
import { DateTime } from 'luxon';
import { describe, expect, test } from 'vitest';
import { eventsIn, readFile, timesIn } from '../../test/support/files.ts';
import { questionIn } from './advice.ts';
import { liveLogReader } from './live-log.ts';

describe('the time is found', () => {
  test.for([
    'entity,last_changed\na,2026-01-13T14:30:00Z',
    'Fridge 4\nStarted,2026-01-01\nEnded,2026-02-01\n\nProbe,Logged\na,2026-01-13 14:30',
    'Date/Time,v\n01/13/2026 14:30,1',
    '"Date Time, GMT+02:00",v\n2026-01-13 16:30,1',
    '"(PDH-CSV 4.0) (Eastern Standard Time)(300)",v\n01/13/2026 09:30:00.000,1',
    'Datum;Uhrzeit;v\n13.01.2026;14:30;1',
    'Date,Start Time,v\n2026-01-13,14:30,1',
    'Date,Time\n2026-01-13 00:00:00,14:30',
    'Date,Time\n20260113,143000',
    'time\n20260113:1430',
    'Date,Time (EST)\n2026-01-13,09:30',
    'Date (YY/MM/DD),Time\n26/01/13,14:30',
    '# Source: a model\n# Period;v\n2026-01-13T14:30:00.0/2026-01-13T14:31:00.0;1',
    'Site,Land,Height,Zone,Owner,Model\nBern,CH,540,1,Li,A\nYear,Month,Day,Hour,Minute\n2026,1,13,14,30',
    'Date,Time\n1/13/2026,2:30 p',
    'Date,Time\n2026-01-13,오후 2:30:00',
    'From (date);From (time);Until (date);Until (time)\n13/01/2026;14:30;14/01/2026;00:00',
    'begin,finish\n2026-01-13 14:30,2026-01-13 15:30',
    'x,_start,_time\n1,2026-01-01T00:00:00Z,2026-01-13T14:30:00Z',
    'year,month,day,hour,minute,v\n2026,1,13,14,30,1',
    'Year,Month,Day,Hour,Min,v\n2026,1,13,14,30,1',
    '#YY  MM DD hh mm wind\n#yr  mo dy hr mn m/s\n2026 01 13 14 30 5.0',
    'Date,Hour,Minute,v\n2026-01-13,14,30,1',
    'Date,Time,AM/PM\n2026-01-13,02:30:00,PM',
    'time\n13 janv. 2026 14h30',
    '{"Created":"/Date(1768314600000+0100)/"}',
    'date,hour,datetime\n2026-01-13,14,2026-01-13 14:30',
    'time,@timestamp\n,2026-01-13 14:30',
    'time,timestamp\n0.25,2026-01-13 14:30',
    'phone,ts\n1555123456,1768314600',
    'firmware,seen\n1.2.10,2026-01-13 14:30',
    'time\n20260113-14:30:0:0',
    'time\n2026-01-13-14.30.00.000123',
    '{"meta":{"seen":"2026-01-13T14:30:00Z"}}',
  ])('in %j', async (content) => {
    expect(await timesIn(content)).toEqual(['2026-01-13T14:30']);
  });

  test('in a table with no header', async () => {
    const events = await eventsIn('0;2026.01.13 14:30;9,5\n1;2026.01.13 14:45;10\n');
    expect(events.map(({ time, data }) => [time, data.column3])).toEqual([
      [Date.UTC(2026, 0, 13, 14, 30), '9.5'],
      [Date.UTC(2026, 0, 13, 14, 45), '10'],
    ]);
  });

  test.for(['date,sunrise\n2026-01-13,08:10', 'date,Lap time\n2026-01-13,01:10'])(
    'not in all of %j',
    async (content) => {
      expect(await timesIn(content)).toEqual(['2026-01-13T00:00']);
    },
  );

  test("among a spreadsheet's days, once the user has said that they are", async () => {
    const content = 'site,last_changed\nBern,46035.5\n';
    await expect(readFile(content)).rejects.toThrow('--time-format serial');
    expect(await timesIn(content, { timeFormat: 'serial' })).toEqual(['2026-01-13T12:00']);
  });

  test('on the next day, for the end of a period that runs through midnight', async () => {
    const content = 'Date,Start time,End time\n2026-03-28,22:00,23:00\n2026-03-28,23:00,04:00\n';
    expect(await timesIn(content, { time: 'End time', zone: 'Europe/Berlin' })).toEqual([
      '2026-03-28T22:00',
      '2026-03-29T02:00',
    ]);
  });

  test('in the unit that its name gives', async () => {
    expect(await timesIn('Time (ms),v\n1500,1\n')).toEqual(['1970-01-01T00:00:01.500']);
  });

  test('by the user, where two fields have the same claim', async () => {
    const content = 'order,paid,shipped\n1,2026-01-13 14:30,2026-01-14 09:00\n';
    await expect(readFile(content)).rejects.toThrow(/"paid" and "shipped" all hold times. Give --time/);
    expect(await timesIn(content, { time: 'Shipped' })).toEqual(['2026-01-14T09:00']);
  });

  test.for([
    'name,birthday\nAda,1985-03-04',
    '{"order":1,"expires":"2027-01-01T00:00:00Z"}',
    '{"time":"21:49","value":1}',
    '{"time":"soon","value":1}',
  ])('nowhere in %j, when it is published', async (content) => {
    expect(await eventsIn(content, { timeOptional: true })).toMatchObject([{ time: undefined }]);
  });
});

describe('a pattern', () => {
  test.for([
    ['Date,Time\n2019-03-04,9h30', { timeFormat: "H'h'mm" }],
    ['Tag,Beginn\n2019-03-04,0930', { timeFormat: 'HHmm', time: 'Beginn' }],
    ['Date,Time\n2019-063,09:30', { timeFormat: 'yyyy-ooo' }],
    ['Date,Time\n04 03 19,9h30', { timeFormat: "dd MM yy H'h'mm" }],
    ['seen,v\n04_03_2019_0930,1', { timeFormat: 'dd_MM_yyyy_HHmm' }],
    ['time\n0304 10:30 +0100', { timeFormat: 'MMdd HH:mm ZZZ', year: 2019 }],
    ['time\nMon 0304 09:30', { timeFormat: 'ccc MMdd HH:mm', year: 2019 }],
    ['time\n0930', { timeFormat: 'HHmm', date: '2019-03-04' }],
  ])('reads %j with %j', async ([content, options]) => {
    expect(await timesIn(content, options)).toEqual(['2019-03-04T09:30']);
  });

  test('with no year follows the turn of the year, to a leap day', async () => {
    expect(await timesIn('time\n3112 23\n2902 01', { timeFormat: 'ddMM HH', year: 2019 })).toEqual([
      '2019-12-31T23:00',
      '2020-02-29T01:00',
    ]);
  });

  test("never takes today's date", async () => {
    await expect(readFile('time\n0930', { timeFormat: 'HHmm' })).rejects.toThrow('Give --date');
    expect((await readFile('time\n0304', { timeFormat: 'MMdd' })).notes).toEqual([expect.stringContaining('--year')]);
  });
});

test('times of day take the date in the name of the file, and turn at midnight', async () => {
  const content = 'Time,v\n23:30,1\n00:00,2\n';
  expect(await timesIn(content, {}, 'log_2026-01-13.csv')).toEqual(['2026-01-13T23:30', '2026-01-14T00:00']);
  const refusal = await readFile(content).catch((error) => error);
  expect(questionIn(refusal)).toMatchObject({ choice: 'date' });
});

describe('the order of a date', () => {
  test.for([
    ['21.04.08 23:45\n21.04.09 00:00', '2021-04-08T23:45'],
    ['04.08.21 23:45\n04.09.21 00:00', '2021-04-08T23:45'],
    ['04/09/2021 00:00\n04/08/2021 23:45', '2021-04-09T00:00'],
    ['210408 235900\n210409 000100', '2021-04-08T23:59'],
    ['20/04/21 10:00\n21/04/21 10:00', '2021-04-20T10:00'],
    ['08.04.21 10:00', '2021-04-08T10:00'],
    ['04-18 10:00:00', '2021-04-18T10:00'],
  ])('is shown by %j', async ([times, first]) => {
    expect((await timesIn(`time\n${times}`, { year: 2021 }))[0]).toBe(first);
  });

  test.for([
    ['17/06/09 20:10', ['dmy', 'ymd']],
    ['07/06/09 20:10', ['dmy', 'mdy', 'ymd']],
    ['01/03/2026 10:15\n01/04/2026 09:50', ['dmy', 'mdy']],
  ])('is asked for %j', async ([times, answers]) => {
    const refusal = await readFile(`time\n${times}`).catch((error) => error);
    expect(questionIn(refusal)).toMatchObject({ choice: 'dateOrder', answers });
  });
});

describe('in the hour that comes twice', () => {
  const zone = 'Europe/Berlin';
  const START = Date.UTC(2025, 9, 25, 22);

  test('each reading keeps its time, however the file is sorted', async () => {
    const layouts = fc.record({
      minutes: fc.constantFrom(1, 15, 30, 60),
      sensors: fc.constantFrom(['a'], ['a', 'b'], ['a', 'b', 'c'], ['1', '2']),
      by: fc.constantFrom('time', 'sensor', 'clock'),
      isNewestFirst: fc.boolean(),
    });
    await fc.assert(
      fc.asyncProperty(layouts, async ({ minutes, sensors, by, isNewestFirst }) => {
        const rows = Array.from({ length: 360 / minutes }, (_, index) => START + index * minutes * 60_000).flatMap(
          (time) =>
            sensors.map((sensor) => ({
              time,
              sensor,
              clock: DateTime.fromMillis(time, { zone }).toFormat('yyyy-MM-dd HH:mm'),
            })),
        );
        rows.sort((a, b) => (a[by] < b[by] ? -1 : a[by] > b[by] ? 1 : 0));
        if (isNewestFirst) rows.reverse();
        const content = `time,sensor\n${rows.map(({ clock, sensor }) => `${clock},${sensor}`).join('\n')}`;
        expect((await eventsIn(content, { zone })).map(({ time }) => time)).toEqual(rows.map(({ time }) => time));
      }),
    );
  });

  test('records that share a second, or are a second out of order, stay together', async () => {
    const clocks = ['01:59:00', '02:10:05', '02:10:05', '02:10:04', '02:50:00', '02:05:00', '02:55:00'];
    const times = await timesIn(`time\n${clocks.map((clock) => `2025-10-26 ${clock}`).join('\n')}`, { zone });
    expect(times.map((time) => time.slice(11, 13))).toEqual(['23', '00', '00', '00', '00', '01', '01']);
  });

  test('a log that is being written goes by the present', () => {
    const read = liveLogReader({ pattern: '^(?<time>.*)$', zone, timeFormat: 'HH:mm' });
    for (const now of [Date.UTC(2025, 9, 26, 0, 30), Date.UTC(2025, 9, 26, 1, 30)])
      expect(read('02:30', now + 500).time).toBe(now);
  });
});

test.for([
  'month,v\n2024-03,1',
  'Interest over time\n\nMonth,v\n2024-03,1\n2024-03,2',
  'date,v\n03/2024,1',
  'Monat;v\n03.2024;1',
  'price,billed\n2024.10,March 2024',
  'period,v\n2024M03,1',
  'Year,Month,v\n2024,Mar,1',
  'month,paid\n2024-02,2024-03-01',
  '{"data":[{"month":"2024-03","v":1}]}',
])('a month is read as its first day, unless a column has whole dates: %j', async (content) => {
  expect((await timesIn(content))[0]).toBe('2024-03-01T00:00');
});

test.for([
  ['site,YYYYMMDD,HH\n7,20260113,23\n7,20260113,24', '2026-01-13T23:00', '2026-01-14T00:00'],
  ['site;Datum\n7;1999011314\n7;1999011315', '1999-01-13T14:00', '1999-01-13T15:00'],
  ['date,HR\n2026-01-13,2\n2026-01-14,1', '2026-01-13T00:00', '2026-01-14T00:00'],
])('hours that are only counted: %j', async ([content, ...times]) => {
  expect(await timesIn(content)).toEqual(times);
});

test("the order in a column's name does not hold for dates that are written with other marks", async () => {
  await expect(readFile('Date [DD-MM-YYYY],v\n5/11/2026,1')).rejects.toThrow('--date-order');
});
