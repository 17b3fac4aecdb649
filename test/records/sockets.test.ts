import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect } from 'node:net';
import { setImmediate as turn } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { login } from '../stomp/client.ts';
import { testBroker } from '../support/broker.ts';
import { BOILER, TEXTS, encoded, entry, numbered, record } from './samples.ts';

async function recordBroker(options?) {
  const running = await testBroker(options);
  const { ports } = running.broker;
  const watcher = await login(ports.stomp, { passcode: running.token });
  await watcher.subscribe('/topic/Plant.>', { format: 'json' });
  return {
    ...running,
    watcher,
    received: async (count) => (await watcher.take(count)).map(({ body }) => JSON.parse(body)),
    rejections: async () => (await running.api.call('rejections.list', {})).rejections,
    async tcp() {
      const socket = connect(ports.tcp, '127.0.0.1').setNoDelay(true);
      onTestFinished(() => void socket.destroy());
      const client = { socket, said: '', closed: new Promise((done) => socket.on('close', done)) };
      socket.on('error', () => {}).on('data', (chunk) => (client.said += chunk));
      await once(socket, 'connect');
      return client;
    },
    async udp(body) {
      const socket = createSocket('udp4');
      await new Promise((done) => socket.send(body, ports.udp, '127.0.0.1', done));
      socket.close();
    },
  };
}

test('a record is the same event over TCP, UDP and HTTP, and a pattern reads its fields', async () => {
  const { tcp, udp, request, watcher, put, matches } = await recordBroker();
  await put(
    'high',
    `<subscription id="high"><event topic="Plant/BoilerCheck" when="Bar > 12 AND Site = '부산'"/></subscription>`,
  );
  (await tcp()).socket.end(BOILER);
  await udp(BOILER);
  expect((await request('POST', '/events', BOILER, { 'content-type': 'application/xml' })).status).toBe(202);
  const message = {
    body: '{"Boiler":"B-2","Bar":12.5}',
    headers: {
      destination: '/topic/Plant.BoilerCheck',
      priority: '7',
      timestamp: '1767607200000',
      Site: '부산',
      'content-type': 'application/json',
    },
  };
  expect(await watcher.take(3)).toMatchObject([message, message, message]);
  expect(await matches('high')).toHaveLength(3);
});

test('a subscriber gets JSON as a record if it asks, and a record as it came', async () => {
  const { watcher, publish, udp, tcp, received } = await recordBroker();
  await watcher.subscribe('/topic/Plant.>', { id: 'xml', format: 'xml' });
  const asXml = () => watcher.next(({ headers }) => headers.subscription === 'xml');
  await publish('Plant/line/4', { parts: ['a', 2.5] });
  const { bytes, headers } = await asXml();
  expect(headers['content-type']).toBe('application/xml');
  (await tcp()).socket.write(bytes);
  expect((await asXml()).headers.destination).toBe('/topic/Plant.line.4');
  expect(await received(2)).toEqual([{ parts: ['a', 2.5] }, { parts: ['a', 2.5] }]);
  await udp(encoded('GBK'));
  expect((await asXml()).bytes).toEqual(encoded('GBK'));
});

test.for(Object.keys(TEXTS))('records in %s arrive whole though they are split at every byte', async (encoding) => {
  const { tcp, received } = await recordBroker();
  const { socket } = await tcp();
  for (const byte of Buffer.concat([encoded(encoding), encoded(encoding)])) {
    socket.write(Uint8Array.of(byte));
    await turn();
  }
  expect(await received(2)).toEqual([{ site: TEXTS[encoding] }, { site: TEXTS[encoding] }]);
});

test('one stream or datagram may mix encodings, with blanks or NULs between its records', async () => {
  const { tcp, udp, received } = await recordBroker();
  const names = ['EUC-KR', 'GBK', 'UTF-8'];
  const body = Buffer.concat(names.flatMap((name) => [encoded(name), Buffer.from('\0\r\n')]));
  await udp(body);
  (await tcp()).socket.write(body);
  expect(await received(6)).toEqual([...names, ...names].map((name) => ({ site: TEXTS[name] })));
});

