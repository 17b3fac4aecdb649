import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { canSpread, readingsOf } from '../../broker/cluster/detection/spreading.ts';
import { writeFrame } from '../../broker/cluster/nats/frame.ts';
import { Nats } from '../../broker/cluster/nats/nats.ts';
import { Stream } from '../../broker/cluster/nats/stream.ts';
import { hotAmong } from '../../broker/cluster/shipping/heat.ts';
import { widened } from '../../broker/cluster/shipping/wants.ts';
import { checkSubscription, filterCovers } from '../../sdk/internal.ts';
import { awaitEven, soon, testCluster, testNode } from '../support/cluster.ts';
import { connectMqtt } from '../support/mqtt.ts';
import { vocabulary } from '../support/vocabulary.ts';

const DOORS = Array.from({ length: 60 }, (_, door) => door);
const subscriptionOf = (text, id) => checkSubscription(text, vocabulary, { id }).subscription;
const keysOf = async (node, id) => (await node.matches(id)).map(({ key }) => Number(key)).sort((a, b) => a - b);
const statusAt = async ({ api }) => (await api.call('cluster.status', {})).cluster;
const listed = async ({ api }, topic) => api.call('events.list', { topic, limit: 1000 });

async function evenCluster(context, size, options?) {
  const { nats, nodes } = await testCluster(context, size, options);
  await awaitEven(nodes);
  const publishAll = (topic) => Promise.all(DOORS.map((door) => nodes[door % size].publish(topic, { door })));
  return { nats, nodes, publishAll };
}

test('a node reads its own keys and what its clients want, and history is whole at any node, with one gone too', async (context) => {
  const { nats, nodes, publishAll } = await evenCluster(context, 4);
  await nodes[1].put('pair', '[by door] open; close');
  const received = async () => (await statusAt(nodes[0])).nodes.map(({ figures }) => figures.received);
  const before = await received();
  const note = 'x'.repeat(200_000);
  // One at a time. The nodes share this thread, and a burst that holds it up makes each take the others for silent.
  for (const door of DOORS) await nodes[door % 4].publish('open', { door, note });
  await soon(() => nodes[0].api.call('subscriptions.get', { id: 'pair' })).toMatchObject({ counters: { events: 60 } });
  for (const [n, bytes] of (await received()).entries())
    expect(bytes - before[n]).toBeLessThan(0.6 * DOORS.length * note.length);

  // Each is published at another node before the subscriber's can have told anyone.
  const client = await connectMqtt(nodes[3].broker);
  for (let n = 0; n < 12; n++) {
    await client.subscribeAsync(`fresh/${n}`);
    await nodes[n % 3].publish(`fresh/${n}`, n);
  }
  await soon(() => client.got).toEqual(DOORS.slice(0, 12).map(String));

  await publishAll('other');
  const doorsAt = async (node) =>
    (await listed(node, 'other')).events.map(({ preview }) => JSON.parse(preview).door).sort((a, b) => a - b);
  for (const node of nodes) await soon(() => doorsAt(node)).toEqual(DOORS);
  expect(await nodes[2].api.call('topics.list', { topic: 'other' })).toMatchObject([{ count: 60 }]);
  await nodes[3].broker.stop();
  const late = await testNode(nats.address);
  expect(await doorsAt(late)).toEqual(DOORS);
  expect((await listed(late, 'other')).notes).toEqual([]);
});

test('a subscriber gets the last values that only other nodes have had', async (context) => {
  const { nodes } = await evenCluster(context, 3);
  for (const door of DOORS.slice(0, 12)) await nodes[0].publish(`door/${door}`, { door });
  const [got, watching] = [[], new AbortController()];
  onTestFinished(() => watching.abort());
  const watcher = { item: ({ data }) => got.push(data.door), end() {} };
  await nodes[2].api.watch('events.watch', { topic: 'door/+', last: true }, watcher, watching.signal);
  await soon(() => got.toSorted((a, b) => a - b)).toEqual(DOORS.slice(0, 12));
});

test('a node that was away learns the topics that it missed, and forgets what was forgotten', async (context) => {
  const { nats, nodes, publishAll } = await evenCluster(context, 3);
  await publishAll('secret');
  await nodes[2].broker.stop();
  await nodes[0].api.call('topics.forget', { topic: 'secret' });
  for (const door of [1, 2, 3]) await nodes[door % 2].publish('door', { door });
  const back = await testNode(nats.address, { dataDir: nodes[2].dataDir });
  expect(await back.api.call('topics.list', { topic: '+' })).toMatchObject([{ topic: 'door', count: 3 }]);
  expect((await listed(nodes[0], 'secret')).events).toEqual([]);
});

test('a partition that has moved does not begin with the retained values again', async (context) => {
  const { nats, nodes } = await evenCluster(context, 2);
  const publishAll = (v, retained = false) =>
    Promise.all(
      DOORS.map((door) =>
        nodes[1].api.call('events.publish', { topic: `door/${door}`, body: JSON.stringify({ door, v }), retained }),
      ),
    );
  await publishAll(1, true);
  await nodes[0].put('c', '<subscription by="door"><change of="v"><event topic="door/+"/></change></subscription>');
  await publishAll(2);
  await awaitEven([...nodes, await testNode(nats.address)]);
  for (const name of ['pause', 'resume']) await nodes[0].api.call(`subscriptions.${name}`, { id: 'c' });
  await publishAll(3);
  await soon(() => nodes[0].api.call('subscriptions.get', { id: 'c' })).toMatchObject({
    counters: { events: 180, matches: 120 },
  });
});

