import { cpSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startTocsin } from '../../bench/support/tocsin.js';
import { moveIntoCluster } from '../../broker/cluster/move.ts';
import { schemasOf } from '../../broker/kernel/control/feature.ts';
import { FEATURES } from '../../broker/start.ts';
import { folderWith } from '../cli/tocsin.ts';
import { testBroker } from '../support/broker.ts';
import { awaitSteward, soon, startNats, testCluster, testNode } from '../support/cluster.ts';
import { temporaryFolder } from '../support/folder.ts';

function rising(version) {
  const folder = temporaryFolder();
  cpSync('examples/plugins/rising', folder, { recursive: true });
  for (const file of readdirSync(folder).map((each) => join(folder, each)))
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll('1.0.0', version));
  return folder;
}

const PUMPS = Array.from({ length: 30 }, (_, pump) => pump);
const copiesAt = ({ dataDir }) => readdirSync(join(dataDir, 'node', 'plugins'));
const versionAt = (node) =>
  JSON.parse(readFileSync(join(node.dataDir, 'node', 'plugins', copiesAt(node)[0], 'package.json'), 'utf8')).version;

test('a plug-in moves into a cluster, and its upgrade, a hot swap and its removal reach all nodes in mid-match', async (context) => {
  const { address } = await startNats(context);
  const single = await testBroker();
  await single.api.call('plugins.load', { path: rising('1.0.0') });
  await single.put('rise', '[by pump] rising(temp) [of v] [times 3]');
  await single.broker.stop();
  await moveIntoCluster(single.dataDir, schemasOf(FEATURES), { address }, console);

  const a = await testNode(address);
  const b = await testNode(address);
  const round = (v) => Promise.all(PUMPS.map((pump) => [a, b][pump % 2].publish('temp', { pump, v })));
  await round(1);
  const path = rising('2.0.0');
  expect(await b.api.call('plugins.load', { path })).toMatchObject({ version: '2.0.0' });
  rmSync(path, { recursive: true });
  await expect(b.api.call('plugins.load', { path })).rejects.toThrow('There is no such file or folder');
  await round(2);
  const late = await testNode(address);
  const nodes = [a, b, late];
  expect(nodes.map(versionAt)).toEqual(['2.0.0', '2.0.0', '2.0.0']);
  await soon(async () => {
    const { partitions } = (await b.api.call('cluster.status', {})).cluster;
    return [
      new Set(partitions.flatMap(({ holder, keys }) => (keys ? holder : []))).size,
      partitions.every(({ state }) => state === 'detecting'),
    ];
  }).toEqual([3, true]);

  await late.api.call('services.activate', { kind: 'detector', id: 'tree' });
  await late.api.call('services.activate', { kind: 'filter', id: 'bdd' });
  // Only a node that has swapped can go on without the old ones.
  for (const id of ['detector.automaton', 'filter.predicate']) await b.api.call('services.stop', { id });
  for (const { request } of nodes)
    expect(await (await request('GET', '/metrics')).text()).toContain(
      'service_running{service="detector.automaton"} 0',
    );
  await round(3);
  await round(4);
  await soon(async () => (await late.matches('rise')).map(({ key }) => Number(key)).sort((x, y) => x - y)).toEqual(
    PUMPS,
  );
  expect(nodes.flatMap(({ log }) => log).filter((line) => line.includes('takes over'))).toEqual([]);

  await late.api.call('plugins.remove', { name: 'tocsin-example-rising', force: true });
  expect(nodes.flatMap(copiesAt)).toEqual([]);
  expect(await b.api.call('subscriptions.get', { id: 'rise' })).toMatchObject({ state: 'suspended' });
});

test("a node that has become the steward still survives a plug-in's stray error", async (context) => {
  const { address } = await startNats(context);
  const first = await testNode(address);
  const heir = await startTocsin(temporaryFolder(), ['--cluster', address, '--node', 'heir', '--lease', '1']);
  onTestFinished(() => heir.stop('SIGKILL'));
  const manifest = {
    kind: 'collector',
    name: 'odd',
    version: '1',
    summary: '',
    runtimes: ['node'],
    startsStopped: true,
  };
  const path = folderWith({
    'package.json': JSON.stringify({ name: 'odd', version: '1.0.0', type: 'module', tocsin: { main: 'index.js' } }),
    'index.js': `export default [{ manifest: ${JSON.stringify(manifest)}, start() { setTimeout(() => { throw new Error('Stray.'); }, 20); } }];`,
  });
  await heir.call('POST', '/api/services', { path });
  await first.broker.stop();
  await soon(() => heir.call('POST', '/api/services/collector.odd/start').catch(() => undefined)).toBeDefined();
  await soon(async () =>
    (await heir.call('GET', '/api/services')).find(({ id }) => id === 'collector.odd'),
  ).toMatchObject({
    state: 'failed',
    error: 'On heir: Stray.',
  });
});

test("a plug-in's protocol on every node is started anew as the steward's, with what the last one stored", async (context) => {
  const { nodes } = await testCluster(context, 2);
  const manifest = { kind: 'protocol', name: 'count', version: '1', summary: '', runtimes: ['node'], everyNode: true };
  const path = folderWith({
    'package.json': JSON.stringify({ name: 'count', version: '1.0.0', type: 'module', tocsin: { main: 'index.js' } }),
    'index.js': `export default [{ manifest: ${JSON.stringify(manifest)}, async start({ broker }) {
      if (!broker.cluster.isSteward) return { ports: {} };
      const count = (await broker.storage.list('starts')).size + 1;
      broker.storage.put('starts', String(count), true);
      await broker.openSession({ source: 'count' }).publish({ topic: 'stewards', data: count });
      return { ports: {} };
    } }];`,
  });
  await nodes[1].api.call('plugins.load', { path });
  await nodes[0].broker.stop();
  await awaitSteward(nodes[1]);
  const { events } = await nodes[1].api.call('events.list', { topic: 'stewards' });
  expect(events.map(({ preview }) => preview).sort()).toEqual(['1', '2']);
});
