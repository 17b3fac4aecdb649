import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { moveIntoCluster } from '../../broker/cluster/move.ts';
import { readAddress } from '../../broker/cluster/nats/address.ts';
import { Nats } from '../../broker/cluster/nats/nats.ts';
import { shardOf } from '../../broker/cluster/records.ts';
import { Replica } from '../../broker/cluster/store/replica.ts';
import { schemasOf } from '../../broker/kernel/control/feature.ts';
import { FEATURES } from '../../broker/start.ts';
import { freePorts } from '../../scripts/setup/ports.js';
import { FREE_PORTS, expectRefusal, tocsin } from '../cli/tocsin.ts';
import { fakeChannel, toolsFor } from '../notifications/rig.ts';
import { bodies, login } from '../stomp/client.ts';
import { loaderOf, quiet, testBroker } from '../support/broker.ts';
import { awaitSteward, soon, startNats, testCluster, testNode } from '../support/cluster.ts';
import { temporaryFolder } from '../support/folder.ts';
import { connectMqtt } from '../support/mqtt.ts';

const pull = async ({ api }, id) => (await api.call('subscriptions.pull', { id, max: 100, wait: 10 })).matches;

test('while NATS is down publishes are refused at every node, and afterwards nothing acknowledged is missing', async (context) => {
  const { nats, nodes } = await testCluster(context);
  await nodes[1].put('three', 'repeat(step) [times 3] ==> Notify[Persistent-Pull]');
  await nodes[1].publish('step', 1);
  const sender = await login(nodes[0].broker.ports.stomp);
  await nats.kill();
  for (const { request, log } of nodes) {
    await soon(() => log).toContain('The connection to NATS is lost.');
    const response = await request('POST', '/events/step', 0);
    expect([response.status, (await response.json()).detail]).toEqual([
      503,
      expect.stringContaining('NATS cannot be reached'),
    ]);
  }
  await expect(nodes[1].put('other', 'A')).rejects.toThrow('NATS cannot be reached');
  await expect(sender.send('/queue/jobs', 'job', { persistent: true })).rejects.toThrow('NATS cannot be reached');

  await nats.restart();
  for (const [n, node] of nodes.entries())
    await soon(() => node.publish('step', n + 2).then(() => true, String)).toBe(true);
  await soon(() => pull(nodes[1], 'three').catch(String)).toMatchObject([
    { events: [{ data: 1 }, { data: 2 }, { data: 3 }] },
  ]);
});

test('the stream is trimmed, and a new cluster of nodes starts from the image and the snapshots alone', async (context) => {
  const nats = await startNats(context);
  const cluster = { lease: 500 };
  const first = await testNode(nats.address, { cluster });
  await first.put('pair', '[by door] open; close ==> Notify[Persistent-Pull]');
  await first.api.call('history.put', { topic: 'open' });
  await first.publish('open', { door: 1 });
  await first.api.call('recipients.put', { id: 'night-shift', addresses: [] });
  await soon(async () => (await kept(nats.address)).snapshots).not.toEqual([]);
  const { position, snapshots } = await kept(nats.address);
  const filler = await connectMqtt(first.broker);
  for (let n = 0; n < 20; n++) await filler.publishAsync('filler', Buffer.alloc(2 ** 20), { qos: 1 });
  await soon(async () => (await kept(nats.address)).position).toBeGreaterThan(position + 20);
  await soon(async () => (await kept(nats.address)).snapshots).not.toContain(snapshots[0]);
  await first.broker.stop();

  const second = await testNode(nats.address, { cluster });
  await second.publish('close', { door: 1 });
  expect(await pull(second, 'pair')).toMatchObject([{ key: '1' }]);
  expect((await second.api.call('recipients.list', {})).items).toMatchObject([{ id: 'night-shift' }]);
  // What has a rule comes from the cluster's store, and the rest from what this node has seen.
  const { events } = await second.api.call('events.list', { topic: '+' });
  expect(events.map(({ topic }) => topic).filter((topic) => topic !== 'filler')).toEqual(['open', 'close']);
  const again = await testNode(nats.address, { cluster, dataDir: first.dataDir });
  expect(await again.api.call('subscriptions.list', {})).toMatchObject([{ id: 'pair', state: 'running' }]);
});

