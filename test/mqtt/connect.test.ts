import { expect, test } from 'vitest';
import { mqttBroker, openWire, persistent } from './clients.ts';

const will = { topic: 'gone', payload: 'bye' };

test('CONNACK gives an id to a client with none, and states the limits', async () => {
  const { wire } = await mqttBroker({ maxKeepAlive: 60, maxSessionExpiry: 100 });
  const { connack } = await wire({ clientId: '', keepalive: 120, properties: { sessionExpiryInterval: 500 } });
  expect(connack.properties).toEqual({
    assignedClientIdentifier: expect.stringMatching(/^auto-/),
    serverKeepAlive: 60,
    sessionExpiryInterval: 100,
    receiveMaximum: 10_000,
    topicAliasMaximum: 100,
    maximumPacketSize: 2 ** 20 + 2 ** 16,
  });
});

test('a client may send everything and hang up without waiting for CONNACK', async () => {
  const { api, port, wire } = await mqttBroker();
  const login = { username: 'oven', password: 'a long password' };
  await api.call('accounts.put', { name: 'oven', password: login.password });
  const [reader, hasty] = [await wire(login), await openWire(port)];
  await reader.subscribe('#');
  hasty.send(
    { cmd: 'connect', clientId: 'hasty', will, ...login },
    { cmd: 'publish', topic: 't', payload: 'hi' },
    { cmd: 'disconnect' },
  );
  hasty.socket.end();
  expect(await reader.next()).toMatchObject({ text: 'hi' });
  expect(await reader.rest()).toEqual([]);
});

test('a client that is silent for one and a half keep-alives is closed, and its will published', async () => {
  const { wire, clock } = await mqttBroker();
  const [reader, silent] = [await wire(), await wire({ keepalive: 10, will })];
  await reader.subscribe('gone');
  clock.advance(14_000);
  await silent.rest();
  clock.advance(14_999);
  expect(await reader.texts()).toEqual([]);
  clock.advance(1);
  expect(await silent.next()).toMatchObject({ cmd: 'disconnect', reasonCode: 0x8d });
  expect(await reader.texts()).toEqual(['bye']);
});

test.each([
  [0, []],
  [4, ['bye']],
])('after a DISCONNECT with the reason %i, the will gives %j', async (reasonCode, texts) => {
  const { wire } = await mqttBroker();
  const [reader, leaver] = [await wire(), await wire({ will })];
  await reader.subscribe('gone');
  await leaver.ask({ cmd: 'disconnect', reasonCode });
  expect(await reader.texts()).toEqual(texts);
});

test('a delayed will is dropped if its client returns, and goes out when its session ends at the latest', async () => {
  const { wire, clock, api } = await mqttBroker();
  const reader = await wire();
  await reader.subscribe('gone');
  const visit = async (sessionExpiryInterval) => {
    const properties = { willDelayInterval: 10, contentType: 'text/plain' };
    await (await wire({ ...persistent('oven', { sessionExpiryInterval }), will: { ...will, properties } })).hangUp();
    await expect.poll(() => api.call('clients.list', {})).toHaveLength(1);
  };
  for (const expiry of [60, 60]) {
    await visit(expiry);
    clock.advance(9000);
    expect(await reader.rest()).toEqual([]);
  }
  clock.advance(1000);
  expect(await reader.rest()).toMatchObject([{ text: 'bye', properties: { contentType: 'text/plain' } }]);
  await visit(2);
  clock.advance(2000);
  expect(await reader.texts()).toEqual(['bye']);
});

test('a second connection takes a session over', async () => {
  const { wire, publish } = await mqttBroker();
  const first = await wire(persistent('oven'));
  await first.subscribe('t');
  const second = await wire(persistent('oven'));
  expect(await first.next()).toMatchObject({ cmd: 'disconnect', reasonCode: 0x8e });
  await publish('t', 1);
  expect([second.connack.sessionPresent, await second.texts()]).toEqual([true, ['1']]);
  const third = await wire({ clientId: 'oven', clean: true });
  await publish('t', 2);
  expect([third.connack.sessionPresent, await third.texts()]).toEqual([false, []]);
});

test('an operator can disconnect a client, and a stop tells the rest', async () => {
  const { wire, api, broker, clock } = await mqttBroker();
  const [one, two] = [await wire({ keepalive: 10 }), await wire({ keepalive: 10, will, ...persistent('two') })];
  await api.call('clients.disconnect', {
    id: (await api.call('clients.list', {})).find(({ source }) => source !== 'mqtt:two').id,
  });
  expect(await one.next()).toMatchObject({ reasonCode: 0x98 });
  await broker.stop();
  expect(await two.next()).toMatchObject({ reasonCode: 0x8b });
  await expect.poll(() => clock.pending).toBe(0);
});

test('persistent sessions past the limit are refused', async () => {
  const { wire } = await mqttBroker({ maxSessions: 1 });
  const codes = [];
  for (const connect of [persistent('a'), persistent('b'), persistent('a'), {}])
    codes.push((await wire(connect)).connack.reasonCode);
  expect(codes).toEqual([0, 0x97, 0, 0]);
});
