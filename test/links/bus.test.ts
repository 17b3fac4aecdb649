import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { InputError, ManualClock, defineService } from '../../sdk/internal.ts';
import smsCommands from '../../examples/plugins/sms-commands/index.js';
import { readBusConfiguration } from '../../meta-services/links/bus/configuration.ts';
import { Pool } from '../../meta-services/links/bus/pool.ts';
import { freePorts } from '../../scripts/setup/ports.js';
import { dial } from '../stomp/client.ts';
import { startActiveMq } from '../support/activemq.ts';
import { loaderOf, quiet, testBroker } from '../support/broker.ts';
import { temporaryFolder } from '../support/folder.ts';
import { collector, range, whileTimePasses } from './support.ts';

const EXAMPLE = readFileSync('examples/bus.xml', 'utf8');

async function busBroker(xml, handlers, more = {}) {
  const file = join(temporaryFolder(), 'bus.xml');
  writeFileSync(file, xml);
  const tocsin = await testBroker({
    loaders: [quiet, loaderOf(...handlers)],
    settings: { 'link.bus': { file, ...more } },
  });
  await tocsin.api.call('services.start', { id: 'link.bus' });
  return { ...tocsin, peers: () => tocsin.api.call('links.list', {}) };
}

async function stompClient(port) {
  const client = await dial(port);
  client.write('CONNECT', { 'accept-version': '1.2', host: 'test' });
  await client.next();
  return client;
}

test('a real ActiveMQ is killed in mid-stream, and every request is still published and answered', async (context) => {
  const [[port], folder] = [await freePorts(1), temporaryFolder()];
  const activeMq = await startActiveMq(context, { port, folder });
  const xml = EXAMPLE.replaceAll('61613', port).replace('<rate>10000', '<rate>100').replace('3000', '600000');
  const { api, clock, put, peers } = await busBroker(xml, smsCommands);
  await api.call('tables.put', { name: 'accounts', columns: ['from', 'balance'], rows: [['+12025550117', 42]] });
  await put('kept', 'bus/sms_in ==> Notify[Persistent-Pull]');
  const published = collector(api, 'kept', 'n');

  let client = await stompClient(port);
  for (const [n, from] of [...range(0, 300).map(() => '+12025550117'), '+12025550199', null].entries())
    await client.send('/queue/sms_in', JSON.stringify({ n, from, text: 'balance' }), {
      persistent: true,
      'correlation-id': n,
    });
  clock.advance(4900);
  expect(await peers()).toMatchObject([{ state: 'connecting' }, { state: 'connecting' }]);
  await whileTimePasses(clock, async () => (await peers())[0].received, 20).toBeGreaterThan(0);
  await activeMq.stop();
  expect((await peers())[0].received).toBeLessThan(300);
  await expect.poll(peers).toMatchObject([{ state: 'down' }, { state: 'down' }]);
  await api.call('events.publish', {
    topic: 'bus/sms_out',
    body: '{"text":"meanwhile"}',
    headers: { 'correlation-id': 'own' },
  });
  await startActiveMq(context, { port, folder });

  await whileTimePasses(clock, published).toEqual(range(0, 300));
  client = await stompClient(port);
  for (const name of ['sms_out', 'ActiveMQ.DLQ'])
    await client.call('SUBSCRIBE', { id: name, destination: `/queue/${name}` });
  const answers = new Map();
  let dead;
  void (async () => {
    while (answers.size < 302) {
      const { headers, body } = await client.next((frame) => frame.headers.subscription === 'sms_out');
      answers.set(headers['correlation-id'], JSON.parse(body).text);
    }
    dead = await client.next((frame) => frame.headers.subscription === 'ActiveMQ.DLQ');
  })();
  await whileTimePasses(clock, () => dead?.headers['correlation-id']).toBe('301');
  await whileTimePasses(clock, peers).toMatchObject([
    { state: 'up', waiting: 0 },
    { state: 'up', waiting: 0 },
  ]);
  // If the kill took the refusal with it, that message came again and was refused again.
  const { rejections } = await api.call('rejections.list', {});
  expect([...new Set(rejections.map(({ reason, headers }) => `${headers['correlation-id']} ${reason}`))]).toEqual([
    '301 handler.check-account: The message has no field "from".',
  ]);
  expect(Object.fromEntries(answers)).toEqual({
    ...Object.fromEntries(range(0, 300).map((n) => [n, 'Your balance is 42.'])),
    300: 'This number has no account.',
    own: 'meanwhile',
  });

  // The batch waits for the clock, so the first requester and its queue are gone before the reply.
  const leaver = await stompClient(port);
  const request = JSON.stringify({ from: '+12025550199' });
  await leaver.send('/queue/sms_in', request, { 'reply-to': '/temp-queue/gone' });
  await leaver.call('DISCONNECT', {});
  await leaver.closed;
  await client.call('SUBSCRIBE', { id: 'own', destination: '/temp-queue/own' });
  await client.send('/queue/sms_in', request, { 'reply-to': '/temp-queue/own' });
  await whileTimePasses(clock, async () => (await peers())[1]).toMatchObject({ state: 'up', waiting: 0, dropped: 1 });
  expect((await client.next((frame) => frame.headers.subscription === 'own')).body).toContain('no account');
});