test('what is erased soon leaves NATS too, even if delivery lags when the next image is saved', async (context) => {
  const nats = await startNats(context);
  const pager = fakeChannel('pager');
  const images = watchImages();
  const node = await testNode(nats.address, { cluster: { lease: 500 }, loaders: [quiet, loaderOf(pager.factory)] });
  const reader = await Nats.connect(nats.address, 'test', console);
  onTestFinished(() => reader.close());
  const holds = async (part) => {
    const { first_seq: first, last_seq: last } = await reader.stateOf(part);
    const get = (_, at) => reader.manager.streams.getMessage(reader.streamName(part), { seq: first + at });
    const messages = await Promise.all(Array.from({ length: last && last - first + 1 }, get));
    return messages.some((message) => message && Buffer.from(message.data).includes('gatehouse'));
  };
  const where = () => Promise.all(['stream', 'images', `shard-${shardOf('door')}`].map(holds));
  const { delivered } = await images.first();
  await toolsFor(node).person('night-shift', ['pager:gatehouse']);
  await node.put('door', 'open ==> Notify { send [to night-shift] }');
  await node.publish('open', {});
  await soon(() => pager.sent).toHaveLength(1);
  expect((await where()).filter(Boolean).length).toBeGreaterThan(1);
  images.lagNext(delivered);
  await node.api.call('recipients.delete', { id: 'night-shift' });
  await soon(where).toEqual([false, false, false]);
});

test('a node can join though NATS has lost entries that the last image had not delivered', async (context) => {
  const nats = await startNats(context);
  const images = watchImages();
  images.lagNext({ position: 0 });
  const first = await testNode(nats.address, { cluster: { lease: 500 } });
  await first.put('door', 'open ==> Notify[Persistent-Pull]');
  await images.first();
  const purger = await Nats.connect(nats.address, 'test', console);
  await purger.manager.streams.purge(purger.streamName('stream'), { seq: 2 });
  await purger.close();
  await soon(() => first.log).toContain('NATS lacks the entries from 1 to 1, so a new image is saved.');
  const second = await testNode(nats.address, { cluster: { lease: 500 } });
  await second.publish('open', 1);
  expect(await pull(second, 'door')).toMatchObject([{ events: [{ data: 1 }] }]);
});

function watchImages() {
  const { saveImage } = Replica.prototype;
  const saving = vi.spyOn(Replica.prototype, 'saveImage');
  onTestFinished(() => saving.mockRestore());
  return {
    async first() {
      await soon(() => saving).toHaveResolved();
      return saving.mock.results[0].value;
    },
    /** As if delivery had come only to this place when the next is saved. */
    lagNext: (place) =>
      saving.mockImplementationOnce(async function (...given) {
        const image = await saveImage.apply(this, given);
        return { ...image, delivered: { ...image.delivered, ...place } };
      }),
  };
}

async function kept(address) {
  const nats = await Nats.connect(address, 'test', console);
  const info = async (part, filter?) => (await nats.manager.streams.info(nats.streamName(part), filter)).state;
  const [stream, blobs] = [await info('stream'), await info('blobs', { subjects_filter: '>' })];
  await nats.close();
  return { position: stream.first_seq, snapshots: Object.keys(blobs.subjects ?? {}) };
}

test("one command moves a broker's accounts, queues, retained values and half-finished matches into a cluster", async (context) => {
  const nats = await startNats(context);
  const single = await testBroker();
  await single.put('pair', '[by door] open; close ==> Notify[Persistent-Pull]');
  for (const door of [1, 2, 3]) await single.publish('open', { door });
  await single.publish('close', { door: 1 });
  await single.api.call('events.publish', { topic: 'price', body: '7', retained: true });
  await (await login(single.broker.ports.stomp)).send('/queue/jobs', 'job', { persistent: true });
  await single.api.call('accounts.put', { name: 'press', password: 'a long one' });
  await expect(single.api.call('events.publish', { topic: 'a/#', body: '7' })).rejects.toThrow();
  const rejected = await single.api.call('rejections.list', {});
  const move = () => tocsin(['move', '--data', single.dataDir, '--cluster', `${nats.address}/plant`]);
  expectRefusal(await move(), 1, /another Tocsin is using it/);
  await single.broker.stop();
  expect(await move()).toMatchObject({
    status: 0,
    stderr: expect.stringMatching('Moved 1 subscription, what waits for 2 keys'),
  });
  expectRefusal(await move(), 1, /The cluster "plant" is there already/);

  await testNode(`${nats.address}/plant`);
  const node = await testNode(`${nats.address}/plant`);
  expect(node.token).toBe(single.token);
  expect(JSON.stringify(rejected)).toContain('a/#');
  expect(await node.api.call('rejections.list', {})).toMatchObject(JSON.parse(JSON.stringify(rejected)));
  for (const door of [1, 2, 3]) await node.publish('close', { door });
  const keys = [];
  await soon(async () => (keys.push(...(await pull(node, 'pair')).map(({ key }) => key)), keys.sort())).toEqual([
    '1',
    '2',
    '3',
  ]);
  const press = await connectMqtt(node.broker, { username: 'press', password: 'a long one' });
  await press.subscribeAsync('price');
  await soon(() => press.got).toEqual(['7']);
  const consumer = await login(node.broker.ports.stomp, { login: 'press', passcode: 'a long one' });
  await consumer.subscribe('/queue/jobs');
  expect(bodies(await consumer.take(1))).toEqual(['job']);
});

