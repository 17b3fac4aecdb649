import { expect, test } from 'vitest';
import { seeded } from '../../conformance/seeded.ts';
import { defineService, parseCondition } from '../../sdk/internal.ts';
import { builtIn } from '../../meta-services/index.ts';
import { freePorts } from '../../scripts/setup/ports.js';
import { loaderOf, quiet, testBroker } from '../support/broker.ts';
import { probedBroker } from '../support/probe.ts';

const PATTERNS = [
  '(A [when v > 2]; B [when v = A.v]) [within 3s]',
  '(A; !C [when v < 2]; B; C [when v IN (7, 8)]) [within 5s] [context continuous]',
  '(repeat(A [when v BETWEEN 1 AND 5]) [times 2] [within 2s] & B) [within 4s] [context cumulative]',
  '(B [when v = 9 OR k = 1]; !A) [within 200ms]',
  'silence(C [when v > 4]) [for 900ms]',
];
const SWAPPABLE = ['filter.predicate', 'filter.gough', 'filter.bdd', 'detector.tree', 'detector.automaton'];
const builtInFactory = async (kind, name) =>
  (await builtIn.load()).find(({ manifest }) => manifest.kind === kind && manifest.name === name);
const activate = (api, id) => api.call('services.activate', { kind: id.split('.')[0], id });

/** A broker with many subscriptions and a client's selector, and all that they are told, in order. */
async function loaded() {
  const started = await probedBroker();
  const { session, clock, put } = started;
  const [selected, told] = [[], []];
  await Promise.all(
    PATTERNS.flatMap((pattern, p) =>
      Array.from({ length: 40 }, (_, n) => put(`s${p}-${n}`, `[by concat(k, ${n})] ${pattern}`)),
    ),
  );
  session.subscribe({ topic: 'A', condition: parseCondition('v > 6'), receive: ({ id }) => selected.push(id) });
  session.subscribe({
    topic: 'matches/#',
    receive: ({ data }) => told.push(`${data.subscription} ${data.time} ${data.events.map(({ id }) => id)}`),
  });
  const random = seeded(7);
  let published = 0;
  const publish = () => {
    clock.advance(random(100));
    session.publish({ id: `e${published++}`, topic: 'ABC'[random(3)], data: { k: random(3), v: random(10) } });
    return published;
  };
  return { ...started, selected, told, publish };
}

test('a hundred random swaps under load give exactly the matches of a run with none', async () => {
  const swapping = await loaded();
  const random = seeded(1);
  let [published, duringSwaps] = [0, 0];
  for (let swap = 0; swap < 100; swap++) {
    let done = false;
    const swapped = activate(swapping.api, SWAPPABLE[random(SWAPPABLE.length)]).finally(() => (done = true));
    for (let i = 0; i < 10; i++) {
      await new Promise(setImmediate);
      if (!done) duringSwaps++;
      published = swapping.publish();
    }
    await swapped;
  }
  const steady = await loaded();
  while (steady.publish() < published);
  await Promise.all([swapping, steady].map(({ matches }) => matches('s0-0')));
  expect(swapping.selected).toEqual(steady.selected);
  expect(duringSwaps).toBeGreaterThan(50);
  expect(steady.told.length).toBeGreaterThan(5000);
  expect(swapping.told).toEqual(steady.told);
});

/** A built-in service under another name, with a flaw. */
async function flawed(kind, name, spoil) {
  const { manifest, start } = await builtInFactory(kind, name);
  return [
    quiet,
    loaderOf(defineService({ manifest: { ...manifest, name: 'flawed' }, start: (context) => spoil(start(context)) })),
  ];
}

const refuse = () => {
  throw new Error('not this one');
};

test.each([
  [
    'detector',
    'automaton',
    ({ compile }) => ({ compile: (pattern) => (pattern.root.kind === 'and' ? refuse() : compile(pattern)) }),
  ],
  [
    'filter',
    'bdd',
    ({ createIndex }) => ({ createIndex: (compile) => Object.assign(createIndex(compile), { add: refuse }) }),
  ],
])('if the new %s cannot take the state, the old one stays in charge', async (kind, name, spoil) => {
  const { api, put, publish, matches } = await testBroker({ loaders: await flawed(kind, name, spoil) });
  await put('first', '(A [when v > 0]; B) [within 1m]');
  await put('second', '(A & B) [within 1m]');
  await publish('A', { v: 1 });
  await expect(activate(api, `${kind}.flawed`)).rejects.toThrow(/stays in charge: not this one/);
  await api.call('services.stop', { id: `${kind}.flawed` });
  await publish('B');
  expect([await matches('first'), await matches('second')].flat()).toHaveLength(2);
});

