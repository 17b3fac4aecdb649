import { expect, test } from 'vitest';
import { defineService } from '../../sdk/internal.ts';
import { failing, reachingBroker, toolsFor } from '../notifications/rig.ts';
import { loaderOf, quiet, testBroker } from '../support/broker.ts';

const [SECOND, MINUTE] = [1000, 60_000];

function withTroubles(started) {
  const { call, pass } = started;
  const list = async () => (await call('alarms.list', { subscription: '$tocsin' })).alarms;
  return {
    ...{ ...started, list },
    active: async () => (await list()).flatMap(({ key, active }) => (active ? key : [])).sort(),
    async wait(duration, step = 10 * SECOND) {
      for (let passed = 0; passed < duration; passed += step) await pass(step);
    },
  };
}
const start = async (...args) => withTroubles(await reachingBroker(...args));
const again = ({ dataDir, clock }, answers) => start({ dataDir, clock }, {}, answers);

test('a healthy broker has none', async () => {
  const { wait, list } = await start();
  await wait(10 * MINUTE, MINUTE);
  expect(await list()).toEqual([]);
});

test('a dead channel is one alarm, through a restart, until a send gets through', async () => {
  const first = await start({}, {}, { pager: failing({ retry: true }) });
  await first.person('one', ['pager:1']);
  await first.alarm('fire', '<send to="one"/>');
  await first.publish('fire', { k: 1 });
  await first.wait(2 * MINUTE);
  expect(await first.active()).toEqual(['channel:pager']);
  await first.broker.stop();

  const { wait, list, active, pager } = await again(first, { pager: failing({ retry: true }) });
  await wait(MINUTE);
  expect(await list()).toMatchObject([{ active: true, count: 1 }]);
  pager.answer = () => {};
  await wait(8 * MINUTE, MINUTE);
  expect(await active()).toEqual([]);
});

test('counts that grew stay until they are acknowledged, and a restart does not raise them again', async () => {
  const first = await start();
  await first.alarm('fire', '<send to="nobody"/>');
  await first.put('timed', '[clock event] [lateness 0s] (a; b) [within 1h]');
  await first.publish('fire', { k: 1 });
  await first.wait(MINUTE);
  for (const time of ['2026-01-05T00:00:50Z', '2026-01-05T00:00:55Z', '2026-01-05T00:00:01Z'])
    await first.publish('a', { time });
  await first.wait(2 * MINUTE, MINUTE);
  expect(await first.active()).toEqual(['dead-letters', 'late:timed']);
  for (const { id } of await first.list()) await first.call('alarms.acknowledge', { id });
  await first.broker.stop();

  const { wait, list } = await again(first);
  await wait(MINUTE);
  expect(await list()).toEqual([]);
});

test('sending the troubles to a channel that is dead makes no more of them', async () => {
  const { person, put, alarm, publish, wait, list, call, log } = await start(
    {},
    {},
    { pager: failing({ retry: true }) },
  );
  await person('one', ['pager:1']);
  await put('tell', '$tocsin/alarms/$tocsin/# ==> Notify { send [to one] }');
  await put('chained', 'matches/tell ==> Notify { send [to nobody] }');
  await alarm('fire', '<send to="nobody"/>');
  await publish('fire', { k: 1 });
  await wait(20 * SECOND);
  await call('alarms.acknowledge', { id: (await list())[0].id });
  await wait(3 * MINUTE);
  expect(await log({ subscription: 'tell', state: 'retrying' })).not.toEqual([]);
  expect(await log({ subscription: 'chained', state: 'dead' })).not.toEqual([]);
  expect(await list()).toEqual([]);
});

test('a link that flaps is one alarm; a failed service and a suspended subscription are others', async () => {
  const peer = { name: 'far', kind: 'mqtt', address: '', state: 'down', error: 'hunter2', carries: [] };
  const manifest = { version: '1.0.0', summary: 'For a test', runtimes: ['node'] };
  const link = defineService({
    manifest: { ...manifest, kind: 'link', name: 'wire' },
    start: () => ({ peers: () => [peer] }),
  });
  const broken = defineService({
    manifest: { ...manifest, kind: 'collector', name: 'broken', startsStopped: true },
    start: () => Promise.reject(new Error('hunter2')),
  });
  const started = await testBroker({ loaders: [quiet, loaderOf(link, broken)] });
  const { wait, active, list, call, put } = withTroubles({ ...started, ...toolsFor(started) });
  await put('hot', 'state(temp) [when v > 5]');
  await call('services.stop', { id: 'operator.state', force: true });
  await expect(call('services.start', { id: 'collector.broken' })).rejects.toThrow('hunter2');
  await wait(20 * SECOND);
  expect(await active()).toEqual(['service:collector.broken', 'suspended:hot']);
  await wait(20 * SECOND);
  await call('services.start', { id: 'operator.state' });
  for (const state of ['up', 'connecting', 'up', 'down', 'up']) {
    peer.state = state;
    await wait(10 * SECOND);
    expect(await active()).toContain('link:link.wire:far');
  }
  await wait(30 * SECOND);
  expect(await active()).toEqual(['service:collector.broken']);
  expect(JSON.stringify(await list())).not.toContain('hunter2');
});

test('stopping a channel names who depends on it, and what waits', async () => {
  const { person, alarm, publish, settle, call } = await start({}, {}, { pager: failing({ retry: true }) });
  await person('one', ['pager:1']);
  await person('two', ['pager:2', 'chat:2']);
  await alarm('fire', '<send to="one"/><send to="desktop"/>');
  await publish('fire', { k: 1 }).then(settle);
  const impact = async (name) => (await call('services.impact', { id: `channel.${name}` })).others;
  expect(await impact('pager')).toEqual([
    '1 recipient could not be reached at all: one',
    '1 recipient would have only their other addresses: two',
    '1 notification in the outbox would go on waiting for it',
  ]);
  expect(await impact('ntfy')).toEqual([]);
  const { dependants } = await call('map.get', { node: 'channel:desktop' });
  expect(dependants).toMatchObject([{ kind: 'subscription', names: ['fire'] }]);
});
