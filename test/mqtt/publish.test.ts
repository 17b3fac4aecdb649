import { expect, test } from 'vitest';
import { mqttBroker } from './clients.ts';

test('properties reach a receiver unaltered, and become headers', async () => {
  const { wire, api } = await mqttBroker();
  const [reader, old, writer] = [await wire(), await wire({ protocolVersion: 4 }), await wire()];
  await reader.subscribe('ask');
  await old.subscribe('ask');
  const properties = {
    payloadFormatIndicator: true,
    contentType: 'text/plain',
    responseTopic: 'answers/1',
    correlationData: Buffer.from([255, 0]),
    userProperties: { line: ['4', '5'], priority: '7' },
  };
  writer.publish('ask', 'why', { properties });
  expect(await reader.next()).toMatchObject({ text: 'why', properties });
  expect(await old.next()).toMatchObject({ text: 'why' });
  const { events } = await api.call('events.list', { topic: 'ask' });
  expect(await api.call('events.get', { sequence: events[0].sequence })).toMatchObject({
    priority: 7,
    headers: { line: '4', 'reply-to': 'answers/1', 'correlation-id': '/wA=' },
  });
});

test('user properties keep their order, repeats and awkward names', async () => {
  const { wire } = await mqttBroker();
  const client = await wire();
  await client.subscribe('t');
  const pairs = [
    ['b', ''],
    ['1', 'x'],
    ['b', 'y'],
    ['__proto__', 'z'],
    ['priority', 'high'],
  ];
  const properties = pairs.flatMap((pair) => [0x26, ...pair.flatMap((text) => [0, text.length, ...Buffer.from(text)])]);
  const packet = Buffer.from([0x30, 4 + properties.length, 0, 1, 116, properties.length, ...properties]);
  const echoed = new Promise((resolve) => client.socket.once('data', resolve));
  client.send(packet);
  expect(await echoed).toEqual(packet);
});

test("another protocol's headers are shown as properties", async () => {
  const { wire, request } = await mqttBroker();
  const reader = await wire();
  await reader.subscribe('#');
  const event = { specversion: '1.0', id: 'e1', source: 'oven', type: 'hot', line: 4, data: {} };
  await request('POST', '/events', JSON.stringify(event), { 'content-type': 'application/cloudevents+json' });
  expect((await reader.next()).properties.userProperties).toMatchObject({ line: '4' });
});

test('each receiver of one event gets its own version, QoS and packet id', async () => {
  const { wire, publish } = await mqttBroker();
  const readers = [];
  for (const protocolVersion of [4, 5]) {
    for (const qos of [0, 0, 0, 1, 1, 1]) {
      const reader = await wire({ protocolVersion });
      await reader.subscribe(`own/${readers.length}`, { qos });
      for (let i = 0; i < readers.length; i++) await publish(`own/${readers.length}`);
      await reader.subscribe('all', { qos }).then(() => reader.rest());
      readers.push({ reader, qos, id: readers.length + 1 });
    }
  }
  await publish('all', 1);
  for (const { reader, qos, id } of readers) {
    expect(await reader.rest()).toMatchObject([{ topic: 'all', text: '1', qos, ...(qos && { messageId: id }) }]);
  }
});

test('retained values follow retain handling, and an empty body clears one', async () => {
  const { wire, clock } = await mqttBroker();
  const client = await wire();
  client.publish('a/1', 'one', { retain: true });
  client.publish('a/2', 'two', { retain: true, properties: { messageExpiryInterval: 5 } });
  await client.subscribe('a/+', { rh: 1 });
  expect(await client.rest()).toMatchObject([
    { text: 'one', retain: true },
    { text: 'two', retain: true },
  ]);
  for (const rh of [1, 2]) {
    await client.subscribe('a/+', { rh });
    expect(await client.texts()).toEqual([]);
  }
  client.publish('a/3', 'three', { retain: true });
  expect(await client.next()).toMatchObject({ text: 'three', retain: false });
  await client.subscribe('a/+', { rh: 2, rap: true });
  client.publish('a/1', '', { retain: true });
  expect(await client.next()).toMatchObject({ text: '', retain: true });
  clock.advance(5000);
  await client.subscribe('a/+');
  expect(await client.texts()).toEqual(['three']);
});

