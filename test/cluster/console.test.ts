/** What the console asks of any node is answered for the whole cluster. */
import { once } from 'node:events';
import mqtt from 'mqtt';
import { expect, onTestFinished, test } from 'vitest';
import { defineService } from '../../sdk/internal.ts';
import { loaderOf, quiet, testBroker } from '../support/broker.ts';
import { soon, startNats, testNode } from '../support/cluster.ts';

const statusAt = async ({ api }) => (await api.call('cluster.status', {})).cluster;
const metricsAt = async ({ request }) => (await request('GET', '/metrics')).text();

test('a single broker says that it is in no cluster', async () => {
  const { request } = await testBroker();
  expect(await (await request('GET', '/api/cluster')).json()).toEqual({ cluster: null });
});

test('any node tells of all nodes, partitions, clients, rejections and services, and of the loss of NATS', async (context) => {
  const nats = await startNats(context);
  let isBroken = true;
  const start = (node) => {
    const odd = defineService({
      manifest: { kind: 'protocol', name: 'odd', version: '1', summary: '', runtimes: ['node'], everyNode: true },
      start() {
        if (node === 'b' && isBroken) throw new Error('Its port is taken.');
        return { ports: {} };
      },
    });
    return testNode(nats.address, { cluster: { node }, loaders: [quiet, loaderOf(odd)] });
  };
  const a = await start('a');
  const [b, c] = await Promise.all([start('b'), start('c')]);
  await soon(async () => {
    const { nodes, partitions } = await statusAt(c);
    return nodes.map(
      ({ id }) => partitions.filter(({ holder, state }) => holder === id && state === 'detecting').length,
    );
  }).toEqual([4, 4, 4]);

  const { revision } = await b.put('pair', '[by door] open; close');
  await expect(c.api.call('subscriptions.put', { id: 'pair', text: 'open', ifRevision: null })).rejects.toMatchObject({
    status: 412,
    extras: { revision },
  });
  await a.api.call('shadow.start', { id: 'detector.tree' });
  await Promise.all(Array.from({ length: 40 }, (_, door) => b.publish('open', { door })));
  await c.publish('close', { door: 0 });
  await soon(async () => (await statusAt(c)).partitions.reduce((sum, { keys }) => sum + keys, 0)).toBe(39);
  const status = await statusAt(c);
  expect(status.nodes).toMatchObject([
    { name: 'a', role: 'steward', state: 'ready', figures: { ports: a.broker.ports } },
    { name: 'b', role: 'node', state: 'ready', figures: { ports: b.broker.ports } },
    { name: 'c', id: status.self },
  ]);
  expect(status.nats).toMatchObject({ connected: true, stream: { copies: [{ state: 'current' }] } });
  await soon(async () => (await statusAt(c)).nodes.map(({ figures }) => figures.published > 0)).toEqual([
    false,
    true,
    true,
  ]);
  expect(await c.api.call('shadow.stop', {})).toMatchObject({
    matches: { same: 1, onlyActive: 0, onlyCandidate: 0 },
    caveat: expect.stringContaining('nothing waiting'),
  });
  const metrics = await metricsAt(b);
  for (const line of [
    'subscription_events_total{subscription="pair"} 41',
    'cluster_partitions_held 4',
    'cluster_steward 0',
  ])
    expect(metrics).toContain(`tocsin_${line}\n`);

  const service = async (id) => (await c.api.call('services.list', {})).find((each) => each.id === id);
  expect(await service('detector.automaton')).toMatchObject({ load: { count: 41 } });
  expect(await service('protocol.odd')).toMatchObject({
    state: 'failed',
    failedOn: ['b'],
    error: expect.stringMatching(/^On b: .*Its port is taken/),
  });
  isBroken = false;
  expect(await c.api.call('services.start', { id: 'protocol.odd' })).toMatchObject({ state: 'running' });

  const clients = await Promise.all(
    [b, c].map(({ broker }) => mqtt.connectAsync(`mqtt://127.0.0.1:${broker.ports.mqtt}`, { reconnectPeriod: 0 })),
  );
  onTestFinished(() => clients.forEach((client) => client.end(true)));
  expect(await b.api.call('services.impact', { id: 'protocol.mqtt' })).toMatchObject({ clients: 2 });
  const listed = await a.api.call('clients.list', {});
  const closed = once(clients[0], 'close');
  await c.request('DELETE', `/api/clients/${listed.find(({ node }) => node === 'b').id}`);
  await closed;
  await soon(() => b.api.call('clients.list', {})).toMatchObject([{ node: 'c' }]);

  await a.api.call('types.put', { topic: 'typed', fields: [{ name: 'n', type: 'double', required: true }] });
  for (const node of [b, c]) await soon(() => node.publish('typed').catch(() => 'refused')).toBe('refused');
  expect(await b.api.call('rejections.list', {})).toMatchObject({
    total: 2,
    rejections: [{ node: 'b' }, { node: 'c' }],
  });
  await b.api.call('topics.forget', { topic: 'open' });
  expect(await c.api.call('topics.list', { topic: 'open' })).toEqual([]);

  await nats.kill();
  await soon(() => statusAt(c)).toMatchObject({
    nats: { connected: false },
    nodes: [{ state: 'silent' }, { state: 'silent' }, { state: 'ready' }],
  });
  const cutOff = await metricsAt(c);
  expect(cutOff).toContain('tocsin_cluster_nats_connected 0');
  expect(cutOff).not.toContain('tocsin_subscription_events_total{');
});
