import { expect, test } from 'vitest';
import { START } from '../support/broker.ts';
import { bodies, stompBroker } from './client.ts';

test('a message keeps its headers and every byte of its body', async () => {
  const { login } = await stompBroker();
  const client = await login();
  await client.subscribe('/topic/plant.temp');
  const headers = { priority: 7, persistent: true, expires: START + 5, 'content-type': 'x/y', site: '부산' };
  await client.send('/topic/plant.temp', 'a\0b', { ...headers, 'content-length': 3, ack: 'forged' });
  const [message] = await client.take(1);
  expect(message.body).toBe('a\0b');
  expect(message.headers).toEqual({
    ...Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)])),
    ...{ destination: '/topic/plant.temp', subscription: 's', timestamp: String(START), 'content-length': '3' },
    'message-id': expect.stringMatching(/./),
  });
});

test('a message takes nothing from the one before, however alike they are', async () => {
  const client = await (await stompBroker()).login();
  await client.subscribe('/topic/t');
  const changes = [{ priority: '7' }, { persistent: 'true' }, { expires: `${START + 5}` }, { 'content-type': 'x/y' }];
  changes.push({ timestamp: '5' }, { timestamp: 'noon' }, { a: '1' }, { b: '1' }, { ['__proto__']: '1' });
  const sent = changes.flatMap((change) => [{}, change, change]);
  const bodyOf = (i) => String(i).repeat(i % 3 === 2 ? 2 : 1);
  for (const [i, headers] of sent.entries()) client.write('SEND', { destination: '/topic/t', ...headers }, bodyOf(i));
  const usual = { destination: '/topic/t', subscription: 's', priority: '4', expires: '0', timestamp: `${START}` };
  for (const [i, { headers, body }] of (await client.take(sent.length)).entries()) {
    const own = { 'message-id': headers['message-id'], 'content-length': `${bodyOf(i).length}` };
    expect([Object.entries(headers).sort(), body]).toEqual([
      Object.entries({ ...usual, ...own, ...sent[i] }).sort(),
      bodyOf(i),
    ]);
  }
});

test('wildcards stand for one level and for the rest', async () => {
  const client = await (await stompBroker()).login();
  await client.subscribe('/topic/a.*.c', { id: 'one' });
  await client.subscribe('/topic/a.b.>', { id: 'rest' });
  for (const name of ['a.x.c', 'a.b.d.e', 'a.x.y.c', 'b']) await client.send(`/topic/${name}`);
  const seen = (await client.rest()).map(({ headers }) => [headers.subscription, headers.destination]);
  expect(seen).toEqual([
    ['one', '/topic/a.x.c'],
    ['rest', '/topic/a.b.d.e'],
  ]);
});

test('events pass between STOMP and HTTP, with a dot in a level spelt %2E', async () => {
  const { login, request, api, put, matches } = await stompBroker();
  const client = await login({ 'client-id': 'press' });
  await client.subscribe('/topic/hosts.>', { selector: 'load > 2' });
  await request('POST', '/events/hosts/db.example/load', { load: 1 });
  await request('POST', '/events/hosts/db.example/load', { load: 3, id: 'e1' });
  expect(await client.rest()).toMatchObject([
    { body: '{"load":3,"id":"e1"}', headers: { destination: '/topic/hosts.db%2Eexample.load', 'message-id': 'e1' } },
  ]);

  await put('hot', '<subscription id="hot"><event topic="v1.2/temp" when="value > limit"/></subscription>');
  await client.send('/topic/v1%2E2.temp', '{"value":120}', { limit: 90 });
  expect(await matches('hot')).toMatchObject([{ events: [{ topic: 'v1.2/temp', data: { value: 120 } }] }]);
  expect(await api.call('clients.list', {})).toMatchObject([{ source: 'stomp:press', protocol: 'stomp' }]);
});

test('a client that writes slashes gets its own spelling back', async () => {
  const client = await (await stompBroker()).login();
  await client.subscribe('/topic/chat/room');
  await client.send('/topic/chat.room', 'hi');
  expect(await client.rest()).toMatchObject([{ body: 'hi', headers: { destination: '/topic/chat/room' } }]);
});

test('each version gets a header in its own escaping, and none can forge a frame', async () => {
  const { login, request } = await stompBroker();
  const versions = { '1.0': 'a:b\\nc\\d\\re', '1.1': 'a\\cb\\nc\\\\d\re', '1.2': 'a\\cb\\nc\\\\d\\re' };
  const clients = [];
  for (const version of Object.keys(versions)) clients.push(await login({ 'accept-version': `0.9,${version}` }));
  for (const client of clients) await client.subscribe('/topic/t');
  await clients[2].send('/topic/t', '', { text: versions['1.2'] });
  await request('POST', '/events/t', { id: 'x\n\n\0ERROR' });
  for (const client of clients) {
    const [first, second] = await client.take(2);
    expect(first.headers.text).toBe(versions[client.connected.headers.version]);
    expect(second.headers['message-id']).toBe('x\\n\\n\uFFFDERROR');
  }
});

