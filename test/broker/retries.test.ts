import { execFileSync } from 'node:child_process';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startTocsin } from '../../bench/support/tocsin.js';
import { SqliteDisk } from '../../broker/kernel/store/sqlite-disk.ts';
import { connectClient, mqttBroker } from '../mqtt/clients.ts';
import { dial } from '../native/client.ts';
import { login } from '../stomp/client.ts';
import { temporaryFolder } from '../support/folder.ts';
import { findProgram, needs } from '../support/needs.ts';

const [ONE, BATCH] = ['application/cloudevents+json', 'application/cloudevents-batch+json'];
const cloudEvent = (id: string, source = '/shop') => ({ specversion: '1.0', type: 't', source, id, data: { id } });

async function watched(options = {}) {
  const started = await mqttBroker({}, options);
  const reader = await started.client({ username: 'x', password: started.token });
  await reader.subscribeAsync('t', { qos: 1 });
  return {
    ...started,
    async post(key, body = { n: 1 }, headers = {}, path = '/events/t') {
      const response = await started.request('POST', path, body, {
        ...(key !== undefined && { 'idempotency-key': key }),
        ...headers,
      });
      return { status: response.status, ...(await response.json()) };
    },
    /** The bodies of all that was published so far. */
    async published() {
      await started.publish('t', 'mark');
      await expect.poll(() => reader.texts().at(-1)).toBe('"mark"');
      return reader.inbox
        .splice(0)
        .map(({ text }) => JSON.parse(text))
        .slice(0, -1);
    },
    async account(name) {
      const password = 'a long password';
      await started.api.call('accounts.put', { name, password });
      const { token } = await (await started.request('POST', '/api/sign-in', { name, password })).json();
      return { authorization: `Bearer ${token}` };
    },
  };
}

test('a retry with the same Idempotency-Key gets the same answer, for a day', async () => {
  const { post, published, clock, metrics } = await watched();
  const lines = ['{"n":1}\n{"n":2}', { 'content-type': 'application/x-ndjson' }, '/events/t?ttl=1h'];
  const first = await post('k', ...lines);
  expect(first).toEqual({ status: 202, ids: [expect.any(String), expect.any(String)] });
  clock.advance(86_399_000);
  expect(await post('"k"', ...lines)).toEqual(first);
  expect(await published()).toEqual([{ n: 1 }, { n: 2 }]);
  expect(await metrics()).toContain('repeated_events_total 2');
  clock.advance(1000);
  expect((await post('k', ...lines)).ids).not.toEqual(first.ids);
  expect(await published()).toHaveLength(2);
});

test('a key is refused with another request, and is not used up by a refusal', async () => {
  const { post, published } = await watched();
  expect((await post('k', '{', { 'content-type': 'application/json' })).status).toBe(400);
  expect((await post('k')).status).toBe(202);
  expect((await post('k', { n: 2 })).status).toBe(422);
  expect((await post('k', { n: 1 }, {}, '/events/other')).status).toBe(422);
  for (const key of ['', 'x'.repeat(256)]) expect((await post(key)).status).toBe(400);
  expect(await published()).toEqual([{ n: 1 }]);
});

test('a retry that comes while the first waits for the disk waits with it', async () => {
  const { post, published, metrics } = await watched();
  const { commit } = SqliteDisk.prototype;
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const spy = vi.spyOn(SqliteDisk.prototype, 'commit').mockImplementation(async function (batch) {
    await released;
    return commit.call(this, batch);
  });
  onTestFinished(() => (release(), spy.mockRestore()));
  const answers = [];
  const both = Promise.all([post('k'), post('k')].map(async (answer) => answers.push(await answer)));
  await expect.poll(metrics).toContain('repeated_events_total 1');
  expect(answers).toEqual([]);
  release();
  await both;
  expect(answers).toEqual([{ status: 202, ids: [expect.any(String)] }, answers[0]]);
  expect(await published()).toHaveLength(1);
});

test("a body's own id and source never make a retry", async () => {
  const { post, published, client } = await watched();
  const [body, writer] = [{ id: 'oven', source: 'hall', type: 't' }, await client()];
  for (let i = 0; i < 2; i++) {
    await post(undefined, body);
    await writer.publishAsync('t', JSON.stringify(body), { qos: 1, properties: { userProperties: body } });
  }
  expect(await published()).toHaveLength(4);
});

