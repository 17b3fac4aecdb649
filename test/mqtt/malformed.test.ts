import fc from 'fast-check';
import packets from 'mqtt-packet';
import { expect, test } from 'vitest';
import { mqttBroker, openWire, persistent } from './clients.ts';

const hex = (text: string) => Buffer.from(text.replaceAll(' ', ''), 'hex');

test.each([
  ['a length past the limit, before any of its bytes', '30 ffffff7f', 0x95],
  ['a length of five bytes', '30 ffffffff01', 0x81],
  ['a reserved packet type', '00 00', 0x82],
  ['wrong reserved flags', '80 07 0001 00 000174 00', 0x81],
  ['QoS 3', '36 06 000174 0001 00', 0x81],
  ['packet id 0', '32 06 000174 0000 00', 0x82],
  ['a topic that is not UTF-8', '30 06 0003eda080 00', 0x81],
  ['a topic with NUL', '30 04 000100 00', 0x81],
  ['a topic with a wildcard', '30 04 000123 00', 0x90],
  ['a topic longer than its packet', '30 04 ffff74 00', 0x81],
  ['no topic', '30 03 0000 00', 0x82],
  ['an alias that was never set', '30 06 0000 03 230001', 0x82],
  ['a property given twice', '30 08 000174 04 0100 0100', 0x82],
  ['a property of another packet', '30 06 000174 02 0b01', 0x81],
  ['a SUBSCRIBE with no filter', '82 03 0001 00', 0x82],
  ['a second CONNECT', '10 0d 00044d515454 05 02 0000 00 0000', 0x82],
  ['a DISCONNECT that prolongs a session with no expiry', 'e0 07 00 05 1100000009', 0x82],
])('%s closes its own connection, with the reason', async (_what, bytes, reasonCode) => {
  const { wire, metrics } = await mqttBroker();
  const [client, other] = [await wire(), await wire()];
  const properties = { reasonString: expect.any(String) };
  expect(await client.ask(hex(bytes))).toMatchObject({ cmd: 'disconnect', reasonCode, properties });
  await client.closed;
  expect(await other.ask({ cmd: 'pingreq' })).toMatchObject({ cmd: 'pingresp' });
  expect(await metrics()).toContain('mqtt_bad_packets_total 1');
});

test.each([
  ['no CONNECT', 'c0 00', undefined],
  ['an unknown version', '10 0c 00044d515454 06 02 0000 0000', 1],
  ['a persistent session with no id', '10 0c 00044d515454 04 00 0000 0000', 2],
  ['a reserved flag', '10 0c 00044d515454 04 03 0000 0000', undefined],
])('a first packet with %s is refused', async (_what, bytes, returnCode) => {
  const client = await openWire((await mqttBroker()).port, 4);
  expect((await client.ask(hex(bytes)))?.returnCode).toBe(returnCode);
  await client.closed;
});

test.each([
  [{ many: Array(1001).fill('x') }, '1000 user properties'],
  [{ long: Array(2).fill('x'.repeat(40_000)) }, 'the limit is 65536'],
])('too many properties are refused: %#', async (userProperties, why) => {
  const client = await (await mqttBroker()).wire();
  client.publish('t', '', { properties: { userProperties } });
  expect(await client.next()).toMatchObject({
    reasonCode: 0x97,
    properties: { reasonString: expect.stringContaining(why) },
  });
});

test('damaged conversations never fault the broker', async () => {
  const faults = [];
  const { port, wire, api } = await mqttBroker({}, { log: (line) => line.level === 'error' && faults.push(line) });
  const properties = { userProperties: { selector: 'a > 1', priority: '3' } };
  const conversation = (protocolVersion) =>
    Buffer.concat(
      [
        { cmd: 'connect', protocolVersion, ...persistent('a'), will: { topic: 'w', payload: 'x', properties } },
        {
          cmd: 'subscribe',
          messageId: 1,
          subscriptions: [
            { topic: '#', qos: 2 },
            { topic: '$share/g/t', qos: 1 },
          ],
        },
        { cmd: 'subscribe', messageId: 2, subscriptions: [{ topic: '+', qos: 0 }], properties },
        {
          cmd: 'publish',
          topic: 't',
          payload: '{"a":2}',
          qos: 2,
          messageId: 3,
          retain: true,
          properties: { topicAlias: 1 },
        },
        ...['pubrel', 'puback', 'pubrec', 'pubcomp'].map((cmd) => ({ cmd, messageId: 3 })),
        { cmd: 'unsubscribe', messageId: 4, unsubscriptions: ['+'] },
        { cmd: 'disconnect' },
      ].map((packet) => packets.generate(packet as never, { protocolVersion })),
    );
  const damage = fc.array(fc.tuple(fc.noBias(fc.nat()), fc.nat(255)), { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(fc.constantFrom(4, 5), damage, async (version, changes) => {
    const bytes = conversation(version);
    for (const [at, byte] of changes) bytes[at % bytes.length] = byte;
    const client = await openWire(port, version);
    client.socket.removeAllListeners('data').resume().end(bytes);
    await client.closed;
    expect(faults).toEqual([]);
  });
  await fc.assert(property, { numRuns: 2 * fc.readConfigureGlobal().numRuns });
  await expect.poll(() => api.call('clients.list', {})).toEqual([]);
  expect((await wire()).connack.reasonCode).toBe(0);
});
