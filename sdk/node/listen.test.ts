import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { ManualClock } from '../clock.ts';
import { addressToBind, explainBindError, listen } from './listen.ts';

const endpoint = { name: 'mqtt', host: '127.0.0.1', port: 0, maxConnections: 10 };

async function start(changes = {}) {
  const owned = [];
  const stop = () => owned.splice(0).forEach((resource) => resource.dispose());
  onTestFinished(stop);
  const dropped = { value: 0, add: () => dropped.value++ };
  const clock = new ManualClock();
  const context = { broker: { hasAccounts: false }, clock, counter: () => dropped, own: (it) => owned.push(it) };
  const server = createServer();
  const listener = await listen(context, server, { ...endpoint, ...changes });
  const dial = () => connect(listener.port, '127.0.0.1').resume();
  const accept = async () => ({ client: dial(), served: (await once(server, 'connection'))[0] });
  return { listener, stop, dial, accept, clock, dropped };
}

test('a port in use is named, with the flag that picks another', async () => {
  const { port } = (await start()).listener;
  await expect(start({ port })).rejects.toThrow(new RegExp(`port ${port} .*in use.*--mqtt PORT`));
});

test.each([
  ['EACCES', /port 80 .*no permission.*--mqtt PORT/],
  ['EADDRNOTAVAIL', /no such address/],
])('%s is put into words', (code, words) => {
  expect(explainBindError({ code }, { ...endpoint, port: 80 }).message).toMatch(words);
});

test('only loopback is bound without accounts', async () => {
  const bind = (host, hasAccounts = false) => addressToBind({ ...endpoint, host }, hasAccounts);
  expect(['localhost', '127.0.0.2', '::1'].map((host) => bind(host))).toEqual(['127.0.0.1', '127.0.0.2', '::1']);
  for (const host of ['0.0.0.0', '::', '192.0.2.1']) expect(() => bind(host)).toThrow('no accounts');
  for (const host of ['', '127.0.0.1.example']) expect(() => bind(host, true)).toThrow('not an IP address');
  expect(bind('0.0.0.0', true)).toBe('0.0.0.0');
  await expect(start({ host: '0.0.0.0' })).rejects.toThrow('no accounts');
});

test('a stop closes every connection and frees the port; one that lingers goes a moment later', async () => {
  const { listener, stop, accept, clock } = await start();
  const [plain, lingering] = [await accept(), await accept()];
  listener.linger(lingering.served);
  stop();
  await once(plain.client, 'close');
  await start({ port: listener.port });
  expect(lingering.served.destroyed).toBe(false);
  clock.advance(2000);
  await once(lingering.client, 'close');
});

test('a connection past the limit is closed and counted', async () => {
  const { accept, dial, dropped } = await start({ maxConnections: 1 });
  await accept();
  await once(dial(), 'close');
  expect(dropped.value).toBe(1);
});
