import { randomBytes } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { moveIntoCluster } from '../../broker/cluster/move.ts';
import { Nats } from '../../broker/cluster/nats/nats.ts';
import { shardOf } from '../../broker/cluster/records.ts';
import { Unpacker } from '../../broker/cluster/unpacker.ts';
import { schemasOf } from '../../broker/kernel/control/feature.ts';
import { FEATURES } from '../../broker/start.ts';
import { bodies, login } from '../stomp/client.ts';
import { testBroker } from '../support/broker.ts';
import { awaitEven, holdBack, namesInAllShards, soon, startNats, testCluster, testNode } from '../support/cluster.ts';
import { connectMqtt } from '../support/mqtt.ts';

const NAMES = namesInAllShards('jobs');
const BY_HAND = { ack: 'client-individual' };
const stompAt = ({ broker }, headers?) => login(broker.ports.stomp, headers);
const sizesAt = async ({ api }) =>
  Object.fromEntries((await api.call('queues.list', {})).flatMap(({ name, size }) => (size ? [[name, size]] : [])));
const each = (names, size) => Object.fromEntries(names.map((name) => [name, size]));

test('consumers stay connected and get each message once, in order, while their queues change nodes', async (context) => {
  const { nats, nodes } = await testCluster(context, 2);
  const [sender, consumer] = await Promise.all([stompAt(nodes[1]), stompAt(nodes[1])]);
  for (const id of NAMES) await consumer.subscribe(`/queue/${id}`, { id, ...BY_HAND });
  // These are held through both moves.
  for (const name of NAMES) await sender.send(`/queue/${name}`, 'held');
  const held = await consumer.take(NAMES.length);
  let isDone = false;
  const moving = (async () => {
    const late = await testNode(nats.address);
    await awaitEven([...nodes, late]);
    await nodes[0].broker.stop();
    await awaitEven([nodes[1], late]);
  })().finally(() => (isDone = true));
  for (let round = 0; !isDone; round++) {
    for (const name of NAMES)
      for (const part of 'ab') sender.write('SEND', { destination: `/queue/${name}` }, round + part);
    const taken = await consumer.take(2 * NAMES.length);
    const of = (name) => bodies(taken.filter(({ headers }) => headers.subscription === name));
    expect(NAMES.map(of)).toEqual(NAMES.map(() => [`${round}a`, `${round}b`]));
    for (const { headers } of taken) consumer.write('ACK', { id: headers.ack });
  }
  await moving;
  await soon(() => sizesAt(nodes[1])).toEqual(each(NAMES, 1));
  for (const { headers } of held) await consumer.call('ACK', { id: headers.ack });
  await soon(() => sizesAt(nodes[1])).toEqual({});
  expect(await consumer.rest()).toEqual([]);
});

test('transactions, selectors, dead letters and limits hold across shards', async (context) => {
  const { nodes } = await testCluster(context, 2, { limits: { maxDeliveries: 2, maxQueueEvents: 3 } });
  const [from, to, poison, full] = [0, 11, 5, 7].map((shard) => NAMES[shard]);
  const [sender, worker] = await Promise.all(nodes.map((node) => stompAt(node)));
  for (const colour of ['red', 'blue']) await sender.send(`/queue/${from}`, colour, { colour });
  await worker.subscribe(`/queue/${from}`, { ...BY_HAND, selector: "colour = 'blue'" });
  for (const end of ['ABORT', 'COMMIT']) {
    const [{ body, headers }] = await worker.take(1);
    await worker.call('BEGIN', { transaction: 't' });
    await worker.call('ACK', { id: headers.ack, transaction: 't' });
    await worker.send(`/queue/${to}`, body, { transaction: 't' });
    await worker.call(end, { transaction: 't' });
    if (end === 'ABORT') await worker.call('NACK', { id: headers.ack });
  }
  expect(await sizesAt(nodes[1])).toEqual({ [from]: 1, [to]: 1 });
  expect((await nodes[0].api.call('queues.browse', { kind: 'queue', name: to })).events).toMatchObject([
    { body: 'blue' },
  ]);

  await sender.send(`/queue/${poison}`, 'bad');
  await worker.subscribe(`/queue/${poison}`, { id: 'p', ...BY_HAND });
  for (let time = 0; time < 2; time++) await worker.call('NACK', { id: (await worker.take(1))[0].headers.ack });
  await soon(() => sizesAt(nodes[0])).toEqual({ [from]: 1, [to]: 1, [`DLQ/${poison}`]: 1 });
  await nodes[1].api.call('queues.resend', { kind: 'queue', name: `DLQ/${poison}` });
  expect(bodies(await worker.take(1))).toEqual(['bad']);

  for (const body of 'abc') await sender.send(`/queue/${full}`, body);
  expect(await sizesAt(nodes[0])).toMatchObject({ [full]: 3 });
  await expect(sender.send(`/queue/${full}`, 'd')).rejects.toThrow('is full, with 3 events');
  expect(await nodes[1].api.call('queues.purge', { kind: 'queue', name: full })).toEqual({ purged: 3 });
  await soon(async () => (await stompAt(nodes[0])).send(`/queue/${full}`, 'e').catch(String)).toBeUndefined();
});

