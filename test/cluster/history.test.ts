import { expect, onTestFinished, test, vi } from 'vitest';
import { stretchesOf, withSpan } from '../../broker/cluster/history/spans.ts';
import { Switchboard } from '../../broker/cluster/nats/switchboard.ts';
import { awaitEven, awaitSteward, soon, testCluster, testNode } from '../support/cluster.ts';
import { connectMqtt } from '../support/mqtt.ts';

const NUMBERS = Array.from({ length: 60 }, (_, n) => n);
const QUICK = { cluster: { lease: 500 } };

/** At all nodes and one at a time, so that each two of them share some events that no third has. */
async function publishAll(nodes, topic) {
  for (const n of NUMBERS) await nodes[n % nodes.length].publish(topic, { n });
}

async function found({ api }, topic) {
  const { events, notes } = await api.call('events.list', { topic, limit: 1000 });
  return { numbers: events.map(({ preview }) => JSON.parse(preview).n).sort((a, b) => a - b), notes };
}

const statusAt = async ({ api }) => (await api.call('cluster.status', {})).cluster;
const atRisk = async (node) => (await statusAt(node)).historyAtRisk;
const WHOLE = { numbers: NUMBERS, notes: [] };

/** Without NATS a node can hand nothing over, and does not say that it leaves. */
async function lose(nats, lost, left) {
  await nats.kill();
  for (const node of lost) await soon(async () => (await statusAt(node)).nats.connected).toBe(false);
  await Promise.all(lost.map(({ broker }) => broker.stop()));
  await nats.restart();
  for (const node of left)
    await soon(async () =>
      (await statusAt(node)).nodes.flatMap(({ state }) => (state === 'lost' ? [] : state)),
    ).toEqual(left.map(() => 'ready'));
  await awaitSteward(...left);
}

async function filledCluster(context, options?) {
  const { nats, nodes } = await testCluster(context, 3, options);
  await awaitEven(nodes);
  await publishAll(nodes, 'door');
  return { nats, nodes };
}

test('history outlives all nodes when each is replaced with an empty folder, with no wait between them', async (context) => {
  const { nats, nodes } = await filledCluster(context);
  for (const n of [2, 1, 0]) {
    await nodes[n].broker.stop();
    nodes[n] = await testNode(nats.address);
  }
  await awaitSteward(...nodes);
  for (const node of nodes) await soon(() => found(node, 'door')).toEqual(WHOLE);
});

test('history outlives the loss of each node in turn once none is at risk', async (context) => {
  const { nats, nodes } = await filledCluster(context);
  for (const n of [2, 1, 0]) {
    const others = nodes.toSpliced(n, 1);
    await lose(nats, [nodes[n]], others);
    expect(await atRisk(others[0])).toBeGreaterThanOrEqual(NUMBERS.length);
    nodes[n] = await testNode(nats.address);
    await soon(() => atRisk(nodes[n])).toBe(0);
  }
  expect(await found(nodes[0], 'door')).toEqual(WHOLE);
  expect(await (await nodes[1].request('GET', '/metrics')).text()).toMatch(/^tocsin_cluster_history_at_risk 0$/m);
});

test('a history of many slices is copied whole from a node that was alone', async (context) => {
  const { nats, nodes } = await testCluster(context, 1);
  const [client, count] = [await connectMqtt(nodes[0].broker), 12_000];
  for (let n = 1; n < count; n++) client.publish(`door/${n % 7}`, JSON.stringify({ n, note: 'x'.repeat(300) }));
  await client.publishAsync('door/0', '{}', { qos: 1 });
  expect(await atRisk(nodes[0])).toBeGreaterThanOrEqual(count);
  const second = await testNode(nats.address);
  await soon(() => atRisk(second)).toBe(0);
  await lose(nats, nodes, [second]);
  const text = '<subscription><event topic="door/+" when="n = 0"/></subscription>';
  expect(await second.api.call('backtests.run', { text })).toMatchObject({ eventCount: count });
});

test('a topic that is forgotten while its events are on their way to a second node stays forgotten', async (context) => {
  const { nats, nodes } = await filledCluster(context);
  await publishAll(nodes, 'secret');
  const { ask } = Switchboard.prototype;
  let forgetting;
  const spy = vi.spyOn(Switchboard.prototype, 'ask').mockImplementation(async function (node, purpose, ...rest) {
    if (purpose === 'history fill') await (forgetting ??= nodes[0].api.call('topics.forget', { topic: 'secret' }));
    return ask.call(this, node, purpose, ...rest);
  });
  onTestFinished(() => spy.mockRestore());
  await nodes[2].broker.stop();
  // The node that copies gives itself its share without asking, so there must be another that gets some.
  const later = await Promise.all([testNode(nats.address), testNode(nats.address)]);
  await soon(() => atRisk(later[0])).toBe(0);
  expect(await forgetting).toEqual({ forgotten: 1 });
  expect((await found(later[0], 'secret')).numbers).toEqual([]);
  expect(await found(later[0], 'door')).toEqual(WHOLE);
});

