import { writeFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:net';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { Aedes } from 'aedes';
import { connectAsync } from 'mqtt';
import packets from 'mqtt-packet';
import { expect, onTestFinished, test } from 'vitest';
import { tooLargeMender } from '../../meta-services/links/mqtt-bridge/too-large.ts';
import { freePorts } from '../../scripts/setup/ports.js';
import { authority, certificate } from '../support/certificate.ts';
import { testBroker } from '../support/broker.ts';
import { temporaryFolder } from '../support/folder.ts';
import { findProgram, needs } from '../support/needs.ts';
import { startPeer } from '../support/peer.ts';
import { collector, listening, range, whileTimePasses } from './support.ts';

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

/** Gives its port, and what starts it. */
async function mosquittoWith(context, ...more) {
  needs(context, findProgram('mosquitto'), 'mosquitto');
  const [[port], cwd] = [await freePorts(1), temporaryFolder()];
  const lines = [`listener ${port} 127.0.0.1`, 'allow_anonymous true', `user ${userInfo().username}`, ...more];
  writeFileSync(join(cwd, 'mosquitto.conf'), lines.join('\n'));
  return {
    port,
    start: () => startPeer(findProgram('mosquitto'), ['-c', 'mosquitto.conf'], { cwd, ready: /running/ }),
  };
}

/** A Tocsin whose bridges can be changed. */
async function bridging(...first) {
  const tocsin = await testBroker();
  const peers = () => tocsin.api.call('links.list', {});
  async function put(...brokers) {
    await tocsin.api.call('settings.put', { id: 'link.mqtt-bridge', values: { brokers } });
    await expect.poll(peers).toMatchObject(brokers.map(() => ({ state: 'up' })));
  }
  await put(...first);
  return {
    ...{ ...tocsin, peers, put },
    topics: async () => (await tocsin.api.call('events.list', { topic: '#' })).events.map(({ topic }) => topic),
    dead: async ({ name }) =>
      (await tocsin.api.call('queues.browse', { kind: 'mqtt-bridge', name: `DLQ/${name}` })).events,
  };
}

async function listener(port, options) {
  const [far, topics] = [await client(port, options), []];
  await far.on('message', (topic) => topics.push(topic)).subscribeAsync('#', { qos: 1 });
  return Object.assign(far, { topics });
}

test('a real Mosquitto and Tocsin are each restarted in mid-stream, and nothing is lost in either direction', async (context) => {
  const { port, start: startMosquitto } = await mosquittoWith(
    context,
    'persistence true',
    'max_queued_messages 0',
    'set_tcp_nodelay true',
  );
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
  // From here on there is no stream to catch in the middle, so no round need wait 40 ms for TCP.
  far.on('connect', () => far.stream.setNoDelay(true));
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
  expect({ ...orders.get(0).userProperties }).toEqual({ shop: 'a', 'tocsin-via': expect.any(String) });
  await whileTimePasses(clock, peer).toMatchObject({ state: 'up', waiting: 0 });
  // What went out did not come back, though `#` covers it.
  expect(
    (await tocsin.api.call('events.list', { topic: 'far/orders/#', source: `mqtt-bridge:127.0.0.1:${port}/far` }))
      .events,
  ).toEqual([]);
});

test.for(['message_size_limit', 'max_packet_size'])(
  "an event past Mosquitto's %s becomes a dead letter, and those around it go once",
  async (limit, context) => {
    const { port, start } = await mosquittoWith(context, `${limit} 500`);
    await start();
    const [far, { publish, peers, dead }] = [
      await listener(port),
      await bridging({ url: `127.0.0.1:${port}`, out: ['#'] }),
    ];
    await Promise.all([publish('a'), publish('large', 'x'.repeat(600)), publish('b')]);
    await expect.poll(peers).toMatchObject([{ state: 'up', sent: 2, waiting: 0, dropped: 1 }]);
    await expect.poll(() => far.topics).toEqual(['a', 'b']);
    expect(await dead((await peers())[0])).toMatchObject([
      { topic: 'large', size: 602, headers: { 'dead-letter-reason': expect.stringMatching(/too large|Packet Size/) } },
    ]);
  },
);

test("only a PUBACK's reason is mended, however the stream is cut", () => {
  const stream = (reason) =>
    Buffer.from(`d000 40029595 308101${'40039595'.repeat(32)}95 40049595${reason}00 d000`.replaceAll(' ', ''), 'hex');
  for (let size = 1; size < 12; size++) {
    const [bytes, mend] = [stream('95'), tooLargeMender(() => {})];
    for (let at = 0; at < bytes.length; at += size) mend(bytes.subarray(at, at + size));
    expect(bytes).toEqual(stream('83'));
  }
});

test('a message does not go round between two bridges, and a shared subscription brings its share', async (context) => {
  const { port, start } = await mosquittoWith(context);
  await start();
  const [far, url] = [await listener(port), `127.0.0.1:${port}`];
  const { publish, topics, peers, put } = await bridging({ url, in: ['#'], localPrefix: 'far/' }, { url, out: ['#'] });
  await publish('own');
  await expect.poll(() => far.topics).toEqual(['own']);
  await far.publishAsync('theirs', '', { qos: 1 });
  await expect.poll(() => far.topics).toEqual(['own', 'theirs', 'far/theirs']);
  await far.publishAsync('last', '', { qos: 1 });
  await expect.poll(topics).toEqual(['own', 'far/theirs', 'far/last']);

  await put({ url, in: ['$share/tocsins/+'], remotePrefix: 'site/', out: ['+'] });
  await publish('sent');
  await expect.poll(peers).toMatchObject([{ waiting: 0 }]);
  await far.publishAsync('site/door', '', { qos: 1 });
  await expect.poll(async () => (await topics()).slice(3)).toEqual(['sent', 'door']);
  await expect(put({ url, in: ['$share/door'] })).rejects.toThrow('$share/GROUP/FILTER');
  await expect(put({ url: 'http://example.com' })).rejects.toThrow('brokers.0.url is wrong: Write an address such as');
});

test('a share is not asked of a broker that has none', async () => {
  // As RabbitMQ 4.2 greets.
  const connack = { cmd: 'connack', reasonCode: 0, properties: { sharedSubscriptionAvailable: false } };
  const greet = (socket) => socket.on('error', () => {}).write(packets.generate(connack, { protocolVersion: 5 }));
  const settings = bridged({ url: `127.0.0.1:${await listening(createServer(greet))}`, in: ['$share/g/door'] });
  const { api } = await testBroker({ settings });
  await expect
    .poll(() => api.call('links.list', {}))
    .toMatchObject([{ state: 'down', error: expect.stringContaining('no shared subscriptions') }]);
});

test('two Tocsins that each bring in all of the other come to rest', async () => {
  const both = [await bridging(), await bridging()];
  for (const [near, far] of [both, both.toReversed()])
    await near.put({ url: `127.0.0.1:${far.broker.ports.mqtt}`, in: ['#'] });
  await both[0].publish('a');
  const looped = async ({ api }) =>
    (await api.call('services.list', {})).flatMap(({ counters }) => counters).find(({ name }) => name === 'looped');
  await expect.poll(async () => (await Promise.all(both.map(looped))).some((each) => each?.value)).toBe(true);
  // It left its first broker as a client's message, with no mark, and so comes back once.
  expect(await Promise.all(both.map(({ topics }) => topics()))).toEqual([['a', 'a'], ['a']]);
});

test('bridges over TLS and WebSocket carry both ways, trust only whom they are told to, and leave the first connected', async (context) => {
  const [[mqtts, ws, wss], server, { ca, issue }] = await Promise.all([
    freePorts(3),
    certificate(context),
    authority(context),
  ]);
  const secure = [`cafile ${ca}`, `certfile ${server.cert}`, `keyfile ${server.key}`, 'require_certificate true'];
  const { port, start } = await mosquittoWith(
    context,
    'message_size_limit 100000',
    ...[`listener ${mqtts} 127.0.0.1`, ...secure],
    ...[`listener ${ws} 127.0.0.1`, 'protocol websockets', 'socket_domain ipv4'],
    ...[`listener ${wss} 127.0.0.1`, 'protocol websockets', 'socket_domain ipv4', ...secure],
  );
  const mosquitto = await start();
  const [far, heard] = [await listener(port), {}];
  far.on('message', (topic, body) => (heard[topic] = String(body)));
  const first = { url: `127.0.0.1:${port}`, clientId: 'first', in: ['door'] };
  const { api, put, peers, publish } = await bridging(first);
  const tls = { ca: server.cert, ...(await issue('plant')) };
  const others = Object.entries({ mqtts, ws, wss }).map(([scheme, at]) => ({
    ...{ url: `${scheme}://127.0.0.1:${at}`, in: ['in'], out: ['out/#'] },
    ...{ localPrefix: `${scheme}/`, remotePrefix: `far/${scheme}/`, ...(scheme !== 'ws' && tls) },
  }));
  await put(first, ...others);

  // Longer than a record of TLS, and than Mosquitto's buffer for a frame.
  const text = 'é'.repeat(20_000);
  for (const { localPrefix, remotePrefix } of others) {
    await publish(`${localPrefix}out/large`, text.repeat(3));
    await publish(`${localPrefix}out/fits`, text);
    await far.publishAsync(`${remotePrefix}in`, text, { qos: 1 });
  }
  const carried = { state: 'up', received: 1, sent: 1, waiting: 0, lastDrop: expect.stringContaining('too large') };
  await expect.poll(async () => (await peers()).slice(1)).toMatchObject([carried, carried, carried]);
  for (const { localPrefix, remotePrefix } of others) {
    await expect.poll(() => heard[`${remotePrefix}out/fits`]).toBe(JSON.stringify(text));
    expect((await api.call('events.list', { topic: `${localPrefix}in` })).events).toMatchObject([{ size: 40_000 }]);
  }

  await expect(put(first, { ...others[0], key: server.key })).rejects.toThrow('two PEM files that belong together');
  await expect(put(first, { ...others[0], ca: server.key })).rejects.toThrow('as ca: it holds no certificate');
  const website = await listening(createHttpServer((_request, response) => response.writeHead(404).end()));
  const wrong = [
    [{ ...others[0], ca }, /not trusted/],
    [{ ...others[2], ca }, /not trusted/],
    [{ url: `wss://127.0.0.1:${wss}`, ca: server.cert }, /wants a client certificate/],
    [{ url: `wss://127.0.0.1:${ws}` }, /does not speak TLS/],
    [{ url: `ws://127.0.0.1:${port}` }, /its WebSocket port/],
    [{ url: `ws://127.0.0.1:${website}` }, /HTTP status 404/],
  ];
  const brokers = [first, ...wrong.map(([remote], n) => ({ in: ['#'], ...remote, localPrefix: `${n}/` }))];
  await api.call('settings.put', { id: 'link.mqtt-bridge', values: { brokers } });
  await expect
    .poll(peers)
    .toMatchObject([
      { state: 'up' },
      ...wrong.map(([, why]) => ({ state: 'down', error: expect.stringMatching(why) })),
    ]);
  expect(mosquitto.output().match(/ as first /g)).toHaveLength(1);
});

test('a broker like RabbitMQ 3.10 is bridged both ways, past a message that it hangs up on or never answers', async () => {
  const aedes = await Aedes.createBroker();
  onTestFinished(() => new Promise((done) => aedes.close(done)));
  const deaf = new WeakSet();
  aedes.authorizePublish = (from, { topic }, done) => {
    if (topic === 'site/unanswered') deaf.add(from);
    if (!deaf.has(from)) done(topic === 'site/hung-up' ? new Error('No') : null);
  };
  // It closes on MQTT 5, with no CONNACK.
  const gate = (socket) =>
    socket.once('data', (first) => {
      if (first.includes('MQTT\x05')) return socket.destroy();
      socket.pause().unshift(first);
      aedes.handle(socket);
    });
  const port = await listening(createServer(gate));
  const far = await listener(port, { protocolVersion: 4 });
  await far.publishAsync('site/door', 'open', { qos: 1, retain: true });
  const remote = { url: `127.0.0.1:${port}`, in: ['#'], out: ['#'], remotePrefix: 'site/', persistent: false };
  const { publish, clock, peers, topics, dead } = await bridging(remote);
  await expect.poll(topics).toEqual(['door']);
  await publish('a');
  await expect.poll(peers).toMatchObject([{ sent: 1 }]);
  // The same as was sent, and this time from a device.
  await far.publishAsync('site/a', '{}', { qos: 1 });
  await expect.poll(peers).toMatchObject([{ received: 2 }]);
  expect(await topics()).toEqual(['door', 'a', 'a']);

  for (const topic of ['hung-up', 'unanswered', 'b']) await publish(topic);
  await whileTimePasses(clock, peers, 10_000).toMatchObject([{ waiting: 0 }]);
  expect((await dead((await peers())[0])).map(({ headers }) => headers['dead-letter-reason'])).toEqual([
    expect.stringContaining('on hung-up has ended 3 connections'),
    expect.stringContaining('answered no event for a minute'),
  ]);
  expect(far.topics).toContain('site/b');
});

test('a refusal that may pass is tried again in its place, and not for ever', async () => {
  const taken = [];
  let [full, refused] = [3, 'never'];
  const serve = (socket) => {
    const reply = (packet) => socket.write(packets.generate(packet, { protocolVersion: 5 }));
    const parser = packets.parser().on('packet', ({ cmd, topic, messageId }) => {
      if (cmd === 'connect') return reply({ cmd: 'connack', reasonCode: 0, properties: { receiveMaximum: 1 } });
      const reasonCode = topic === refused ? 0x80 : full-- > 0 ? 0x97 : 0;
      if (!reasonCode) taken.push(topic);
      reply({ cmd: 'puback', messageId, reasonCode });
    });
    socket.on('error', () => {}).on('data', (bytes) => parser.parse(bytes));
  };
  const { api, broker, dataDir, publish, clock, peers } = await bridging({
    url: `127.0.0.1:${await listening(createServer(serve))}`,
    out: ['#'],
  });
  for (const topic of ['a', 'never', 'b']) await publish(topic);
  await whileTimePasses(clock, peers, 10_000).toMatchObject([
    { waiting: 0, lastDrop: expect.stringContaining('10 times') },
  ]);
  expect(taken).toEqual(['a', 'b']);
  const { name } = (await peers())[0];
  expect(await api.call('queues.list', {})).toContainEqual(expect.objectContaining({ name, deadLettered: 1 }));
  await whileTimePasses(clock, async () => (await api.call('alarms.list', {})).alarms, 1000).toMatchObject([
    { title: expect.stringContaining('link.mqtt-bridge refused an event') },
  ]);

  await broker.stop();
  refused = '';
  const later = await testBroker({ dataDir, clock });
  expect(await later.api.call('queues.resend', { kind: 'mqtt-bridge', name: `DLQ/${name}` })).toEqual({ resent: 1 });
  await expect.poll(() => taken).toEqual(['a', 'b', 'never']);
});

test.for([4, 5])(
  'over MQTT %i, a retained value that comes again on reconnecting is new only if it differs',
  async (version) => {
    const aedes = await Aedes.createBroker();
    onTestFinished(() => new Promise((done) => aedes.close(done)));
    const port = version === 4 ? await listening(createServer(aedes.handle)) : (await testBroker()).broker.ports.mqtt;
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
