import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { ApiClient, SOCKET_PATH, SOCKET_PROTOCOL, SOCKET_TOKEN_PREFIX } from '../../sdk/internal.ts';
import { testBroker } from '../support/broker.ts';

const read = (status, headers, text) => ({
  status,
  headers,
  text,
  body: text && /json/.test(headers['content-type']) ? JSON.parse(text) : undefined,
});

/** A broker, and real clients of its HTTP protocol. `http` holds settings of that protocol. */
export async function serve(http = {}, options = {}) {
  const tocsin = await testBroker({
    ...options,
    settings: { ...options.settings, 'protocol.http': http },
  });
  const { url, token, api } = tocsin;
  const signed = { authorization: `Bearer ${token}` };
  const send = (method, path, body?, headers = {}, signal?) =>
    fetch(url + path, { method, body, headers: { ...signed, ...headers }, signal, duplex: 'half' });

  return {
    ...tocsin,
    signed,
    send,

    async call(method, path, body?, headers?) {
      const response = await send(method, path, body, headers);
      return read(response.status, Object.fromEntries(response.headers), await response.text());
    },

    /** With no token, and with the path and `Host` exactly as given, which `fetch` does not allow. */
    async bare(path, headers = {}, method = 'GET') {
      const [response] = await once(request(url, { path, headers, method, agent: false }).end(), 'response');
      return read(response.statusCode, response.headers, await text(response));
    },

    async events(when?) {
      const { events } = await api.call('events.list', { when });
      return Promise.all(events.map(({ sequence }) => api.call('events.get', { sequence })));
    },

    async counter(name) {
      const services = await api.call('services.list', {});
      return services.find(({ id }) => id === 'protocol.http').counters.find((counter) => counter.name === name).value;
    },

    async stream(method, path, body?, headers?) {
      const leaving = new AbortController();
      onTestFinished(() => leaving.abort());
      const response = await send(method, path, body, headers, leaving.signal);
      const comments = [];
      const parser = new EventSourceParserStream({ onComment: (comment) => comments.push(comment) });
      const reader = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(parser).getReader();
      return { response, comments, leave: () => leaving.abort(), next: async () => (await reader.read()).value };
    },

    async socket(options = {}, offered = token) {
      const protocols = [SOCKET_PROTOCOL, SOCKET_TOKEN_PREFIX + offered];
      const socket = new WebSocket(url.replace('http', 'ws') + SOCKET_PATH, protocols, options);
      onTestFinished(() => socket.terminate());
      const client = new ApiClient((text) => socket.send(text));
      socket.on('message', (message) => client.receive(String(message))).on('close', () => client.close());
      const closed = new Promise((resolve) => socket.on('close', resolve));
      await once(socket, 'open');
      return { socket, client, closed };
    },
  };
}