test('a subscription that is edited or deleted while its shard moves keeps, or loses, its queue', async (context) => {
  const { nats, nodes } = await testCluster(context, 1);
  const [first] = nodes;
  const [kept, remade] = [NAMES, namesInAllShards('other')];
  for (const id of [...kept, ...remade]) await first.put(id, 'a ==> Notify[Persistent-Pull]');
  await first.publish('a');
  const sizes = async () => Object.entries(await sizesAt(first)).map(([name, size]) => [name.split(/\W/)[0], size]);
  await soon(sizes).toHaveLength(2 * NAMES.length);
  const second = await testNode(nats.address);
  for (const [at, id] of remade.entries()) {
    await first.api.call('subscriptions.delete', { id });
    for (const each of [id, kept[at]]) await first.put(each, 'b ==> Notify[Persistent-Pull]');
  }
  await awaitEven([first, second]);
  await second.publish('b');
  await soon(async () => Object.fromEntries(await sizes())).toEqual({ ...each(kept, 2), ...each(remade, 1) });
});

test("a move puts each of a broker's queues and sessions into its shard", async (context) => {
  const { address } = await startNats(context);
  const single = await testBroker();
  const sender = await stompAt(single);
  const named = { 'activemq.subscriptionName': 'audit' };
  const clientIds = NAMES.map((name) => `${name}/100%`);
  for (const [at, clientId] of clientIds.entries()) {
    await sender.send(`/queue/${NAMES[at]}`, 'job', { persistent: true });
    const client = await connectMqtt(single.broker, { clientId, clean: false });
    await client.subscribeAsync(['t', '$share/workers/s'], { qos: 1 });
    await client.endAsync();
    const stomp = await stompAt(single, { 'client-id': clientId });
    await stomp.subscribe('/topic/t', named);
    await stomp.call('DISCONNECT');
  }
  await single.publish('t', 1);
  await single.publish('s', 'shared');
  await single.broker.stop();
  await moveIntoCluster(single.dataDir, schemasOf(FEATURES), { address }, console);
  const nodes = [await testNode(address), await testNode(address)];
  await awaitEven(nodes);
  await nodes[0].publish('t', 2);
  const clients = [];
  for (const [at, clientId] of clientIds.entries()) {
    const client = await connectMqtt(nodes[1].broker, { clientId, clean: false });
    await soon(() => client.got.filter(Number)).toEqual(['1', '2']);
    const stomp = await stompAt(nodes[1], { 'client-id': clientId });
    await stomp.subscribe('/topic/t', named);
    expect(bodies(await stomp.take(2))).toEqual(['1', '2']);
    await stomp.subscribe(`/queue/${NAMES[at]}`, { id: 'q' });
    expect(bodies(await stomp.take(1))).toEqual(['job']);
    clients.push(client);
  }
  await soon(() => clients.flatMap(({ got }) => got.filter((body) => !Number(body)))).toEqual(['"shared"']);
  await soon(() => sizesAt(nodes[0])).toEqual({});
});

test('what has passed through a queue goes from NATS, and what waits there survives that', async (context) => {
  const { nats, nodes } = await testCluster(context, 1, { cluster: { lease: 500 } });
  const outsider = await Nats.connect(nats.address, 'test', console);
  onTestFinished(() => outsider.close());
  const [sender, consumer] = await Promise.all([stompAt(nodes[0]), stompAt(nodes[0])]);
  const stored = async () => (await outsider.stateOf(`shard-${shardOf('jobs')}`)).bytes;
  await sender.send('/queue/jobs', 'waits', { size: 'small' });
  await consumer.subscribe('/queue/jobs', { selector: "size = 'large'" });
  for (let count = 0; count < 40; count++) {
    await sender.send('/queue/jobs', randomBytes(100_000).toString('base64'), { size: 'large' });
    await consumer.take(1);
  }
  expect(await stored()).toBeGreaterThan(5e6);
  await soon(stored).toBeLessThan(3e6);
  // NATS 2.9 would go on counting what was purged by subject, until it took itself for full.
  const { manager } = outsider;
  await soon(async () => {
    const [{ storage }, streams] = [await manager.getAccountInfo(), await manager.streams.list().next()];
    return streams.reduce((rest, { state }) => rest - state.bytes, storage);
  }).toBeLessThan(100_000);
  const next = await testNode(nats.address);
  await nodes[0].broker.stop();
  await soon(() => sizesAt(next)).toEqual({ jobs: 1 });
});

test('any node streams the matches of any shard, from the last one that was seen', async (context) => {
  const { nodes } = await testCluster(context, 2);
  const [ids, ending] = [[NAMES[0], NAMES[11]], new AbortController()];
  onTestFinished(() => ending.abort());
  for (const id of ids) await nodes[0].put(id, '[by n] a');
  for (const n of [1, 2]) {
    await nodes[0].publish('a', { n });
    for (const id of ids) await soon(() => nodes[1].matches(id)).toHaveLength(n);
  }
  const streams = [];
  for (const [id, { api, matches }] of ids.flatMap((id) => nodes.map((node) => [id, node]))) {
    const [keys, [{ id: after }]] = [[], await matches(id)];
    await api.watch(
      'subscriptions.stream',
      { id, after },
      { item: ({ key }) => keys.push(key), end() {} },
      ending.signal,
    );
    streams.push(keys);
  }
  await nodes[1].publish('a', { n: 3 });
  await soon(() => streams).toEqual(Array(4).fill(['2', '3']));
});

test('a subscription can be pulled at a node that has not yet read of it', async (context) => {
  const { nodes } = await testCluster(context, 2);
  const { self } = (await nodes[1].api.call('cluster.status', {})).cluster;
  const release = holdBack(Unpacker.prototype, 'open', (unpacker) => Object.values(unpacker.parcels).includes(self));
  await nodes[0].put('new', 'a ==> Notify[Persistent-Pull]');
  const pulling = nodes[1].api.call('subscriptions.pull', { id: 'new' });
  await nodes[0].put('other', 'a');
  release();
  expect((await pulling).matches).toEqual([]);
});
