import { expect, onTestFinished, test, vi } from 'vitest';
import { Shard } from '../../broker/cluster/shards/shard.ts';
import { awaitEven, awaitSteward, namesInAllShards, soon, testCluster, testNode } from '../support/cluster.ts';
import { connectMqtt } from '../support/mqtt.ts';
import { startWebServer } from '../support/web-server.ts';

test('what one steward has switched off, the next switches on, and a loop is cut', async (context) => {
  const { nodes } = await testCluster(context, 2);
  const [first, { put, publish, api, broker }] = nodes;
  await put(
    'hot',
    'state(temp) [when v > 90] ==> Notify { publish [topic heater] "OFF", publish [topic heater] [on cleared] "ON" }',
  );
  await put('echo', 'echo ==> Notify { publish [topic echo] }');
  const heater = await connectMqtt(broker);
  await heater.subscribeAsync('heater', { qos: 1 });
  const states = async (subscription) =>
    (await api.call('actions.list', { subscription })).actions.map(({ state }) => state);
  await publish('temp', { v: 95 });
  await publish('echo', {});
  await soon(() => states('hot')).toEqual(['done']);
  await soon(() => states('echo')).toEqual(['cut', 'done', 'done', 'done', 'done']);
  await soon(() => heater.got).toEqual(['OFF']);
  await first.broker.stop();
  await awaitSteward(nodes[1]);
  await publish('temp', { v: 20 });
  await soon(() => states('hot')).toEqual(['done', 'done']);
});

test('a shard waits for the answers to its calls before it moves, and serves meanwhile', async (context) => {
  const { nats, nodes } = await testCluster(context, 1);
  const [{ put, publish, api }] = nodes;
  const waiting = [];
  const web = await startWebServer((_request, response) => waiting.push(response));
  await api.call('endpoints.put', { name: 'web', url: web.url });
  for (const id of namesInAllShards('slow-')) await put(id, 'door ==> Notify { call [endpoint web] }');
  await publish('door', {});
  await soon(() => waiting).toHaveLength(12);
  const finish = vi.spyOn(Shard.prototype, 'finish');
  onTestFinished(() => finish.mockRestore());
  const second = await testNode(nats.address);
  await soon(() => finish.mock.calls).toHaveLength(6);
  const states = async () => (await second.api.call('actions.list', {})).actions.map(({ state }) => state);
  expect(await states()).toEqual(Array(12).fill('waiting'));
  for (const response of waiting) response.end('ok');
  await awaitEven([...nodes, second]);
  expect(await states()).toEqual(Array(12).fill('done'));
  expect(web.requests).toHaveLength(12);
});
