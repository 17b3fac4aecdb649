import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { Aedes } from 'aedes';
import { connectAsync } from 'mqtt';
import { expect, onTestFinished, test } from 'vitest';
import { freePorts } from '../../scripts/setup/ports.js';
import { testBroker } from '../support/broker.ts';
import { temporaryFolder } from '../support/folder.ts';
import { findProgram, needs } from '../support/needs.ts';
import { startPeer } from '../support/peer.ts';
import { collector, range, whileTimePasses } from './support.ts';

const bridged = (remote) => ({ 'link.mqtt-bridge': { brokers: [remote] } });

async function client(port, options = {}) {
  const connected = await connectAsync(`mqtt://127.0.0.1:${port}`, {
    protocolVersion: 5,
    reconnectPeriod: 50,
    ...options,
  });
  onTestFinished(() => connected.endAsync(true));
  return connected.on('error', () => {});
}

test('a real Mosquitto and Tocsin are each restarted in mid-stream, and nothing is lost in either direction', async (context) => {
  needs(context, findProgram('mosquitto'), 'mosquitto');
  const [[port], cwd] = [await freePorts(1), temporaryFolder()];
  const lines = [
    `listener ${port} 127.0.0.1`,
    'allow_anonymous true',
    'persistence true',
    'max_queued_messages 0',
    `user ${userInfo().username}`,
  ];
  writeFileSync(join(cwd, 'mosquitto.conf'), lines.join('\n'));
  const startMosquitto = () => startPeer(findProgram('mosquitto'), ['-c', 'mosquitto.conf'], { cwd, ready: /running/ });
  const mosquitto = await startMosquitto();

  const settings = bridged({ url: `127.0.0.1:${port}`, in: ['#'], out: ['orders/#'], localPrefix: 'far/' });
  let tocsin = await testBroker({ settings });
  const { clock, dataDir } = tocsin;
  const peer = async () => (await tocsin.api.call('links.list', {}))[0];
  await tocsin.put('kept', 'far/readings ==> Notify[Persistent-Pull]');
  const readings = collector({ call: (...all) => tocsin.api.call(...all) }, 'kept', 'n');
  await whileTimePasses(clock, peer).toMatchObject({ state: 'up' });

  const far = await client(port, { clientId: 'far', clean: false, properties: { sessionExpiryInterval: 600 } });
  const orders = new Map();
  far.on('message', (_topic, body, { properties }) => orders.set(JSON.parse(body).n, properties));
  await far.subscribeAsync('orders/#', { qos: 1 });
  const order = (n) =>
    tocsin.api.call('events.publish', { topic: 'far/orders/new', body: `{"n":${n}}`, headers: { shop: 'a' } });
  async function stream(from, to) {
    // Mosquitto takes 20 at a time from one client.
    for (let n = from; n < to; n += 10)
      await Promise.all(
        range(n, n + 10).flatMap((each) => [far.publishAsync('readings', `{"n":${each}}`, { qos: 1 }), order(each)]),
      );
  }

  const streaming = stream(0, 600);
  await expect.poll(async () => (await peer()).received).toBeGreaterThan(100);
  await mosquitto.stop('SIGTERM');
  await expect.poll(peer).toMatchObject({ state: 'down' });
  await startMosquitto();
  await streaming;
  expect((await peer()).waiting).toBeGreaterThan(100);
  // Tocsin's turn comes while both backlogs drain.
  const { received } = await peer();
  await whileTimePasses(clock, async () => (await peer()).received).toBeGreaterThan(received);
  await tocsin.broker.stop();
  tocsin = await testBroker({ settings, dataDir, clock });
  await stream(600, 700);

  await whileTimePasses(clock, readings).toEqual(range(0, 700));
  await whileTimePasses(clock, () => [...orders.keys()].sort((a, b) => a - b)).toEqual(range(0, 700));
  expect({ ...orders.get(0).userProperties }).toEqual({ shop: 'a' });
  await whileTimePasses(clock, peer).toMatchObject({ state: 'up', waiting: 0 });
  // What went out did not come back, though `#` covers it.
  expect(
    (await tocsin.api.call('events.list', { topic: 'far/orders/#', source: `mqtt-bridge:127.0.0.1:${port}/far` }))
      .events,
  ).toEqual([]);
});

test('a broker that speaks only MQTT 3.1.1 is bridged too, unless that would make a loop', async () => {
  const aedes = await Aedes.createBroker();
  const server = createServer(aedes.handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => new Promise((done) => aedes.close(() => server.close(done))));
  const url = `127.0.0.1:${server.address().port}`;
  const far = await client(server.address().port, { protocolVersion: 4 });
  await far.publishAsync('site/door', 'open', { qos: 1, retain: true });

  const { api, clock } = await testBroker();
  const put = (remote) => api.call('settings.put', { id: 'link.mqtt-bridge', values: { brokers: [remote] } });
  await put({ url, in: ['#'], remotePrefix: 'site/' });
  await whileTimePasses(clock, () => api.call('topics.list', {})).toMatchObject([{ topic: 'door', preview: 'open' }]);

  await expect(put({ url: 'http://example.com' })).rejects.toThrow(
    'brokers.0.url is wrong: Write an address such as mqtt://',
  );
  await put({ url, in: ['#'], out: ['a'] });
  await whileTimePasses(clock, () => api.call('links.list', {})).toMatchObject([
    { state: 'down', error: expect.stringContaining('3.1.1') },
  ]);
});

test.for([4, 5])(
  'over MQTT %i, a retained value that comes again on reconnecting is new only if it differs',
  async (version) => {
    const aedes = await Aedes.createBroker();
    const server = createServer(aedes.handle).listen(0, '127.0.0.1');
    await once(server, 'listening');
    onTestFinished(() => new Promise((done) => aedes.close(() => server.close(done))));
    const port = version === 4 ? server.address().port : (await testBroker()).broker.ports.mqtt;
    const far = await client(port, { protocolVersion: version });
    const retain = (topic, body) => far.publishAsync(topic, body, { qos: 1, retain: true });
    const settings = bridged({ url: `127.0.0.1:${port}`, in: ['door/#'], persistent: false });
    let tocsin;
    const seen = async () =>
      (await tocsin.api.call('events.list', { topic: 'door/#' })).events.map(({ preview }) => preview);

    await Promise.all([retain('door/a', 'a1'), retain('door/b', 'b1'), retain('door/c', 'c1')]);
    tocsin = await testBroker({ settings });
    const { clock, dataDir } = tocsin;
    await whileTimePasses(clock, seen).toHaveLength(3);
    await retain('door/b', 'b2');
    await expect.poll(seen).toHaveLength(4);
    const before = await seen();
    await tocsin.broker.stop();
    await retain('door/c', 'c2');
    tocsin = await testBroker({ settings, clock, dataDir });
    await whileTimePasses(clock, seen).toEqual([...before, 'c2']);
    // A device that says the same again is still heard.
    await retain('door/a', 'a1');
    await expect.poll(seen).toEqual([...before, 'c2', 'a1']);
  },
);
