import { expect, test } from 'vitest';
import { FEATURES } from '../../broker/start.ts';
import { defineService } from '../../sdk/internal.ts';
import { loaderOf, quiet } from '../support/broker.ts';
import { soon, startNats, testNode } from '../support/cluster.ts';

test("another node's troubles are alarms, as is what a partition's limit holds back", async (context) => {
  const counters = [];
  const lossy = defineService({
    manifest: { kind: 'handler', name: 'lossy', version: '1.0.0', summary: 'For a test', runtimes: ['node'] },
    start: (service) => (counters.push(service.counter('dropped', 'Events that it lost')), { handle: () => undefined }),
  });
  // A node has the real clock, and looks for troubles at every fifth beat. So the test adds beats of its own.
  const beats = [];
  const hurry = { name: 'hurry', load: ({ pipeline }) => (beats.push(pipeline.beat), {}) };
  const { address } = await startNats(context);
  const options = { loaders: [quiet, loaderOf(lossy)], features: [...FEATURES, hurry] };
  const { put, publish, api } = await testNode(address, options);
  await testNode(address, options);
  const active = async (subscription) =>
    (await api.call('alarms.list', { subscription, state: 'active' })).alarms.map(({ key }) => key).sort();

  expect(counters).toHaveLength(2);
  counters[1].add();
  await put('timed', '[clock event] [lateness 0s] (a; b) [within 1h]');
  for (const age of [2000, 1000, 60_000]) await publish('a', { time: new Date(Date.now() - age).toISOString() });
  await put('hot', '[by k] state(temp) [when v > 90] ==> Notify { limit [once-per 1h] }');
  for (const v of [95, 20, 96]) await publish('temp', { k: 'a', v });
  await publish('temp', { k: 'b', v: 95 });
  await soon(async () => {
    for (const beat of beats) beat.emit(1);
    return [await active('$tocsin'), await active('hot')];
  }).toEqual([
    ['dropped:handler.lossy', 'late:timed'],
    ['a', 'b'],
  ]);
});
