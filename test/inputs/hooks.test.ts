import { createHmac } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { join } from 'node:path';
import { sign } from '@octokit/webhooks-methods';
import { CloudEvent, HTTP } from 'cloudevents';
import { Webhook } from 'standardwebhooks';
import Stripe from 'stripe';
import { expect, test } from 'vitest';
import { freePorts } from '../../scripts/setup/ports.js';
import { START } from '../support/broker.ts';
import { temporaryFolder } from '../support/folder.ts';
import { findProgram, needs } from '../support/needs.ts';
import { startPeer } from '../support/peer.ts';
import { inputBroker } from './rig.ts';

const SECRET = 'whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw';
const JSON_TYPE = { 'content-type': 'application/json' };
const BEARER = { authorization: `Bearer ${SECRET}` };

async function hookBroker(kind, options?) {
  const running = await inputBroker(options);
  const made = await running.request('PUT', '/api/hooks/in', { topic: 'in', kind, secret: SECRET });
  expect(made.status).toBe(200);
  const post = (body, headers = {}, query = '') =>
    fetch(`${running.url}/hooks/in${query}`, { method: 'POST', body, headers: { ...JSON_TYPE, ...headers } });
  return { ...running, post, status: async (...given) => (await post(...given)).status };
}

/** The headers of one delivery, from the sender's own library. */
const SIGNERS = {
  github: async (body, id, secret) => ({ 'x-hub-signature-256': await sign(secret, body), 'x-github-delivery': id }),
  stripe: (payload, _id, secret, time) => ({
    'stripe-signature': Stripe.webhooks.generateTestHeaderString({ payload, secret, timestamp: time / 1000 }),
  }),
  standard: (body, id, secret, time) => ({
    'webhook-id': id,
    'webhook-timestamp': `${time / 1000}`,
    'webhook-signature': `v1,b2xk ${new Webhook(secret).sign(id, new Date(time), body)}`,
  }),
};

test.each(Object.keys(SIGNERS))('%s: only what is signed gets in, and once, also after a restart', async (kind) => {
  const { status, restart, reasons, clock } = await hookBroker(kind);
  const bodyOf = (id, attempt = 1) => `{"id": "${id}", "note": "부산", "pending_webhooks": ${attempt}}`;
  const signed = (id, { body = bodyOf(id), secret = SECRET, time = clock.now() } = {}) =>
    SIGNERS[kind](body, id, secret, time);
  expect(await status(bodyOf('a'), await signed('a'))).toBe(202);
  expect(await status(bodyOf('b'), await signed('b', { secret: 'whsec_b3RoZXI=' }))).toBe(401);
  expect(await status(bodyOf('b', 2), await signed('b'))).toBe(401);
  expect(await status(bodyOf('b'), BEARER)).toBe(401);
  if (kind !== 'github') expect(await status(bodyOf('b'), await signed('b', { time: START - 301_000 }))).toBe(401);
  // A flood of them is listed once.
  expect(await reasons()).toEqual([expect.stringContaining('The signature is wrong')]);

  const { events } = await restart();
  clock.advance(3_600_000);
  expect(await status(bodyOf('a', 2), await signed('a', { body: bodyOf('a', 2) }))).toBe(202);
  expect(await status(bodyOf('b'), await signed('b'))).toBe(202);
  expect(await events('in')).toMatchObject(['a', 'b'].map((id) => ({ source: 'hook:in', data: { id, note: '부산' } })));
});

test("conditions read headers but no credentials, and GitHub's form is its JSON", async () => {
  const { status, events } = await hookBroker('github');
  const body = `${new URLSearchParams({ payload: '{"action": "opened", "date": "mine"}' })}`;
  const headers = {
    ...(await SIGNERS.github(body, '1', SECRET)),
    ...{ 'content-type': 'application/x-www-form-urlencoded', 'X-GitHub-Event': 'issues', 'x-attempt': '2' },
    ...{ date: 'theirs', cookie: 'a=b', 'x-own': SECRET },
  };
  expect(await status(body, headers)).toBe(202);
  const [event] = await events(
    'in',
    `"X-GitHub-Event" = 'issues' AND "x-attempt" > 1 AND action = 'opened' AND date = 'mine'`,
  );
  expect(JSON.stringify(event.headers)).not.toMatch(/whsec|sha256|cookie/);
});