test('a repeated QoS 2 publish is answered and not published again', async () => {
  const { wire } = await mqttBroker({ receiveMaximum: 2 });
  const [reader, writer] = [await wire(), await wire()];
  await reader.subscribe('t');
  writer.publish('t', 'a', { qos: 2, messageId: 7 });
  writer.publish('t', 'a', { qos: 2, messageId: 7, dup: true });
  writer.send({ cmd: 'pubrel', messageId: 7 }, { cmd: 'pubrel', messageId: 7 });
  for (const messageId of [7, 8, 9]) writer.publish('t', `b${messageId}`, { qos: 2, messageId });
  await expect.poll(async () => (await writer.next())?.cmd).toBe('pubrec');
  expect(await reader.texts()).toEqual(['a', 'b7', 'b8']);
  expect((await writer.rest()).at(-1)).toMatchObject({ cmd: 'disconnect', reasonCode: 0x93 });
});

test('topic aliases work both ways, up to their limits', async () => {
  const { wire } = await mqttBroker({ maxTopicAliases: 2 });
  const client = await wire({ properties: { topicAliasMaximum: 1 } });
  await client.subscribe('#');
  client.publish('a', '1', { properties: { topicAlias: 2 } });
  client.publish('', '2', { properties: { topicAlias: 2 } });
  client.publish('b', '3', { properties: { topicAlias: 2 } });
  client.publish('', '4', { properties: { topicAlias: 2 } });
  const got = (await client.rest()).map(({ topic, properties }) => [topic, properties?.topicAlias]);
  expect(got).toEqual([
    ['a', 1],
    ['', 1],
    ['b', undefined],
    ['b', undefined],
  ]);
  client.publish('c', '', { properties: { topicAlias: 3 } });
  expect(await client.next()).toMatchObject({ cmd: 'disconnect', reasonCode: 0x94 });
});

test("an event over the receiver's maximum packet size is skipped and counted", async () => {
  const { wire, publish, metrics } = await mqttBroker();
  const reader = await wire({ properties: { maximumPacketSize: 64, receiveMaximum: 1 } });
  await reader.subscribe('t', { qos: 1 });
  await publish('t', 'x'.repeat(64));
  await publish('t', 1);
  expect(await reader.texts()).toEqual(['1']);
  expect(await metrics()).toContain('mqtt_oversized_deliveries_total 1');
});

test('a refused publish gets its reason in MQTT 5, and a close before it', async () => {
  const { wire } = await mqttBroker({}, { limits: { maxEventBytes: 10 } });
  const large = { cmd: 'publish', topic: 't', payload: 'x'.repeat(11), qos: 1, messageId: 1 };
  const properties = { reasonString: expect.stringContaining('11 bytes') };
  expect(await (await wire()).ask(large)).toMatchObject({ cmd: 'puback', reasonCode: 0x83, properties });
  const terse = await wire({ properties: { requestProblemInformation: false } });
  const refusal = await terse.ask({ ...large, qos: 2 });
  expect([refusal.cmd, refusal.reasonCode, refusal.properties]).toEqual(['pubrec', 0x83, undefined]);
  expect(await (await wire({ protocolVersion: 4 })).ask(large)).toBeUndefined();
});

test('a publish past the maximum packet size is refused with its reason, which the console has too', async () => {
  const { wire, api } = await mqttBroker({}, { limits: { maxEventBytes: 10, maxRequestBytes: 400_000 } });
  const sized = (size, qos) => ({ cmd: 'publish', topic: `cam/${size}`, payload: 'x'.repeat(size), qos, messageId: 1 });
  const saying = (size) => ({ reasonString: expect.stringMatching(`cam/${size} .* ${size} bytes. The limit is 10 `) });
  const client = await wire();
  client.send(sized(300_000, 1), sized(70_000, 2), sized(5, 1));
  expect(await client.rest()).toMatchObject([
    { cmd: 'puback', reasonCode: 0x83, properties: saying(300_000) },
    { cmd: 'pubrec', reasonCode: 0x83, properties: saying(70_000) },
    { cmd: 'puback', reasonCode: 0 },
  ]);
  const farewell = { cmd: 'disconnect', reasonCode: 0x95 };
  expect(await client.ask(sized(80_000, 0))).toMatchObject({ ...farewell, properties: saying(80_000) });
  expect(await (await wire({ protocolVersion: 4 })).ask(sized(90_000, 1))).toBeUndefined();
  expect(await (await wire()).ask(sized(500_000, 1))).toMatchObject(farewell);
  expect((await api.call('rejections.list', {})).rejections).toMatchObject([
    ...[300_000, 70_000, 80_000, 90_000].map((size) => ({ topic: `cam/${size}`, size, body: 'x'.repeat(65_536) })),
    { reason: expect.stringContaining('None of it was read') },
  ]);
});
