import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { probedBroker } from '../support/probe.ts';

const HERE = '127.0.0.1';
const logIn = (access, username, password, address = HERE) =>
  access.authenticate({ login: { username, password } }, address);

async function withUser(account, options = {}) {
  const started = await probedBroker(options);
  await started.api.call('accounts.put', { name: 'user-1', ...account });
  const principal = { name: 'user-1', role: account.role ?? 'operator' };
  return {
    ...started,
    principal,
    user: started.broker.api.as(principal),
    own: started.access.openSession({ source: 'device', principal }),
  };
}

test('clients on loopback need no account until there is one; HTTP always needs a token', async () => {
  const { access, api, token } = await probedBroker();
  const principal = await logIn(access, 'guest', 'guest');
  const ended = [];
  access
    .openSession({ source: 'early', principal })
    .connect({ protocol: 'test', address: HERE, disconnect: (reason) => ended.push(reason) });
  await expect(logIn(access, undefined, undefined, '192.0.2.1')).rejects.toMatchObject({ status: 401 });
  await expect(access.authenticate({}, HERE)).rejects.toMatchObject({ status: 401 });

  await api.call('accounts.put', { name: 'user-1' });
  expect(ended).toHaveLength(1);
  await expect(logIn(access)).rejects.toThrow('A name and a password are needed');
  expect(await logIn(access, 'anything', token)).toMatchObject({ role: 'admin' });
  await api.call('accounts.put', { name: 'anonymous', publish: [] });
  expect(await logIn(access)).toEqual({ name: 'anonymous', role: 'operator' });
});

test('passwords and tokens outlive a restart, and are stored nowhere in the clear', async () => {
  const first = await withUser({ password: 'correct horse' });
  const { token } = await first.api.call('tokens.create', { name: 'user-1' });
  expect(
    JSON.stringify([await first.api.call('accounts.list', {}), await first.api.call('audit.list', {})]),
  ).not.toMatch(/horse|hash|salt/);
  await first.broker.stop();
  const stored = readdirSync(first.dataDir)
    .map((file) => readFileSync(join(first.dataDir, file), 'latin1'))
    .join();
  expect([stored.includes('user-1'), stored.includes('horse'), stored.includes(token)]).toEqual([true, false, false]);

  const { access, api } = await probedBroker({ dataDir: first.dataDir });
  expect([await logIn(access, 'user-1', 'correct horse'), await access.authenticate({ token }, HERE)]).toEqual([
    first.principal,
    first.principal,
  ]);
  await api.call('services.stop', { id: 'auth.accounts' });
  await expect(logIn(access)).rejects.toThrow('only the admin token gets in');
});

test('guessing is cut off for a minute, for that name from that address', async () => {
  const { access, clock } = await withUser({ password: 'the right one' }, { limits: { maxFailedLogins: 2 } });
  for (const guess of ['a', 'b']) await expect(logIn(access, 'user-1', guess)).rejects.toMatchObject({ status: 401 });
  await expect(logIn(access, 'user-1', 'the right one')).rejects.toThrow('Try again in 60 seconds');
  await logIn(access, 'user-1', 'the right one', '127.0.0.2');
  clock.advance(60_000);
  await logIn(access, 'user-1', 'the right one');
});

test('a role is needed for each call, as the account has it now', async () => {
  const { user, api } = await withUser({});
  await user.call('subscriptions.list', {});
  await expect(user.call('subscriptions.put', { id: 's', text: 'A' })).rejects.toThrow('needs the role analyst');
  await api.call('accounts.put', { name: 'user-1', role: 'analyst' });
  await user.call('subscriptions.put', { id: 's', text: 'A' });
  await expect(user.call('services.stop', { id: 'operator.xor' })).rejects.toMatchObject({ status: 403 });
  expect(await api.call('audit.list', { limit: 2 })).toMatchObject([
    { user: 'user-1', call: 'subscriptions.put', input: { id: 's', text: 'A' } },
    { user: 'admin', call: 'accounts.put' },
  ]);
});

