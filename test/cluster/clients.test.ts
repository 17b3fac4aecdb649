import { once } from 'node:events';
import { expect, test } from 'vitest';
import { joiner, publishAll } from '../client/rig.ts';
import { bodies, login } from '../stomp/client.ts';
import { soon, awaitEven, awaitSteward, testCluster, testNode } from '../support/cluster.ts';
import { connectMqtt } from '../support/mqtt.ts';

test('a persistent MQTT client comes back at another node, under another steward', async (context) => {
  const { nats, nodes } = await testCluster(context, 3);
  const first = await connectMqtt(nodes[1].broker, { clientId: 'van', clean: false });
  await first.subscribeAsync('orders/#', { qos: 2 });
  await first.endAsync();
  const publisher = await connectMqtt(nodes[2].broker);
  await publisher.publishAsync('orders/1', 'one', { qos: 1 });
  await publisher.publishAsync('price', '7', { qos: 2, retain: true });
  await nodes[0].broker.stop();
  await awaitSteward(nodes[1], nodes[2]);

  const late = await testNode(nats.address);
  await late.publish('orders/2', 2);
  // This client does not reconnect, as it would have to if its shard moved after it had come.
  await awaitEven([nodes[1], nodes[2], late]);
  const again = await connectMqtt(late.broker, { clientId: 'van', clean: false });
  expect(again.connack.sessionPresent).toBe(true);
  await soon(() => again.got).toEqual(['one', '2']);
  const reader = await connectMqtt(late.broker);
  await reader.subscribeAsync('price');
  await soon(() => reader.got).toEqual(['7']);
});

test('a client id is one across nodes, a will is heard on all, and a shared subscription gets each event once', async (context) => {
  const { nodes } = await testCluster(context, 3);
  const members = await Promise.all(nodes.map(({ broker }) => connectMqtt(broker)));
  for (const member of members) await member.subscribeAsync('$share/workers/jobs', { qos: 1 });
  // Until each node has read that the others take turns too, an event may go to none, or to two.
  await soon(async () => (await nodes[0].publish('jobs', 'probe'), members.every(({ got }) => got.length > 2))).toBe(
    true,
  );
  const numbers = Array.from({ length: 30 }, (_, n) => n);
  for (const n of numbers) await nodes[n % 2].publish('jobs', n);
  const shares = () => members.map(({ got }) => got.filter((body) => body !== '"probe"').map(Number));
  await soon(() =>
    shares()
      .flat()
      .sort((a, b) => a - b),
  ).toEqual(numbers);
  expect(shares().every(({ length }) => length > 0)).toBe(true);

  await members[2].subscribeAsync('gone');
  const old = await connectMqtt(nodes[1].broker, { clientId: 'pump', will: { topic: 'gone', payload: 'pump' } });
  await Promise.all([once(old, 'close'), connectMqtt(nodes[2].broker, { clientId: 'pump' })]);
  await soon(() => members[2].got.at(-1)).toBe('pump');
});

test('a queue is filled at one node and drained at another, with bodies larger than a NATS message', async (context) => {
  const { nodes } = await testCluster(context, 3);
  const [sender, consumer] = await Promise.all([
    login(nodes[1].broker.ports.stomp),
    login(nodes[2].broker.ports.stomp),
  ]);
  const listener = await connectMqtt(nodes[1].broker);
  await listener.subscribeAsync('large');
  const large = 'x'.repeat(2 ** 20);
  for (const body of ['a', large, 'b']) await sender.send('/queue/jobs', body, { persistent: true });
  await consumer.subscribe('/queue/jobs');
  expect(bodies(await consumer.take(3))).toEqual(['a', large, 'b']);
  await (await connectMqtt(nodes[2].broker)).publishAsync('large', large, { qos: 1 });
  await soon(() => listener.got).toEqual([large]);
});

test('an account, a declared type and a revocation made at one node hold at the others', async (context) => {
  const { nodes } = await testCluster(context, 3);
  expect(new Set(nodes.map(({ token }) => token)).size).toBe(1);
  await nodes[1].api.call('accounts.put', { name: 'press', password: 'a long one', publish: ['plant/#'] });
  await nodes[1].api.call('types.put', {
    topic: 'plant/temp',
    fields: [{ name: 'value', type: 'double', required: true }],
  });
  await soon(() => nodes[2].publish('plant/temp', { value: 'hot' }).catch(String)).toMatch('does not fit');
  await expect(connectMqtt(nodes[2].broker)).rejects.toThrow('Connection refused');
  const press = await connectMqtt(nodes[2].broker, { username: 'press', password: 'a long one', protocolVersion: 5 });
  await expect(press.publishAsync('office', '1', { qos: 1 })).rejects.toThrow('Not authorized');
  await Promise.all([once(press, 'close'), nodes[0].api.call('accounts.delete', { name: 'press' })]);
});

test("a publisher's proxy sends what a client of another node wants, and its findings become matches", async (context) => {
  const { nodes } = await testCluster(context, 3);
  const publisher = await joiner(nodes[1])({ name: 'press', publishes: ['plant/#'], clock: undefined });
  const listener = await connectMqtt(nodes[2].broker);
  await listener.subscribeAsync('plant/b');
  await soon(async () => (await publishAll(publisher, 'plant/b', [1]), listener.got.length)).toBeGreaterThan(0);

  await nodes[2].put(
    'pair',
    '<subscription at="publisher" clock="event" lateness="0s" by="k"><repeat times="2"><event topic="plant/a"/></repeat></subscription>',
  );
  await soon(() => nodes[1].api.call('proxies.list', {})).toMatchObject([
    { subscriptions: [{ id: 'pair', at: 'publisher' }] },
  ]);
  await publishAll(publisher, 'plant/a', [1, 2]);
  await soon(() => nodes[2].matches('pair')).toMatchObject([{ key: 'x', events: [{}, {}] }]);
});

test("a retry counts once at its node, and the steward's keys outlast it", async (context) => {
  const { nodes } = await testCluster(context, 2);
  const post = async ({ request }, key) => (await request('POST', '/events/t', {}, { 'idempotency-key': key })).json();
  const answers = [await post(nodes[0], 'a'), await post(nodes[1], 'b')];
  expect([await post(nodes[0], 'a'), await post(nodes[1], 'b')]).toEqual(answers);
  await nodes[0].broker.stop();
  await awaitSteward(nodes[1]);
  const url = `http://127.0.0.1:${nodes[1].broker.ports.http}/events/t`;
  const headers = {
    authorization: `Bearer ${nodes[1].token}`,
    'idempotency-key': 'a',
    'content-type': 'application/json',
  };
  expect(await (await fetch(url, { method: 'POST', headers, body: '{}' })).json()).toEqual(answers[0]);
});
