import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { InputError, ManualClock, defineService } from '../../sdk/internal.ts';
import smsCommands from '../../examples/plugins/sms-commands/index.js';
import { readBusConfiguration } from '../../meta-services/links/bus/configuration.ts';
import { durableNameOf } from '../../meta-services/links/bus/durables.ts';
import { Pool } from '../../meta-services/links/bus/pool.ts';
import { freePorts } from '../../scripts/setup/ports.js';
import { dial, frameText } from '../stomp/client.ts';
import { startActiveMq } from '../support/activemq.ts';
import { loaderOf, quiet, testBroker } from '../support/broker.ts';
import { authority } from '../support/certificate.ts';
import { temporaryFolder } from '../support/folder.ts';
import { collector, listening, range, whileTimePasses } from './support.ts';

const EXAMPLE = readFileSync('examples/bus.xml', 'utf8');

async function busBroker(xml, handlers, more = {}) {
  const file = join(temporaryFolder(), 'bus.xml');
  writeFileSync(file, xml);
  const tocsin = await testBroker({
    loaders: [quiet, loaderOf(...handlers)],
    settings: { 'link.bus': { file, ...more } },
  });
  await tocsin.api.call('services.start', { id: 'link.bus' });
  return {
    ...tocsin,
    peers: () => tocsin.api.call('links.list', {}),
    events: async () => (await tocsin.api.call('events.list', { topic: 'bus/#' })).events,
    /** Has it read its file again. */
    reload: (text) => (writeFileSync(file, text), tocsin.api.call('settings.put', { id: 'link.bus', values: {} })),
  };
}

/** A queue's name may be followed by more of its tags. */
function busXml(url, consumers, producers = []) {
  const queueOf = (text) =>
    `<queue><url>${url}</url><connectTimeout>600000</connectTimeout><queueName>${text.replace(/<|$/, '</queueName>$&')}</queue>`;
  return `<Bus><Consumers>${consumers.map(queueOf).join('')}</Consumers><Producers>${producers.map(queueOf).join('')}</Producers></Bus>`;
}

/** Goes on with a running ActiveMQ, since one takes seconds to start. */
async function checkDestinationsAndRefusals(port, client) {
  const others = ['queue://Consumer.A.VirtualTopic.Orders', 'jobs?consumer.prefetchSize=1&amp;consumer.selector=n%3E1'];
  const xml = (...more) =>
    busXml(`tcp://127.0.0.1:${port}`, [...more, ...others], ['VirtualTopic.Orders<topic>orders</topic>']);
  const { api, clock, peers, events, reload } = await busBroker(
    xml('topic/prices<thread><connectNum>2</connectNum></thread>'),
    [],
  );
  const allUp = () =>
    whileTimePasses(clock, async () => (await peers()).every(({ state }) => state === 'up')).toBe(true);
  const bodies = async () => (await events()).map(({ topic, preview }) => `${topic} ${preview}`).sort();
  await allUp();
  await api.call('services.stop', { id: 'link.bus' });
  await client.send('/topic/prices', 'away', { persistent: true });
  for (const n of [1, 2]) await client.send('/queue/jobs', n, { n });
  await api.call('services.start', { id: 'link.bus' });
  const order = (body, headers) => api.call('events.publish', { topic: 'orders', body, headers });
  await order('large', { note: 'x'.repeat(11_000) });
  // ActiveMQ may take what follows that on the same connection and give no receipt, and then it rightly comes twice.
  await expect.poll(async () => (await peers()).at(-1).state).toBe('down');
  await order('odd', { 'a\ndestination:/queue/other': '\0' });
  const all = ['bus/Consumer.A.VirtualTopic.Orders odd', 'bus/jobs 2', 'bus/prices away'];
  await whileTimePasses(clock, bodies).toEqual(all);
  await whileTimePasses(clock, async () => (await peers()).at(-1)).toMatchObject({
    ...{ sent: 1, waiting: 0, dropped: 1 },
    lastDrop: expect.stringContaining('maximum header length'),
  });

  // The others go on, with their counts, and the server keeps nothing more for the one that is gone.
  await expect(reload('<Bus>')).rejects.toThrow('bus.xml:1');
  await reload(xml());
  expect(await peers()).toMatchObject([{ received: 1 }, { received: 1 }, { sent: 1 }]);
  await whileTimePasses(clock, async () =>
    JSON.stringify(await api.call('services.log', { id: 'link.bus' })),
  ).toContain('is removed');
  await client.send('/topic/prices', 'unwanted', { persistent: true });
  await reload(xml('topic/prices'));
  await allUp();
  await client.send('/topic/prices', 'back');
  await whileTimePasses(clock, bodies).toEqual([...all, 'bus/prices back']);
}

