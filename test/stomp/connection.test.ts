import { expect, test } from 'vitest';
import { bodies, dial, frameText, stompBroker } from './client.ts';

const send = (headers, body?) => frameText('SEND', { destination: '/topic/t', ...headers }, body);
const subscribe = (headers) => frameText('SUBSCRIBE', { id: 1, destination: '/topic/t', ...headers });
const manyHeaders = Object.fromEntries(Array.from({ length: 200 }, (_, i) => [`h${i}`, i]));

test('a malformed frame gets an ERROR that names the cause, and closes only its own connection', async () => {
  const { login } = await stompBroker();
  const bystander = await login();
  await bystander.subscribe('/topic/t');
  for (const [text, cause] of [
    [frameText('SEMD'), /"SEMD" is no STOMP command. Did you mean SEND/],
    ['SEND\nno colon\n\n\0', /"no colon" is no header/],
    ['SEND\ndestination:/topic/t\0', /ends inside its headers/],
    [Buffer.from(send({ a: '\xff' }), 'latin1'), /not UTF-8/],
    [send({ path: 'C\\temp' }), /holds \\t, which is no escape/],
    [send({ 'content-length': 1 }, 'é'), /No NUL follows the 1 bytes/],
    [send({ 'content-length': -1 }), /content-length header is "-1"/],
    ['SEND\ncontent-length:2000000\n\n', /body is longer than 1048576 bytes/],
    [`SEND\n\n${'x'.repeat(2 ** 20 + 1)}`, /body is longer than 1048576 bytes/],
    [`SEND\na:${'x'.repeat(70_000)}`, /headers are longer than 65536 bytes/],
    [send(manyHeaders), /more than 200 headers/],
    [frameText('SEND'), /SEND has no destination header/],
    [send({ destination: 'orders' }), /Write \/topic\/NAME or \/queue\/NAME/],
    [send({ destination: '/topic/a.*' }), /has a wildcard/],
    [send({ priority: 'high' }), /priority header is "high"/],
    [send({ persistent: 'yes' }), /Give true or false/],
    [send({ transaction: 'x' }), /"x" is not open/],
    [frameText('BEGIN', { transaction: 'x' }).repeat(2), /has begun already/],
    [subscribe({ destination: '/queue/>' }), /only topics may/],
    [subscribe({ selector: 'price >' }), /wrong at character 8/],
    [subscribe({ ack: 'manual' }), /Give auto, client or client-individual/],
    [subscribe({ format: 'yaml' }), /cannot be given as "yaml"/],
    [subscribe({}).repeat(2), /subscription "1" already/],
    [frameText('UNSUBSCRIBE', { id: 1 }), /no subscription "1"/],
    [frameText('ACK', { id: 1 }), /No message "1" awaits an ACK/],
    [frameText('CONNECT'), /connected already/],
  ]) {
    const client = await login();
    client.socket.write(text);
    expect((await client.error()).body).toMatch(cause);
  }
  await bystander.send('/topic/t', 'still here');
  expect(bodies(await bystander.rest())).toEqual(['still here']);
});

test('a SEND that is refused is kept with its reason', async () => {
  const { login, api } = await stompBroker();
  await expect((await login()).send('/topic/t', 'x', { expires: 'soon' })).rejects.toThrow(/expires header/);
  await expect((await login()).send('/topic/cam', '', { 'content-length': 2e6 })).rejects.toThrow(/longer than/);
  expect((await api.call('rejections.list', {})).rejections).toMatchObject([
    { topic: 't', source: 'stomp:127.0.0.1', reason: expect.stringMatching(/"soon"/) },
    { topic: 'cam', reason: expect.stringContaining('longer than 1048576 bytes') },
  ]);
});

test.for([
  [send({}), /Begin with CONNECT/],
  [frameText('CONNECT', { 'accept-version': '2.0' }), /versions here are 1.0, 1.1 and 1.2/],
  [frameText('STOMP', { 'heart-beat': 'often' }), /two numbers/],
])('%j is no way to begin', async ([text, cause]) => {
  const client = await dial((await stompBroker()).port);
  client.socket.write(text);
  expect(await client.error()).toMatchObject({
    body: expect.stringMatching(cause),
    headers: { version: '1.0,1.1,1.2' },
  });
});

test('a CONNECT that never ends is given up', async () => {
  const { port, clock } = await stompBroker();
  // What the start put off has timers too.
  clock.advance(1000);
  const timers = clock.pending;
  const client = await dial(port);
  client.socket.write('CONNECT\n');
  await expect.poll(() => (clock.advance(30_000), client.socket.closed)).toBe(true);
  await expect.poll(() => clock.pending).toBe(timers);
});

test('heart-beats go both ways, and silence ends the connection', async () => {
  const { login, clock } = await stompBroker();
  const client = await login({ 'heart-beat': '1000,1' });
  expect(client.connected.headers['heart-beat']).toBe('500,1000');
  for (let second = 0; second < 5; second++) {
    clock.advance(1000);
    await client.rest();
  }
  expect(client.beats).toBeGreaterThanOrEqual(10);
  clock.advance(3000);
  expect((await client.error()).body).toMatch(/Nothing came for 2000 ms/);
});

test('once there are accounts, a client needs one and has its rights', async () => {
  const { login, api } = await stompBroker();
  await login({ login: 'guest', passcode: 'guest' });
  await api.call('accounts.put', {
    name: 'press',
    password: 'a:b\\c and more',
    publish: ['plant/#'],
    subscribe: ['queue/jobs'],
  });
  await expect(login()).rejects.toThrow(/A name and a password are needed/);
  await expect(login({ login: 'press', passcode: 'wrong' })).rejects.toThrow(/password is wrong/);
  const press = () => login({ login: 'press', passcode: 'a:b\\c and more' });
  await expect((await press()).send('/queue/jobs')).rejects.toThrow(/may not publish/);
  await expect((await press()).subscribe('/topic/plant.>')).rejects.toThrow(/may not read/);
  const client = await press();
  await client.send('/topic/plant.temp');
  await client.subscribe('/queue/jobs');
  await api.call('accounts.delete', { name: 'press' });
  expect((await client.error()).body).toMatch(/account.*has ended/);
});

test('frames that follow CONNECT at once count, even if the client has left before its password is checked', async () => {
  const { port, api, queue } = await stompBroker();
  await api.call('accounts.put', { name: 'cron', password: 'long secret' });
  const { socket } = await dial(port);
  socket.end(
    frameText('CONNECT', { login: 'cron', passcode: 'long secret' }) + send({ destination: '/queue/q' }).repeat(3),
  );
  await expect.poll(() => queue('q')).toMatchObject({ size: 3 });
  await expect.poll(() => api.call('clients.list', {})).toEqual([]);
});

test('a client that asks for receipts and reads none is cut off', async () => {
  const { login, api } = await stompBroker();
  const { socket } = await login();
  socket.pause().write(send({ receipt: 'x'.repeat(50_000) }).repeat(600));
  await expect.poll(() => api.call('clients.list', {})).toEqual([]);
});
