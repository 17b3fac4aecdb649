import mqtt from 'mqtt';
import { expect, onTestFinished, test } from 'vitest';
import { soon, testCluster, testNode } from '../support/cluster.ts';

async function connect({ broker }, options = {}) {
  const client = mqtt.connect(`mqtt://127.0.0.1:${broker.ports.mqtt}`, { reconnectPeriod: 0, ...options });
  const got: string[] = [];
  client.on('message', (_topic, body) => got.push(String(body)));
  onTestFinished(() => client.endAsync(true));
  const connack = await new Promise((resolve, reject) => client.once('connect', resolve).once('error', reject));
  return Object.assign(client, { got, connack });
}

test('a subscription stored at one node matches events from all, and shows what waits on all', async (context) => {
  const { nodes } = await testCluster(context, 3);
  await nodes[1].put('pair', '[by door] open; close');
  const doors = Array.from({ length: 40 }, (_, door) => door);
  await Promise.all(doors.map((door) => nodes[door % 3].publish('open', { door })));
  const state = () => nodes[2].api.call('subscriptions.state', { id: 'pair', keys: 100 });
  await soon(state).toMatchObject({ keyCount: 40, counters: { events: 40 }, tree: { waitingCount: 40 } });
  await Promise.all(doors.map((door) => nodes[(door + 1) % 3].publish('close', { door })));
  for (const node of nodes)
    await soon(async () => (await node.matches('pair')).map(({ key }) => Number(key)).sort((a, b) => a - b)).toEqual(
      doors,
    );
  await soon(state).toMatchObject({ keyCount: 0, counters: { events: 80, matches: 40 } });
});

test('a persistent MQTT client comes back at another node, and retained values are everywhere', async (context) => {
  const { nats, nodes } = await testCluster(context, 3);
  const first = await connect(nodes[1], { clientId: 'van', clean: false });
  await first.subscribeAsync('orders/#', { qos: 1 });
  await first.endAsync();
  const publisher = await connect(nodes[2]);
  await publisher.publishAsync('orders/1', 'one', { qos: 1 });
  await publisher.publishAsync('price', '7', { qos: 1, retain: true });
  await nodes[0].broker.stop();
  await soon(() => nodes[1].api.call('queues.list', {}).catch(() => [])).toMatchObject([{ name: 'van', size: 1 }]);
  await soon(() => nodes[2].api.call('queues.list', {}).catch(() => [])).toMatchObject([{ name: 'van', size: 1 }]);

  const late = await testNode(nats.address);
  const again = await connect(late, { clientId: 'van', clean: false });
  expect(again.connack.sessionPresent).toBe(true);
  await soon(() => again.got).toEqual(['one']);
  const reader = await connect(late);
  await reader.subscribeAsync('price');
  await soon(() => reader.got).toEqual(['7']);
});
