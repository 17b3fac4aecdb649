import { cpSync } from 'node:fs';
import { CompressionCodecs, CompressionTypes } from 'kafkajs';
import RequestQueue from 'kafkajs/src/network/requestQueue/index.js';
import { compress } from 'snappyjs';
import { expect, test } from 'vitest';
import '../../meta-services/links/kafka/library.ts';
import { countCovered } from '../../meta-services/links/kafka/positions.ts';
import { certificate } from '../support/certificate.ts';
import { temporaryFolder } from '../support/folder.ts';
import { API, front, mockKafka } from './kafka-rig.ts';
import { inputBroker } from './rig.ts';

const ID = 'link.kafka';

const linkedTo = (clusters) => ({ required: [ID], settings: { [ID]: { clusters } } });

/** Waits for the links to be so. The clock moves while one is down that should be up, to end its wait. */
async function reaches({ api, clock }, ...wanted) {
  async function look() {
    const links = await api.call('links.list', {});
    if (links.some(({ state }, at) => state === 'down' && wanted[at].state === 'up')) clock.advance(30_000);
    return links;
  }
  await expect.poll(look).toMatchObject(wanted);
}
const UP = { state: 'up' };
const numbers = (...all) => all.map((n) => JSON.stringify({ n }));
const numbersIn = (events) => events.map(({ data }) => data.n);

test('a group reads each record once, and commits only what is in the log, through a crash and an outage', async (context) => {
  const kafka = await mockKafka(context);
  const way = await front(kafka);
  await kafka.produce('orders', numbers(0));
  for (const [n, codec] of ['gzip', 'snappy', 'lz4', 'zstd'].entries())
    await kafka.produce('past', [JSON.stringify({ n, pad: 'x'.repeat(70_000) })], '-X', `compression.codec=${codec}`);
  await kafka.produce('past', ['x'.repeat(100_001), ...numbers(4)]);
  // The mock takes three seconds to form a group, and this less one for each later change to it.
  const cluster = { servers: [way.server], in: ['orders', 'quiet'], sessionTimeout: '3600ms' };
  const past = { servers: [`127.0.0.1:${kafka.port}`], in: ['past'], group: 'past', from: 'earliest' };
  const first = await inputBroker({ ...linkedTo([cluster, past]), limits: { maxEventBytes: 100_000 } });
  await reaches(first, UP, UP);
  await first.arrived('kafka/past', 4, 'n < 4');
  await first.arrived('kafka/past', 1, 'n = 4');
  expect(await first.reasons()).toEqual([expect.stringMatching(/100,?000/)]);

  await first.followManual('kafka/');
  await kafka.produce(
    'orders',
    ['{"n": 1, "total": 1250}'],
    '-k',
    'press-4',
    '-H',
    'shift=2',
    '-H',
    'content-type=application/json',
  );
  expect(await first.arrived('kafka/orders', 1, "kafkaKey = 'press-4' AND shift > 1")).toMatchObject([
    {
      source: `kafka:${way.server}`,
      contentType: 'application/json',
      headers: { kafkaPartition: 0, kafkaOffset: '1' },
    },
  ]);

  await first.alarmed('An order of 1250');

  // The disk as it is when a commit leaves, which Kafka never gets: a crash at the worst moment.
  const dataDir = temporaryFolder();
  const crashed = new Promise((resolve) => {
    way.onRequest = (kind, request) => {
      if (kind !== API.commit || !request.includes(Buffer.from([0, 0, 0, 0, 0, 0, 0, 4]))) return true;
      cpSync(first.dataDir, dataDir, { recursive: true });
      way.stop();
      resolve();
      return false;
    };
  });
  await kafka.produce('orders', numbers(2, 3));
  await crashed;
  await first.broker.stop();
  way.onRequest = () => true;
  await kafka.produce('orders', numbers(4));
  // The group has no offset in this topic yet, and still misses nothing.
  await kafka.produce('quiet', numbers(5));
  const second = await inputBroker({
    ...linkedTo([cluster]),
    dataDir,
    clock: first.clock,
  });
  expect(numbersIn(await second.events('kafka/orders'))).toEqual([1, 2, 3]);
  await reaches(second, { state: 'down', error: expect.stringMatching(/ECONNREFUSED/) });
  await way.start();
  await reaches(second, UP);
  await second.arrived('kafka/quiet', 1);
  await second.arrived('kafka/orders', 1, 'n = 4');
  expect(numbersIn(await second.events('kafka/orders'))).toEqual([1, 2, 3, 4]);
  // One, if the two were fetched apart and the first was committed.
  expect([1, 2]).toContain((await second.counters(ID)).repeats);

  way.stop();
  await reaches(second, { state: 'down' });
  await kafka.produce('orders', numbers(5));
  await way.start();
  await reaches(second, UP);
  expect(numbersIn(await second.arrived('kafka/orders', 5))).toEqual([1, 2, 3, 4, 5]);
});

