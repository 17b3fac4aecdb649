import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import fc from 'fast-check';
import { Gauge, Registry } from 'prom-client';
import { expect, test } from 'vitest';
import { readSample } from '../../meta-services/collectors/prometheus/exposition.ts';
import { freePorts } from '../../scripts/setup/ports.js';
import { folderWith } from '../cli/tocsin.ts';
import { testBroker } from '../support/broker.ts';
import { findProgram, needs } from '../support/needs.ts';
import { startPeer } from '../support/peer.ts';
import { startWebServer } from '../support/web-server.ts';
import { inputBroker, run } from './rig.ts';

const ID = 'collector.prometheus';

async function scraping(values) {
  const running = await inputBroker();
  await running.api.call('settings.put', { id: ID, values });
  await running.api.call('services.start', { id: ID });
  return running;
}

test('a real exporter: samples with their labels, and its death, through a restart of either side', async (context) => {
  const program = findProgram('prometheus-node-exporter');
  needs(context, program, 'prometheus-node-exporter');
  const [port] = await freePorts(1);
  const instance = `127.0.0.1:${port}`;
  const folder = folderWith({ 'own.prom': 'backup_age{job="nightly",path="C:\\\\a \\"b\\"",code="503"} 7\n' });
  const flags = ['--collector.disable-defaults', '--collector.textfile', `--collector.textfile.directory=${folder}`];
  const exporter = () => startPeer(program, [...flags, `--web.listen-address=${instance}`], { ready: /Listening/ });
  const first = await exporter();
  let running = await scraping({ targets: [{ url: instance, job: 'node' }] });
  const [{ data }] = await running.arrived('prometheus/node/backup_age', 1, 'code >= 500');
  expect(data).toMatchObject({ value: 7, job: 'node', exported_job: 'nightly', instance, path: 'C:\\a "b"' });
  const lines = (await (await fetch(`http://${instance}/metrics`)).text()).match(/^[^#\n]/gm);
  expect(await running.arrived('prometheus/#', lines.length + 1)).toContainEqual(
    expect.objectContaining({
      topic: 'prometheus/node/go_gc_duration_seconds',
      data: expect.objectContaining({ quantile: '0.5' }),
    }),
  );

  await running.followManual('prometheus/');
  await first.stop();
  running.clock.advance(15_000);
  await running.arrived('prometheus/node/up', 2);
  await running.alarmed(`${instance} is down`);
  await exporter();
  running = await running.restart();
  expect(await running.arrived('prometheus/node/up', 3)).toMatchObject([
    { data: { value: 1, samples: lines.length } },
    { data: { value: 0, error: expect.stringContaining('ECONNREFUSED') } },
    { data: { value: 1 } },
  ]);
});

test('a bad line stops nothing, a bad target is down, and an edit leaves the other targets alone', async () => {
  const answers = {
    '/metrics': 'a_bucket{le="+Inf",} 3\na_sum NaN 1767571200000\na_bad{x=1} 2\nb 1\nup 0\n',
    '/page': '<html>\n<p>Sign in</p>',
    '/many': 'a 1\n'.repeat(4),
  };
  const web = await startWebServer(({ url }, response) => url === '/slow' || response.end(answers[url]));
  const good = { url: web.url, job: 'good', metrics: ['a_*', 'up'], header: 'Authorization: Bearer t' };
  const { api, arrived, clock, reasons, counters } = await scraping({ targets: [good], maxSamples: 3 });
  expect(await arrived('prometheus/good/+', 4)).toMatchObject([
    { topic: 'prometheus/good/up' },
    { data: { value: 3, le: '+Inf', series: `good 127.0.0.1:${web.port} le="+Inf"` } },
    { data: { value: null }, time: '2026-01-05T00:00:00.000Z' },
    { topic: 'prometheus/good/exported_up', data: { value: 0 } },
  ]);
  const others = ['page', 'many', 'slow'].map((job) => ({ url: `${web.url}/${job}`, job }));
  await api.call('settings.put', { id: ID, values: { targets: [good, ...others], maxSamples: 3 } });
  await arrived('prometheus/+/up', 2, 'value = 0');
  await expect.poll(() => web.requests).toHaveLength(4);
  expect(web.requests.filter(({ headers }) => headers.authorization === 'Bearer t')).toHaveLength(1);
  clock.advance(10_000);
  const downs = await arrived('prometheus/+/up', 3, 'value = 0');
  expect(Object.fromEntries(downs.map(({ data }) => [data.job, data.error]))).toEqual({
    page: expect.stringContaining("not in Prometheus's format. Line 1"),
    many: expect.stringContaining('more than 3 samples'),
    slow: expect.stringContaining('no answer in 10s'),
  });
  clock.advance(5000);
  await arrived('prometheus/good/up', 2);
  expect(await reasons()).toEqual([expect.stringMatching(/^Line 3: Column 7 .* should have a label/)]);
  expect(await counters(ID)).toMatchObject({ unread_lines: 2 });
});

test('what the client library writes is read back, and so are the newer forms', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'a "\\\n{},=#n부'), minLength: 1 });
  await fc.assert(
    fc.asyncProperty(text, text, fc.double({ noNaN: true, noDefaultInfinity: true }), async (a, b, value) => {
      const registry = new Registry();
      new Gauge({ name: 'x:y', help: 'x', labelNames: ['a', 'b'], registers: [registry] }).set({ a, b }, value);
      const samples = (await registry.metrics()).split('\n').flatMap((line) => readSample(line) ?? []);
      expect(samples).toEqual([{ name: 'x:y', labels: new Map(Object.entries({ a, b })), value: value + 0 }]);
    }),
  );
  expect(readSample('{"a.b", "c.d" = "e"} -Inf\r')).toEqual({
    name: 'a.b',
    labels: new Map([['c.d', 'e']]),
    value: -Number.MAX_VALUE,
  });
  expect(readSample('a_total{} 1e3 1767571200.5 # {trace_id="1"} 2')).toMatchObject({
    value: 1000,
    time: 1767571200500,
  });
  for (const line of ['a', 'a{b="c" 1', 'a 1,5', '{b="c"} 1', 'a 1 now'])
    expect(() => readSample(line), line).toThrow('should have');
});