test('a plain hook takes its secret in three ways, under any host name, and keeps its events to its topic', async () => {
  const { status, events, reasons, url } = await hookBroker('plain', { limits: { maxEventBytes: 1000 } });
  expect(await status('1', BEARER)).toBe(202);
  expect(await status('2', { authorization: `Basic ${btoa(`any:${SECRET}`)}`, 'idempotency-key': 'k' })).toBe(202);
  expect(await status('2', { ...BEARER, 'idempotency-key': 'k' })).toBe(202);
  const tunnelled = await new Promise((done) =>
    httpRequest(
      `${url}/hooks/in?access_token=${SECRET}`,
      { method: 'POST', headers: { host: 'tunnel.example.org' } },
      done,
    ).end('3'),
  );
  expect(tunnelled.resume().statusCode).toBe(202);
  const envelope = '{"topic": "$tocsin/incoming", "data": 4}';
  expect(await status(envelope, { ...BEARER, 'content-type': 'application/vnd.tocsin.events+ndjson' })).toBe(202);
  expect(await events('in')).toMatchObject([1, 2, 3, 4].map((data) => ({ data, source: 'hook:in' })));

  expect([await status('5'), await status('5', { authorization: 'Bearer other' })]).toEqual([401, 401]);
  expect([await status('{"a"', BEARER), await status('5'.repeat(1001), BEARER)]).toEqual([400, 413]);
  expect(await reasons()).toEqual(
    [/secret is missing/, /line 1/, /maxEventBytes/].map((cause) => expect.stringMatching(cause)),
  );
  expect(await (await fetch(`${url}/hooks/inn`, { method: 'POST' })).json()).toMatchObject({
    status: 404,
    detail: 'There is no hook "inn".',
  });
});

test('CloudEvents: the handshake, both modes, and an event that comes again in another batch', async () => {
  const { status, events, url } = await hookBroker('cloudevents');
  const ask = (name) =>
    fetch(`${url}/hooks/${name}`, { method: 'OPTIONS', headers: { 'webhook-request-origin': 'grid.example.org' } });
  expect(Object.fromEntries((await ask('in')).headers)).toMatchObject({
    ...{ 'webhook-allowed-origin': 'grid.example.org', 'webhook-allowed-rate': '*' },
    allow: expect.stringContaining('POST'),
  });
  expect((await ask('other')).headers.get('webhook-allowed-origin')).toBeNull();
  const [a, b, c] = ['a', 'b', 'c'].map(
    (id) => new CloudEvent({ id, source: '/shop', type: 'order.paid', data: { id } }),
  );
  for (const { body, headers } of [HTTP.binary(a), HTTP.structured(b), HTTP.structured(a)])
    expect(await status(body, { ...headers, ...BEARER })).toBe(202);
  await status(JSON.stringify([b, c]), { ...BEARER, 'content-type': 'application/cloudevents-batch+json' });
  expect(await events('in', "type = 'order.paid'")).toMatchObject(
    ['a', 'b', 'c'].map((id) => ({ id, source: '/shop' })),
  );
});

test("Grafana's signatures. A retry counts once, but not a reminder, or a state that comes back", async () => {
  const { status, events, clock } = await hookBroker('grafana');
  const [firing, resolved] = ['firing', 'resolved'].map((status) => JSON.stringify({ status, groupKey: 'g' }));
  const signed = (body, time = '') => ({
    'x-grafana-alerting-signature': createHmac('sha256', SECRET)
      .update(time ? `${time}:${body}` : body)
      .digest('hex'),
    ...(time && { 'x-grafana-alerting-timestamp': time }),
  });
  expect([await status(firing, signed(resolved)), await status(firing, signed(firing, '1'))]).toEqual([401, 401]);
  clock.advance(14_000);
  await status(firing, signed(firing));
  clock.advance(2000);
  expect(await status(firing, signed(firing, `${START / 1000}`))).toBe(202);
  await status(resolved, BEARER);
  await status(firing, BEARER);
  clock.advance(30_000);
  await status(firing, BEARER);
  expect((await events('in')).map(({ data }) => data.status)).toEqual(['firing', 'resolved', 'firing', 'firing']);
});

