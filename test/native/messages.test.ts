import { readFileSync } from 'node:fs';
import { connect } from 'node:tls';
import mqtt from 'mqtt';
import { describe, expect, onTestFinished, test } from 'vitest';
import { certificate } from '../support/certificate.ts';
import { dial, nativeBroker, refusal } from './client.ts';

const PULLED = '<subscription id="hot"><event topic="plant"/><notify mode="persistent-pull"/></subscription>';

describe.each(['tcp', 'ws'])('over %s', (way) => {
  test('a client says hello and signs in, and is told what is expected until it has', async () => {
    const { open, token, api } = await nativeBroker();
    const client = await open(way);
    expect(await client.ask('publish', { topic: 'a' })).toMatchObject({
      status: 409,
      detail: 'publish is out of sequence: the exchange hello must be completed first. Expected hello.',
      expected: ['hello'],
    });
    expect(await client.ask('hello', { versions: [2] })).toEqual(refusal(400, 'Offer version 1'));
    expect(await client.ask('hello', { versions: [2, 1] })).toEqual({
      type: 'welcome',
      version: 1,
      exchanges: expect.arrayContaining(['hello', 'authenticate', 'describe', 'publish', 'subscribe', 'pull']),
    });
    expect(await client.ask('hello')).toEqual(refusal(409, 'No more of its messages'));
    expect(await client.ask('authenticate', { token: 'wrong' })).toEqual(refusal(401, 'The token is wrong'));
    expect((await client.ask('pull', { subscription: 'x' })).expected).toEqual(['authenticate']);
    expect(await client.ask('authenticate', { token, client: 'pump' })).toEqual({
      ...{ type: 'authenticated', user: 'admin', role: 'admin', source: 'native:pump' },
    });
    expect((await client.call('describe')).exchanges[0]).toMatchObject({
      service: 'protocol.native',
      description: expect.stringContaining('<exchange name="hello">'),
    });

    const [{ id, protocol, source }] = await api.call('clients.list', {});
    expect([protocol, source]).toEqual(['native', 'native:pump']);
    await api.call('clients.disconnect', { id });
    expect(await client.next()).toMatchObject({ closing: true, detail: 'It was disconnected by admin.' });
    await client.closed;
    expect(await api.call('clients.list', {})).toEqual([]);
  });

  test('every kind of body comes as it was sent', async () => {
    const client = await (await nativeBroker()).signIn(way);
    await client.call('subscribe', { name: 'all', topic: 'a/#' });
    const time = '2026-01-04T00:00:00.000Z';
    for (const fields of [
      { data: { n: 9_007_199_254_740_993_123n, text: 'é\n😀' }, headers: { n: -9_223_372_036_854_775_808n } },
      { data: null, eventId: 'e1', priority: 9, time, expires: '2027-01-01T00:00:00.000Z', retained: true },
      { text: '21', contentType: 'text/plain' },
      { text: '{not json' },
      { base64: '/wD+' },
    ]) {
      await client.call('publish', { topic: 'a/b', ...fields });
      expect(await client.next()).toMatchObject({ type: 'event', name: 'all', topic: 'a/b', ...fields });
    }
  });

  test('messages that are sent without waiting count, though their client has left', async () => {
    const { open, signIn, token } = await nativeBroker({ settings: { 'protocol.native': { maxPending: 2 } } });
    const [reader, writer] = [await signIn(way), await open(way)];
    await reader.call('subscribe', { name: 's', topic: 'a' });
    writer.send('hello');
    writer.send('authenticate', { token });
    for (let data = 0; data < 500; data++) writer.send('publish', { topic: 'a', data });
    writer.socket[way === 'ws' ? 'close' : 'end']();
    await expect.poll(() => reader.messages.map(({ data }) => data)).toEqual([...Array(500).keys()]);
  });
});

test('it runs over TLS', async (context) => {
  const tls = await certificate(context);
  const { broker } = await nativeBroker({ settings: { 'protocol.native': { tls } } });
  const client = await dial(0, connect(broker.ports.natives, '127.0.0.1', { ca: readFileSync(tls.cert) }));
  expect((await client.ask('hello')).type).toBe('welcome');
});