test('a CloudEvent counts once, in any mode and by any protocol', async () => {
  const { post, published, client, broker, token, api } = await watched();
  const { data, ...attributes } = cloudEvent('1');
  const prefixed = Object.fromEntries(Object.entries(attributes).map(([name, value]) => [`ce-${name}`, value]));
  const answer = { status: 202, ids: ['1'] };
  expect(await post(undefined, cloudEvent('1'), { 'content-type': ONE })).toEqual(answer);
  expect(await post(undefined, data, prefixed)).toEqual(answer);
  const batch = [cloudEvent('1'), cloudEvent('2'), cloudEvent('2'), cloudEvent('2', '/other')];
  expect((await post(undefined, batch, { 'content-type': BATCH })).ids).toEqual(['1', '2', '2', '2']);
  expect(await published()).toEqual([{ id: '1' }, { id: '2' }, { id: '2' }]);

  const writer = await client({ username: 'x', password: token });
  const send = (body, properties) => writer.publishAsync('t', JSON.stringify(body), { qos: 1, properties });
  await send(cloudEvent('1'), { contentType: ONE });
  await send(data, { userProperties: attributes });
  await send(batch, { contentType: BATCH });
  await send([cloudEvent('2'), cloudEvent('3')], { contentType: BATCH });
  const stomp = await login(broker.ports.stomp, { login: 'x', passcode: token });
  await stomp.send('/topic/t', JSON.stringify(cloudEvent('3')), { 'content-type': ONE });
  await stomp.send('/topic/t', '{}', prefixed);
  const native = await dial(broker.ports.native);
  await native.call('hello');
  await native.call('authenticate', { token });
  await native.call('publish', { topic: 't', data: cloudEvent('1'), contentType: ONE });
  expect(await published()).toEqual([[cloudEvent('3')]]);

  for (const queue of ['a', 'a', 'b']) await stomp.send(`/queue/${queue}`, '{}', prefixed);
  expect(await api.call('queues.list', {})).toMatchObject([{ size: 1 }, { size: 1 }]);
});

test('a body that only claims to be a CloudEvent is passed on each time', async () => {
  const { published, client } = await watched();
  const writer = await client();
  for (const body of ['null', 'null', '[]', '{"id":"1"}', '{"id":"1"}'])
    for (const contentType of [ONE, BATCH])
      await writer.publishAsync('t', body, { qos: 1, properties: { contentType } });
  expect(await published()).toHaveLength(10);
});

test("one account can neither suppress, detect nor flood out another's", async () => {
  const { post, published, account, metrics } = await watched({ limits: { maxIdempotencyKeys: 10 } });
  const [ann, bob] = [await account('ann'), await account('bob')];
  const first = await post('k', { n: 1 }, ann);
  expect((await post('k', { n: 2 }, bob)).status).toBe(202);
  for (const who of [ann, bob]) await post(undefined, cloudEvent('1'), { ...who, 'content-type': ONE });
  expect(await published()).toHaveLength(4);
  for (let i = 0; i < 20; i++) await post(`flood ${i}`, {}, bob);
  expect(await post('k', { n: 1 }, ann)).toEqual(first);
  expect((await post('k', { n: 3 }, bob)).status).toBe(202);
  expect(await metrics()).toContain('idempotency_keys_evicted_total 15');
});

test('keys hold through a disk that refuses writes, and through kill -9', async (context) => {
  const prlimit = findProgram('prlimit');
  needs(context, prlimit, 'prlimit');
  const folder = temporaryFolder();
  let broker = await startTocsin(folder);
  onTestFinished(() => broker.stop('SIGKILL'));
  const limitFiles = (bytes) => execFileSync(prlimit, ['--pid', `${broker.pid}`, `--fsize=${bytes}:unlimited`]);
  async function post(key) {
    const headers = { authorization: `Bearer ${broker.token}`, 'idempotency-key': key };
    const url = `http://127.0.0.1:${broker.ports.http}/events/t`;
    const response = await fetch(url, { method: 'POST', headers, body: JSON.stringify({ id: key }) });
    return response.ok ? (await response.json()).ids : response.status;
  }
  async function sendCloudEvent() {
    const writer = await connectClient(`mqtt://127.0.0.1:${broker.ports.mqtt}`);
    await writer.publishAsync('t', JSON.stringify(cloudEvent('ce')), { qos: 1, properties: { contentType: ONE } });
    await writer.endAsync();
  }
  await broker.call('PUT', '/api/subscriptions/s', 't ==> Notify[Persistent-Pull]');
  const ids = await post('before');
  await sendCloudEvent();

  limitFiles(0);
  expect([await post('under way'), await post('under way'), await post('refused')]).toEqual([503, 503, 503]);
  expect(await post('before')).toEqual(ids);
  limitFiles('unlimited');
  await expect.poll(() => post('under way')).not.toBe(503);
  await post('refused');

  await broker.stop('SIGKILL');
  broker = await startTocsin(folder);
  expect(await post('before')).toEqual(ids);
  for (const key of ['under way', 'refused']) await post(key);
  await sendCloudEvent();
  const { matches } = await broker.call('POST', '/api/subscriptions/s/pull');
  expect(matches.map(({ events }) => events[0].data.id)).toEqual(['before', 'ce', 'under way', 'refused']);
});
