// MQTT 3.1.1 loads. The packets are made and split by hand, since a client library is slower than the brokers.
import { copiesOf, jsonBody, readSequence, writeSequence } from './body.js';

const [CONNECT, CONNACK, PUBLISH, PUBACK, SUBSCRIBE, SUBACK] = [1, 2, 3, 4, 8, 9];
const TOPIC = 'bench/readings';

function packet(type, flags, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const length = [];
  for (let n = body.length; n > 0 || !length.length; n >>= 7) length.push((n & 127) | (n > 127 ? 128 : 0));
  return Buffer.concat([Buffer.from([(type << 4) | flags, ...length]), body]);
}

const text = (ascii) => Buffer.concat([Buffer.from([ascii.length >> 8, ascii.length & 255]), Buffer.from(ascii)]);

function split(buffer, onPacket) {
  for (let at = 0; ;) {
    let start = at + 1;
    let length = 0;
    for (let shift = 0, more = true; more; shift += 7) {
      if (start >= buffer.length) return at;
      more = buffer[start] > 127;
      length |= (buffer[start++] & 127) << shift;
    }
    if (start + length > buffer.length) return at;
    onPacket(buffer, buffer[at], start, start + length);
    at = start + length;
  }
}

export const publishOf = (topic, body) => packet(PUBLISH, 0, text(topic), body);

/** A subscriber if it has a `receiver` number or its own `onPublish`, and else a publisher. */
export async function client(load, { receiver, onConfirm, onPublish, topic = TOPIC }) {
  const { qos, bodySize, copiesBytes } = load.settings;
  const acks = [];
  let replies = 0;
  const onPacket = (buffer, firstByte, start, end) => {
    const type = firstByte >> 4;
    if (type === PUBLISH && onPublish) onPublish();
    else if (type === PUBLISH) {
      if (((firstByte >> 1) & 3) !== qos) return load.fail('A message came at the wrong QoS.');
      let body = start + 2 + ((buffer[start] << 8) | buffer[start + 1]);
      if (qos) acks.push(PUBACK << 4, 2, buffer[body++], buffer[body++]);
      load.deliver(end - body === bodySize ? readSequence(buffer, end) : -1, receiver);
    } else if (type === PUBACK) onConfirm();
    else if (type === CONNACK && buffer[end - 1] === 0) replies++;
    else if (type === SUBACK && buffer[end - 1] === qos) replies++;
    else load.fail(`A refusal, or an unexpected MQTT packet: type ${type}, last byte ${buffer[end - 1]}.`);
  };
  const parse = (buffer) => {
    const used = split(buffer, onPacket);
    if (acks.length) socket.write(Buffer.from(acks.splice(0)));
    return used;
  };
  if (copiesBytes) return load.dialRelay(receiver === undefined ? 'PUB' : 'SUB', TOPIC, parse);

  const socket = await load.dial(parse);
  socket.write(packet(CONNECT, 0, text('MQTT'), [4, 2, 0, 0], text(`load${load.sockets.length}`)));
  await load.until(() => replies === 1, 'CONNACK');
  if (receiver === undefined && !onPublish) return socket;
  socket.write(packet(SUBSCRIBE, 2, [0, 1], text(topic), [qos]));
  await load.until(() => replies === 2, 'SUBACK');
  return socket;
}

async function setUp(load) {
  const { qos, fanout, bodySize } = load.settings;
  for (let receiver = 0; receiver < fanout; receiver++) await client(load, { receiver });
  const frame = packet(PUBLISH, qos << 1, text(TOPIC), qos ? [0, 0] : [], jsonBody(bodySize));
  const stamp = (buffer, _start, end, sequence) => {
    writeSequence(buffer, end, sequence);
    if (qos) buffer.writeUInt16BE((sequence % 65535) + 1, end - bodySize - 2);
  };
  await load.addLane(copiesOf(frame, stamp), (onConfirm) => client(load, { onConfirm }));
  load.copyFor = (_sequence, receiver) => receiver;
}

const mqtt = { protocol: 'mqtt', setUp, qos: 0 };

export const mqttLoads = {
  qos0: mqtt,
  fanout: { ...mqtt, fanout: 50, window: 200 },
  qos1: { ...mqtt, qos: 1, confirms: true, window: 100 },
  latency: { ...mqtt, rate: 5000, window: 5000 },
};