test('when NATS loses its data no node founds an empty cluster, and a move founds it again on a copy', async (context) => {
  const { nats, nodes } = await testCluster(context, 2, { cluster: { lease: 1000 } });
  await nodes[1].put('pair', '[by door] open; close ==> Notify[Persistent-Pull]');
  for (const topic of ['open', 'close']) await nodes[1].publish(topic, { door: 1 });
  const JOBS = Array.from({ length: 20 }, (_, number) => `/queue/jobs-${number}`);
  const sender = await login(nodes[0].broker.ports.stomp);
  for (const queue of JOBS) await sender.send(queue, 'job', { persistent: true });
  await soon(() => nodes[0].api.call('queues.list', {})).toContainEqual(
    expect.objectContaining({ name: expect.stringMatching(/^pair/), size: 1 }),
  );
  await nats.kill();
  nats.wipe();
  await nats.restart();
  for (const { log } of nodes) await soon(() => log.join()).toMatch('NATS no longer has the cluster "tocsin"');
  await expect(nodes[1].publish('open', { door: 1 })).rejects.toThrow('joining the cluster again');

  await nodes[0].broker.stop();
  await expect(testNode(nats.address, { dataDir: nodes[0].dataDir })).rejects.toThrow('tocsin move --data');
  const [copy, other] = nodes.map(({ dataDir }) => join(dataDir, 'cluster'));
  const move = () => moveIntoCluster(copy, schemasOf(FEATURES), { address: nats.address }, console);
  await expect(move()).rejects.toThrow(/lacks (?:shard-\d+,? ?){6}\. Copy those/);
  for (const name of readdirSync(other).filter((each) => each.startsWith('shard-')))
    cpSync(join(other, name), join(copy, name), { recursive: true });
  await move();
  await awaitSteward(nodes[1]);
  for (const topic of ['open', 'close']) await nodes[1].publish(topic, { door: 2 });
  await soon(() => nodes[1].api.call('queues.list', {}).then((all) => all.map(({ size }) => size).sort())).toEqual([
    ...JOBS.map(() => 1),
    2,
  ]);
  expect(await pull(nodes[1], 'pair')).toMatchObject([{ key: '1' }, { key: '2' }]);
});

test('a node that is stopped while it waits for NATS gives up at once', async (context) => {
  const nats = await startNats(context);
  const squatter = await Nats.connect(nats.address, 'test', console);
  // The cluster's own stream cannot be made while another has its subjects.
  await squatter.manager.streams.add({ name: 'other', subjects: ['tocsin.stream.>'] });
  await squatter.close();
  await expect(testNode(nats.address, { stopped: sleep(300) })).rejects.toThrow('stopped before it had joined');
});

test('a node that cannot join says why', async (context) => {
  const serve = (...flags) => tocsin(['serve', '--data', temporaryFolder(), ...FREE_PORTS, ...flags]);
  const nats = await startNats(context, '--user', 'tocsin', '--pass', 'p@ss');
  const [unused] = await freePorts(1);
  expectRefusal(
    await serve('--cluster', `nats://127.0.0.1:${unused}`),
    1,
    /cannot be reached.*nats-server --jetstream/,
  );
  expectRefusal(await serve('--cluster', nats.address), 1, /Give a login that it knows/);
  const address = nats.address.replace('//', '//tocsin:p%40ss@');
  await testNode(address);
  expect(() => readAddress('tls://host?pem=a')).toThrow('takes ca, cert and key');
  expect(() => readAddress('http://user:secret@host')).toThrow('"http://host" is not the address of a NATS server');
});
