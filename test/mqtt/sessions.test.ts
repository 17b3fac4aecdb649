import { expect, test, vi } from 'vitest';
import { ManualClock, UnavailableError } from '../../sdk/internal.ts';
import { SqliteStore } from '../../broker/kernel/store/sqlite-store.ts';
import { mqttBroker, persistent } from './clients.ts';

async function restart({ broker, dataDir, clock }, downtime = 0) {
  await broker.stop();
  return mqttBroker({}, { dataDir, clock: new ManualClock(clock.now() + downtime) });
}

test.each([4, 5])('filters and waiting events outlast a restart, at protocol level %i', async (protocolVersion) => {
  const before = await mqttBroker();
  const connect = { ...persistent('reader'), protocolVersion };
  const first = await before.client(connect);
  await first.subscribeAsync('t', { qos: 2 });
  await first.endAsync();
  const writer = await before.client();
  // More than a queue reads from the disk at once.
  const texts = Array.from({ length: 2500 }, (_, i) => `${i}`);
  await writer.publishAsync('t', 'not kept', { qos: 0 });
  await Promise.all(texts.map((text) => writer.publishAsync('t', text, { qos: 1 })));
  const after = await restart(before);
  await after.publish('t', 1);
  const second = await after.client(connect);
  expect(second.connack.sessionPresent).toBe(true);
  await second.gets(...texts, '1');
  await expect.poll(after.metrics).toMatch(/queue_events\{.*reader.*\} 0/);
});

test.each(['reconnection', 'restart'])('unfinished exchanges go on under their own ids after a %s', async (what) => {
  let started = await mqttBroker();
  const [first, writer] = [await started.wire(persistent('reader')), await started.client()];
  await first.subscribe('t', { qos: 2 });
  for (const [text, qos] of [
    ['done', 1],
    ['unanswered', 1],
    ['released', 2],
    ['unreceived', 2],
  ] as const)
    await writer.publishAsync('t', text, { qos });
  const sent = [await first.next(), await first.next(), await first.next(), await first.next()];
  const [done, unanswered, released, unreceived] = sent.map(({ messageId }) => messageId);
  first.send({ cmd: 'puback', messageId: done });
  expect(await first.ask({ cmd: 'pubrec', messageId: released })).toMatchObject({ cmd: 'pubrel' });
  const own = { cmd: 'publish', topic: 'own', payload: 'once', qos: 2, messageId: 9 };
  expect(await first.ask(own)).toMatchObject({ cmd: 'pubrec' });

  if (what === 'restart') started = await restart(started);
  const second = await started.wire(persistent('reader'));
  const again = [await second.next(), await second.next(), await second.next()];
  expect(again.filter(({ cmd }) => cmd === 'pubrel')).toMatchObject([{ messageId: released }]);
  expect(again.filter(({ cmd }) => cmd === 'publish')).toMatchObject([
    { text: 'unanswered', messageId: unanswered, dup: true },
    { text: 'unreceived', messageId: unreceived, dup: true },
  ]);
  const watcher = await started.wire();
  await watcher.subscribe('own');
  expect(await second.ask({ ...own, dup: true })).toMatchObject({ cmd: 'pubrec', reasonCode: 0 });
  expect(await second.ask({ cmd: 'pubrel', messageId: 9 })).toMatchObject({ cmd: 'pubcomp', reasonCode: 0 });
  expect(await watcher.rest()).toEqual([]);
});

test.each(['reconnection', 'restart'])(
  'an event that expired under way is released, not sent, after a %s',
  async (what) => {
    let started = await mqttBroker();
    const first = await started.wire(persistent('reader'));
    await first.subscribe('t', { qos: 2 });
    (await started.wire()).publish('t', 'stale', { qos: 2, messageId: 1, properties: { messageExpiryInterval: 5 } });
    const { messageId } = await first.next();
    if (what === 'restart') started = await restart(started, 5000);
    else started.clock.advance(5000);
    expect(await (await started.wire(persistent('reader'))).next()).toMatchObject({ cmd: 'pubrel', messageId });
  },
);

