import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readFrame } from '../../broker/cluster/nats/frame.ts';
import { Nats } from '../../broker/cluster/nats/nats.ts';
import * as room from '../../broker/cluster/nats/room.ts';
import { Space } from '../../broker/cluster/nats/space.ts';
import { expectRefusal, tocsin } from '../cli/tocsin.ts';
import { bodies, login } from '../stomp/client.ts';
import { authority, certificate } from '../support/certificate.ts';
import { awaitEven, awaitSteward, soon, startNats, testCluster, testNode } from '../support/cluster.ts';
import { temporaryFolder } from '../support/folder.ts';

const DOORS = Array.from({ length: 30 }, (_, door) => door);
const keysOf = async (node, id) => (await node.matches(id)).map(({ key }) => Number(key)).sort((a, b) => a - b);
const publishAll = (nodes, topic) =>
  Promise.all(DOORS.map((door) => nodes[door % nodes.length].publish(topic, { door })));
const statusOf = async ({ broker }, path, init?) =>
  (await fetch(`http://127.0.0.1:${broker.ports.http}${path}`, init)).status;

test('a running cluster is backed up, and restored into another NATS with what waits', async (context) => {
  const { nats, nodes } = await testCluster(context, 3);
  await awaitEven(nodes);
  await nodes[1].put('pair', '[by door] open; close');
  await publishAll(nodes, 'open');
  await (await login(nodes[2].broker.ports.stomp)).send('/queue/jobs', 'job', { persistent: true });
  const file = join(temporaryFolder(), 'monday.tar.gz');
  expectRefusal(await tocsin(['backup', file, '--cluster', `${nats.address}/other`]), 1, /has no cluster "other"/);
  expect(await tocsin(['backup', file, '--cluster', nats.address])).toMatchObject({ status: 0 });
  await publishAll(nodes, 'close');
  for (const { broker } of nodes.toReversed()) await broker.stop();

  const fresh = await startNats(context);
  expectRefusal(await tocsin(['restore', file, '--cluster', nats.address]), 1, /overwrites nothing/);
  expectRefusal(
    await tocsin(['restore', file, '--cluster', `${fresh.address}/other`]),
    1,
    /is of the cluster "tocsin"/,
  );
  expectRefusal(await tocsin(['restore', file, '--data', temporaryFolder()]), 1, /the backup of a cluster/);
  expect(await tocsin(['restore', file, '--cluster', fresh.address])).toMatchObject({ status: 0 });
  const again = [await testNode(fresh.address, { dataDir: nodes[0].dataDir }), await testNode(fresh.address)];
  expect(again[1].token).toBe(nodes[0].token);
  // What the first node has of the time after the backup is not this cluster's past.
  expect((await again[0].api.call('events.list', { topic: 'close' })).events).toEqual([]);
  await publishAll(again, 'close');
  await soon(() => keysOf(again[1], 'pair')).toEqual(DOORS);
  const consumer = await login(again[1].broker.ports.stomp);
  await consumer.subscribe('/queue/jobs');
  expect(bodies(await consumer.take(1))).toEqual(['job']);
});

test("tls:// checks NATS's certificate, and shows the node's", async (context) => {
  const [server, { ca, issue }] = [await certificate(context), await authority(context)];
  const nats = await startNats(
    context,
    '--tlsverify',
    '--tlscert',
    server.cert,
    '--tlskey',
    server.key,
    '--tlscacert',
    ca,
  );
  const { cert, key } = await issue('node');
  const address = nats.address.replace('nats:', 'tls:');
  await expect(testNode(`${address}?cert=${cert}&key=${key}`)).rejects.toThrow(/self.signed.*Name its authority/);
  await expect(testNode(`${address}?ca=${server.cert}`)).rejects.toThrow('cannot be reached');
  const node = await testNode(`${address}/plant?ca=${server.cert}&cert=${cert}&key=${key}`);
  await node.put('pair', '[by door] open; close');
  for (const topic of ['open', 'close']) await node.publish(topic, { door: 1 });
  await soon(() => keysOf(node, 'pair')).toEqual([1]);
  const plain = await startNats(context);
  await expect(testNode(plain.address.replace('nats:', 'tls:'))).rejects.toThrow('cannot be reached');
});