test('revoking a token ends the calls and streams that came in before', async () => {
  const { user, api, request } = await withUser({});
  const { id, token } = await api.call('tokens.create', { name: 'user-1' });
  const ended = [];
  await user.watch(
    'events.watch',
    {},
    { item() {}, end: (reason) => ended.push(reason.status) },
    new AbortController().signal,
  );
  const status = async () =>
    (await request('GET', '/api/topics', undefined, { authorization: `Bearer ${token}` })).status;
  expect(await status()).toBe(200);
  await api.call('tokens.delete', { name: 'user-1', id });
  expect([await status(), ended]).toEqual([401, [401]]);
  await expect(user.call('topics.list', {})).rejects.toMatchObject({ status: 401 });
});

test('rights hold for publishing, receiving, queues, last values and history', async () => {
  const { own, user, session, api } = await withUser({ publish: ['plant/#'], subscribe: ['plant/#', '!plant/secret'] });
  const seen = [];
  own.subscribe({ topic: '#', receive: ({ topic }) => seen.push(topic) });
  expect(() => own.publish({ topic: 'office' })).toThrow('may not publish on "office"');
  expect(() => own.enqueue({ topic: 'queue/q' })).toThrow('may not publish');
  expect(() => own.subscribe({ topic: 'plant/secret' })).toThrow('may not read');
  expect(() => own.consume('q', {})).toThrow('may not read "queue/q"');
  for (const topic of ['plant/temp', 'plant/secret', 'office'])
    await session.publish({ topic, data: 1, retained: true });
  await session.enqueue({ topic: 'queue/q', data: 1 });

  const topicsOf = (all) => all.map(({ topic }) => topic);
  const visible = [
    own.retained('#'),
    own.lastValues('#'),
    (await user.call('events.list', {})).events,
    await user.call('topics.list', {}),
    (await user.call('sources.list', {}))[0].topics,
  ];
  for (const topics of [seen, ...visible.map(topicsOf)]) expect(topics).toEqual(['plant/temp']);
  const { sequence } = (await api.call('events.list', { topic: 'office' })).events[0];
  await expect(user.call('events.get', { sequence })).rejects.toMatchObject({ status: 404 });
  await expect(user.call('queues.browse', { name: 'q' })).rejects.toMatchObject({ status: 404 });
  expect((await user.call('rejections.list', {})).rejections).toEqual([]);

  await api.call('accounts.put', { name: 'user-1', subscribe: ['office'] });
  for (const topic of ['plant/temp', 'office']) session.publish({ topic });
  expect(seen).toEqual(['plant/temp', 'office']);
});

test("a subscription reads and publishes with its owner's rights, and shows only to those who have them", async () => {
  const { user, api, put, publish } = await withUser({
    role: 'analyst',
    publish: [],
    subscribe: ['plant/#', 'alerts/#'],
  });
  const store = (text, id = 'mine') => user.call('subscriptions.put', { id, text });
  await expect(store('+/temp')).rejects.toThrow('may not read all of "+/temp"');
  await expect(store('plant/temp ==> Notify office')).rejects.toThrow('may not publish on "office"');
  await store('plant/temp');

  await put('theirs', 'office ==> Notify[Pull]');
  await put('shared', 'office ==> Notify alerts/office [share fields]');
  await publish('office', { id: 'e1' });
  for (const call of ['state', 'matches', 'pull', 'delete', 'pause'])
    await expect(user.call(`subscriptions.${call}`, { id: 'theirs' })).rejects.toMatchObject({ status: 404 });
  await expect(store('plant/temp', 'theirs')).rejects.toMatchObject({ status: 403 });
  await expect(user.call('subscriptions.why', { id: 'mine', event: 'e1' })).rejects.toMatchObject({ status: 404 });
  await expect(
    user.watch('patterns.watch', { text: 'office' }, {}, new AbortController().signal),
  ).rejects.toMatchObject({ status: 403 });
  expect((await user.call('subscriptions.matches', { id: 'shared' })).matches).toHaveLength(1);

  await api.call('accounts.put', { name: 'user-1', subscribe: [] });
  expect(await api.call('subscriptions.get', { id: 'mine' })).toMatchObject({
    state: 'suspended',
    reason: expect.stringContaining('may not read'),
  });
});
