import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Nats } from '../../broker/cluster/nats/nats.ts';
import { Switchboard } from '../../broker/cluster/nats/switchboard.ts';
import { ShardPipeline } from '../../broker/cluster/shards/pipeline.ts';
import { UnavailableError } from '../../sdk/internal.ts';
import { bodies, login } from '../stomp/client.ts';
import { awaitEven, awaitSteward, namesInAllShards, soon, testCluster, testNode } from '../support/cluster.ts';
import { connectMqtt } from '../support/mqtt.ts';

const IDS = namesInAllShards('van');
const AUDIT = { 'activemq.subscriptionName': 'audit' };
const upTo = (count) => Array.from({ length: count }, (_, n) => String(n));
const inOrder = (texts) => texts.toSorted((a, b) => a - b);

/** Publishes 0, 1, 2 and so on while the work goes on, and gives them. */
async function publishingDuring(node, topic, work) {
  const client = await connectMqtt(node.broker);
  let [count, isDone] = [0, false];
  const done = work().finally(() => (isDone = true));
  while (!isDone) await Promise.all([client.publishAsync(topic, String(count++), { qos: 1 }), node.matches('pace')]);
  await done;
  return upTo(count);
}

test('MQTT sessions and STOMP durables collect each event once and in order, while nodes come and go', async (context) => {
  const { nats, nodes } = await testCluster(context, 2);
  await nodes[0].put('pace', 'never');
  for (const clientId of IDS) {
    const client = await connectMqtt(nodes[0].broker, { clientId, clean: false });
    await client.subscribeAsync('orders', { qos: 1 });
    await client.endAsync();
    const stomp = await login(nodes[1].broker.ports.stomp, { 'client-id': clientId });
    await stomp.subscribe('/topic/orders', AUDIT);
    await stomp.call('DISCONNECT');
  }
  let late;
  const all = await publishingDuring(nodes[1], 'orders', async () => {
    await awaitEven([...nodes, (late = await testNode(nats.address))]);
    await nodes[0].broker.stop();
    await awaitEven([nodes[1], late]);
  });
  for (const clientId of IDS) {
    const client = await connectMqtt(late.broker, { clientId, clean: false });
    await soon(() => client.got).toEqual(all);
    const stomp = await login(late.broker.ports.stomp, { 'client-id': clientId });
    await stomp.subscribe('/topic/orders', AUDIT);
    expect(bodies(await stomp.take(all.length))).toEqual(all);
    expect(await stomp.rest()).toEqual([]);
  }
});

test('a node becomes the steward without dropping a client, and its shards stay as they are', async (context) => {
  const { nodes } = await testCluster(context, 2);
  const { cluster } = await nodes[1].api.call('cluster.status', {});
  const clientId = IDS[cluster.shards.findIndex(({ holder }) => holder === cluster.self)];
  const clients = [await connectMqtt(nodes[1].broker), await connectMqtt(nodes[1].broker, { clientId, clean: false })];
  for (const client of clients) await client.subscribeAsync('t', { qos: 1 });
  const stomp = await login(nodes[1].broker.ports.stomp);
  await stomp.subscribe('/topic/t');
  await nodes[0].put('pace', 'never');
  const all = await publishingDuring(nodes[1], 't', () => nodes[0].broker.stop().then(() => awaitSteward(nodes[1])));
  for (const { got } of clients) await soon(() => got).toEqual(all);
  expect(bodies(await stomp.take(all.length))).toEqual(all);
});

test('no will goes out for a client whose shard has moved and that comes back', async (context) => {
  const { nats, nodes } = await testCluster(context, 1);
  const [{ broker }] = nodes;
  const listener = await connectMqtt(broker);
  await listener.subscribeAsync('gone');
  const connect = (clientId, at) =>
    connectMqtt(broker, { clientId, clean: at % 2 === 0, will: { topic: 'gone', payload: clientId } });
  const first = await Promise.all(IDS.map(connect));
  await awaitEven([...nodes, await testNode(nats.address)]);
  await soon(() => first.filter(({ connected }) => !connected).length).toBe(IDS.length / 2);
  const clients = await Promise.all(first.map((client, at) => (client.connected ? client : connect(IDS[at], at))));
  const moved = clients.findIndex((client, at) => client !== first[at]);
  clients[moved].stream.destroy();
  await soon(() => listener.got).toEqual([IDS[moved]]);
});