test('a session expires while the broker is down, and leaves nothing behind', async () => {
  const before = await mqttBroker();
  for (const [id, sessionExpiryInterval] of [
    ['brief', 10],
    ['long', 100],
  ] as const) {
    const client = await before.wire(persistent(id));
    await client.subscribe('t', { qos: 1 });
    await client.ask({ cmd: 'disconnect', reasonCode: 0, properties: { sessionExpiryInterval } });
  }
  await before.publish('t');
  const after = await restart(before, 10_000);
  after.clock.advance(1000);
  expect(await after.api.call('queues.list', {})).toMatchObject([{ name: 'long' }]);
  expect((await after.wire(persistent('long'))).connack.sessionPresent).toBe(true);
  expect((await after.wire(persistent('brief'))).connack.sessionPresent).toBe(false);
  const last = await restart(after);
  await last.publish('t');
  expect(await last.api.call('queues.list', {})).toContainEqual(expect.objectContaining({ name: 'brief', size: 0 }));
});

test('the will of a client that was connected at a stop is published after the next start', async () => {
  const before = await mqttBroker();
  await before.wire({ will: { topic: 'status', payload: 'offline' } });
  const after = await restart(before);
  const reader = await after.wire();
  await reader.subscribe('status');
  after.clock.advance(1000);
  expect(await reader.texts()).toEqual(['offline']);
});

/** Stands between the broker and the disk's answers, until the test settles them. */
function holdDisk() {
  let settle;
  const saved = new Promise<void>((resolve, reject) => (settle = { resolve, reject }));
  const spy = vi.spyOn(SqliteStore.prototype, 'saved').mockReturnValue(saved);
  return (error?: Error) => (spy.mockRestore(), error ? settle.reject(error) : settle.resolve());
}

test('acknowledgements wait for the disk, and stay in order', async () => {
  const { wire } = await mqttBroker();
  const [reader, writer] = [await wire(persistent('reader')), await wire()];
  await reader.subscribe('durable', { qos: 1 });
  const settle = holdDisk();
  for (const [i, topic] of ['other', 'durable', 'other'].entries())
    writer.publish(topic, '', { qos: 1, messageId: i + 1 });
  expect(await writer.rest()).toMatchObject([{ messageId: 1 }]);
  settle();
  expect(await writer.rest()).toMatchObject([{ messageId: 2 }, { messageId: 3 }]);
});

test('what the disk refuses is never acknowledged', async () => {
  const { wire } = await mqttBroker();
  const [reader, writer, old] = [await wire(persistent('reader')), await wire(), await wire({ protocolVersion: 4 })];
  await reader.subscribe('t', { qos: 1 });
  const [late, settle] = [await wire(persistent('late')), holdDisk()];
  const subscribed = late.subscribe('u', { qos: 1 });
  for (const client of [writer, old]) {
    client.publish('t', '', { qos: 1, messageId: 1 });
    await client.rest();
  }
  settle(new UnavailableError('The disk is full.'));
  expect(await writer.next()).toMatchObject({
    cmd: 'puback',
    reasonCode: 0x80,
    properties: { reasonString: 'The disk is full.' },
  });
  expect(await old.next()).toBeUndefined();
  expect((await subscribed).granted).toEqual([0x80]);
});

test('a full session keeps its oldest events, and counts the rest', async () => {
  const { wire, publish, metrics, api } = await mqttBroker({ maxSessionEvents: 2 });
  const first = await wire(persistent('reader'));
  await first.subscribe('t', { qos: 1 });
  await first.hangUp();
  for (const value of [1, 2, 3]) await publish('t', value);
  const second = await wire(persistent('reader'));
  expect([await second.next(), await second.next()]).toMatchObject([{ text: '1' }, { text: '2' }]);
  expect(await metrics()).toMatch(/queue_dropped_total\{.*reader.*\} 1/);
  expect(await api.call('clients.list', {})).toMatchObject([{ dropped: 1 }]);
});