test('a full store refuses events and says so, and the cluster makes room by trimming', async (context) => {
  const configuration = join(temporaryFolder(), 'nats.conf');
  writeFileSync(configuration, `jetstream { max_file_store: ${16 * 2 ** 20} }`);
  const nats = await startNats(context, '--config', configuration);
  const cluster = { lease: 1000 };
  const nodes = [await testNode(nats.address, { cluster }), await testNode(nats.address, { cluster })];
  const outsider = await Nats.connect(nats.address, 'test', console);
  onTestFinished(() => outsider.close());
  await soon(async () => (await outsider.stateOf('reserve').catch(() => ({ bytes: 0 }))).bytes).toBeGreaterThan(
    2 * 2 ** 20,
  );
  await nodes[1].put('pair', '[by door] open; close');
  await publishAll(nodes, 'open');
  for (const node of nodes) await soon(() => statusOf(node, '/readyz')).toBe(200);

  // Far faster than the steward looks, so that it comes to the very limit.
  const flood = async () => {
    for (;;) await nodes[1].publish('filler', 'x'.repeat(200_000));
  };
  await expect(flood()).rejects.toThrow('NATS has no room left');
  expect([await statusOf(nodes[1], '/readyz'), await statusOf(nodes[1], '/healthz')]).toEqual([503, 200]);
  await soon(async () => (await nodes[0].api.call('alarms.list', {})).alarms).toMatchObject([{ key: 'nats' }]);
  for (const node of nodes) await soon(() => statusOf(node, '/readyz')).toBe(200);
  await publishAll(nodes, 'close');
  await soon(() => keysOf(nodes[1], 'pair')).toEqual(DOORS);

  await nats.kill();
  for (const node of nodes) await soon(() => statusOf(node, '/readyz')).toBe(503);
});

test('a sign-in holds at every node and through a restart of each in turn, and ends at all', async (context) => {
  const { nats, nodes } = await testCluster(context, 2);
  const account = { name: 'press', password: 'a long one' };
  await nodes[0].api.call('accounts.put', account);
  await nodes[1].put('pair', '[by door] open; close');
  await publishAll(nodes, 'open');
  const signIn = () =>
    fetch(`http://127.0.0.1:${nodes[1].broker.ports.http}/api/sign-in`, {
      method: 'POST',
      body: JSON.stringify(account),
    });
  const { token } = await (await signIn()).json();
  const statuses = () =>
    Promise.all(nodes.map((node) => statusOf(node, '/api/broker', { headers: { authorization: `Bearer ${token}` } })));
  expect(await statuses()).toEqual([200, 200]);

  for (const [n, { broker, dataDir }] of [...nodes.entries()]) {
    await broker.stop();
    nodes[n] = await testNode(nats.address, { dataDir });
    await awaitSteward(...nodes);
  }
  expect(await statuses()).toEqual([200, 200]);
  await publishAll(nodes, 'close');
  await soon(() => keysOf(nodes[1], 'pair')).toEqual(DOORS);
  await nodes[1].api.call('sign-ins.delete', { token });
  expect(await statuses()).toEqual([401, 401]);
});

test('a new steward goes on with the measure of NATS that the last one took', async (context) => {
  const { nodes } = await testCluster(context, 2, { cluster: { lease: 500 } });
  const reviews = vi.spyOn(Space.prototype, 'review');
  onTestFinished(() => vi.restoreAllMocks());
  const awaitReviews = () =>
    soon(() => reviews.mock.settledResults.length).toBeGreaterThan(reviews.mock.calls.length + 2);
  await awaitReviews();
  // As just after it was emptied, when its figures lag.
  vi.spyOn(room, 'measureCapacity').mockResolvedValue(1);
  await nodes[0].broker.stop();
  await awaitReviews();
  expect(await statusOf(nodes[1], '/readyz')).toBe(200);
});

test('a node can join after NATS has lost the entries that follow the image', async (context) => {
  const { nats, nodes } = await testCluster(context, 1, { cluster: { lease: 500 } });
  const outsider = await Nats.connect(nats.address, 'test', console);
  onTestFinished(() => outsider.close());
  const last = async (subject) =>
    readFrame(
      (await outsider.manager.streams.getMessage('tocsin-stream', { last_by_subj: `tocsin.stream.*.${subject}` })).data,
    ).head;
  await soon(async () => (await last('steward')).image).toBeDefined();
  const { position } = (await last('steward')).image;
  const { first_seq: first, last_seq: end } = await outsider.stateOf('stream');
  expect(first).toBeLessThanOrEqual(position + 1);
  await nodes[0].put('pair', '[by door] open; close');
  await publishAll(nodes, 'open');
  await soon(async () => (await last('partition.0')).snapshot?.position).toBeGreaterThan(end + 40);
  await outsider.trim('stream', Math.max(end, position) + 2);
  await soon(async () => (await last('steward')).image.position).toBeGreaterThan(position);
  const late = await testNode(nats.address);
  await publishAll([late], 'close');
  await soon(() => keysOf(late, 'pair')).toEqual(DOORS);
});