test('a chain with one key stays spread, and partitions are added with what waits in place', async (context) => {
  const { nats, nodes, publishAll } = await evenCluster(context, 2, { cluster: { partitions: 2, lease: 1000 } });
  await nodes[1].put('pair', '[by door] open; close');
  await nodes[1].put('twice', '[by key] repeat(matches/pair) [times 2]');
  for (const topic of ['open', 'close', 'open']) await publishAll(topic);
  const holding = async () => (await statusAt(nodes[0])).partitions.map(({ keys }) => keys > 0);
  await soon(holding).toEqual([true, true]);

  nodes.push(await testNode(nats.address));
  await soon(holding).toEqual([true, true, true, true]);
  await awaitEven(nodes);
  await publishAll('close');
  await soon(() => keysOf(nodes[2], 'twice')).toEqual(DOORS);
  await soon(() => nodes[2].api.call('subscriptions.get', { id: 'pair' })).toMatchObject({
    counters: { events: 240, matches: 120 },
  });
});

test('an entry that comes after its parcels were trimmed is void, and stops no node', async (context) => {
  const { nats, nodes, publishAll } = await evenCluster(context, 2, { cluster: { lease: 500 } });
  await nodes[1].put('pair', '[by door] open; close');
  await publishAll('open');
  const outsider = await Nats.connect(nats.address, 'test', console);
  onTestFinished(() => outsider.close());
  await soon(async () => (await outsider.stateOf('parcels')).first_seq).toBeGreaterThan(1);
  const { stamp } = JSON.parse(await outsider.descriptionOf('stream'));
  const shipment = {
    number: 1,
    seen: 0,
    knew: {},
    unsent: [],
    shards: [],
    parcels: [{ to: 'any', at: [1], partitions: [0] }],
  };
  await outsider.store(`tocsin.stream.${stamp}.events`, writeFrame({ count: 1, from: 'thawed', shipment }));
  await publishAll('close');
  await soon(() => keysOf(nodes[0], 'pair')).toEqual(DOORS);
  expect(nodes.flatMap(({ log }) => log).join()).not.toMatch('fallen behind');
});

test('a hot key is shown', async (context) => {
  const { nodes } = await evenCluster(context, 2);
  await nodes[1].put('pair', '[by door] open; close');
  const lines = DOORS.flatMap((door) => [{ door }, ...Array(9).fill({ door: 'main' })]).map((each) =>
    JSON.stringify(each),
  );
  const client = await connectMqtt(nodes[1].broker);
  await soon(async () => {
    await Promise.all(lines.map((line) => client.publishAsync('close', line, { qos: 1 })));
    return (await statusAt(nodes[0])).hot;
  }).toMatchObject([{ kind: 'key', name: 'main' }]);
  const spot = (rate) => ({ kind: 'topic', name: 'a', partition: 1, rate });
  expect([1000, 2000].map((published) => hotAmong([spot(150), spot(150)], published))).toEqual([[spot(300)], []]);
});

test.for([
  [['[by door] a; b', '[by key] repeat(matches/s0) [times 2]'], true],
  [['[by door] a; b', '[by door] repeat(matches/s0) [times 2]'], false],
  [['[by door] a; b', 'repeat(matches/s0) [times 2]'], false],
  [['[by door] a; b', '[by key] [clock event] repeat(matches/s0) [times 2]'], false],
  [['[by door] a; b ==> Notify { field [name door] [value door] }', '[by door] repeat(matches/s0) [times 2]'], false],
  [['[by door] a; b ==> Notify { field [name key] [value room] }', '[by key] repeat(matches/s0) [times 2]'], false],
])('%j is spread: %s', ([texts, isSpread]) => {
  expect(canSpread(texts.map((text, n) => subscriptionOf(text, `s${n}`)))).toBe(isSpread);
});

test.for([
  ['[by level(2), door] a; a', ['level(2)', 'door']],
  ["[by lookup('doors', door, 'room')] a; a", undefined],
  ['[by hour($time)] a; a', undefined],
  ['[by door] [clock event] a; a', undefined],
])('%s is routed by %j', ([text, by]) => {
  expect(readingsOf(subscriptionOf(text, 's'), true)).toEqual([{ topic: 'a', by }]);
});

test('however many filters the clients have, few are told, and they cover all', () => {
  const filter = fc.array(fc.oneof(fc.nat(2000).map(String), fc.constantFrom('a', '+', '$aws')), {
    minLength: 1,
    maxLength: 5,
  });
  fc.assert(
    fc.property(fc.array(filter, { minLength: 1200, maxLength: 2500 }), (levels) => {
      const filters = levels.map((each) => each.join('/'));
      const told = [...widened(new Set(filters))];
      expect(told.length).toBeLessThanOrEqual(1000);
      expect(filters.slice(0, 50).filter((each) => !told.some((wide) => filterCovers(wide, each)))).toEqual([]);
    }),
    { numRuns: 5 },
  );
});

test('entries that a consumer skips are fetched from the leader', async (context) => {
  const { consume } = Stream.prototype;
  const spy = vi.spyOn(Stream.prototype, 'consume').mockImplementation(async function (from) {
    const messages = await consume.call(this, from);
    const some = async function* () {
      for await (const message of messages) if (message.seq % 4 !== 1) yield message;
    };
    return Object.assign(some(), { stop: () => messages.stop() });
  });
  onTestFinished(() => spy.mockRestore());
  const { nodes } = await testCluster(context, 1, { cluster: { lease: 500 } });
  const client = await connectMqtt(nodes[0].broker);
  await client.subscribeAsync('t');
  const numbers = Array.from({ length: 8 }, (_, n) => n);
  for (const n of numbers) await nodes[0].publish('t', n);
  await soon(() => client.got.map(Number)).toEqual(numbers);
});
