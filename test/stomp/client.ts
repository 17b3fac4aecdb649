import { once } from 'node:events';
import { connect } from 'node:net';
import { onTestFinished } from 'vitest';
import { testBroker } from '../support/broker.ts';

/** Header text is sent and given back as it is on the wire, so that tests see the escapes. */
export const frameText = (command, headers = {}, body = '') =>
  `${command}\n${Object.entries(headers)
    .map(([name, value]) => `${name}:${value}\n`)
    .join('')}\n${body}\0`;

/** A plain client that shares no code with the server. */
export async function dial(port: number) {
  const socket = connect(port, '127.0.0.1').setNoDelay(true);
  onTestFinished(() => void socket.destroy());
  const frames = [];
  let input = Buffer.alloc(0);
  let changed = () => {};
  let receipts = 0;
  const client = {
    socket,
    beats: 0,
    closed: new Promise((done) => socket.on('close', done)),
    write: (command, headers?, body?) => void socket.write(frameText(command, headers, body)),
    /** The first frame that passes the test, which is taken out. */
    async next(wanted = (_frame) => true) {
      for (;;) {
        const index = frames.findIndex(wanted);
        if (index >= 0) return frames.splice(index, 1)[0];
        if (socket.closed) throw new Error(`Closed after ${JSON.stringify(frames.map(({ headers }) => headers))}`);
        await new Promise<void>((done) => (changed = done));
      }
    },
    /** Sends a frame and waits for its receipt. */
    async call(command, headers = {}, body?) {
      const receipt = `r${++receipts}`;
      client.write(command, { ...headers, receipt }, body);
      await client.next((frame) => frame.command === 'RECEIPT' && frame.headers['receipt-id'] === receipt);
    },
    send: (destination, body = '', headers = {}) => client.call('SEND', { destination, ...headers }, body),
    subscribe: (destination, headers = {}) => client.call('SUBSCRIBE', { id: 's', destination, ...headers }),
    async take(count) {
      const taken = [];
      while (taken.length < count) taken.push(await client.next(({ command }) => command === 'MESSAGE'));
      return taken;
    },
    /** All that the server had sent before it answered a frame that does nothing. */
    async rest() {
      await client.call('BEGIN', { transaction: 'rest' });
      await client.call('ABORT', { transaction: 'rest' });
      return frames.splice(0);
    },
    /** The ERROR frame, once the connection has closed after it. */
    async error() {
      const error = await client.next(({ command }) => command === 'ERROR');
      await client.closed;
      return error;
    },
  };
  socket.on('error', () => {}).on('close', () => changed());
  socket.on('data', (chunk) => {
    input = Buffer.concat([input, chunk]);
    for (;;) {
      for (; input[0] === 10; client.beats++) input = input.subarray(1);
      const blank = input.indexOf('\n\n');
      if (blank < 0) break;
      const [command, ...lines] = input.toString('utf8', 0, blank).split('\n');
      const headers = Object.fromEntries(lines.map((line) => line.split(/:(.*)/s, 2)).reverse());
      const length = headers['content-length'];
      const end = length === undefined ? input.indexOf(0, blank) : blank + 2 + Number(length);
      if (end < 0 || end >= input.length) break;
      const bytes = input.subarray(blank + 2, end);
      frames.push({ command, headers, bytes, body: bytes.toString() });
      input = input.subarray(end + 1);
    }
    changed();
  });
  await once(socket, 'connect');
  return client;
}

export async function login(port: number, headers = {}) {
  const client = await dial(port);
  client.write('CONNECT', { 'accept-version': '1.2', host: 'localhost', ...headers });
  const connected = await client.next();
  if (connected.command !== 'CONNECTED') throw new Error(connected.body);
  return Object.assign(client, { connected });
}

export async function stompBroker(settings = {}, options = {}) {
  const running = await testBroker({ ...options, settings: { 'protocol.stomp': settings } });
  const port = running.broker.ports.stomp;
  const queues = () => running.api.call('queues.list', {});
  return {
    ...running,
    port,
    queues,
    queue: async (name) => (await queues()).find((queue) => queue.name === name),
    login: (headers?) => login(port, headers),
  };
}

export const bodies = (frames) => frames.map(({ body }) => body);