const handlerOf = (name, handle, more = {}) =>
  defineService({
    manifest: { kind: 'handler', name, version: '1', summary: 'For a test', runtimes: ['node'], ...more },
    start: () => ({ handle }),
  });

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
  await checkDestinationsAndRefusals(port, client);
});

/** RabbitMQ's side is as versions 3.10 and 4.2 were seen to behave, and Artemis's is from its source. */
const SERVERS = {
  'RabbitMQ/4.2.5': {
    subscriptions: [
      { destination: '/queue/jobs', 'prefetch-count': '200' },
      { destination: '/topic/prices', durable: 'true', 'auto-delete': 'false', exclusive: 'false' },
      { destination: '/topic/VirtualTopic.O', 'x-queue-name': 'Consumer.A.VirtualTopic.O' },
    ],
    message: { 'message-id': 'T_sub-0@@session-a@@1', 'amqp-message-id': '77', timestamp: 1_767_571_100 },
    send: { destination: '/queue/out' },
    error: () => [{ message: 'AMQP channel died' }, 'Reason: {shutdown,\n  {connection_closing, shortstr_overflow}}'],
    reason: 'shortstr_overflow',
    misfit: [{ message: 'precondition_failed' }, "PRECONDITION_FAILED - inequivalent arg 'x-queue-type' for queue"],
    passed: { 'x-line': '4' },
  },
  'ActiveMQ-Artemis/2.44.0 ActiveMQ Artemis Messaging Engine': {
    subscriptions: [
      { destination: 'jobs', 'subscription-type': 'ANYCAST', 'consumer-window-size': '102400' },
      { destination: 'prices', 'subscription-type': 'MULTICAST', 'durable-subscription-name': expect.any(String) },
      { destination: 'VirtualTopic.O::Consumer.A.VirtualTopic.O', 'subscription-type': 'MULTICAST' },
    ],
    message: { 'message-id': '12,77', timestamp: 1_767_571_100_000 },
    send: { destination: 'out', 'destination-type': 'ANYCAST' },
    error: (receipt) => [{ message: 'AMQ339028 Message header too big', 'receipt-id': receipt }],
    reason: 'too big',
    misfit: [{ message: 'AMQ339001 Destination does not exist: out' }],
    passed: { 'x-line': '4', 'x-message-ttl': '5' },
  },
};