test('a wrong message is refused with the reason, and the connection carries on', async () => {
  const { signIn, api } = await nativeBroker({ limits: { maxEventBytes: 100 } });
  const client = await signIn();
  const topic = 'a';
  for (const [type, fields, status, words] of [
    ['pubilsh', {}, 404, 'Did you mean publish? Expected describe, ping, advertise'],
    ['welcome', {}, 404, 'No exchange takes a message "welcome"'],
    [7, {}, 400, 'has no type'],
    ['publish', {}, 400, 'publish needs the field topic. Give text.'],
    ['publish', { topic, prioirty: 1 }, 400, 'Did you mean priority?'],
    ['publish', { topic, priority: 1.5 }, 400, 'Give a whole number'],
    ['publish', { topic, priority: 10 }, 400, 'from 0 to 9'],
    ['publish', { topic: 'a/#' }, 400, 'The topic'],
    ['publish', { topic, data: 1, text: '1' }, 400, 'one body'],
    ['publish', { topic, time: 'noon' }, 400, 'is no time'],
    ['publish', { topic, data: 'x'.repeat(100) }, 413, 'the limit is 100'],
    ['publish', { topic, base64: 'not base64' }, 400, 'not Base64'],
    ['subscribe', { name: 's' }, 400, 'Give either a topic'],
    ['subscribe', { name: 's', topic, subscription: 'x' }, 400, 'Give either a topic'],
    ['subscribe', { name: 's', topic, when: 'n >' }, 400, 'wrong at character'],
    ['subscribe', { name: 's', subscription: 'none' }, 404, 'none'],
    ['unsubscribe', { name: 's' }, 404, 'nothing named "s"'],
    ['pull', { subscription: 'none', max: 0 }, 400, 'max is wrong'],
    ['withdraw', { topic }, 404, 'has not advertised'],
  ])
    expect(await client.ask(type, fields)).toEqual(refusal(status, words));
  client.send('publish', { id: {}, topic });
  expect(await client.next()).toEqual(refusal(400, 'An id is a number'));
  expect(await client.ask('publish', { topic, priority: null })).toEqual({ type: 'ok' });
  expect((await api.call('rejections.list', {})).rejections.map(({ reason }) => reason).join()).toContain('not Base64');
});

test('an advertisement binds its source until it is withdrawn', async () => {
  const client = await (await nativeBroker()).signIn();
  await client.call('advertise', { topic: 'a', fields: [{ name: 'n', type: 'int', required: true }] });
  expect(await client.ask('publish', { topic: 'a', data: {} })).toEqual(refusal(400, 'what its source advertised'));
  await client.call('withdraw', { topic: 'a' });
  expect(await client.ask('publish', { topic: 'a', data: {} })).toEqual({ type: 'ok' });
});

test('a condition holds for last values and new events, until it is unsubscribed', async () => {
  const { signIn, publish } = await nativeBroker({ settings: { 'protocol.native': { maxSubscriptions: 1 } } });
  const client = await signIn();
  await Promise.all([publish('a/1', { n: 1 }), publish('a/2', { n: 6 })]);
  await client.call('subscribe', { name: 's', topic: 'a/+', when: 'n > 5', last: true });
  expect(await client.ask('subscribe', { name: 's', topic: 'b' })).toEqual(refusal(409, 'already'));
  expect(await client.ask('subscribe', { name: 't', topic: 'b' })).toEqual(refusal(429, '1 times at most'));
  for (const n of [2, 7]) await publish('a/3', { n });
  await client.call('unsubscribe', { name: 's' });
  await client.call('publish', { topic: 'a/3', data: { n: 8 } });
  expect(client.messages.map(({ data }) => data.n)).toEqual([6, 7]);
});

test("a subscription's matches are streamed, caught up on, and ended when it is deleted", async () => {
  const { signIn, put, publish, api } = await nativeBroker();
  const client = await signIn('ws');
  await put('hot', 'plant');
  await client.call('subscribe', { name: 'm', subscription: 'hot' });
  await publish('plant', { n: 1 });
  const { match } = await client.next(({ type }) => type === 'match');
  await client.call('unsubscribe', { name: 'm' });
  await publish('plant', { n: 2 });
  await client.call('subscribe', { name: 'm', subscription: 'hot', after: match.id });
  await api.call('subscriptions.delete', { id: 'hot' });
  expect((await client.next()).match.events[0].data).toEqual({ n: 2 });
  expect(await client.next()).toMatchObject({ type: 'ended', name: 'm', problem: { status: 404 } });
  await client.call('subscribe', { name: 'm', topic: 'plant' });
});