test('a filter that throws is marked as failed, another takes over, and no event is missed', async () => {
  const loaders = await flawed('filter', 'bdd', ({ createIndex }) => ({
    createIndex: (compile) => Object.assign(createIndex(compile), { match: refuse }),
  }));
  const { api, put, publish, matches } = await testBroker({ loaders });
  await put('s', 'A [when v > 0]');
  await activate(api, 'filter.flawed');
  for (const v of [1, 0, 2]) await publish('A', { v });
  const filters = (await api.call('services.list', {})).filter(({ kind }) => kind === 'filter');
  expect(filters).toMatchObject([
    { id: 'filter.predicate', active: true },
    {},
    {},
    { state: 'failed', error: 'not this one' },
  ]);
  expect(await matches('s')).toHaveLength(2);
});

test('a shadow run starts from what waits, follows edits, and tells nobody', async () => {
  const { api, put, publish, matches } = await testBroker();
  await put('s', '(A; B) [within 1m]');
  await publish('A');
  await expect(api.call('shadow.start', { id: 'detector.automaton' })).rejects.toThrow('is the active detector');
  await api.call('shadow.start', { id: 'detector.tree' });
  await put('later', '(matches/s; C) [within 1m]');
  for (const topic of 'BC') await publish(topic);
  expect(await api.call('shadow.stop', {})).toMatchObject({
    active: 'detector.automaton',
    events: 4,
    matches: { same: 2, onlyActive: 0, onlyCandidate: 0 },
  });
  expect(await matches('s')).toHaveLength(1);
  await expect(api.call('shadow.report', {})).rejects.toThrow('No shadow run');
});

test('a shadow run shows what a candidate misses, and ends if it throws', async () => {
  const spoil = ({ createIndex }) => ({
    createIndex(compile) {
      const index = createIndex(compile);
      const match = index.match.bind(index);
      return Object.assign(index, {
        match: (event, found) => (event.data.v === 3 ? refuse() : event.data.v !== 2 && match(event, found)),
      });
    },
  });
  const { api, put, publish, matches } = await testBroker({ loaders: await flawed('filter', 'gough', spoil) });
  await put('s', 'A [when v > 0]');
  await api.call('shadow.start', { id: 'filter.flawed' });
  for (const v of [1, 2]) await publish('A', { v });
  expect(await api.call('shadow.report', {})).toMatchObject({
    matches: { same: 1, onlyActive: 1 },
    differences: [{ only: 'active', match: { events: [{ data: { v: 2 } }] } }],
  });
  await publish('A', { v: 3 });
  await expect.poll(async () => (await api.call('shadow.report', {})).error).toContain('filter.flawed');
  expect(await matches('s')).toHaveLength(3);
});

test('starting and stopping every built-in service a hundred times leaves nothing behind', async () => {
  // Those that need a far end find it down.
  const [host, [port]] = ['127.0.0.1', await freePorts(1)];
  const settings = {
    'channel.email': { host, port, from: 'alerts@example.com' },
    'channel.sms': { from: 'Alerts', smpp: { host, port, systemId: 'test' } },
    'channel.gateway': { gateways: [{ name: 'pager', kind: 'pager', url: `http://${host}:${port}/{number}/{text}` }] },
    'link.bus': { file: 'examples/bus.xml' },
  };
  const { api, clock } = await testBroker({ settings });
  const ids = (await api.call('services.list', {})).map(({ id }) => id);
  async function cycle(id) {
    await api.call('services.start', { id });
    await api.call('services.stop', { id, force: true });
  }
  const held = () => ({
    timers: clock.pending,
    handles: process.getActiveResourcesInfo().filter((kind) => /TCP|UDP|Pipe|Process|FSEvent/.test(kind)).length,
    listeners: process.eventNames().reduce((sum, name) => sum + process.listenerCount(name), 0),
  });
  for (const id of ids) await cycle(id);
  await expect.poll(() => process.getActiveResourcesInfo().filter((kind) => /TCPServer|UDP/.test(kind))).toEqual([]);
  const before = held();
  await Promise.all(
    ids.map(async (id) => {
      for (let round = 0; round < 100; round++) await cycle(id);
    }),
  );
  await expect.poll(held).toEqual(before);
});
