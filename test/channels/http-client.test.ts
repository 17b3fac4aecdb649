import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { ManualClock } from '../../sdk/internal.ts';
import { HttpClient, readRetryAfter, whyNotPublic } from '../../sdk/node/internal.ts';
import { START } from '../support/broker.ts';
import { startWebServer } from '../support/web-server.ts';

function client(judge = undefined) {
  const clock = new ManualClock(START);
  const http = new HttpClient(clock, judge);
  onTestFinished(() => http.dispose());
  return { http, clock };
}

test('addresses are classified, with no connection', () => {
  const kinds = {
    'a loopback address': ['127.0.0.1', '127.9.9.9', '::1', '::ffff:127.0.0.1', '::ffff:7f00:1', '64:ff9b::7f00:1'],
    'a private address': [
      '10.1.2.3',
      '172.16.0.1',
      '172.31.255.255',
      '192.168.1.1',
      '100.64.0.1',
      'fd12::1',
      '::ffff:10.0.0.1',
    ],
    'a link-local address': ['169.254.1.1', 'fe80::1', 'fe80::1%eth0'],
    'a reserved address': [
      '0.0.0.0',
      '::',
      '224.0.0.1',
      '255.255.255.255',
      '198.18.0.1',
      'ff02::1',
      'fec0::1',
      '::7f00:1',
      '2002:a00:1::',
    ],
    "on this computer's own network": ['11.0.0.5', '11.0.0.200', '::ffff:11.0.0.5', '2a00:1:2:3::9'],
    'not an IP address': ['example.com'],
  };
  const own = ['11.0.0.5/24', '2a00:1:2:3::4/64'];
  for (const [kind, addresses] of Object.entries(kinds))
    for (const address of addresses) expect(whyNotPublic(address, own), address).toBe(kind);
  for (const address of ['11.0.1.5', '172.32.0.1', '2a00:1:2:4::1', '64:ff9b::b00:105'])
    expect(whyNotPublic(address, own), address).toBeUndefined();
});

test('an untrusted URL never connects to loopback, however it is spelt', async () => {
  const web = await startWebServer();
  const { http } = client();
  expect((await http.request({ url: web.url, trusted: true })).status).toBe(200);
  for (const host of ['127.0.0.1', 'localhost', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]'])
    await expect(http.request({ url: `http://${host}:${web.port}/`, trusted: false }), host).rejects.toMatchObject({
      retry: false,
      message: expect.stringContaining('is a loopback address. Only an admin'),
    });
  expect(web).toMatchObject({ connections: 1, requests: { length: 1 } });
});

test('a redirect is judged too, and takes no credentials to another host', async () => {
  const inner = await startWebServer();
  const outer = await startWebServer(({ url }, response) =>
    response.writeHead(Number(url.slice(1)) || 302, { location: url === '/loop' ? url : inner.url }).end(),
  );
  // Only its first connection passes for a public one.
  let judged = 0;
  const { http } = client((address) => (judged++ ? whyNotPublic(address) : undefined));
  await expect(http.request({ url: outer.url, trusted: false })).rejects.toThrow('is a loopback address');
  expect([outer.requests.length, inner.connections]).toEqual([1, 0]);

  const post = { trusted: true, method: 'POST', body: 'words', headers: { 'x-api-key': 'secret' } };
  await http.deliver({ ...post, url: `http://user:p%40ss@127.0.0.1:${outer.port}/307` });
  expect(outer.requests[1].headers).toMatchObject({
    authorization: `Basic ${btoa('user:p@ss')}`,
    'x-api-key': 'secret',
  });
  expect(inner.requests).toMatchObject([{ method: 'POST', body: 'words' }]);
  expect(JSON.stringify(inner.requests)).not.toMatch(/secret|Basic/);
  await expect(http.deliver({ ...post, url: `${outer.url}/302` })).rejects.toMatchObject({
    retry: false,
    message: '302 Found',
  });
  await expect(http.request({ url: `${outer.url}/loop`, trusted: true })).rejects.toThrow(
    'redirects more than 5 times',
  );
});

test('a request has a deadline and a bound on size, and reads Retry-After', async () => {
  const web = await startWebServer((_request, response) => response.write('a start'));
  const { http, clock } = client();
  const request = { url: `${web.url}/a-secret-path`, trusted: true };
  const slow = http.request(request);
  await expect.poll(() => web.requests.length).toBe(1);
  clock.advance(15_000);
  await expect(slow).rejects.toMatchObject({
    retry: true,
    message: `127.0.0.1:${web.port} cannot be reached: no answer in 15s.`,
  });
  await expect(http.request({ ...request, signal: AbortSignal.abort() })).rejects.toThrow('given up');

  web.answer = (_request, response) =>
    response.setHeader('content-encoding', 'gzip').end(gzipSync(Buffer.alloc(2 ** 21)));
  await expect(http.request(request)).rejects.toThrow('more than 1,048,576 bytes');
  expect((await http.request({ ...request, maxBytes: 10, cut: true })).body).toHaveLength(10);

  web.answer = (_request, response) => response.writeHead(429, { 'retry-after': '7' }).end('Slow\ndown');
  await expect(http.deliver(request)).rejects.toMatchObject({
    retry: true,
    after: 7000,
    message: '429 Too Many Requests: Slow down',
  });
  const headers = [new Date(START + 60_000).toUTCString(), '0.5', '99999999', 'soon', null];
  expect(headers.map((header) => readRetryAfter(header, START))).toEqual([
    60_000,
    500,
    86_400_000,
    undefined,
    undefined,
  ]);
  expect(clock.pending).toBe(0);
});