test('the part of a node that stays away is copied among the rest', async (context) => {
  const { nats, nodes } = await filledCluster(context, QUICK);
  await nodes[2].broker.stop();
  await expect.poll(() => atRisk(nodes[0]), { timeout: 60_000, interval: 200 }).toBe(0);
  await lose(nats, [nodes[1]], [nodes[0]]);
  expect((await found(nodes[0], 'door')).numbers).toEqual(NUMBERS);
});

test('what is left of a hole is copied, and searches, backtests and "why" go on telling of the hole', async (context) => {
  const { nats, nodes } = await testCluster(context, 1);
  const [first] = nodes;
  await first.put('pair', '(open; close) [within 1h]');
  await first.publish('open', { id: 'early' });
  nodes.push(await testNode(nats.address), await testNode(nats.address));
  await awaitEven(nodes);
  await publishAll(nodes, 'door');
  await nodes[1].publish('close');
  await lose(nats, nodes.slice(1), [first]);
  const hole = [expect.stringMatching('could not be kept')];
  const left = await found(first, 'door');
  expect(left.notes).toEqual(hole);
  expect(left.numbers.length).toBeLessThan(NUMBERS.length);
  expect((await first.api.call('backtests.run', { text: 'open; door' })).notes).toEqual(hole);
  expect((await first.api.call('subscriptions.why', { id: 'pair', event: 'early' })).caveat).toMatch('What came after');

  const later = [await testNode(nats.address), await testNode(nats.address)];
  await soon(() => atRisk(first)).toBe(0);
  await lose(nats, [first], later);
  expect(await found(later[0], 'door')).toEqual({ numbers: left.numbers, notes: hole });
});

test('what limits have trimmed is told of by the nodes that take over, and copying ends', async (context) => {
  const { nats, nodes } = await testCluster(context, 2, { limits: { historyBytes: 2 ** 16 } });
  await awaitEven(nodes);
  const noise = () => Buffer.from(crypto.getRandomValues(new Uint8Array(4000))).toString('base64');
  for (const n of NUMBERS) await nodes[0].publish('door', { n, noise: noise() });
  const listed = ({ api }) => api.call('events.list', { topic: 'door', limit: 1000 });
  const trimmed = [expect.stringMatching('no longer kept')];
  // A node has room for 16 compressed, and the newest 12 may not be compressed yet.
  await soon(async () => (await listed(nodes[0])).events.length).toBeLessThan(NUMBERS.length / 2);
  for (const n of [1, 0]) {
    await nodes[n].broker.stop();
    nodes[n] = await testNode(nats.address);
    await soon(() => atRisk(nodes[n])).toBe(0);
  }
  const { events, notes } = await listed(nodes[0]);
  expect(events.length).toBeGreaterThan(0);
  expect(notes).toEqual(trimmed);
});

const span = (first, last, nodes, more = {}) => ({ first, last, since: first, until: last + 1, nodes, ...more });
const where = (what, ...parts) => stretchesOf(parts, 1).flatMap((each) => (each[what] ? [each.first, each.last] : []));

test('history is at risk where the part of one node is missing, and has a hole where those of two are', () => {
  const [whole, restarted] = [[span(1, 100, 3)], [span(1, 40, 3), span(61, 100, 3)]];
  expect(where('isAtRisk', whole, whole, [span(1, 90, 3)])).toEqual([]);
  expect(where('isAtRisk', whole, whole, restarted)).toEqual([41, 60]);
  expect(where('hasHole', whole, whole, restarted)).toEqual([]);
  expect(where('hasHole', whole, restarted)).toEqual([41, 60]);
  expect(where('hasHole', [span(51, 100, 1)])).toEqual([1, 50]);
  expect(where('isAtRisk', [span(1, 100, 1)])).toEqual([1, 100]);
});

test('a node that comes back fills a hole, and what it brings is at risk', () => {
  const [copied, since] = [span(1, 50, 2, { among: 'a,d', hasHole: true }), span(51, 100, 2)];
  const parts = [
    [copied, span(1, 50, 3), since],
    [copied, since],
  ];
  expect([where('hasHole', ...parts), where('isAtRisk', ...parts)]).toEqual([[1, 50], []]);
  parts.push([span(1, 50, 3), span(101, 100, 3)]);
  expect([where('hasHole', ...parts), where('isAtRisk', ...parts)]).toEqual([[], [1, 50]]);
});

test('a node that is told twice of one copying counts once', () => {
  const spans = [span(1, 30, 2), span(31, 50, 2), span(20, 40, 2)].reduce(withSpan, []);
  expect(spans).toEqual([span(1, 50, 2)]);
});
