import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { Load } from '../../bench/compare/load/load.js';
import { mqttLoads } from '../../bench/compare/load/mqtt.js';

/** Runs a short load through a relay that passes on each message `copiesOf(ordinal)` times. */
async function through(copiesOf) {
  let receiver;
  let ordinal = 0;
  const server = createServer((socket) => {
    socket.on('error', () => {});
    socket.once('data', () => {
      receiver ??= socket;
      // With a window of one, a chunk is a message.
      socket.on('data', (message) => receiver.write(Buffer.concat(Array(copiesOf(ordinal++)).fill(message))));
      socket.write('+');
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const load = await Load.open({ ...mqttLoads.qos0, port: server.address().port, copiesBytes: true, window: 1 });
  onTestFinished(() => (load.close(), void server.close()));
  return { load, relayed: () => ordinal };
}

test('the load generator counts what a faithful relay delivers', async () => {
  const { load, relayed } = await through(() => 1);
  const { delivered } = await load.phase(0.05);
  expect(delivered).toBeGreaterThan(0);
  expect(delivered).toBe(relayed());
});

test('it fails on a lost message', async () => {
  const { load } = await through((ordinal) => (ordinal === 0 ? 0 : 1));
  load.settings.patienceMs = 50;
  await expect(load.phase(0.05)).rejects.toThrow('Lost messages: 1.');
});

test('it fails on a repeated message', async () => {
  const { load } = await through((ordinal) => (ordinal === 0 ? 2 : 1));
  await expect(load.phase(0.05)).rejects.toThrow('Message 0 came twice.');
});