test.for(Object.keys(SERVERS))(
  '%s is spoken to in its own way, over TLS with a name and a certificate',
  async (server, context) => {
    const { subscriptions, message, send, error, reason, misfit, passed } = SERVERS[server];
    const { ca, issue } = await authority(context);
    const [own, theirs] = await Promise.all([issue('localhost'), issue('tocsin')]);
    const frames = [];
    let misfits = 4;
    const serve = (socket) => {
      const write = (...frame) => socket.writable && socket.write(frameText(...frame));
      let input = '';
      socket
        .on('error', () => {})
        .on('data', (bytes) => {
          const texts = (input + bytes).split('\0');
          input = texts.pop();
          for (const [head, body] of texts.map((text) => text.trimStart().split('\n\n'))) {
            const [command, ...lines] = head.replaceAll('\\c', ':').split('\n');
            const headers = Object.fromEntries(lines.map((line) => line.split(/:(.*)/, 2)));
            frames.push({ command, body, sni: socket.servername, ...headers });
            if (command === 'CONNECT') write('CONNECTED', { version: '1.2', server });
            else if (body === 'too large') socket.end(frameText('ERROR', ...error(headers.receipt)));
            else if (body === 'fine' && misfits-- > 0) socket.end(frameText('ERROR', ...misfit));
            else if (headers.receipt) write('RECEIPT', { 'receipt-id': headers.receipt });
            if (headers.destination?.endsWith('jobs'))
              for (const ack of ['good', 'bad'])
                write('MESSAGE', { subscription: headers.id, ack, ...message }, `{"n":"${ack}"}`);
          }
        });
    };
    const pems = { cert: readFileSync(own.cert), key: readFileSync(own.key), ca: readFileSync(ca) };
    const port = await listening(createTlsServer({ ...pems, requestCert: true }, serve));
    const picky = handlerOf('picky', (event) => {
      if (event.field('n') === 'bad') throw new InputError('Not this one.');
    });
    const consumers = [
      'jobs<logicBeanName><value>picky</value></logicBeanName>',
      'topic/prices',
      'Consumer.A.VirtualTopic.O',
    ];
    const xml = busXml(`ssl://localhost:${port}`, consumers, ['out<topic>out</topic>']);
    const { api, clock, peers, events } = await busBroker(xml, [picky], { ca, ...theirs });
    const headers = { 'x-line': '4', 'x-message-ttl': '5' };
    for (const body of ['too large', 'fine']) await api.call('events.publish', { topic: 'out', body, headers });

    await whileTimePasses(clock, peers, 500).toMatchObject([
      { received: 1 },
      { state: 'up' },
      { state: 'up' },
      { sent: 1, dropped: 1, lastDrop: expect.stringContaining(reason) },
    ]);
    const last = frames.findLast(({ body }) => body === 'fine');
    expect(Object.fromEntries(Object.entries(last).filter(([name]) => name in headers))).toEqual(passed);
    expect(await events()).toMatchObject([{ id: '77', time: '2026-01-04T23:58:20.000Z' }]);
    const wanted = [
      { command: 'CONNECT', sni: 'localhost', host: '/', 'client-id': expect.any(String) },
      { command: 'SEND', body: 'fine', ...send },
      { command: 'NACK', id: 'bad', requeue: 'false' },
      ...subscriptions,
    ];
    await expect
      .poll(() => frames)
      .toEqual(expect.arrayContaining(wanted.map((each) => expect.objectContaining(each))));
  },
);

test('a durable subscription is another one with another selector, since Artemis keeps the first', () => {
  const nameOf = (options, host = 'a') =>
    durableNameOf('b', readBusConfiguration(busXml(`tcp://${host}`, [`topic/t?consumer.${options}`]), '').consumers[0]);
  expect(nameOf('selector=n>1')).not.toBe(nameOf('selector=n>2'));
  expect(nameOf('prefetchSize=1')).toBe(nameOf('prefetchSize=2', 'moved'));
});

test('a failing handler is retried, a stopped one leaves messages upstream, and urgent topics go first', async () => {
  const upstream = await testBroker();
  const url = `<url>tcp://127.0.0.1:${upstream.broker.ports.stomp}</url><connectTimeout>600000</connectTimeout>`;
  const tries = [];
  const handle = (event) => {
    if (tries.push(event.field('n')) < 3) throw new Error('Not yet');
  };
  const flaky = handlerOf('flaky', handle, { startsStopped: true });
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
  const greet = (socket) => socket.on('error', () => {}).end('\0\0\u0001R\u0001ActiveMQ\0\0\0\u000c');
  const { peers } = await busBroker(busXml(`tcp://127.0.0.1:${await listening(createServer(greet))}`, [], ['a']), []);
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
        destination: { kind: 'queue', name: 'sms_in' },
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
  for (const [consumer, producer, words] of [
    ['a?consumer.exclusiv=true', 'b', 'Did you mean consumer.exclusive'],
    ['a?consumer.prefetchSize=0', 'b', 'a whole number from 1'],
    ['topic/Consumer.A.VirtualTopic.B', 'b', 'reads from a queue'],
    ['a', 'b?consumer.exclusive=true', 'are for consumers'],
  ])
    expect(() => read(busXml('tcp://localhost', [consumer], [producer]))).toThrow(words);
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