test('when a node loses NATS for a moment, or stops, each client goes on or is told, and no will goes out', async (context) => {
  const { nats, nodes } = await testCluster(context, 2);
  const made = vi.spyOn(Nats, 'connect');
  onTestFinished(() => made.mockRestore());
  const third = await testNode(nats.address);
  await awaitEven([...nodes, third]);
  const listener = await connectMqtt(nodes[0].broker);
  await listener.subscribeAsync('gone');
  const connectAll = ({ broker }) =>
    Promise.all(
      IDS.map(async (clientId) => {
        const client = await connectMqtt(broker, {
          clientId,
          keepalive: 0,
          will: { topic: 'gone', payload: clientId },
        });
        await client.subscribeAsync('news');
        return client;
      }),
    );
  const away = (clients) => clients.filter(({ connected }) => !connected).length;

  const elsewhere = await connectAll(nodes[0]);
  await (await made.mock.results[0].value).connection.reconnect();
  await soon(() => away(elsewhere)).toBe(4);
  await awaitEven([...nodes, third]);
  for (const client of elsewhere) await client.endAsync();
  const there = await connectAll(third);
  await third.broker.stop();
  await soon(() => away(there)).toBe(12);
  await awaitEven(nodes);
  const [last] = await connectAll(nodes[1]);
  last.stream.destroy();
  await soon(() => listener.got).toEqual([IDS[0]]);
});

test('a will that is due while NATS is full goes out when there is room', async (context) => {
  const [{ broker }] = (await testCluster(context, 1)).nodes;
  const listener = await connectMqtt(broker);
  await listener.subscribeAsync('gone');
  const client = await connectMqtt(broker, { will: { topic: 'gone', payload: 'van' } });
  const full = vi.spyOn(ShardPipeline.prototype, 'publish').mockImplementationOnce(() => {
    throw new UnavailableError('NATS has no room.');
  });
  onTestFinished(() => full.mockRestore());
  client.stream.destroy();
  await soon(() => listener.got).toEqual(['van']);
  expect(full).toHaveBeenCalledTimes(2);
});

test('members of a shared subscription in all shards get each event once, and what one leaves goes to the rest', async (context) => {
  const { nats, nodes } = await testCluster(context, 2);
  await nodes[0].put('pace', 'never');
  for (const clientId of IDS) {
    const client = await connectMqtt(nodes[0].broker, { clientId, clean: false });
    await client.subscribeAsync('$share/workers/jobs', { qos: 1 });
    await client.endAsync();
  }
  const all = await publishingDuring(nodes[1], 'jobs', async () => awaitEven([...nodes, await testNode(nats.address)]));
  const back = await Promise.all(
    IDS.slice(0, 2).map((clientId) => connectMqtt(nodes[1].broker, { clientId, clean: false })),
  );
  await soon(() => inOrder(back.flatMap(({ got }) => got))).toEqual(all);
  await soon(() => nodes[0].api.call('queues.list', {})).toContainEqual(
    expect.objectContaining({ kind: 'mqtt-share', size: 0, acknowledged: all.length }),
  );
});

test("a deleted account's sessions and durables go from every shard", async (context) => {
  const { nodes } = await testCluster(context, 2);
  const [{ api }, { broker }] = nodes;
  await api.call('accounts.put', { name: 'fleet', password: 'a long one' });
  const closed = [];
  for (const clientId of IDS.filter((_id, at) => at % 4 === 0)) {
    const client = await connectMqtt(broker, { clientId, clean: false, username: 'fleet', password: 'a long one' });
    await client.subscribeAsync('t', { qos: 1 });
    const stomp = await login(broker.ports.stomp, { 'client-id': clientId, login: 'fleet', passcode: 'a long one' });
    await stomp.subscribe('/topic/t', AUDIT);
    closed.push(once(client, 'close'), stomp.closed);
  }
  await nodes[0].publish('t');
  const durables = async () => (await api.call('queues.list', {})).filter(({ durable }) => durable);
  await soon(durables).toHaveLength(6);
  await api.call('accounts.delete', { name: 'fleet' });
  await Promise.all(closed);
  await soon(durables).toEqual([]);
});

test('a session outlives the late word of a node that has lost its shard', async (context) => {
  const { nats, nodes } = await testCluster(context, 1);
  const announce = vi.spyOn(Switchboard.prototype, 'announce');
  onTestFinished(() => announce.mockRestore());
  for (const clientId of IDS) {
    const client = await connectMqtt(nodes[0].broker, { clientId, clean: false });
    await client.subscribeAsync('t', { qos: 1 });
    await client.endAsync();
  }
  const arrivals = announce.mock.calls.filter(([purpose]) => purpose === 'protocol.mqtt');
  const [switchboard] = announce.mock.contexts;
  expect(arrivals).toHaveLength(IDS.length);
  await awaitEven([...nodes, await testNode(nats.address)]);
  for (const [purpose, note] of arrivals) switchboard.announce(purpose, { ...note, time: Date.now() });
  await nodes[0].publish('t', 1);
  for (const clientId of IDS) {
    const client = await connectMqtt(nodes[0].broker, { clientId, clean: false });
    expect(client.connack.sessionPresent).toBe(true);
    await soon(() => client.got).toEqual(['1']);
  }
});
