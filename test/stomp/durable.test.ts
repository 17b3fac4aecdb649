import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { serve } from '../cli/tocsin.ts';
import { findProgram, needs } from '../support/needs.ts';
import { bodies, login, stompBroker } from './client.ts';

const NAMED = { 'activemq.subscriptionName': 'audit' };
const APP = { 'client-id': 'app' };

async function visit(port, connect, subscribe = {}, destination = '/topic/t') {
  const client = await login(port, connect);
  await client.subscribe(destination, { ...NAMED, ...subscribe });
  return client;
}

test('what had its receipt is there after kill -9, and what was acknowledged is not', async () => {
  const first = await serve();
  const wanted = { ack: 'client-individual', selector: 'value > 0' };
  const client = await visit(first.ready.ports.stomp, APP, wanted);
  await client.subscribe('/queue/q', { id: 'q', ack: 'client-individual' });
  for (const destination of ['/topic/t', '/queue/q']) {
    for (const body of '12') await client.send(destination, body, { persistent: true });
    await client.call('ACK', { id: (await client.take(2))[0].headers.ack });
  }
  first.child.kill('SIGKILL');
  await first.ended;

  const port = (await serve(first.data)).ready.ports.stomp;
  const sender = await login(port);
  for (const body of '03') await sender.send('/topic/t', body, { persistent: true });
  expect(bodies(await (await visit(port, APP, wanted)).take(2))).toEqual(['2', '3']);
  await sender.subscribe('/queue/q');
  expect(bodies(await sender.take(1))).toEqual(['2']);
});

test('UNSUBSCRIBE leaves it collecting, unless it names the subscription', async () => {
  const first = await stompBroker();
  const client = await visit(first.port, APP);
  await client.call('UNSUBSCRIBE', { id: 's' });
  await client.send('/topic/t', 'kept');
  await client.subscribe('/topic/t', NAMED);
  expect(bodies(await client.rest())).toEqual(['kept']);
  await client.call('UNSUBSCRIBE', { id: 's', ...NAMED });
  await expect(client.call('UNSUBSCRIBE', NAMED)).rejects.toThrow(/has no durable subscription/);
  await first.broker.stop();
  expect(await (await stompBroker({}, { dataDir: first.dataDir })).queues()).toEqual([]);
});

test('another selector starts it afresh, and a refused change leaves it as it was', async () => {
  const { port, login, queue } = await stompBroker();
  await (await visit(port, APP)).call('DISCONNECT');
  await (await login()).send('/topic/t', '1');
  await expect(visit(port, APP, {}, '/topic/>.t')).rejects.toThrow(/before its last level/);
  expect(await queue('anonymous/app/audit')).toMatchObject({ kind: 'stomp-durable', size: 1 });
  expect(await (await visit(port, APP, { selector: 'value > 0' })).rest()).toEqual([]);
});

test('it needs a client-id, has one client at a time, and is bounded in number', async () => {
  const { port } = await stompBroker({ maxDurables: 1 });
  await expect(visit(port, {})).rejects.toThrow(/Give CONNECT a client-id/);
  await visit(port, APP);
  await expect(visit(port, APP)).rejects.toThrow(/is in use/);
  await expect(visit(port, { 'client-id': 'other' })).rejects.toThrow(/which is the limit/);
});

test("it is its user's alone, and only while that user may read the topic", async () => {
  const { port, api, publish } = await stompBroker();
  for (const name of ['owner', 'other']) await api.call('accounts.put', { name, password: 'long secret' });
  const as = (name) => ({ ...APP, login: name, passcode: 'long secret' });
  await (await visit(port, as('owner'))).call('DISCONNECT');
  await publish('t', 1);
  expect(await (await visit(port, as('other'))).rest()).toEqual([]);
  await api.call('accounts.put', { name: 'owner', subscribe: ['u'] });
  await expect(visit(port, as('owner'))).rejects.toThrow(/may not read/);
  await api.call('accounts.put', { name: 'owner', subscribe: ['t'] });
  expect(bodies(await (await visit(port, as('owner'))).take(1))).toEqual(['1']);
});

test('it comes back when the service is stopped and started', async () => {
  const { port, api, broker, publish } = await stompBroker();
  const client = await visit(port, APP, { ack: 'client' });
  await publish('t', 1);
  await client.take(1);
  await api.call('services.stop', { id: 'protocol.stomp' });
  await client.closed;
  await api.call('services.start', { id: 'protocol.stomp' });
  expect(bodies(await (await visit(broker.ports.stomp, APP)).take(1))).toEqual(['1']);
});

test('while the disk refuses writes, a persistent SEND gets an ERROR and never a receipt', async (context) => {
  const prlimit = findProgram('prlimit');
  needs(context, prlimit, 'prlimit');
  const { ready } = await serve();
  const port = ready.ports.stomp;
  const limitFiles = (bytes) => execFileSync(prlimit, ['--pid', `${ready.pid}`, `--fsize=${bytes}:unlimited`]);
  const send = async (destination, persistent) => (await login(port)).send(destination, 'x', { persistent });
  await (await visit(port, APP)).call('DISCONNECT');
  limitFiles(0);
  // The first is under way when the disk fails, and the others are refused at once.
  for (const destination of ['/queue/q', '/queue/q', '/topic/t'])
    await expect(send(destination, true)).rejects.toThrow(/disk refuses writes/);
  await send('/topic/passing', false);
  limitFiles('unlimited');
  await expect.poll(() => send('/queue/q', true)).toBeUndefined();
});

test('it goes with its account, so that a new one of that name inherits nothing', async () => {
  const { port, api, queues } = await stompBroker();
  const password = 'a long password';
  const as = (name) => ({ ...APP, login: name, passcode: password });
  for (const name of ['gone', 'kept']) await api.call('accounts.put', { name, password });
  const gone = await visit(port, as('gone'), { ack: 'client' });
  await (await visit(port, as('kept'), { ack: 'client' })).send('/topic/t', 'private', { persistent: true });
  await api.call('accounts.delete', { name: 'gone' });
  await gone.error();
  expect(await queues()).toMatchObject([{ name: 'kept/app/audit', size: 1 }]);
  await api.call('accounts.put', { name: 'gone', password });
  expect(await (await visit(port, as('gone'))).rest()).toEqual([]);
});
