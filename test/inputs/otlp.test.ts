import { ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { OTLPLogExporter as JsonLogs } from '@opentelemetry/exporter-logs-otlp-http';
import { OTLPLogExporter as ProtoLogs } from '@opentelemetry/exporter-logs-otlp-proto';
import { OTLPMetricExporter as JsonMetrics } from '@opentelemetry/exporter-metrics-otlp-http';
import { OTLPMetricExporter as ProtoMetrics } from '@opentelemetry/exporter-metrics-otlp-proto';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { BatchLogRecordProcessor, LoggerProvider } from '@opentelemetry/sdk-logs';
import { AggregationType, MeterProvider, PeriodicExportingMetricReader } from '@opentelemetry/sdk-metrics';
import { expect, onTestFinished, test } from 'vitest';
import { START } from '../support/broker.ts';
import { inputBroker } from './rig.ts';

const resource = resourceFromAttributes({ 'service.name': 'shop/web', 'host.name': 'a' });
const SPAN = { traceId: '5b8efff798038103d269b633813fc60c', spanId: 'eee19b7ec3c1b174', traceFlags: 1 };

const exportingTo = ({ url, token }, signal) => ({
  url: `${url}/v1/${signal}`,
  headers: { authorization: `Bearer ${token}` },
  compression: 'gzip',
});

function loggerOf(Exporter, running) {
  const processors = [new BatchLogRecordProcessor({ exporter: new Exporter(exportingTo(running, 'logs')) })];
  const provider = new LoggerProvider({ resource, processors });
  onTestFinished(() => provider.shutdown());
  return { logger: provider.getLogger('checkout'), flush: () => provider.forceFlush() };
}

test.each([
  ['protobuf', ProtoLogs, ProtoMetrics],
  ['JSON', JsonLogs, JsonMetrics],
])("the SDK's logs and metrics, as %s", async (_encoding, Logs, Metrics) => {
  const running = await inputBroker();
  const { logger, flush } = loggerOf(Logs, running);
  await running.followManual('otlp/');
  const attributes = { 'http.status': 503, zero: 0, no: false, empty: '', tags: ['a', 'b'], service: 'db' };
  const context = trace.setSpanContext(ROOT_CONTEXT, SPAN);
  logger.emit({ body: 'über', severityNumber: 18, timestamp: new Date(START - 5), attributes, context });
  logger.emit({ body: { order: { total: -1.5 }, raw: new Uint8Array([1]) }, severityText: 'Notice' });
  await flush();
  const [first, second] = await running.arrived('otlp/logs/shop%2Fweb', 2);
  await running.alarmed('shop/web: über');
  expect(first.time).toBe('2026-01-04T23:59:59.995Z');
  expect(first.data).toEqual({
    ...attributes,
    ...{ body: 'über', severity: 'error', severityNumber: 18, traceId: SPAN.traceId, spanId: SPAN.spanId },
    ...{ service: 'shop/web', exported_service: 'db', scope: 'checkout', resource: resource.attributes },
  });
  expect(second.data).toMatchObject({ body: { order: { total: -1.5 }, raw: 'AQ==' }, severity: 'notice' });
  await running.arrived('otlp/#', 1, `"http.status" >= 500 AND resource."host.name" = 'a'`);

  const readers = [new PeriodicExportingMetricReader({ exporter: new Metrics(exportingTo(running, 'metrics')) })];
  const views = [{ instrumentName: 'sizes', aggregation: { type: AggregationType.EXPONENTIAL_HISTOGRAM } }];
  const provider = new MeterProvider({ resource, readers, views });
  const meter = provider.getMeter('checkout');
  meter.createCounter('orders', { valueType: 0 }).add(3, { paid: true });
  meter.createGauge('queue.depth', { unit: '{job}' }).record(0);
  const waits = meter.createHistogram('wait', { advice: { explicitBucketBoundaries: [1] } });
  for (const value of [0, 2.5]) for (const each of [waits, meter.createHistogram('sizes')]) each.record(value);
  await provider.shutdown();
  const points = await running.arrived('otlp/metrics/+', 4);
  const series = 'service.name="shop/web" host.name="a" paid=true';
  expect(Object.fromEntries(points.map(({ topic, data }) => [topic.slice(13), data]))).toMatchObject({
    orders: { value: 3, paid: true, temporality: 'cumulative', series },
    'queue.depth': { value: 0, unit: '{job}' },
    wait: { count: 2, sum: 2.5, min: 0, max: 2.5, bounds: [1], buckets: [1, 1] },
    sizes: { count: 2, sum: 2.5, min: 0, max: 2.5 },
  });
});

test('what is exported while the broker restarts arrives once', async () => {
  const running = await inputBroker();
  const { logger, flush } = loggerOf(ProtoLogs, running);
  let flushed;
  const again = await running.restart(async () => {
    logger.emit({ body: 'meanwhile' });
    flushed = flush();
  });
  await flushed;
  expect(await again.events('otlp/#')).toMatchObject([{ data: { body: 'meanwhile' } }]);
});

test('a refusal says why, in the form that exporters read, and spares the rest of a batch', async () => {
  const { api, request, events, reasons } = await inputBroker({
    limits: { maxEventBytes: 500, maxRequestBytes: 5000 },
  });
  const post = async (body, headers?, path = '/v1/logs') => {
    const response = await request('POST', path, body, headers);
    return [response.status, await response.text()];
  };
  const logs = (logRecords, attributes?) => ({
    resourceLogs: [{ resource: { attributes }, scopeLogs: [{ logRecords, later: 1 }] }],
  });
  const long = { stringValue: 'x'.repeat(500) };
  const [status, partly] = await post(
    logs([{ body: long }, { body: { intValue: '9007199254740993' }, traceId: null }]),
  );
  expect([status, JSON.parse(partly)]).toEqual([
    200,
    { partialSuccess: { rejectedLogRecords: 1, errorMessage: expect.stringContaining('limit is 500') } },
  ]);
  expect(
    await events('otlp/logs/unknown_service', 'body = 9007199254740993 AND body <> 9007199254740992'),
  ).toHaveLength(1);
  expect(await post({})).toEqual([200, '{}']);

  await api.call('accounts.put', { name: 'narrow', publish: ['plant/#'] });
  const { token } = await api.call('tokens.create', { name: 'narrow' });
  for (const [answer, code, cause] of [
    [await post(logs([{ timeUnixNano: 'now' }])), 400, 'logRecords.0.timeUnixNano'],
    [await post(Buffer.from([0x0a, 0x09, 1]), { 'content-type': 'application/x-protobuf' }), 400, 'as protobuf'],
    [await post('a', { 'content-type': 'text/plain' }), 415, 'Content-Type'],
    [await post(logs(Array(99).fill({}), [{ key: 'a', value: long }])), 413, 'smaller batches'],
    [await post(logs([{}]), { authorization: `Bearer ${token}` }), 403, 'otlp/logs'],
    [await post({}, { authorization: '' }), 401, 'needs a token'],
    [await post({}, {}, '/v1/traces'), 404, 'traces'],
  ])
    expect(answer).toEqual([code, expect.stringContaining(cause)]);
  expect(await reasons()).toHaveLength(6);
  expect(await events('otlp/#')).toHaveLength(1);
});

test.each([
  ['application/x-protobuf', Buffer.alloc(1_000_002, Buffer.from([0x0a, 0]))],
  ['application/json', `{"resourceLogs": [${'{},'.repeat(500_000)}{}]}`],
])('%s with very many empty parts is refused', async (type, body) => {
  const response = await (await inputBroker()).request('POST', '/v1/logs', body, { 'content-type': type });
  expect([response.status, await response.text()]).toEqual([413, expect.stringContaining('500,000 parts')]);
});

test('JSON that holds nothing of OTLP is refused, and not answered with success', async () => {
  const running = await inputBroker();
  const post = (path, body) => running.request('POST', path, body, { 'content-type': 'application/json' });
  const response = await post('/v1/metrics', '{"resourceLogs": []}');
  expect([response.status, await response.text()]).toEqual([400, expect.stringContaining('and no resourceMetrics')]);
  expect((await post('/v1/logs', '{"resource_logs": []}')).status).toBe(400);
  expect((await post('/v1/logs', '{}')).status).toBe(200);
  expect((await post('/v1/logs', '{"resourceLogs": [], "newer": 1}')).status).toBe(200);
});
