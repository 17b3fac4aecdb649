import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { STREAMS } from '../../sdk/internal.ts';
import { CALLS } from '../support/calls.ts';
import { temporaryFolder } from '../support/folder.ts';
import { serve } from './client.ts';

test('every route but /healthz and /readyz needs the token', async () => {
  const { bare, events } = await serve();
  const routes = [
    ...Object.values({ ...CALLS, ...STREAMS }).map(({ http }) => [http.method, http.path.replace(/\{\w+\}/g, '1')]),
    ['POST', '/events/a'],
    ['GET', '/metrics'],
    ['GET', '/api/openapi.json'],
  ];
  for (const [method, path] of routes) {
    for (const headers of [{}, { authorization: 'Bearer wrong' }]) {
      const refusal = { status: 401, headers: { 'www-authenticate': 'Bearer' }, body: { status: 401 } };
      expect(await bare(path, headers, method), path).toMatchObject(refusal);
    }
  }
  expect(await events()).toEqual([]);
  for (const path of ['/healthz', '/readyz']) expect((await bare(path)).status).toBe(200);
});

test('a foreign Host or Origin is refused, even with the token', async () => {
  const { bare, signed, url } = await serve();
  const status = async (headers) => (await bare('/api/services', { ...signed, ...headers })).status;
  expect(await status({ host: 'rebound.example', origin: 'http://rebound.example' })).toBe(403);
  for (const origin of ['https://other.example', 'null', 'http://127.0.0.1:1'])
    expect(await status({ origin })).toBe(403);
  expect(await status({ origin: url })).toBe(200);
  expect(await status({ host: 'localhost:8080', origin: 'http://localhost:8080' })).toBe(200);
  expect((await bare('/', { host: 'rebound.example' })).status).toBe(403);
});

test('an origin in the settings may call, after a preflight', async () => {
  const origin = 'https://app.example';
  const { bare, signed } = await serve({ origins: [`${origin}/`] });
  const allowed = { 'access-control-allow-origin': origin };
  const asked = 'authorization,content-type';
  expect(await bare('/events/a', { origin, 'access-control-request-headers': asked }, 'OPTIONS')).toMatchObject({
    status: 204,
    headers: { ...allowed, 'access-control-allow-headers': asked },
  });
  expect(await bare('/api/services', { origin, ...signed })).toMatchObject({ status: 200, headers: allowed });
  expect(await bare('/api/services', { origin })).toMatchObject({ status: 401, headers: allowed });
});

test('the WebSocket has the same guards', async () => {
  const { socket, url } = await serve();
  await expect(socket({}, 'wrong')).rejects.toThrow('401');
  await expect(socket({ origin: 'https://other.example' })).rejects.toThrow('403');
  await expect(socket({ headers: { host: 'rebound.example' } })).rejects.toThrow('403');
  expect((await socket({ origin: url })).socket.protocol).toBe('tocsin.api');
});

test('what is not HTTP, or has endless headers, gets a problem too', async () => {
  const { url, bare } = await serve();
  const socket = connect(Number(new URL(url).port), '127.0.0.1');
  await once(socket, 'connect');
  expect(await text(socket.end('hello\r\n\r\n'))).toMatch(/^HTTP\/1.1 400 .*problem\+json.*not valid HTTP/s);
  expect((await bare('/healthz', { cookie: 'x'.repeat(20_000) })).body.status).toBe(431);
});

describe('the console', () => {
  function builtConsole() {
    const folder = temporaryFolder();
    const consoleDir = join(folder, 'console');
    mkdirSync(join(consoleDir, 'assets'), { recursive: true });
    writeFileSync(join(consoleDir, 'index.html'), '<h1>Console</h1>');
    writeFileSync(join(consoleDir, 'assets/app.js'), 'start()');
    writeFileSync(join(folder, 'console-notes'), 'outside');
    if (process.platform !== 'win32') symlinkSync(join(folder, 'console-notes'), join(consoleDir, 'link'));
    return serve({ consoleDir });
  }

  test('needs no token, and comes with a strict policy', async () => {
    const { bare } = await builtConsole();
    const { text, headers } = await bare('/?view=sources');
    expect(text).toBe('<h1>Console</h1>');
    expect(headers['content-security-policy']).toMatch(/default-src 'self';.*frame-ancestors 'none'/);
    expect(headers['content-security-policy']).not.toMatch(/eval|script-src/);
    const script = await bare('/assets/app.js');
    expect(script.headers).toMatchObject({
      'content-type': 'text/javascript; charset=utf-8',
      'x-content-type-options': 'nosniff',
    });
    expect((await bare('/assets/app.js', { 'if-none-match': script.headers.etag })).status).toBe(304);
  });

  test('serves nothing from outside its folder', async () => {
    const { bare } = await builtConsole();
    for (const path of [
      '/../console-notes',
      '/%2e%2e%2fconsole-notes',
      '/..%5cconsole-notes',
      '/link',
      '/assets',
      '/%00',
    ]) {
      expect((await bare(path)).status, path).toBe(404);
    }
  });

  test('says how to build it when it is not built', async () => {
    const { bare } = await serve({ consoleDir: temporaryFolder() });
    expect(await bare('/')).toMatchObject({ status: 503, text: expect.stringContaining('npm run build') });
  });
});
