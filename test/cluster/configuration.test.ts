import { cpSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { awaitEven, soon, startNats, testNode } from '../support/cluster.ts';
import { temporaryFolder } from '../support/folder.ts';

/** A configuration with a folder of one subscription. */
function filesWith(id, more = '') {
  const folder = temporaryFolder();
  const config = join(folder, 'tocsin.xml');
  mkdirSync(join(folder, 'subscriptions'));
  const write = (name, pattern = '<event topic="door"/>') =>
    writeFileSync(join(folder, 'subscriptions', `${name}.xml`), `<subscription>${pattern}</subscription>`);
  const edit = (text) => writeFileSync(config, `<tocsin><subscriptions folder="subscriptions"/>${text}</tocsin>`);
  write(id);
  edit(more);
  return { folder, config, write, edit };
}

const idsAt = async ({ api }) => (await api.call('subscriptions.list', {})).map(({ id }) => id).sort();
const statusAt = ({ api }) => api.call('configuration.status', {}).catch(() => undefined);

test("one node's file is the cluster's, outlives that node and the steward, and another file does not flap", async (context) => {
  const { address } = await startNats(context);
  const first = await testNode(address, { cluster: { node: 'first' } });
  const heir = await testNode(address, { cluster: { node: 'heir' } });
  await expect(heir.api.call('configuration.status', {})).rejects.toThrow('no configuration file');

  const one = filesWith('one', '<library path="rising"/><service id="filter.bdd" active="true"/>');
  cpSync('examples/plugins/rising', join(one.folder, 'rising'), { recursive: true });
  one.write('rise', '<rising of="v"><event topic="temp"/></rising>');
  const startOwner = () => testNode(address, { config: one.config, cluster: { node: 'owner' } });
  const owner = await startOwner();
  await soon(() => idsAt(heir)).toEqual(['one', 'rise']);
  expect(await heir.api.call('subscriptions.get', { id: 'rise' })).toMatchObject({ state: 'running' });

  const two = filesWith('two');
  const other = await testNode(address, { config: two.config, cluster: { node: 'other' } });
  await other.api.call('configuration.apply', {});
  expect(await idsAt(heir)).toEqual(['two']);
  await owner.broker.stop();
  const again = await startOwner();
  expect(await again.api.call('configuration.apply', {})).toEqual({ changes: [] });

  // A file that cannot be applied is the newest when the steward changes.
  await heir.put('two', 'window');
  two.write('two', '<event topic="gate"/>');
  await expect(other.api.call('configuration.apply', {})).rejects.toThrow('have changed subscription two');
  await Promise.all([again, other, first].map(({ broker }) => broker.stop()));
  await soon(() => statusAt(heir)).toMatchObject({
    file: `other:${two.config}`,
    error: expect.stringContaining('have changed subscription two'),
    history: [{ version: 2 }, { version: 1 }],
  });
  await heir.api.call('configuration.rollback', { version: 1, force: true });
  expect(await heir.api.call('subscriptions.list', {})).toMatchObject([{ state: 'running' }, { state: 'running' }]);
  expect(await idsAt(heir)).toEqual(['one', 'rise']);
});

test('each node fills in its own variables, which are not stored, and says which it lacks', async (context) => {
  const nats = await startNats(context);
  const files = filesWith('one', '<listener protocol="stomp"><setting name="host" value="${STOMP_HOST}"/></listener>');
  vi.stubEnv('STOMP_HOST', 'localhost');
  onTestFinished(() => void vi.unstubAllEnvs());
  const steward = await testNode(nats.address, { config: files.config, cluster: { node: 'a' } });
  expect(await idsAt(steward)).toEqual(['one']);
  vi.unstubAllEnvs();
  const lacking = await testNode(nats.address, { cluster: { node: 'b' } });
  const stomp = async () => (await lacking.api.call('services.list', {})).find(({ id }) => id === 'protocol.stomp');
  await soon(stomp).toMatchObject({ failedOn: ['b'], error: expect.stringContaining('STOMP_HOST is not set') });
  await awaitEven([steward, lacking]);
  const copy = join(lacking.dataDir, 'cluster');
  const stored = readdirSync(copy, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1'))
    .join('');
  expect([stored.includes('STOMP_HOST'), stored.includes('localhost')]).toEqual([true, false]);

  files.edit('<oops/>');
  await soon(() => statusAt(steward)).toMatchObject({
    error: expect.stringMatching(/^On a: .*<oops> cannot stand here/),
  });
  writeFileSync(join(files.folder, 'limits.csv'), 'machine,limit\npress,90\n');
  writeFileSync(
    join(files.folder, 'more.xml'),
    '<tocsin><table name="limits" file="limits.csv"/><type topic="t"><field name="v" type="double"/></type></tocsin>',
  );
  files.edit('<include file="more.xml"/>');
  await steward.api.call('configuration.apply', {});
  await expect(lacking.publish('t', { v: 'high' })).rejects.toMatchObject({ status: 400 });
  expect((await lacking.api.call('configuration.owners', { kind: 'table' })).owners).toEqual([
    { key: 'limits', owner: 'file' },
  ]);
  const exported = (await lacking.api.call('configuration.export', {})).files;
  expect(exported.find(({ path }) => path === 'tables/limits.csv').text).toBe('machine,limit\npress,90\n');
  expect(await stomp()).toMatchObject({ state: 'running' });
});
