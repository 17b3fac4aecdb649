import { expect, onTestFinished, test } from 'vitest';
import { PORTS } from '../../cli/flags.ts';
import { startNats } from '../support/cluster.ts';
import { temporaryFolder } from '../support/folder.ts';

test("the package's startNode founds a cluster, with the built-in services", async (context) => {
  const { ADMIN, startNode } = await import('tocsin');
  const { address } = await startNats(context);
  const settings = Object.fromEntries(Object.keys(PORTS).map((name) => [`protocol.${name}`, { port: 0 }]));
  const node = await startNode({ dataDir: temporaryFolder(), settings, cluster: { address, node: 'inside' } });
  onTestFinished(() => node.stop());
  expect(Object.keys(node.ports)).toEqual(expect.arrayContaining(['http', 'mqtt']));
  expect(JSON.stringify(await node.api.as(ADMIN).call('cluster.status', {}))).toContain('"inside"');
});
