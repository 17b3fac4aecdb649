import { expect, test } from 'vitest';
import { periodOf } from '../../broker/features/alerting/people/weekly.ts';
import { loadZones } from '../../broker/features/alerting/people/zones.ts';
import { reachingBroker } from './rig.ts';

const MINUTE = 60_000;
const HOT =
  '<subscription by="k"><state when="v > 90"><event topic="temp"/></state><notify><send to="one"/></notify></subscription>';

test('weekly hours run past midnight, and keep to the clocks when those change', async () => {
  await loadZones();
  const weekly = { days: ['sat'], from: '22:00', to: '06:00', zone: 'Europe/Berlin' };
  const at = (time) => Object.values(periodOf(weekly, Date.parse(time))).map((each) => new Date(each).toISOString());
  expect(at('2026-03-29T03:59Z')).toEqual(['2026-03-28T21:00:00.000Z', '2026-03-29T04:00:00.000Z']);
  expect(at('2026-03-29T04:00Z')).toEqual(['2026-04-04T20:00:00.000Z', '2026-04-05T04:00:00.000Z']);
});

test('a weekly mute holds only in its hours, also after a restart, and then lets an active alarm through', async () => {
  const first = await reachingBroker();
  await first.person('one', ['pager:1']);
  await first.put('hot', HOT);
  await first.call('mutes.create', { weekly: { days: ['mon'], from: '09:02', to: '09:10', zone: 'Asia/Seoul' } });
  await first.publish('temp', { k: 'before', v: 95 });
  await first.pass(3 * MINUTE);
  expect(first.pager.sent).toHaveLength(1);
  await first.broker.stop();

  const { publish, pass, pager, call } = await reachingBroker({ dataDir: first.dataDir, clock: first.clock });
  await publish('temp', { k: 'during', v: 95 });
  await pass(6 * MINUTE);
  expect(pager.sent).toEqual([]);
  await pass(2 * MINUTE);
  expect(pager.sent).toMatchObject([{ title: 'hot (during)' }]);
  expect((await call('mutes.list')).items).toMatchObject([{ period: { from: '2026-01-12T00:02:00.000Z' } }]);
  await expect(call('mutes.create', {})).rejects.toThrow('Say how long');
  const weekly = { days: ['fri'], from: '09:00', to: '10:00' };
  await expect(call('mutes.create', { weekly, for: '1d' })).rejects.toThrow('over before its weekly hours');
});

test('a new mute says what it fits and what is not there, from only what its author may see', async () => {
  const { call, put, person, publish, broker } = await reachingBroker();
  await person('one', ['pager:1'], { groups: ['crew'] });
  await put('hot', HOT);
  await publish('temp', { k: 'press-4', v: 95 });
  const mute = (input) => call('mutes.create', { ...input, for: '1h' });
  expect(await mute({ subscription: 'hot', key: 'press-4', recipient: 'one' })).toMatchObject({
    fits: { count: 1, alarms: [{ title: 'hot (press-4)' }] },
    warnings: [],
  });
  expect(await mute({ when: 'v > 99' })).toMatchObject({ fits: { count: 0 } });
  expect((await mute({ subscription: 'hoot', recipient: 'crew' })).warnings).toEqual([
    'There is no subscription "hoot". Did you mean "hot"?',
    '"crew" is a group, and a mute spares only a recipient.',
  ]);
  expect((await mute({ key: 'press4' })).warnings).toEqual([expect.stringContaining('Did you mean "press-4"?')]);
  await put('door', '[by k] door ==> Notify { send [to one] }');
  await publish('door', { k: 'gate' });
  expect((await mute({ subscription: 'door', key: 'gate' })).warnings).toEqual([]);

  await call('accounts.put', { name: 'narrow', role: 'operator', subscribe: ['plant/#'], password: 'a long one' });
  const narrow = broker.api.as({ name: 'narrow', role: 'operator' });
  expect(await narrow.call('mutes.create', { subscription: 'hot', key: 'press4', for: '1h' })).toMatchObject({
    fits: { count: 0 },
    warnings: ['There is no subscription "hot".'],
  });
  expect((await narrow.call('mutes.create', { key: 'gate', for: '1h' })).warnings).toHaveLength(1);
});