test('promtool passes our metrics, rules and dashboard, which name only metrics that exist', async (context) => {
  needs(context, findProgram('promtool'), 'promtool');
  const [rules, dashboard] = ['rules.yml', 'dashboard.json'].map((name) => resolve('packaging/monitoring', name));
  const queries = JSON.parse(readFileSync(dashboard, 'utf8')).panels.flatMap(({ targets }) => targets);
  const recorded = queries.map(({ expr }, n) => ({
    record: `panel:${n}`,
    expr: expr.replaceAll('$__rate_interval', '5m'),
  }));
  const cwd = folderWith({ 'panels.yml': JSON.stringify({ groups: [{ name: 'panels', rules: recorded }] }) });
  const metrics = await (await (await testBroker()).request('GET', '/metrics')).text();
  const lint = run('promtool', ['check', 'metrics']);
  lint.child.stdin.end(metrics);
  await Promise.all([
    lint,
    run('promtool', ['check', 'rules', rules, join(cwd, 'panels.yml')]),
    run('promtool', ['test', 'rules', 'test/inputs/rules.test.yml']),
  ]);
  const known =
    metrics + readFileSync('broker/cluster/metrics.ts', 'utf8').replace(/gauge\('(\w+)'/g, 'TYPE tocsin_$1 ');
  const named = [rules, dashboard].flatMap((file) => readFileSync(file, 'utf8').match(/tocsin_\w+/g));
  expect(named.filter((name) => !known.includes(`TYPE ${name.replace(/_bucket$/, '')} `))).toEqual([]);
});
