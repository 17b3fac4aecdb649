import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent, fetch } from 'undici';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { SOCKET_PATH, SOCKET_PROTOCOL } from '../../sdk/internal.ts';
import { certificate } from '../support/certificate.ts';
import { serve } from './client.ts';

async function serveEncrypted(context) {
  const tls = await certificate(context);
  const tocsin = await serve({ tls });
  const ca = readFileSync(tls.cert);
  const dispatcher = new Agent({ connect: { ca } });
  onTestFinished(() => dispatcher.destroy());
  const url = `https://127.0.0.1:${(await tocsin.api.call('broker.info', {})).ports.https}`;
  const send = (path, init = {}) => fetch(url + path, { dispatcher, headers: tocsin.signed, ...init });
  return { ...tocsin, ca, url, send };
}

test('events, calls and the WebSocket go over TLS, under the same guards', async (context) => {
  const { send, signed, events, url, ca } = await serveEncrypted(context);
  expect((await send('/events/a', { method: 'POST', body: '{"n": 1}' })).status).toBe(202);
  expect(await events()).toMatchObject([{ topic: 'a', data: { n: 1 } }]);
  expect((await send('/api/services', { headers: {} })).status).toBe(401);
  expect((await send('/api/services', { headers: { ...signed, origin: 'https://other.example' } })).status).toBe(403);

  const socket = new WebSocket(url.replace('http', 'ws') + SOCKET_PATH, SOCKET_PROTOCOL, {
    ca,
    headers: signed,
    origin: url,
  });
  onTestFinished(() => socket.terminate());
  await once(socket, 'open');
  socket.send('{"id": 1, "call": "subscriptions.list", "input": {}}');
  expect(JSON.parse((await once(socket, 'message'))[0])).toEqual({ id: 1, result: [] });
});

test('a stream over TLS is told why it ends', async (context) => {
  const { send, api } = await serveEncrypted(context);
  const stream = await send('/api/stream?topic=a');
  await api.call('services.stop', { id: 'protocol.http', force: true });
  expect(await stream.text()).toMatch(/event: end\ndata: .*has stopped/);
});

test("a recipient's link leads to the encrypted port", async (context) => {
  const { send, url } = await serveEncrypted(context);
  await send('/api/recipients/on-call', { method: 'PUT', body: '{}' });
  const { url: link } = await (await send('/api/recipients/on-call/link', { method: 'POST' })).json();
  expect(link.startsWith(`${url}/my/`)).toBe(true);
  expect((await send(link.slice(url.length), { headers: {} })).status).toBe(200);
});

test('no two listeners have the same port by default, with TLS or without', async () => {
  const { api } = await serve();
  const ports = [];
  for (const { id } of (await api.call('services.list', {})).filter(({ kind }) => kind === 'protocol')) {
    const { port, tls } = (await api.call('settings.get', { id })).schema.properties ?? {};
    ports.push(...[port, tls?.properties.port].flatMap((setting) => setting?.default ?? []));
  }
  expect(ports.length).toBeGreaterThan(10);
  expect(ports).toEqual([...new Set(ports)]);
});