test.for([
  ['price > 50', 'b'],
  ["JMSPriority = 9 AND JMSType = 'quote'", 'a'],
  ["JMSCorrelationID LIKE 'order-%'", 'b'],
  ["JMSDeliveryMode = 'PERSISTENT'", 'a'],
  ['JMSExpiration > 0 AND price > 50', 'b'],
  ['JMSTimestamp < 1000 AND JMSMessageID IS NOT NULL', 'a'],
  ['inner.x = 1', '{"inner":{"x":1}}'],
])('the selector %s chooses alike on a topic and a queue', async ([selector, chosen]) => {
  const client = await (await stompBroker()).login();
  for (const destination of ['/topic/q', '/queue/q']) {
    await client.subscribe(destination, { id: destination, selector });
    await client.send(destination, 'a', { price: 9, priority: 9, type: 'quote', persistent: true, timestamp: 5 });
    await client.send(destination, 'b', { price: 120, 'correlation-id': 'order-1', expires: START + 1000 });
    await client.send(destination, '{"inner":{"x":1}}');
    expect(bodies(await client.rest())).toEqual([chosen]);
  }
});

test.for([{ 'last-value': true }, { 'activemq.retroactive': true, ack: 'client' }])(
  'a new subscriber that asks with %o gets the last value of each topic',
  async (headers) => {
    const client = await (await stompBroker()).login();
    for (const [name, body] of ['a1', 'a2', 'b3', 'c9']) await client.send(`/topic/t.${name}`, body);
    await client.subscribe('/topic/t.*', { id: 'plain' });
    await client.subscribe('/topic/t.*', { ...headers, selector: 'value < 9' });
    await client.send('/topic/t.a', '4', {});
    const own = (await client.rest()).filter(({ headers }) => headers.subscription === 's');
    expect(own.map(({ body, headers }) => [body, headers['last-value']])).toEqual([
      ['2', 'true'],
      ['3', 'true'],
      ['4', undefined],
    ]);
  },
);

test('a retained value is there after a restart', async () => {
  const first = await stompBroker();
  await (await first.login()).send('/topic/door', 'open', { retain: true, persistent: true });
  await first.broker.stop();
  const client = await (await stompBroker({}, { dataDir: first.dataDir })).login();
  await client.subscribe('/topic/door', { 'last-value': true });
  expect(bodies(await client.rest())).toEqual(['open']);
});

test('nothing comes after UNSUBSCRIBE, which in 1.0 may name the destination', async () => {
  const client = await (await stompBroker()).login({ 'accept-version': '1.0' });
  await client.call('SUBSCRIBE', { destination: ' /topic/t' });
  await client.send('/topic/t', 'before');
  await client.call('UNSUBSCRIBE', { destination: '/topic/t' });
  await client.send('/topic/t', 'after');
  expect(bodies(await client.rest())).toEqual(['before']);
});

test('a subscriber that stops reading slows nobody, and then gets what is urgent first', async () => {
  const { login, queues, clock, api } = await stompBroker({ maxBacklogEvents: 20 });
  const [slow, quick, sender] = [await login(), await login(), await login()];
  for (const client of [slow, quick]) await client.subscribe('/topic/t');
  slow.socket.pause();
  let sent = 0;
  const backlog = async () => (await queues()).find(({ kind }) => kind === 'stomp-backlog');
  while (!((await backlog())?.dropped > 10) && sent < 2000) {
    await sender.send('/topic/t', 'x'.repeat(50_000), { n: sent++ });
    await quick.take(1);
  }
  await sender.send('/topic/t', 'stale', { priority: 9, expires: START + 1 });
  await sender.send('/topic/t', 'urgent', { priority: 8 });
  clock.advance(1);
  const { size, dropped } = await backlog();
  expect(size).toBe(20);
  expect(await api.call('clients.list', {})).toMatchObject([{ dropped }, { dropped: 0 }, { dropped: 0 }]);

  slow.socket.resume();
  const received = await slow.take(sent + 1 - dropped);
  expect(received.at(-19).body).toBe('urgent');
  expect(received.slice(-18).map(({ headers }) => Number(headers.n))).toEqual(
    Array.from({ length: 18 }, (_, i) => sent - 18 + i),
  );
  expect(await slow.rest()).toEqual([]);
});

test("a topic's event that is refused again and again ends among the rejected", async () => {
  const { login, api } = await stompBroker({ maxDeliveries: 2 });
  const client = await login();
  await client.subscribe('/topic/t', { ack: 'client-individual' });
  await client.send('/topic/t', 'poison');
  for (let i = 0; i < 2; i++) await client.call('NACK', { id: (await client.take(1))[0].headers.ack });
  expect(await client.rest()).toEqual([]);
  expect((await api.call('rejections.list', {})).rejections).toMatchObject([
    { topic: 't', reason: expect.stringMatching(/2 times/) },
  ]);
});

test('a composite destination is refused, and a comma in a name has a code', async () => {
  const { login, publish } = await stompBroker();
  for (const destination of ['/queue/a,b', '/topic/a,/topic/b']) {
    const client = await login();
    client.write('SEND', { destination });
    expect((await client.error()).body).toMatch(/names several/);
  }
  const client = await login();
  await client.subscribe('/topic/a%2Cb.*');
  await publish('a,b/c');
  expect((await client.take(1))[0].headers.destination).toBe('/topic/a%2Cb.c');
});