test('a failing handler is retried, a stopped one leaves messages upstream, and urgent topics go first', async () => {
  const upstream = await testBroker();
  const url = `<url>tcp://127.0.0.1:${upstream.broker.ports.stomp}</url><connectTimeout>600000</connectTimeout>`;
  const tries = [];
  const handle = (event) => {
    if (tries.push(event.field('n')) < 3) throw new Error('Not yet');
  };
  const flaky = defineService({
    manifest: {
      kind: 'handler',
      name: 'flaky',
      version: '1',
      summary: 'For a test',
      runtimes: ['node'],
      startsStopped: true,
    },
    start: () => ({ handle }),
  });
  const xml = `<bus><lazyTime>1</lazyTime>
    <consumers><queue>${url}<queueName>in</queueName><receiveWaitNum>2</receiveWaitNum><logicBeanName><value>flaky</value></logicBeanName></queue></consumers>
    <producers><queue>${url}<queueName>out</queueName><topic>out/#</topic><threadRate>10</threadRate></queue></producers></bus>`;
  const { api, clock, publish, peers } = await busBroker(xml, [flaky], {
    priorities: [{ topic: 'out/urgent', priority: 9 }],
  });
  const client = await stompClient(upstream.broker.ports.stomp);
  await client.send('/queue/in', '{"n":1}');
  await client.call('SUBSCRIBE', { id: 'out', destination: '/queue/out' });
  for (const topic of ['out/a', 'out/b', 'out/urgent']) await publish(topic, topic);

  clock.advance(1000);
  expect((await client.next()).body).toBe('"out/urgent"');
  expect(await peers()).toMatchObject([
    { state: 'down', error: expect.stringContaining('handler.flaky is not running') },
    { state: 'up' },
  ]);
  // The rate lets the next go only once a tenth of a second has passed.
  await expect.poll(async () => (await peers())[1]).toMatchObject({ sent: 1, waiting: 2 });
  await api.call('services.start', { id: 'handler.flaky' });
  await whileTimePasses(clock, peers).toMatchObject([{ received: 1 }, { sent: 3 }]);
  expect(tries).toEqual([1, 1, 1]);
  await expect
    .poll(() => upstream.api.call('queues.list', {}))
    .toContainEqual(expect.objectContaining({ name: 'in', size: 0, acknowledged: 1 }));
});

test('a server that speaks another protocol is named', async () => {
  // How ActiveMQ's OpenWire port greets.
  const server = createServer((socket) =>
    socket.on('error', () => {}).end('\0\0\u0001R\u0001ActiveMQ\0\0\0\u000c'),
  ).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const { peers } = await busBroker(
    `<Bus><Producers><queue><url>tcp://127.0.0.1:${server.address().port}</url><queueName>a</queueName></queue></Producers></Bus>`,
    [],
  );
  await expect
    .poll(peers)
    .toMatchObject([{ state: 'down', error: expect.stringMatching(/speaks OpenWire.*not STOMP/) }]);
});

test('the configuration reads in either spelling, and a fault is given with its line', () => {
  const read = (text) => readBusConfiguration(text, 'bus.xml');
  expect(read(EXAMPLE)).toMatchObject({
    delay: 5000,
    consumers: [
      {
        destination: '/queue/sms_in',
        maximumPoolSize: 5,
        connections: 3,
        retries: 10,
        handlers: ['check-account', 'answer-command'],
        replyTo: 'queue/sms_out',
      },
    ],
    producers: [{ topic: 'bus/sms_out', connections: 3, rate: 10_000 }],
  });
  expect(read(EXAMPLE.replaceAll('maxmum', 'Maximum').replaceAll('\n', '\r\n'))).toEqual(read(EXAMPLE));
  expect(() => read(EXAMPLE.replaceAll('batchSize', 'bachSize'))).toThrow(/^bus.xml:11:8: .*Did you mean <batchSize>/);
  expect(() => read(EXAMPLE.replace('>500<', '>many<'))).toThrow('bus.xml:11:8: <batchSize> must be a whole number');
  expect(() => read(EXAMPLE.replace('tcp://', 'failover://'))).toThrow(InputError);
});

test('a pool fills batches, takes on workers only when its line is full, and lets them go', async () => {
  const clock = new ManualClock();
  const working = [];
  const options = {
    batchSize: 2,
    scheduleWait: 30,
    corePoolSize: 1,
    maximumPoolSize: 2,
    maxQueueSize: 1,
    keepAliveTime: 1000,
    rate: Infinity,
  };
  const pool = new Pool(clock, options, (batch) => new Promise((done) => working.push({ batch, done })));
  const batches = () => working.map(({ batch }) => batch.join(''));
  const add = (items, priority = 4) => [...items].forEach((item) => pool.add(item, priority));
  async function finishAll() {
    for (const { done } of working.splice(0)) done();
    await new Promise(setImmediate);
  }
  add('a');
  expect(batches()).toEqual([]);
  clock.advance(30);
  add('bc');
  expect(batches()).toEqual(['a']);
  add('X', 9);
  add('de');
  expect(batches()).toEqual(['a', 'Xb']);
  await finishAll();
  clock.advance(30);
  expect(batches()).toEqual(['cd', 'e']);
  await finishAll();
  clock.advance(1001);
  add('fghi');
  expect(batches()).toEqual(['fg']);
});
