import { test } from 'vitest';
import { awaitSteward, soon, testCluster } from '../support/cluster.ts';
import { connectMqtt } from '../support/mqtt.ts';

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