test('a wrong record gets a line and is kept, and the stream goes on', async () => {
  const { tcp, received, rejections, api } = await recordBroker();
  await api.call('types.put', { topic: 'Plant/Check', fields: [{ name: 'n', type: 'int', required: true }] });
  const client = await tcp();
  client.socket.write(numbered(1) + numbered('two') + '<other/>' + record() + numbered(5));
  expect(await received(2)).toEqual([{ n: 1 }, { n: 5 }]);
  await expect
    .poll(() => client.said)
    .toMatch(/^ERROR Record 2: .*is no int.*\nERROR Record 3: .*no topic.*\nERROR Record 4: .*"n".*\n$/);
  expect(await rejections()).toMatchObject([
    { source: 'tcp:127.0.0.1', body: numbered('two') },
    { body: '<other/>' },
    {},
  ]);
});

test.for([
  ['GET / HTTP/1.1\r\n\r\n', /not XML/],
  ['<!DOCTYPE a>', /DTD is refused/],
  ['<a>'.repeat(200), /nested more than/],
  [`<a><b></b>${BOILER}`, /begins before the last one has ended/],
  [`<a>${'x'.repeat(2000)}`, /longer than 1500 bytes/],
])('garbage %# closes its own connection, after what came before it', async ([garbage, cause]) => {
  const { tcp, received, rejections } = await recordBroker({ limits: { maxEventBytes: 1500 } });
  const [bad, good] = [await tcp(), await tcp()];
  bad.socket.write(numbered(1) + garbage);
  await bad.closed;
  good.socket.write(numbered(2));
  expect(await received(2)).toEqual([{ n: 1 }, { n: 2 }]);
  expect(bad.said).toMatch(cause);
  expect(await rejections()).toMatchObject([{ reason: expect.stringMatching(cause) }]);
});

test('a record that is cut short is kept with the reason', async () => {
  const { tcp, udp, rejections } = await recordBroker();
  (await tcp()).socket.end('<configuration>');
  await expect
    .poll(rejections)
    .toMatchObject([{ body: '<configuration>', reason: expect.stringMatching(/middle of a record/) }]);
  await udp('<configuration>');
  await expect
    .poll(rejections)
    .toMatchObject([{}, { source: 'udp:127.0.0.1', reason: expect.stringMatching(/never closed/) }]);
});

test('once there are accounts, a sender is the one that it names, or else anonymous', async () => {
  const { tcp, udp, api, received, rejections } = await recordBroker();
  await api.call('accounts.put', { name: 'plc', password: 'a&secret' });
  for (const first of ['', '<login name="plc" password="wrong secret"/>', '<login name="plc" password="a&secret"/>']) {
    const client = await tcp();
    client.socket.write(first + numbered(0));
    await client.closed;
    expect(client.said).toMatch(/^ERROR .*(password|bare &)/);
  }
  await udp(numbered(0));
  await expect.poll(rejections).toHaveLength(4);
  expect(JSON.stringify(await rejections())).not.toContain('secret');

  (await tcp()).socket.end(`<?xml version="1.0"?><login name="plc" password="a&amp;secret"/>${numbered(1)}`);
  expect(await received(1)).toEqual([{ n: 1 }]);
  await api.call('accounts.put', { name: 'anonymous', publish: ['Plant/Check'] });
  await udp(BOILER);
  await udp(numbered(2));
  expect(await received(1)).toEqual([{ n: 2 }]);
  await expect.poll(() => api.call('clients.list', {})).toMatchObject([{ protocol: 'stomp' }]);
});

test('a sender that outruns the disk is held back, and loses nothing', async () => {
  const { tcp, api, broker, watcher } = await recordBroker();
  await watcher.call('DISCONNECT');
  const durable = await login(broker.ports.stomp, { 'client-id': 'c' });
  await durable.subscribe('/topic/Plant.>', { 'activemq.subscriptionName': 'all' });
  await durable.call('DISCONNECT');
  (await tcp()).socket.end(record(entry('text', 'string', 'x'.repeat(100_000))).repeat(300));
  await expect.poll(() => api.call('queues.list', {})).toMatchObject([{ size: 300 }]);
});
