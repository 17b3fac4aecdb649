import fc from 'fast-check';
import { expect, test } from 'vitest';
import { PAGE } from '../../broker/kernel/notify/backlog.ts';
import { START } from '../support/broker.ts';
import { bytes, probedBroker, textOf } from '../support/probe.ts';

const send = (session, text, more = {}) => session.enqueue({ topic: 'queue/q', body: bytes(text), ...more });
const queueOf = async (api, name = 'q') => (await api.call('queues.list', {})).find((queue) => queue.name === name);

/** A consumer with room for `prefetch` deliveries that it has not settled. */
function consumer(session, { name = 'q', prefetch = Infinity, wants } = {}) {
  const held = [];
  const seen = [];
  const consumption = session.consume(name, {
    wants,
    isReady: () => held.length < prefetch,
    deliver: (each) => (held.push(each), seen.push(textOf(each.event))),
  });
  consumption.wake();
  const settle = (how) => (held.shift()[how](), consumption.wake());
  return { held, seen, consumption, ack: () => settle('acknowledge'), nack: () => settle('release') };
}

test('consumers take turns, up to their prefetch, and what one leaves goes to another', async () => {
  const { session, api } = await probedBroker();
  const [a, b] = [consumer(session, { prefetch: 2 }), consumer(session, { prefetch: 2 })];
  for (const text of '12345') await send(session, text);
  expect([a.seen, b.seen]).toEqual([
    ['1', '3'],
    ['2', '4'],
  ]);
  a.consumption.dispose();
  for (let i = 0; i < 5; i++) b.ack();
  expect(b.seen).toEqual(['2', '4', '1', '3', '5']);
  expect(await queueOf(api)).toMatchObject({ size: 0, acknowledged: 5, redelivered: 2 });
});

test('priority orders what waits, and what has expired is never delivered', async () => {
  const { session, clock, api } = await probedBroker();
  await send(session, 'low', { priority: 1 });
  await send(session, 'stale', { priority: 9, expires: START + 1 });
  await send(session, 'in memory', { qos: 0 });
  await send(session, 'high', { priority: 8 });
  clock.advance(1);
  expect((await api.call('queues.browse', { name: 'q' })).events.map(({ body }) => body)).toEqual([
    'high',
    'in memory',
    'low',
  ]);
  const { seen } = consumer(session);
  await expect.poll(() => seen).toEqual(['high', 'in memory', 'low']);
  expect(await queueOf(api)).toMatchObject({ expired: 1 });
});

test('what expires on disk is swept with no consumer there', async () => {
  const { session, clock, api } = await probedBroker();
  await send(session, 'stale', { expires: START + 1 });
  await send(session, 'fresh');
  clock.advance(10_000);
  await expect.poll(() => queueOf(api)).toMatchObject({ size: 1, bytes: 5, expired: 1 });
});

test('an event that is refused again and again becomes a dead letter', async () => {
  const { session } = await probedBroker({ limits: { maxDeliveries: 3 } });
  const [picky, dead] = [consumer(session), consumer(session, { name: 'DLQ/q' })];
  await send(session, 'poison');
  for (let i = 0; i < 3; i++) picky.nack();
  await expect
    .poll(() => dead.held[0]?.event.headers)
    .toEqual({ 'dead-letter-from': 'q', 'dead-letter-reason': expect.stringContaining('3 times') });
  expect(picky.seen).toHaveLength(3);
});

test('a selector passes over what it does not want, which goes on waiting', async () => {
  const { session } = await probedBroker();
  const odd = consumer(session, { wants: (event) => event.data % 2 === 1 });
  for (const text of '1234') await send(session, text);
  expect([odd.seen, consumer(session).seen]).toEqual([
    ['1', '3'],
    ['2', '4'],
  ]);
});

test('a full queue refuses, and takes more once it is purged', async () => {
  const { session, api } = await probedBroker({ limits: { maxQueueEvents: 2 } });
  for (const text of '12') await send(session, text);
  expect(() => send(session, '3')).toThrow('is full, with 2 events');
  expect(await api.call('queues.purge', { name: 'q' })).toEqual({ purged: 2 });
  await send(session, '4');
  const { seen } = consumer(session);
  await expect.poll(() => seen).toEqual(['4']);
});

test('headers count towards the bound in bytes, on disk as in memory', async () => {
  const { session, api } = await probedBroker({ limits: { maxQueueBytes: 1500 } });
  const headers = { note: 'x'.repeat(1000) };
  await send(session, '', { headers });
  expect(() => send(session, '', { headers })).toThrow('is full');
  const { held, ack } = consumer(session);
  await expect.poll(() => held).toHaveLength(1);
  ack();
  expect(await queueOf(api)).toMatchObject({ size: 0, bytes: 0 });
});

test('more than memory holds survives a restart, and drains in order', async () => {
  const first = await probedBroker();
  const texts = Array.from({ length: 3 * PAGE.maxCount }, (_, n) => `${n}`);
  const slow = consumer(first.session, { prefetch: 10 });
  await Promise.all(texts.map((text) => send(first.session, text)));
  for (let i = 0; i < 5; i++) slow.ack();
  await first.broker.stop();

  const { session, api } = await probedBroker({ dataDir: first.dataDir });
  expect(await queueOf(api)).toMatchObject({ size: texts.length - 5 });
  const { seen } = consumer(session);
  await expect.poll(() => seen.length).toBe(texts.length - 5);
  expect(seen).toEqual(texts.slice(5));
});

test('whatever is done to it, each event is acknowledged once, and first deliveries are in order', async () => {
  const { session, api } = await probedBroker();
  const step = fc.oneof(
    fc.record({ send: fc.constantFrom(1, 3, 900), qos: fc.constantFrom(0, 1) }),
    fc.constantFrom('ack', 'ack', 'leave', 'join', 'turn'),
  );
  let round = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 14, size: 'max' }), async (steps) => {
      const name = `q${round++}`;
      const [consumers, acknowledged] = [[], []];
      const ackAll = (each) => {
        for (; each.held.length; each.ack()) acknowledged.push(Number(textOf(each.held[0].event)));
      };
      let sent = 0;
      for (const step of steps) {
        if (step.send)
          for (let i = 0; i < step.send; i++)
            void send(session, `${sent++}`, { topic: `queue/${name}`, qos: step.qos });
        else if (step === 'join' && !consumers.length) consumers.push(consumer(session, { name, prefetch: 50 }));
        else if (step === 'leave') consumers.pop()?.consumption.dispose();
        else if (step === 'ack') consumers.forEach(ackAll);
        else await api.call('queues.list', {}).then(() => new Promise(setImmediate));
      }
      const last = consumers[0] ?? consumer(session, { name, prefetch: 500 });
      await expect.poll(() => (ackAll(last), acknowledged.length), { interval: 1 }).toBe(sent);
      expect(acknowledged).toEqual(Array.from({ length: sent }, (_, n) => n));
      expect(await queueOf(api, name)).toMatchObject({ size: 0, bytes: 0 });
    }),
    { numRuns: 40 },
  );
});
