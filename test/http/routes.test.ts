import { Validator } from '@seriousme/openapi-schema-validator';
import { expect, test } from 'vitest';
import { STREAMS } from '../../sdk/internal.ts';
import { CALLS } from '../support/calls.ts';
import { printMetrics } from '../../meta-services/protocols/http/metrics.ts';
import { serve } from './client.ts';

const PAIR = '<subscription><seq><event topic="a"/><event topic="b"/></seq><notify mode="pull"/></subscription>';
const containing = (text) => expect.stringContaining(text);

test('a subscription is stored, read, watched as it waits, pulled, acknowledged and removed', async () => {
  const { call } = await serve();
  const path = '/api/subscriptions/pair';
  expect((await call('PUT', path, PAIR)).status).toBe(201);
  expect((await call('PUT', path, PAIR)).status).toBe(200);
  expect(await call('GET', path)).toMatchObject({
    headers: { 'content-type': containing('application/xml') },
    text: containing('<seq>'),
  });

  await call('POST', '/events/a', '{"id":"a1"}');
  expect((await call('GET', `${path}/state?keys=5`)).body.tree.waiting).toMatchObject([{ events: [{ id: 'a1' }] }]);
  const pulling = call('POST', `${path}/pull?max=1&wait=30`);
  await call('POST', '/events/b', '{"id":"b1"}');
  const [match] = (await pulling).body.matches;
  expect(match.events.map(({ id }) => id)).toEqual(['a1', 'b1']);

  const asCurlSendsIt = { 'content-type': 'application/x-www-form-urlencoded' };
  const acknowledged = await call('POST', `${path}/ack`, JSON.stringify({ ids: [match.id] }), asCurlSendsIt);
  expect(acknowledged.body).toEqual({ acknowledged: 1 });
  expect((await call('DELETE', path)).status).toBe(200);
  expect((await call('GET', path)).status).toBe(404);
});

test('a pull whose client has gone leases nothing', async () => {
  const { call, send, clock } = await serve();
  await call('PUT', '/api/subscriptions/pair', PAIR);
  const timers = clock.pending;
  const leaving = new AbortController();
  const pulling = send('POST', '/api/subscriptions/pair/pull?wait=30', undefined, {}, leaving.signal);
  await expect.poll(() => clock.pending).toBeGreaterThan(timers);
  leaving.abort();
  await expect(pulling).rejects.toThrow();
  await expect.poll(() => clock.pending).toBe(timers);
  for (const topic of 'ab') await call('POST', `/events/${topic}`, '1');
  expect((await call('POST', '/api/subscriptions/pair/pull')).body.matches).toHaveLength(1);
});

