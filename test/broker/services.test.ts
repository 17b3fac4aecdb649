import { expect, test } from 'vitest';
import { defineService } from '../../sdk/internal.ts';
import { loaderOf, quiet, testBroker } from '../support/broker.ts';

const manifest = (kind, name, more = {}) => ({
  kind,
  name,
  version: '1.0.0',
  summary: name,
  runtimes: ['node'],
  ...more,
});
const stateOf = async (api, id) => (await api.call('services.list', {})).find((service) => service.id === id);

test('a stopped operator refuses its tag, by name, and stays stopped after a restart', async () => {
  const first = await testBroker();
  await first.api.call('services.stop', { id: 'operator.xor' });
  await first.broker.stop();
  const { api, put } = await testBroker({ dataDir: first.dataDir });
  await expect(put('s', 'xor(A, B)')).rejects.toThrow('needs the service operator.xor, which is stopped');
  await api.call('services.start', { id: 'operator.xor' });
  expect(await put('s', 'xor(A, B)')).toMatchObject({ state: 'running' });
});

test.each(['operator.repeat', 'detector.automaton', 'filter.predicate', 'notifier.pull'])(
  'a forced stop of %s suspends, and loses nothing',
  async (id) => {
    const { api, put, publish, matches } = await testBroker();
    await put('s', 'repeat(A [when v > 0]) [times 2] [within 1m] ==> Notify[Pull]');
    await publish('A', { v: 1 });
    await expect(api.call('services.stop', { id })).rejects.toMatchObject({
      status: 409,
      extras: { affected: { subscriptions: ['s'] } },
    });
    await api.call('services.stop', { id, force: true });
    expect(await api.call('subscriptions.get', { id: 's' })).toMatchObject({
      state: 'suspended',
      reason: expect.stringContaining(id),
    });
    await api.call('services.start', { id });
    await publish('A', { v: 2 });
    expect(await matches('s')).toHaveLength(1);
  },
);

test('another filter takes over at once, but not from a subscription that is pinned', async () => {
  const first = await testBroker();
  await first.put('free', 'A [when v > 0]');
  await first.put('pinned', '[filter gough] A [when v > 0]');
  await first.api.call('services.activate', { kind: 'filter', id: 'bdd' });
  await first.api.call('services.stop', { id: 'filter.predicate' });
  await first.publish('A', { v: 1 });
  expect([await first.matches('free'), await first.matches('pinned')].flat()).toHaveLength(2);
  await first.broker.stop();
  const { api } = await testBroker({ dataDir: first.dataDir });
  expect(await stateOf(api, 'filter.bdd')).toMatchObject({ active: true, usedBy: ['free'] });
  expect(await stateOf(api, 'filter.gough')).toMatchObject({ active: false, usedBy: ['pinned'] });
});

test('an operator that throws is marked as failed, and the other subscriptions carry on', async () => {
  const tags = [
    { name: 'boom', place: 'pattern', title: 'Boom', summary: 'Throws', attributes: [], children: { min: 1 } },
  ];
  const accept = () => {
    throw new Error('out of order');
  };
  const boom = defineService({
    manifest: manifest('operator', 'boom', { tags }),
    start: () => ({ rule: () => ({ longestDelay: 0, accept }) }),
  });
  const { api, put, publish, matches } = await testBroker({ loaders: [quiet, loaderOf(boom)] });
  await put('bad', 'boom(A)');
  await put('good', 'A');
  await publish('A');
  await expect
    .poll(() => stateOf(api, 'operator.boom'))
    .toMatchObject({ state: 'failed', error: expect.stringContaining('out of order') });
  await publish('A');
  expect(await matches('good')).toHaveLength(2);
  expect(await api.call('subscriptions.get', { id: 'bad' })).toMatchObject({ state: 'suspended' });
});

test('dependencies start first and stop last, and a failed start releases what it opened', async () => {
  const log = [];
  const service = (name, dependencies, fails = false) =>
    defineService({
      manifest: manifest('link', name, { dependencies, startsStopped: true }),
      start({ own }) {
        log.push(`+${name}`);
        own({ dispose: () => void log.push(`-${name}`) });
        if (fails) throw new Error('no luck');
      },
    });
  const { api } = await testBroker({
    loaders: [
      quiet,
      loaderOf(service('b', ['link.a']), service('a', []), service('c', [], true), service('d', ['link.d'])),
    ],
  });
  await api.call('services.start', { id: 'link.b' });
  await expect(api.call('services.stop', { id: 'link.a' })).rejects.toThrow('the service link.b');
  await api.call('services.stop', { id: 'link.a', force: true });
  await expect(api.call('services.start', { id: 'link.c' })).rejects.toThrow('link.c failed to start: no luck');
  await expect(api.call('services.start', { id: 'link.d' })).rejects.toThrow('depend on each other');
  await expect(api.call('services.start', { id: 'operator.xr' })).rejects.toThrow('Did you mean operator.xor?');
  expect(log).toEqual(['+a', '+b', '-b', '-a', '+c', '-c']);
});

test('no client gets in before the last protocol has started', async () => {
  const log = [];
  const protocol = (name, act) =>
    defineService({
      manifest: manifest('protocol', name),
      start: async ({ broker }) => (await act(broker), log.push(name), { ports: {} }),
    });
  const early = protocol(
    'early',
    (broker) => void broker.authenticate({ login: {} }, '127.0.0.1').then(() => log.push('client')),
  );
  await testBroker({
    loaders: [
      quiet,
      loaderOf(
        early,
        protocol('late', (broker) => broker.storage.list('sessions')),
      ),
    ],
  });
  expect(log).toEqual(['early', 'late', 'client']);
});

test('a stopped broker has no timer left', async () => {
  const { broker, put, clock } = await testBroker();
  await put('s', 'silence(A) [for 1h]');
  await broker.stop();
  expect(clock.pending).toBe(0);
});

test('a record that names its own topic is refused with the cause while its adapter is stopped', async () => {
  const { api, request } = await testBroker();
  await api.call('services.stop', { id: 'adapter.record', force: true });
  await request('POST', '/events', '<configuration/>', { 'Content-Type': 'application/xml' });
  expect((await api.call('rejections.list', {})).rejections[0].reason).toMatch(
    'No topic was given, and adapter.object finds none',
  );
});
