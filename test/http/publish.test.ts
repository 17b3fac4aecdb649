import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { temporaryFolder } from '../support/folder.ts';
import { findProgram, needs } from '../support/needs.ts';
import { serve } from './client.ts';

const JSON_BODY = { 'content-type': 'application/json' };
const LINES = { 'content-type': 'application/x-ndjson' };

test('an event is accepted with its id, topic, time and source', async () => {
  const { call, events, api } = await serve();
  const body = '{"id":"e1","time":"2020-01-05T10:00:00Z","count":9007199254740993}';
  expect(await call('POST', '/events/plant/Z%C3%BCrich//temp', body, JSON_BODY)).toMatchObject({
    status: 202,
    body: { ids: ['e1'] },
  });
  const { principal } = await api.call('broker.info', {});
  const [event] = await events();
  expect(event).toMatchObject({ topic: 'plant/Zürich//temp', source: `http:${principal.name}`, body });
  expect(event.time).toBe('2020-01-05T10:00:00.000Z');
  expect((await call('GET', `/api/events/${event.sequence}`)).text).toContain('"data":' + body);
});

test('the query and a header set source, priority, expiry and retention', async () => {
  const { call, events, clock } = await serve();
  await call('POST', '/events/a?source=press-4&priority=9&ttl=90s&retain=true', '1');
  await call('POST', '/events/a', '2', { 'tocsin-source': 'oven' });
  const expires = new Date(clock.now() + 90_000).toISOString();
  expect(await events()).toMatchObject([
    { source: 'press-4', priority: 9, expires },
    { source: 'oven', priority: 4 },
  ]);
  expect(await events('$retained')).toMatchObject([{ data: 1 }]);
});

test.each([
  ['/events/a?priority=10', 'from 0 to 9'],
  ['/events/a?priority=high', 'must be a number'],
  ['/events/a?ttl=soon', 'is not a duration'],
  ['/events/a?retain=maybe', 'true or false'],
  ['/events/a?priorty=1', 'Did you mean priority?'],
  ['/events/a?ttl=1s&ttl=2s', 'twice'],
  ['/events/a/+', 'only a filter'],
  ['/events/100%', '%25'],
  ['/events', 'No topic was given'],
])('%s is refused', async (path, detail) => {
  const { call, events } = await serve();
  expect(await call('POST', path, '1')).toMatchObject({
    status: 400,
    body: { detail: expect.stringContaining(detail) },
  });
  expect(await events()).toEqual([]);
});

test('JSON lines are published all or none', async () => {
  const { call, events } = await serve();
  expect((await call('POST', '/events/a', '{"n":1}\n{"n":}', LINES)).body).toMatchObject({ status: 400, line: 2 });
  expect((await call('POST', '/events/a', '{"n":1}\n{"n":2}\n', LINES)).body.ids).toHaveLength(2);
  expect((await events()).map(({ data }) => data.n)).toEqual([1, 2]);
});

test('envelopes name their own topics, and may be untyped', async () => {
  const { call, events } = await serve();
  const body = '{"topic":"rows","data":{"n":"12"},"untyped":true}\n{"topic":"rows","data":{"n":"12"}}';
  await call('POST', '/events', body, { 'content-type': 'application/vnd.tocsin.events+ndjson' });
  expect(await events()).toHaveLength(2);
  expect(await events('n > 5')).toHaveLength(1);
});

test('a body that nothing reads is kept byte for byte', async () => {
  const { call, events } = await serve();
  await call('POST', '/events/photo', Uint8Array.of(0x89, 0, 255), { 'content-type': 'image/png' });
  expect(await events()).toMatchObject([{ body: 'iQD/', bodyEncoding: 'base64', unreadable: expect.any(String) }]);
});