test('a pull that waits holds nothing up, and a match comes again until it is acknowledged', async () => {
  const { signIn, put, clock } = await nativeBroker();
  const client = await signIn();
  await put('hot', PULLED);
  const waiting = client.call('pull', { subscription: 'hot', wait: 60, lease: 5 });
  await client.call('publish', { topic: 'plant', data: { n: 1 } });
  const ids = (await waiting).matches.map(({ id }) => id);
  expect(ids).toHaveLength(1);
  await clock.advance(6000);
  expect((await client.call('pull', { subscription: 'hot', lease: 5 })).matches.map(({ id }) => id)).toEqual(ids);
  expect(await client.call('acknowledge', { subscription: 'hot', ids })).toEqual({ type: 'acknowledged', count: 1 });
  await clock.advance(6000);
  expect((await client.call('pull', { subscription: 'hot' })).matches).toEqual([]);
});

test('a publish that something durable wants is answered after one that need not wait for the disk', async () => {
  const { signIn, put } = await nativeBroker();
  const client = await signIn();
  await put('hot', PULLED);
  client.raw('{"type":"publish","id":"disk","topic":"plant"}\n{"type":"publish","id":"memory","topic":"other"}');
  expect([(await client.next()).id, (await client.next()).id]).toEqual(['memory', 'disk']);
});

test('rights hold, and a client goes with its account', async () => {
  const { signIn, open, api, put, publish } = await nativeBroker();
  await put('hot', PULLED);
  const password = 'a long password';
  await api.call('accounts.put', { name: 'pump', password, publish: ['own/#'], subscribe: ['own/#'] });
  const stranger = await open();
  await stranger.call('hello');
  expect((await stranger.ask('authenticate')).status).toBe(401);
  const client = await signIn('tcp', { username: 'pump', password });
  for (const [type, fields] of [
    ['publish', { topic: 'plant' }],
    ['advertise', { topic: 'plant' }],
    ['subscribe', { name: 's', topic: 'plant' }],
  ])
    expect(await client.ask(type, fields)).toEqual(refusal(403, '"pump" may not'));
  for (const [type, fields] of [
    ['subscribe', { name: 's' }],
    ['pull', {}],
    ['acknowledge', { ids: [] }],
  ])
    expect(await client.ask(type, { ...fields, subscription: 'hot' })).toEqual(refusal(404, 'no subscription "hot"'));
  await client.call('subscribe', { name: 's', topic: '#' });
  for (const topic of ['plant', 'own/a']) await publish(topic);
  expect((await client.next()).topic).toBe('own/a');
  await api.call('accounts.delete', { name: 'pump' });
  expect((await client.next()).closing).toBe(true);
});

test('events cross to MQTT and back', async () => {
  const { signIn, broker } = await nativeBroker();
  const client = await signIn('ws');
  const device = await mqtt.connectAsync(`mqtt://127.0.0.1:${broker.ports.mqtt}`, { reconnectPeriod: 0 });
  onTestFinished(() => device.endAsync(true));
  await Promise.all([device.subscribeAsync('down'), client.call('subscribe', { name: 's', topic: 'up' })]);
  const received = new Promise((done) => device.once('message', (_topic, body) => done(String(body))));
  await client.call('publish', { topic: 'down', data: { n: 9_007_199_254_740_993_123n } });
  expect(await received).toBe('{"n":9007199254740993123}');
  await device.publishAsync('up', '{"n":2}');
  expect((await client.next()).data).toEqual({ n: 2 });
});

test('the conversation in the manual is a real one', async () => {
  const client = await (await nativeBroker()).open();
  const lines = readFileSync('docs/reference/protocols.md', 'utf8').match(/^[<>] \{.*/gm);
  for (const line of lines) {
    if (line[0] === '>') client.raw(line.slice(2));
    else expect(await client.next()).toMatchObject(JSON.parse(line.slice(2).replace(', …', '')));
  }
});
