import fc from 'fast-check';
import packets from 'mqtt-packet';
import { expect, test } from 'vitest';
import { ManualClock, TocsinEvent } from '../../sdk/internal.ts';
import { Connection } from '../../sdk/node/internal.ts';
import { toEvent } from '../../meta-services/protocols/mqtt/mapping.ts';
import { Sender, flagsOf } from '../../meta-services/protocols/mqtt/sender.ts';
import { Refusal } from '../../meta-services/protocols/mqtt/wire/codes.ts';
import { Cursor } from '../../meta-services/protocols/mqtt/wire/cursor.ts';
import { Framer } from '../../meta-services/protocols/mqtt/wire/framer.ts';
import * as read from '../../meta-services/protocols/mqtt/wire/read.ts';

const version = fc.constantFrom(4, 5);
const text = fc.string({ unit: 'grapheme', minLength: 1 });
const topic = text.filter((name) => !/[+#]/.test(name));
const bytes = fc.uint8Array({ minLength: 1 }).map((array) => Buffer.from(array));
const qos = fc.constantFrom(0, 1, 2);
const id = fc.integer({ min: 1, max: 65_535 });
/** On both sides of each size at which a length takes another byte. */
const payload = fc.oneof(
  bytes,
  fc.tuple(fc.constantFrom(128, 16_384), fc.nat(60)).map(([size, less]) => Buffer.alloc(size - less, 'ab')),
);
const properties = fc.record(
  {
    payloadFormatIndicator: fc.boolean(),
    messageExpiryInterval: fc.integer({ min: 1, max: 2 ** 32 - 1 }),
    contentType: text,
    responseTopic: topic,
    correlationData: bytes,
    userProperties: fc.dictionary(text, fc.oneof(text, fc.array(text, { minLength: 2 })), { minKeys: 1 }),
  },
  { requiredKeys: [] },
);
const publish = fc.record({
  cmd: fc.constant('publish'),
  topic,
  payload,
  qos,
  retain: fc.boolean(),
  messageId: id,
  properties,
});

function frame(stream: Buffer, cuts: number[] = []) {
  const found = [];
  const packet = (first, buffer, start, end) =>
    found.push({ flags: first & 15, cursor: new Cursor(buffer, start, end) });
  const framer = new Framer({ packet }, 100_000);
  let at = 0;
  for (const length of [...cuts, Infinity]) framer.push(stream.subarray(at, (at += length)));
  return found;
}

function parse(stream: Buffer, protocolVersion: number) {
  const found = [];
  packets
    .parser({ protocolVersion })
    .on('packet', (packet) => found.push(packet))
    .parse(stream);
  return found.map((packet) => ({ ...packet, length: undefined, payload: packet.payload.toString('hex') }));
}

function recipient(protocolVersion) {
  const chunks = [];
  const connection = new Connection({ send: (chunk) => chunks.push(Buffer.from(chunk)) } as never);
  const written = () => (connection.flush(), Buffer.concat(chunks));
  return { connection, written, version: protocolVersion, maxPacketBytes: Infinity, maxAliases: 0 };
}

test('publishes that are read, however the stream is cut, and sent on, are the same to mqtt-packet', () => {
  const cuts = fc.array(fc.oneof(fc.nat(3), fc.nat(5000)), { maxLength: 30 });
  const property = fc.property(version, fc.array(publish, { maxLength: 4 }), cuts, (protocolVersion, sent, lengths) => {
    const stream = Buffer.concat(sent.map((packet) => packets.generate(packet as never, { protocolVersion })));
    const clock = new ManualClock();
    const sender = new Sender(clock);
    const receivers = [1, 2, 3].map(() => recipient(protocolVersion));
    for (const { flags, cursor } of frame(stream, lengths)) {
      const message = read.readPublish(cursor, protocolVersion, flags);
      const event = new TocsinEvent(toEvent(message, clock), 1, 0, 'test', undefined);
      for (const to of receivers) sender.send(to as never, event, flagsOf(message.qos, message.retain), message.id, []);
    }
    for (const { written } of receivers)
      expect(parse(written(), protocolVersion)).toEqual(parse(stream, protocolVersion));
  });
  fc.assert(property, { numRuns: 200 });
});

test("mqtt-packet's CONNECT and SUBSCRIBE read as they were written", () => {
  const filters = fc.array(fc.record({ topic: text, qos, nl: fc.boolean(), rap: fc.boolean(), rh: fc.nat(2) }), {
    minLength: 1,
  });
  const will = fc.record({ topic, payload: bytes, qos, retain: fc.boolean() });
  const connect = fc.record({
    clientId: text,
    clean: fc.boolean(),
    keepalive: fc.nat(65_535),
    username: text,
    password: text,
    will,
  });
  const property = fc.property(version, connect, filters, id, (protocolVersion, sent, subscriptions, messageId) => {
    const [{ cursor }] = frame(packets.generate({ cmd: 'connect', protocolVersion, ...sent } as never));
    const {
      clean: cleanStart,
      keepalive: keepAlive,
      will: { payload: body, ...rest },
      ...same
    } = sent;
    expect(read.readProtocol(cursor).version).toBe(protocolVersion);
    expect(read.readConnect(cursor, protocolVersion)).toMatchObject({
      ...same,
      cleanStart,
      keepAlive,
      will: { ...rest, body },
    });
    const [subscribe] = frame(packets.generate({ cmd: 'subscribe', messageId, subscriptions }, { protocolVersion: 5 }));
    expect(read.readSubscribe(subscribe.cursor, 5)).toMatchObject({
      id: messageId,
      filters: subscriptions.map(({ topic: filter, qos, nl, rap, rh }) => ({
        filter,
        qos,
        noLocal: nl,
        retainAsPublished: rap,
        retainHandling: rh,
      })),
    });
  });
  fc.assert(property);
});

test('any bytes are read or refused, and nothing else happens', () => {
  const readers = [
    read.readProtocol,
    read.readConnect,
    read.readSubscribe,
    read.readUnsubscribe,
    read.readOutcome,
    read.readPublish,
  ];
  const noise = fc
    .array(fc.oneof(fc.nat(3), fc.nat(0x27), fc.nat(255)), { maxLength: 40 })
    .map((array) => Buffer.from(array));
  const property = fc.property(noise, version, fc.nat(15), (buffer, protocolVersion, flags) => {
    const attempts = readers.map(
      (reader) => () => reader(new Cursor(buffer, 0, buffer.length), protocolVersion, flags as never),
    );
    for (const attempt of [...attempts, () => frame(buffer, [1, 1, flags])]) {
      try {
        attempt();
      } catch (error) {
        expect(error).toBeInstanceOf(Refusal);
      }
    }
  });
  fc.assert(property, { numRuns: 2000 });
});