test('a gzip Content-Encoding is inflated, and any other refused', async () => {
  const { call, events } = await serve();
  const post = (body, encoding) => call('POST', '/events/a', body, { ...JSON_BODY, 'content-encoding': encoding });
  expect((await post(gzipSync('{"n":1}'), 'gzip')).status).toBe(202);
  expect((await post('{"n":2}', 'gzip')).body.detail).toContain('cannot be inflated');
  expect((await post('{"n":3}', 'br')).status).toBe(415);
  expect(await events()).toMatchObject([{ body: '{"n":1}' }]);
});

test('what is too large is refused: announced, streamed, inflated, or as one event', async () => {
  const { call, events } = await serve();
  const huge = Buffer.alloc(80 * 2 ** 20, '1');
  const announced = await call('POST', '/events/a', huge);
  expect(announced.status).toBe(413);
  const limit = Number(/limit of ([\d,]+) bytes/.exec(announced.body.detail)[1].replaceAll(',', ''));
  const justOver = huge.subarray(0, limit + 1);
  expect((await call('POST', '/events/a', new Blob([justOver]).stream())).body).toEqual(announced.body);
  const inflated = await call('POST', '/events/a', gzipSync(justOver), { 'content-encoding': 'gzip' });
  expect(inflated.body).toMatchObject({ status: 413, detail: expect.stringContaining('inflated') });
  expect((await call('POST', '/events/a', huge.subarray(0, limit), { 'content-type': 'image/png' })).status).toBe(413);
  expect(await events()).toEqual([]);
});

describe('with curl', () => {
  async function withCurl(context, options?) {
    needs(context, findProgram('curl'), 'curl');
    const tocsin = await serve({}, options);
    const usual = ['-sS', '--noproxy', '*', '-H', `Authorization: Bearer ${tocsin.token}`];
    const curl = async (path, ...flags) =>
      (await promisify(execFile)('curl', [...usual, ...flags, tocsin.url + path])).stdout;
    return { ...tocsin, curl };
  }

  test('-d is read as what it looks like, though curl calls it a form', async (context) => {
    const rules = [{ topic: 'stocks', separator: '&', fields: ['symbol', 'price'] }];
    const { curl, events } = await withCurl(context, { settings: { 'adapter.tuple': { rules } } });
    for (const body of ['{"a":"b=c"}', '{"n":1}\n{"n":2}', '21.5', 'ON', 'temp=21&unit=C'])
      await curl('/events/a', '-d', body);
    await curl('/events/stocks', '-d', 'ACME&105.2');
    await curl('/events/a', '-d', '<a b="c"/>');
    const all = await events();
    expect(all.pop().contentType).toBeUndefined();
    expect(all.map(({ data }) => data)).toEqual([
      ...[{ a: 'b=c' }, { n: 1 }, { n: 2 }, 21.5, 'ON'],
      ...[
        { temp: '21', unit: 'C' },
        { symbol: 'ACME', price: '105.2' },
      ],
    ]);
    expect(await curl('/events/a', '-d', '{value:1}')).toContain('line 1, column 2');
  });

  test('an offer of HTTP/2 is declined, and the request answered', async (context) => {
    const { curl, events } = await withCurl(context);
    await curl('/events/a', '--http2', '-H', 'Tocsin-Source: Öfen', '-d', '7');
    expect(await events()).toMatchObject([{ data: 7, source: 'Öfen' }]);
  });

  test('a client that asks first is told to go on, or refused before it sends', async (context) => {
    const { curl } = await withCurl(context);
    const file = join(temporaryFolder(), 'huge');
    writeFileSync(file, Buffer.alloc(80 * 2 ** 20));
    const asking = ['-H', 'Expect: 100-continue', '--expect100-timeout', '600', '-w', '%{http_code} %{size_upload}'];
    expect(await curl('/events/a', ...asking, '-d', '7')).toMatch(/202 1$/);
    expect(await curl('/events/a', ...asking, '--data-binary', `@${file}`)).toMatch(/413 0$/);
  });
});
