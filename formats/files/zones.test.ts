import { expect, test } from 'vitest';
import { readFile, timesIn } from '../../test/support/files.ts';

const TABLE = 'time,v\n2026-07-13 12:00,1\n';

test.for([
  ['Time zone,Europe/Berlin', '10:00'],
  ['# Timezone: America/New_York', '16:00'],
  ['Logger 4\nsamples,1\ntime zone, UTC+0530\n-----,-----', '06:30'],
  ['All times are in PDT', '19:00'],
  ['Time zone:,"(UTC+01:00) Amsterdam, Berlin, Bern"', '10:00'],
  ['Time zone: Central Time (US & Canada)', '17:00'],
  ['lat,utc_offset_seconds,timezone\n47.1,7200,Europe/Zurich\n', '10:00'],
  ['Site,Time Zone,Height\nA,-7,900', '19:00'],
  ['Zone,WEST', '12:00'],
])('the title %j gives the zone', async ([title, clock]) => {
  expect(await timesIn(`${title}\n${TABLE}`)).toEqual([`2026-07-13T${clock}`]);
});

test.for([
  ['tz', 'EDT', 'EST', '16:00 17:00'],
  ['Time Zone', 'Europe/London', 'Asia/Tokyo', '11:00 03:00'],
  ['utc_offset', '+02:00', '', '10:00 10:00'],
  ['zone', 'Europe/London', 'UTC', '11:00 12:00'],
  ['zone', '1', '2', '12:00 12:00'],
  ['zone', 'WEST', 'EAST', '12:00 12:00'],
])('a column %j that holds %j and %j', async ([name, one, two, clocks]) => {
  const times = await timesIn(`time,${name}\n2026-07-13 12:00,${one}\n2026-07-13 12:00,${two}\n`);
  expect(times.map((time) => time.slice(11)).join(' ')).toBe(clocks);
});

test('a wrapper gives the zone, and so does a place in the name of the column', async () => {
  const wrapper = { timezone: 'Europe/Berlin', hourly: { time: ['2026-07-13T12:00'], v: [1] } };
  expect(await timesIn(JSON.stringify(wrapper))).toEqual(['2026-07-13T10:00']);
  expect(await timesIn(TABLE.replace('time', 'Time (Europe/Berlin)'))).toEqual(['2026-07-13T10:00']);
});

test("a time's own offset, its column's name and the user all come before what the file says elsewhere", async () => {
  const title = 'Time zone: Asia/Tokyo\n';
  const { events, notes } = await readFile(title + TABLE.replace('12:00', '12:00Z'));
  expect(events[0].time).toBe(Date.UTC(2026, 6, 13, 12));
  expect(notes.join()).not.toContain('Tokyo');
  expect(await timesIn(title + TABLE.replace('time', 'time_utc'))).toEqual(['2026-07-13T12:00']);
  expect(await timesIn(title + TABLE, { zone: 'Europe/London' })).toEqual(['2026-07-13T11:00']);
});

test('the zone is printed, and so is one that is not known', async () => {
  expect((await readFile(`Time zone: Asia/Tokyo\n${TABLE}`)).notes.at(-1)).toContain('read in Asia/Tokyo');
  expect((await readFile(`Time zone: Plant\n${TABLE}`)).notes.at(-1)).toMatch(/"Plant" is no known zone.*--zone/);
});
