import { cpSync } from 'node:fs';
import { Client } from '@stomp/stompjs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { SqliteStore } from '../../broker/kernel/store/sqlite-store.ts';
import { mqttBroker } from '../mqtt/clients.ts';
import { nativeBroker } from '../native/client.ts';
import { stompBroker } from '../stomp/client.ts';
import { temporaryFolder } from '../support/folder.ts';

const numbers = (count: number) => Array.from({ length: count }, (_, i) => String(i));

/** With a clean session's reader that acknowledges nothing until it is told to. */
async function stalled(options = {}) {
  const started = await mqttBroker({ maxBacklogEvents: 10 }, options);
  const [reader, writer] = [
    await started.client({ clientId: 'slow', properties: { receiveMaximum: 5 } }),
    await started.client(),
  ];
  let resume;
  const resumed = new Promise((resolve) => (resume = resolve));
  reader.handleMessage = (_packet, done) => void resumed.then(() => done());
  await reader.subscribeAsync('t', { qos: 2 });
  return {
    ...{ ...started, reader, resume },
    send: (bodies, qos = 1) => Promise.all(bodies.map((body) => writer.publishAsync('t', body, { qos }))),
    metric: async (name) => Number(new RegExp(`^tocsin_${name} (\\d+)`, 'm').exec(await started.metrics())[1]),
  };
}

function spyOnStore(method) {
  const spy = vi.spyOn(SqliteStore.prototype, method);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

test.for([1, 2])('a slow receiver at QoS %i reads on from disk, and no publisher waits for that', async (qos) => {
  const { reader, resume, send, metric } = await stalled();
  const saved = spyOnStore('saved');
  await send(numbers(2500), qos);
  expect(await metric('spill_bytes')).toBeGreaterThan(0);
  expect(saved).not.toHaveBeenCalled();
  resume();
  await reader.gets(...numbers(2500));
  expect([await metric('spill_bytes'), await metric('slow_client_drops_total')]).toEqual([0, 0]);
});

test('a receiver that is behind by less than its memory costs no write', async () => {
  const { reader, resume, send } = await stalled();
  const append = spyOnStore('append');
  await send(numbers(15));
  resume();
  await reader.gets(...numbers(15));
  expect(append.mock.calls.filter(([log]) => log.includes('slow'))).toEqual([]);
});

test('a flood at QoS 0 pushes out no event at QoS 1', async () => {
  const { reader, resume, send, metric } = await stalled();
  await send(numbers(10));
  await send(Array(100).fill('flood'), 0);
  await send(['10']);
  resume();
  await expect.poll(() => reader.texts().filter((text) => text !== 'flood')).toEqual(numbers(11));
  expect(await metric('slow_client_drops_total')).toBe(95);
});

test.for(['maxSpillBytes', 'maxTotalSpillBytes'])('at %s newer events are dropped, and counted', async (limit) => {
  const { reader, resume, send, api } = await stalled({ limits: { [limit]: 20 * 258 } });
  await send(numbers(100));
  expect(await api.call('queues.list', {})).toMatchObject([{ name: 'slow', size: 30, dropped: 65 }]);
  expect(await api.call('clients.list', {})).toMatchObject([{ dropped: 65 }, { dropped: 0 }]);
  resume();
  await reader.gets(...numbers(35));
  await send(['more']);
  await reader.gets(...numbers(35), 'more');
});

test('what was spilled goes with the session, and at the start after a crash', async () => {
  const append = spyOnStore('append');
  const { reader, send, metric, dataDir } = await stalled();
  await send(numbers(100));
  const store = append.mock.contexts.at(-1);
  expect([...(await store.sizes('spill/')).values()]).toMatchObject([{ count: 85 }]);
  const crashed = temporaryFolder();
  cpSync(dataDir, crashed, { recursive: true });
  reader.stream.destroy();
  await expect.poll(() => metric('spill_bytes')).toBe(0);
  expect((await store.sizes('spill/')).size).toBe(0);

  const sizes = spyOnStore('sizes');
  const again = await mqttBroker({}, { dataDir: crashed });
  expect((await sizes.mock.contexts[0].sizes('spill/')).size).toBe(0);
  expect(await again.api.call('queues.list', {})).toEqual([]);
});

test('a STOMP subscriber that is slow to acknowledge loses nothing', async () => {
  const { port, login } = await stompBroker({ maxBacklogEvents: 10 });
  const client = new Client({ webSocketFactory: () => new WebSocket(`ws://127.0.0.1:${port}`), reconnectDelay: 0 });
  onTestFinished(() => client.deactivate());
  await new Promise((onConnect) => Object.assign(client, { onConnect }).activate());
  const inbox = [];
  let isSlow = true;
  const receive = (message) => void (inbox.push(message), isSlow || message.ack());
  client.subscribe('/topic/t', receive, { ack: 'client', 'prefetch-count': '3', receipt: 'on' });
  await new Promise((resolve) => client.watchForReceipt('on', resolve));
  const sender = await login();
  for (const body of numbers(100)) await sender.send('/topic/t', body);
  isSlow = false;
  inbox.at(-1).ack();
  await expect.poll(() => inbox.map(({ body }) => body)).toEqual(numbers(100));
});

test("the native protocol's pull consumer loses nothing", async () => {
  const { signIn, publish } = await nativeBroker({ settings: { 'protocol.native': { maxBacklogMessages: 5 } } });
  const client = await signIn();
  await client.call('hold', { name: 'h', topic: 't' });
  for (const n of numbers(50)) await publish('t', n);
  const got = [];
  for (let events; (events = (await client.call('hold-take', { name: 'h', max: 5 })).events).length;)
    got.push(...events.map(({ data }) => data));
  expect(got).toEqual(numbers(50));
});
