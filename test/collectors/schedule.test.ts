import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ManualClock } from '../../sdk/internal.ts';
import { Timetable } from '../../sdk/node/internal.ts';
import { builtIn } from '../../meta-services/index.ts';
import { testBroker } from '../support/broker.ts';
import { temporaryFolder } from '../support/folder.ts';
import { startService } from '../support/service.ts';

const HOUR = 3_600_000;

test('a daily time keeps to its zone, and comes once on the days when clocks change', () => {
  const timesFrom = (start, cron, hours) => {
    const [clock, times] = [new ManualClock(Date.parse(start)), []];
    const following = new Timetable(cron, 'Europe/Berlin').follow(clock, () =>
      times.push(new Date(clock.now()).toISOString().slice(5, 16)),
    );
    clock.advance(hours * HOUR);
    following.dispose();
    expect(clock.pending).toBe(0);
    return times;
  };
  expect(timesFrom('2026-03-28', '30 2 * * *', 72)).toEqual(['03-28T01:30', '03-29T01:00', '03-30T00:30']);
  expect(timesFrom('2026-10-24', '30 2 * * *', 72)).toEqual(['10-24T00:30', '10-25T00:30', '10-26T01:30']);
  expect(timesFrom('2026-10-25T01:10Z', '30 2 * * *', 30)).toEqual(['10-26T01:30']);
  expect(timesFrom('2026-10-25T00:00Z', '*/30 * * * *', 2)).toEqual([
    '10-25T00:30',
    '10-25T01:00',
    '10-25T01:30',
    '10-25T02:00',
  ]);
  for (const wrong of ['61 * * * *', '7:30', '0 0 30 2 *', 'daily', ''])
    expect(() => new Timetable(wrong), wrong).toThrow('is no cron schedule');
});

test('it publishes at its times, once after a sleep, and catches up only if told to', async () => {
  const schedules = [
    { topic: 'shift', cron: '0 9 * * mon-fri', zone: 'Asia/Tokyo', data: '{"name":"early"}', catchUp: true },
    { topic: 'hour', cron: '@hourly' },
  ];
  const first = await startService('collector.schedule', { schedules });
  const { clock } = first;
  clock.advance(24 * HOUR);
  expect(first.dataOn('shift')).toEqual([{ name: 'early', scheduled: '2026-01-06T00:00:00.000Z' }]);
  clock.jump(5 * HOUR);
  clock.advance(0);
  expect(first.dataOn('hour')).toHaveLength(25);
  await first.broker.stop();

  clock.jump(48 * HOUR);
  const second = await startService('collector.schedule', { schedules }, first);
  expect(second.events).toMatchObject([{ topic: 'shift', data: { scheduled: '2026-01-07T00:00:00.000Z' } }]);
  await second.broker.stop();
  expect((await startService('collector.schedule', { schedules }, first)).events).toEqual([]);
});

test('a configuration gives a list entry by entry, and a fault is shown in its place', async () => {
  const config = join(temporaryFolder(), 'tocsin.xml');
  const startWith = (cron) => {
    writeFileSync(
      config,
      `<tocsin><service id="collector.schedule">
        <setting name="schedules.0.topic" value="101"/>
        <setting name="schedules.0.data" value='{"n": 1}'/>
        <setting name="schedules.0.cron" value="${cron}"/>
      </service></tocsin>`,
    );
    return testBroker({ config });
  };
  await expect(startWith('* * *')).rejects.toThrow(/tocsin.xml:4:.*is no cron schedule/);
  const { clock, api } = await startWith('*/2 * * * * *');
  clock.advance(4000);
  expect((await api.call('events.list', { topic: '101' })).events).toHaveLength(2);
});

test('every setting of a channel or a collector is described, for its form', async () => {
  const undescribed = (schema, path) =>
    Object.entries((schema.items ?? schema).properties ?? {}).flatMap(([name, field]) => [
      ...(field.description && (field.secret || !/password|secret|token(?!Url)|authorization/i.test(name))
        ? []
        : [`${path}.${name}`]),
      ...undescribed(field, `${path}.${name}`),
    ]);
  const manifests = (await builtIn.load())
    .map(({ manifest }) => manifest)
    .filter(({ kind, name, settings }) => settings && /channel|collector/.test(kind) && name !== 'simulator');
  expect(manifests.flatMap(({ name, settings }) => undescribed(settings.toJSONSchema({ io: 'input' }), name))).toEqual(
    [],
  );
});