test('a subscription is read in the encoding that it shows, and a fault has its place', async () => {
  const { call } = await serve();
  const xml = '<subscription><event topic="café"/></subscription>';
  for (const [body, headers] of [
    [Buffer.from(`\uFEFF${xml}`, 'utf16le'), {}],
    [Buffer.from(xml, 'latin1'), { 'content-type': 'application/xml; charset=ISO-8859-1' }],
    [Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?>${xml}`, 'latin1'), {}],
  ]) {
    expect((await call('PUT', '/api/subscriptions/s', body, headers)).body.shorthand).toContain('café');
  }
  expect(await call('PUT', '/api/subscriptions/s', '<subscription>\n<evnt topic="a"/></subscription>')).toMatchObject({
    status: 400,
    headers: { 'content-type': 'application/problem+json' },
    body: { line: 2, column: 2, detail: containing('evnt') },
  });
  const entity = '<!DOCTYPE s [<!ENTITY t "a">]><subscription><event topic="&t;"/></subscription>';
  expect((await call('PUT', '/api/subscriptions/s', entity)).status).toBe(400);
});

test('services are listed, stopped, started and put in charge', async () => {
  const { call } = await serve();
  expect((await call('GET', '/api/services')).body).toContainEqual(
    expect.objectContaining({ id: 'detector.tree', kind: 'detector', state: 'running' }),
  );
  await call(
    'PUT',
    '/api/subscriptions/either',
    '<subscription><xor><event>a</event><event>b</event></xor></subscription>',
  );
  expect(await call('POST', '/api/services/operator.xor/stop')).toMatchObject({
    status: 409,
    body: { affected: { subscriptions: ['either'] } },
  });
  expect((await call('POST', '/api/services/operator.xor/stop?force=true')).body.state).toBe('stopped');
  expect((await call('POST', '/api/services/operator.xor/start')).body.state).toBe('running');
  expect((await call('PUT', '/api/services/active/detector', '{"id":"detector.tree"}')).body.active).toBe(true);
});

test('sources are listed with their topics and fields', async () => {
  const { call } = await serve();
  await call('POST', '/events/plant/temp?source=oven', '{"value":21.5}');
  expect((await call('GET', '/api/sources')).body.find(({ id }) => id === 'oven').topics).toMatchObject([
    { topic: 'plant/temp', fields: [{ name: 'value', type: 'number' }] },
  ]);
});

test.each([
  ['GET', '/api/subscription', undefined, 404, 'Did you mean /api/subscriptions?'],
  ['GET', '/api/subscriptions/s/stat', undefined, 404, 'Did you mean /api/subscriptions/s/state?'],
  ['GET', '/api/a/b/c/d/e', undefined, 404, '/api/openapi.json'],
  ['POST', '/event/a', '1', 404, 'POST /events/TOPIC'],
  ['GET', '/events/a', undefined, 405, 'Use POST.'],
  ['POST', '/api/subscriptions/s', '', 405, 'Use GET or PUT or DELETE.'],
  ['GET', '/api/events?limit=many', undefined, 400, 'limit must be a number'],
  ['GET', '/api/events?limit=0', undefined, 400, 'limit'],
  ['GET', '/api/events?limt=1', undefined, 400, 'Did you mean limit?'],
  ['POST', '/api/subscriptions/s/ack', '{"ids":', 400, 'line 1, column 8'],
  ['POST', '/api/subscriptions/s/ack', '["a"]', 400, 'must be a JSON object'],
  ['POST', '/api/subscriptions/s/ack', '{"id":"t","ids":[]}', 400, 'different values for id'],
  ['GET', '/api/socket', undefined, 400, 'WebSocket'],
])('%s %s with %j is refused', async (method, path, body, status, detail) => {
  const answer = await (await serve()).call(method, path, body);
  expect(answer).toMatchObject({ status, body: { status, detail: containing(detail) } });
  expect(answer.headers['content-type']).toBe('application/problem+json');
  expect('allow' in answer.headers).toBe(status === 405);
});

test('the OpenAPI document is valid, and has every call and stream', async () => {
  const { body } = await (await serve()).call('GET', '/api/openapi.json');
  const validator = new Validator();
  expect(await validator.validate(structuredClone(body))).toEqual({ valid: true });
  expect(() => validator.resolveRefs()).not.toThrow();
  for (const [name, { http }] of Object.entries({ ...CALLS, ...STREAMS })) {
    expect(body.paths[http.path][http.method.toLowerCase()].operationId).toBe(name);
  }
  expect(
    body.paths['/api/subscriptions/{id}/ack'].post.requestBody.content['application/json'].schema.required,
  ).toEqual(['ids']);
});

test('/metrics has every metric, as Prometheus text', async () => {
  const { call, api } = await serve();
  const { text, headers } = await call('GET', '/metrics');
  expect(headers['content-type']).toContain('version=0.0.4');
  const metrics = await api.call('broker.metrics', {});
  expect(text.match(/^# TYPE .*/gm)).toEqual(metrics.map(({ name, type }) => `# TYPE ${name} ${type}`));
});

test('/metrics has histograms of how long publishing and changes take', async () => {
  const { call, api } = await serve();
  await call('PUT', '/api/subscriptions/pair', PAIR);
  for (let n = 0; n < 130; n++) await api.call('events.publish', { topic: 'a', body: '1' });
  const lines = (await call('GET', '/metrics')).text.split('\n');
  expect(lines).toEqual(
    expect.arrayContaining([
      '# TYPE tocsin_publish_seconds histogram',
      'tocsin_publish_seconds_bucket{le="+Inf"} 3',
      'tocsin_publish_seconds_count 3',
      'tocsin_change_seconds_count{call="subscriptions.put"} 1',
    ]),
  );
});

test('a label’s text cannot break out of its line', async () => {
  const samples = [{ labels: { topic: 'a"b\\c\nd' }, value: Infinity }];
  expect(await printMetrics([{ name: 'a_b', summary: 'One\ntwo', type: 'gauge', samples }])).toBe(
    '# HELP a_b One\\ntwo\n# TYPE a_b gauge\na_b{topic="a\\"b\\\\c\\nd"} +Inf\n',
  );
});

test('stopping the protocol through its own route answers that request, and ends the others', async () => {
  const { call, stream, clock, api } = await serve();
  await call('PUT', '/api/subscriptions/pair', PAIR);
  const watching = await stream('GET', '/api/stream?topic=a');
  const timers = clock.pending;
  const pulling = call('POST', '/api/subscriptions/pair/pull?wait=300');
  await expect.poll(() => clock.pending).toBeGreaterThan(timers);

  expect((await call('POST', '/api/services/protocol.http/stop?force')).body.state).toBe('stopped');
  expect(await watching.next()).toMatchObject({ event: 'end', data: containing('stopped') });
  expect((await pulling).body).toEqual({ matches: [] });
  await expect(call('GET', '/healthz')).rejects.toThrow();
  const { ports } = await api.call('services.start', { id: 'protocol.http' });
  expect((await fetch(`http://127.0.0.1:${ports.http}/healthz`)).status).toBe(200);
});
