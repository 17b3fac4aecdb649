import { expect, test } from 'vitest';
import { mqttBroker, persistent } from './clients.ts';

test('overlapping filters give one copy, with the highest QoS and every identifier', async () => {
  const { wire, publish } = await mqttBroker();
  const client = await wire();
  await client.subscribe('a/b', {}, { subscriptionIdentifier: 1 });
  await client.subscribe('a/#', { qos: 1, nl: true }, { subscriptionIdentifier: 300_000 });
  await publish('a/b');
  expect(await client.rest()).toMatchObject([{ qos: 1, properties: { subscriptionIdentifier: [300_000, 1] } }]);
  client.publish('a/b', 'own');
  client.publish('a/c', 'own');
  expect(await client.rest()).toMatchObject([{ topic: 'a/b', properties: { subscriptionIdentifier: 1 } }]);
  const answer = await client.ask({ cmd: 'unsubscribe', messageId: 2, unsubscriptions: ['a/#', 'never'] });
  expect(answer.granted).toEqual([0, 0x11]);
  await publish('a/b');
  expect(await client.rest()).toMatchObject([{ qos: 0 }]);
});

test('members of a shared subscription take turns, and one that is away is passed over', async () => {
  const { wire, publish } = await mqttBroker();
  const [one, two, other, away] = [
    await wire(),
    await wire({ protocolVersion: 4 }),
    await wire(),
    await wire(persistent('away')),
  ];
  for (const member of [one, two, away]) await member.subscribe('$share/workers/jobs/+', { qos: 1 });
  await other.subscribe('$share/audit/jobs/+');
  await away.hangUp();
  for (const job of [1, 2, 3, 4]) await publish('jobs/a', job);
  expect([await one.texts(), await two.texts()]).toEqual([
    ['1', '3'],
    ['2', '4'],
  ]);
  expect(await other.texts()).toHaveLength(4);
  await Promise.all([one.hangUp(), two.hangUp()]);
  await publish('jobs/a', 5);
  // The others acknowledged nothing.
  const back = await wire(persistent('away'));
  for (const text of ['1', '2', '3', '4', '5']) expect(await back.next()).toMatchObject({ text });
});

test('a selector chooses among live and retained events', async () => {
  const { wire } = await mqttBroker();
  const client = await wire();
  for (const value of [9, 120]) client.publish(`t/${value}`, JSON.stringify({ value }), { retain: true });
  await client.subscribe('t/+', {}, { userProperties: { selector: 'value > 50' } });
  for (const value of ['8', '100']) client.publish('t/live', value, { properties: { userProperties: { value } } });
  expect(await client.texts()).toEqual(['{"value":120}', '100']);
});

test('a subscriber can ask for last values, and for a format', async () => {
  const { wire } = await mqttBroker();
  const client = await wire();
  const properties = { contentType: 'application/x-www-form-urlencoded' };
  for (const body of ['state=off', 'state=on']) client.publish('t', body, { properties });
  await client.subscribe('t', {}, { userProperties: { 'last-value': 'true', format: 'json' } });
  expect(await client.rest()).toMatchObject([
    { text: '{"state":"on"}', properties: { contentType: 'application/json' } },
  ]);
});

test.each([
  ['a/#/b', undefined, 0x8f, 'before its last level'],
  ['$share/workers', undefined, 0x8f, '$share/NAME/FILTER'],
  ['t', { selector: 'value >' }, 0x83, 'character 8'],
  ['t', { format: 'yaml' }, 0x83, 'yaml'],
])('%s with %j is refused, with the reason', async (filter, userProperties, code, why) => {
  const { wire } = await mqttBroker();
  const answer = await (await wire()).subscribe(filter, {}, userProperties && { userProperties });
  expect(answer).toMatchObject({ granted: [code], properties: { reasonString: expect.stringContaining(why) } });
});

test.each([{}, persistent('reader')])(
  'past the receive maximum, events wait by priority and expire: %j',
  async (connect) => {
    const { wire, clock } = await mqttBroker();
    const reader = await wire({ ...connect, properties: { ...connect.properties, receiveMaximum: 1 } });
    const writer = await wire();
    await reader.subscribe('t', { qos: 1 });
    const send = (payload, properties = {}) =>
      writer.ask({ cmd: 'publish', topic: 't', payload, qos: 1, messageId: 1, properties });
    await send('first');
    await send('usual', { messageExpiryInterval: 30 });
    await send('stale', { messageExpiryInterval: 10 });
    await send('urgent', { userProperties: { priority: '9' } });
    clock.advance(10_000);
    const got = [];
    for (let waiting; (waiting = await reader.rest()).length;) {
      got.push(waiting.map(({ text, properties }) => [text, properties?.messageExpiryInterval]));
      reader.send({ cmd: 'puback', messageId: waiting[0].messageId });
    }
    expect(got).toEqual([[['first', undefined]], [['urgent', undefined]], [['usual', 20]]]);
  },
);

test('a subscriber that stops reading slows nobody, and its drops are counted', async () => {
  const { wire, metrics } = await mqttBroker({ maxBacklogEvents: 10 });
  const [stuck, lively, writer] = [await wire({ clientId: 'stuck' }), await wire(), await wire()];
  for (const reader of [stuck, lively]) await reader.subscribe('t/+');
  stuck.socket.pause();
  const [body, total] = [Buffer.alloc(100_000), 400];
  for (let i = 0; i < total; i++) {
    writer.publish(`t/${i}`, body);
    expect((await lively.next()).topic).toBe(`t/${i}`);
  }
  const dropped = Number(/queue_dropped_total\{.*stuck.*\} (\d+)/.exec(await metrics())[1]);
  expect(dropped).toBeGreaterThan(0);
  stuck.socket.resume();
  const got = [];
  while (got.at(-1) !== total - 1) got.push(Number((await stuck.next()).topic.slice(2)));
  expect(got).toHaveLength(total - dropped);
  await stuck.hangUp();
  expect(await metrics()).toContain(`slow_client_drops_total ${dropped}`);
  expect(got).toEqual(got.toSorted((a, b) => a - b));
});

test('a client that leaves its replies unread is not read from until it catches up', async () => {
  const { wire } = await mqttBroker();
  const [stuck, other] = [await wire(), await wire()];
  await stuck.subscribe('large');
  await other.subscribe('mark');
  stuck.socket.pause();
  for (let i = 0; i < 20; i++) other.publish('large', Buffer.alloc(1_000_000));
  await other.rest();
  stuck.send(Buffer.alloc(2 * 10_000, 'c000', 'hex'), { cmd: 'publish', topic: 'mark', payload: 'first' });
  expect(await other.next()).toMatchObject({ text: 'first' });
  stuck.publish('mark', 'second');
  expect([...(await other.rest()), ...(await other.rest())]).toEqual([]);
  stuck.socket.resume();
  expect(await other.next()).toMatchObject({ text: 'second' });
});
