import { expect, onTestFinished, test } from 'vitest';
import { startTocsin } from '../../bench/support/tocsin.js';
import { connect, roam } from '../../client/node.ts';
import { conform } from '../../conformance/index.ts';
import { tocsinLink } from '../../meta-services/links/tocsin/index.ts';
import { mobilityProtocol } from '../../meta-services/protocols/mobility/index.ts';
import { temporaryFolder } from '../support/folder.ts';
import { relay } from './mesh-rig.ts';
import { range } from './support.ts';

/** The built broker as a process, behind an address that stays. */
async function killable() {
  const dataDir = temporaryFolder();
  let running = await startTocsin(dataDir);
  let port = running.ports.native;
  onTestFinished(() => running.stop('SIGKILL'));
  const { url } = await relay(() => port);
  const client = await connect({ url, retry: { first: 20, longest: 100 } });
  onTestFinished(() => client.close());
  return {
    ...{ url, client, token: running.token },
    call: (...request) => running.call(...request),
    async crash() {
      port = undefined;
      await running.stop('SIGKILL');
      running = await startTocsin(dataDir);
      port = running.ports.native;
    },
  };
}

test('kill -9 of either end in mid-stream loses and repeats nothing', async () => {
  const [plant, hub] = await Promise.all([killable(), killable()]);
  const values = { name: 'plant', brokers: [{ url: hub.url, token: hub.token }] };
  await plant.call('PUT', '/api/settings/link.tocsin', { values });
  expect(JSON.stringify(await plant.call('GET', '/api/settings/link.tocsin'))).not.toContain(hub.token);
  const roaming = await roam(hub.client, { follow: [{ topic: 'line/#' }] });
  await expect.poll(() => plant.call('GET', '/api/links')).toMatchObject([{ carries: ['out: line/#'] }]);

  const total = 3000;
  for (const n of range(0, total)) void plant.client.publish({ topic: 'line/1', data: { n } });
  const got = [];
  for await (const { data } of roaming) {
    if (got.push(data.n) === total) break;
    if (got.length === 1) await Promise.all([hub.crash(), plant.crash()]);
    if (got.length === 1500) await hub.crash();
  }
  expect(got).toEqual(range(0, total));
});

test.each([tocsinLink, mobilityProtocol])('$manifest.name conforms', async (factory) => {
  await expect(conform(factory)).resolves.toBeUndefined();
});