test('a secret is shown once if the broker made it, and leaves the disk with its hook', async () => {
  const { api, request, url, dataDir } = await inputBroker();
  const { secret, path } = await api.call('hooks.put', { name: 'in', topic: 'a' });
  const [shown] = await api.call('hooks.list', {});
  await api.call('hooks.put', { ...shown, topic: 'b' });
  await api.call('hooks.put', { name: 'in', topic: 'c' });
  await api.call('hooks.put', { name: 'in', topic: 'd', secret });
  const post = () => fetch(`${url}${path}?access_token=${secret}`, { method: 'POST', body: '1' });
  expect((await post()).status).toBe(202);
  for (const route of ['hooks', 'hooks/in', 'audit'])
    expect(await (await request('GET', `/api/${route}`)).text()).not.toContain(secret);
  for (const [wrong, cause] of [
    [{ topic: '$tocsin/x' }, 'starts with $'],
    [{ topic: 'a', kind: 'stripe' }, 'Stripe makes the secret'],
    [{ topic: 'a', kind: 'standard', secret: 'not base64!' }, 'Base64'],
  ])
    await expect(api.call('hooks.put', { name: 'other', ...wrong })).rejects.toThrow(cause);
  await api.call('hooks.delete', { name: 'in' });
  expect((await post()).status).toBe(404);
  for (const file of ['tocsin.db', 'tocsin.db-wal'])
    expect(readFileSync(join(dataDir, file)).includes(secret)).toBe(false);
});

test('a real Alertmanager delivers, through a restart of either side', async (context) => {
  const program = findProgram('prometheus-alertmanager');
  needs(context, program, 'prometheus-alertmanager');
  let running = await hookBroker('alertmanager');
  await running.api.call('hooks.put', { name: 'in', kind: 'alertmanager', topic: 'hooks/alerts' });
  await running.followManual('hooks/');
  const [[port], cwd] = [await freePorts(1), temporaryFolder()];
  const hook = { url: `${running.url}/hooks/in`, http_config: { authorization: { credentials: SECRET } } };
  const route = { receiver: 'tocsin', group_by: ['alertname'], group_wait: '0s', group_interval: '100ms' };
  writeFileSync(
    join(cwd, 'config.yml'),
    JSON.stringify({ route, receivers: [{ name: 'tocsin', webhook_configs: [hook] }] }),
  );
  const flags = [
    '--config.file=config.yml',
    '--storage.path=.',
    '--cluster.listen-address=',
    `--web.listen-address=127.0.0.1:${port}`,
  ];
  const alertmanager = () => startPeer(program, flags, { cwd, ready: /Listening/ });
  const raise = (alertname, more = {}) =>
    fetch(`http://127.0.0.1:${port}/api/v2/alerts`, {
      method: 'POST',
      headers: JSON_TYPE,
      body: JSON.stringify([{ labels: { alertname }, ...more }]),
    });
  const first = await alertmanager();
  await raise('DiskFull');
  await running.arrived('hooks/alerts', 1);
  await running.alarmed('DiskFull is firing');
  running = await running.restart(() => raise('DiskFull', { endsAt: new Date().toISOString() }));
  await running.arrived('hooks/alerts', 2);
  await running.alarmed();
  await first.stop();
  await alertmanager();
  await raise('LinkDown');
  const told = (await running.arrived('hooks/alerts', 3)).map(
    ({ data: { alerts } }) => `${alerts[0].labels.alertname} ${alerts[0].status}`,
  );
  expect(told).toEqual(['DiskFull firing', 'DiskFull resolved', 'LinkDown firing']);
});
