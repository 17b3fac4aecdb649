import { expect, onTestFinished, test } from 'vitest';
import { FEATURES } from '../../broker/start.ts';
import { defineService } from '../../sdk/internal.ts';
import { loaderOf, quiet } from '../support/broker.ts';
import { awaitSteward, namesInAllShards, soon, startNats, testCluster, testNode } from '../support/cluster.ts';
import { connectMqtt } from '../support/mqtt.ts';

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

test("alarms' retained values stay in their shards until somebody asks, and then are whole at any node", async (context) => {
  const { nodes } = await testCluster(context, 3);
  const ids = namesInAllShards('hot').filter((_id, at) => at % 3 === 0);
  for (const id of ids) await nodes[0].put(id, '[by k] state(temp) [when v > 90]');
  for (const [k, v] of [
    ['a', 95],
    ['b', 95],
    ['b', 20],
  ])
    await nodes[0].publish('temp', { k, v });
  const alarms = async () => (await nodes[0].api.call('alarms.list', {})).alarms;
  await soon(async () => (await alarms()).filter(({ active }) => !active)).toHaveLength(ids.length);
  const held = async ({ api }) => (await api.call('broker.metrics', {})).find(({ name }) => name === 'tocsin_retained');
  expect((await held(nodes[2])).samples).toMatchObject([{ value: 0 }]);

  const states = ({ got }) =>
    got
      .map((body) => JSON.parse(body))
      .map(({ key, active }) => `${key} ${active}`)
      .sort();
  const both = ids.flatMap(() => ['a true', 'b false']).sort();
  const first = await connectMqtt(nodes[2].broker, { clientId: 'board', clean: false });
  await first.subscribeAsync('$tocsin/alarms/+/+');
  await soon(() => states(first)).toEqual(both);
  const [watched, ending] = [[], new AbortController()];
  onTestFinished(() => ending.abort());
  const text = `<subscription by="key"><state when="active"><event topic="$tocsin/alarms/${ids[0]}/+"/></state></subscription>`;
  await nodes[1].api.watch(
    'patterns.watch',
    { text },
    { item: ({ key }) => watched.push(key), end() {} },
    ending.signal,
  );
  await soon(() => watched).toEqual(['a']);

  for (const { id, active } of await alarms()) if (!active) await nodes[0].api.call('alarms.acknowledge', { id });
  await nodes[0].broker.stop();
  await awaitSteward(nodes[1], nodes[2]);
  for (const { broker } of nodes.slice(1)) {
    const late = await connectMqtt(broker);
    await late.subscribeAsync('$tocsin/alarms/+/+');
    await soon(() => states(late)).toEqual(ids.map(() => 'a true'));
  }
});