test('events wait for Kafka through a restart of either side, and one that it refuses is set aside', async (context) => {
  const kafka = await mockKafka(context);
  const way = await front(kafka, { maxBytes: 5000 });
  const out = [
    { topic: 'plant/#', to: 'plant', key: 'machine.name' },
    { topic: '+/temp', to: 'plant' },
    { topic: 'plant/temp', to: 'temp' },
  ];
  let running = await inputBroker(linkedTo([{ servers: [way.server], out }]));
  const publish = (n, more?) => running.publish('plant/temp', { n, machine: { name: 'press-4' }, ...more });
  await publish(1);
  await reaches(running, { sent: 1 });
  way.stop();
  await publish(2);
  await running.publish('plant/photo', { pad: 'x'.repeat(5000) });
  await publish(3);
  running = await running.restart(way.start);
  await reaches(running, {
    ...UP,
    waiting: 0,
    dropped: 1,
    lastDrop: expect.stringMatching(/plant refuses it: .* larger/),
  });

  const [plant, temp] = await Promise.all([kafka.consume('plant'), kafka.consume('temp')]);
  expect(plant.map(({ key, payload }) => [key, JSON.parse(payload).n])).toEqual([1, 2, 3].map((n) => ['press-4', n]));
  expect(temp.map(({ key }) => key)).toEqual(['plant/temp', 'plant/temp', 'plant/temp']);
  // What has been to Kafka, and has come back by any way, does not go again.
  const { headers } = temp[0];
  expect(headers.slice(0, 4)).toEqual(['content-type', 'application/json', 'tocsin-topic', 'plant/temp']);
  await running.api.call('events.publish', {
    topic: 'plant/temp',
    body: '',
    headers: { [headers.at(-2)]: headers.at(-1) },
  });
  expect(await running.counters(ID)).toMatchObject({ looped: 1 });
});

test('TLS and each mechanism of SASL. A password goes only to a server that is trusted', async (context) => {
  const [kafka, tls] = await Promise.all([mockKafka(context), certificate(context)]);
  const login = { username: 'tocsin', password: 'open sesame' };
  const [safe, plain] = [await front(kafka, { tls, login }), await front(kafka, { login })];
  const usual = { servers: [safe.server], ca: tls.cert, ...login, out: [{ topic: 'a', to: 'a' }] };
  const refused = (cause) => ({ state: 'down', error: expect.stringMatching(cause) });
  const cases = [
    ...['plain', 'scram-sha-256', 'scram-sha-512'].map((mechanism) => [{ mechanism }, { sent: 1 }]),
    [{ servers: [plain.server], ca: undefined, tls: false }, { sent: 1 }],
    [{ password: 'wrong' }, refused(/Invalid username or password/)],
    [{ ca: undefined }, refused(/self-signed certificate/)],
    [{ username: undefined, password: undefined }, refused(/wants TLS or a login/)],
  ];
  const running = await inputBroker(linkedTo(cases.map(([own], at) => ({ ...usual, ...own, name: `k${at}` }))));
  await running.publish('a');
  await reaches(running, ...cases.map(([, outcome]) => outcome));
  expect(await kafka.consume('a')).toHaveLength(4);
  expect(JSON.stringify(await running.api.call('settings.get', { id: ID }))).not.toContain('sesame');
});

test("Java's blocks of Snappy are read, an idle connection sets no timer, and a topic made anew is not passed over", () => {
  const block = (text) => ((bytes) => [Buffer.from([0, 0, 0, bytes.length]), bytes])(compress(Buffer.from(text)));
  const framed = Buffer.concat([
    Buffer.from('82534e41505059000000000100000001', 'hex'),
    ...block('ab'),
    ...block('cd'),
  ]);
  expect(CompressionCodecs[CompressionTypes.Snappy]().decompress(framed).toString()).toBe('abcd');

  const queue = new RequestQueue({ logger: console });
  queue.checkPendingRequests();
  expect(queue.throttleCheckTimeoutId).toBeNull();

  const covered = (timestamp, end) => countCovered({ offset: '9', time: 50 }, { offset: '0', timestamp }, end);
  expect([covered('50', '10'), covered('51', '10'), covered('50', '9')]).toEqual([10, 0, 0]);
});
