import { once } from 'node:events';
import { connect as connectTcp } from 'node:net';
import mqtt, { type IClientOptions } from 'mqtt';
import packets from 'mqtt-packet';
import { expect, onTestFinished } from 'vitest';
import { testBroker } from '../support/broker.ts';

/** MQTT.js, with all that it receives kept in `inbox`. */
export async function connectClient(url: string, options: IClientOptions = {}) {
  const client = mqtt.connect(url, { protocolVersion: 5, reconnectPeriod: 0, keepalive: 0, ...options });
  const inbox = [];
  client.on('message', (_topic, payload, packet) => inbox.push({ ...packet, text: payload.toString() }));
  onTestFinished(() => void client.end(true));
  const [connack] = await once(client as never, 'connect');
  const texts = () => inbox.map(({ text }) => text);
  /** Waits for exactly these bodies. */
  const gets = (...wanted: string[]) => expect.poll(texts).toEqual(wanted);
  return Object.assign(client, { connack, inbox, texts, gets });
}

/** A client that sends only what the test tells it to, by way of `mqtt-packet`. */
export async function openWire(port: number, protocolVersion = 5) {
  const socket = connectTcp({ port, host: '127.0.0.1', noDelay: true }).on('error', () => {});
  onTestFinished(() => void socket.destroy());
  const closed = new Promise((resolve) => socket.once('close', resolve));
  const arrived = [];
  let wake = () => {};
  const parser = packets.parser({ protocolVersion }).on('packet', (packet) => (arrived.push(packet), wake()));
  socket.on('data', (chunk) => parser.parse(chunk)).on('close', () => wake());
  await once(socket, 'connect');
  const encode = (packet) =>
    Buffer.isBuffer(packet) ? packet : packets.generate({ protocolVersion, ...packet }, { protocolVersion });
  const wire = {
    socket,
    closed,
    send: (...all) => void socket.write(Buffer.concat(all.map(encode))),
    /** The next packet, or undefined once the connection has closed. */
    async next() {
      while (!arrived.length && !socket.closed) await new Promise<void>((resolve) => (wake = resolve));
      const packet = arrived.shift();
      return packet && { ...packet, text: packet.payload?.toString() };
    },
    ask: (packet) => (wire.send(packet), wire.next()),
    publish: (topic: string, payload, more = {}) => wire.send({ cmd: 'publish', topic, payload, ...more }),
    subscribe: (topic: string, options = {}, properties = {}) =>
      wire.ask({ cmd: 'subscribe', messageId: 1, subscriptions: [{ topic, qos: 0, ...options }], properties }),
    /** All that comes before the answer to a ping. */
    async rest() {
      const all = [];
      wire.send({ cmd: 'pingreq' });
      for (let packet; (packet = await wire.next()) && packet.cmd !== 'pingresp';) all.push(packet);
      return all;
    },
    texts: async () => (await wire.rest()).map(({ text }) => text),
    /** Without a DISCONNECT. It returns when the broker has closed its side too. */
    hangUp: () => (socket.end(), closed),
  };
  return wire;
}

let made = 0;

export async function connectWire(port: number, { protocolVersion = 5, ...connect } = {}) {
  const wire = await openWire(port, protocolVersion);
  return { ...wire, connack: await wire.ask({ cmd: 'connect', clientId: `wire-${++made}`, ...connect }) };
}

/** For a CONNECT, in either version. */
export const persistent = (clientId: string, properties = {}) => ({
  clientId,
  clean: false,
  properties: { sessionExpiryInterval: 3600, ...properties },
});

export async function mqttBroker(settings = {}, options = {}) {
  const started = await testBroker({ ...options, settings: { 'protocol.mqtt': settings } });
  const port = started.broker.ports.mqtt;
  return {
    ...started,
    port,
    client: (options?: IClientOptions) => connectClient(`mqtt://127.0.0.1:${port}`, options),
    wire: (connect = {}) => connectWire(port, connect),
    metrics: async () => (await started.request('GET', '/metrics')).text(),
  };
}
