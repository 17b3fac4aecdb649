import { once } from 'node:events';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { parse, stringify } from 'lossless-json';
import { expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { testBroker } from '../support/broker.ts';

const exactly = (digits) => (/^-?\d{17,}$/.test(digits) ? BigInt(digits) : Number(digits));

/** A plain client that shares no code with the server. `way` is `tcp`, `ws`, or a socket of the caller's. */
export async function dial(port, way = 'tcp') {
  const isWeb = way === 'ws';
  const socket = isWeb
    ? new WebSocket(`ws://127.0.0.1:${port}`, 'tocsin')
    : way === 'tcp'
      ? connect(port, '127.0.0.1')
      : way;
  const messages = [];
  let changed = () => {};
  let isClosed = false;
  let lastId = 0;
  const take = (text) => {
    messages.push(/\d{17}/.test(text) ? parse(String(text), null, exactly) : JSON.parse(text));
    changed();
  };
  if (isWeb) socket.on('message', take);
  else
    createInterface({ input: socket })
      .on('line', take)
      .on('error', () => {});
  const closed = new Promise((done) => socket.on('error', () => {}).on('close', done)).then(() => {
    isClosed = true;
    changed();
  });
  const leave = () => void (isWeb ? socket.terminate() : socket.destroy());
  onTestFinished(leave);
  await once(socket, isWeb ? 'open' : 'connect');

  const client = {
    ...{ socket, messages, closed, leave },
    raw: (bytes) =>
      void (isWeb ? socket.send(bytes) : socket.write(Buffer.concat([Buffer.from(bytes), Buffer.from('\n')]))),
    send: (type, fields = {}) => client.raw(stringify({ type, ...fields })),
    /** The first message that passes the test, which is taken out. */
    async next(wanted = (_message) => true) {
      for (;;) {
        const index = messages.findIndex(wanted);
        if (index >= 0) return messages.splice(index, 1)[0];
        if (isClosed) throw new Error(`Closed after ${stringify(messages)}`);
        const earlier = changed;
        await new Promise((done) => (changed = () => (earlier(), (changed = () => {}), done())));
      }
    },
    /** Sends a request, and gives its answer or its refusal. */
    async ask(type, fields = {}) {
      const id = ++lastId;
      client.send(type, { id, ...fields });
      const { id: _id, ...answer } = await client.next((message) => message.id === id);
      return answer;
    },
    async call(type, fields = {}) {
      const answer = await client.ask(type, fields);
      if (answer.type === 'error') throw new Error(answer.detail);
      return answer;
    },
  };
  return client;
}

export async function nativeBroker(options = {}) {
  const running = await testBroker(options);
  const open = (way?) => dial(running.broker.ports.native, way);
  return {
    ...running,
    open,
    async signIn(way?, credentials = { token: running.token }) {
      const client = await open(way);
      await client.call('hello');
      await client.call('authenticate', credentials);
      return client;
    },
    service: async (id) => (await running.api.call('services.list', {})).find((each) => each.id === id),
  };
}

export const refusal = (status, words) =>
  expect.objectContaining({ type: 'error', status, detail: expect.stringContaining(words) });
