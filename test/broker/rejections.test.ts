import { cpSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SqliteDisk } from '../../broker/kernel/store/sqlite-disk.ts';
import { SqliteStore } from '../../broker/kernel/store/sqlite-store.ts';
import { mqttBroker } from '../mqtt/clients.ts';
import { temporaryFolder } from '../support/folder.ts';

async function rejecting(options = {}) {
  const started = await mqttBroker({}, options);
  const writer = await started.client();
  const append = vi.spyOn(SqliteStore.prototype, 'append');
  onTestFinished(() => append.mockRestore());
  const reject = (body) => writer.publishAsync('$tocsin/own', body, { qos: 1 }).catch(() => undefined);
  return {
    ...{ ...started, reject, append },
    flood: (count) => Promise.all(Array.from({ length: count }, (_, n) => reject(String(n)))),
    list: async () => (await started.request('GET', '/api/rejections?limit=1000')).json(),
    written: () => append.mock.calls.filter(([log]) => log === 'rejections').length,
  };
}

test('rejected events and their total are there after a stop, within the same bounds', async () => {
  const first = await rejecting();
  await first.flood(600);
  first.clock.advance(1000);
  await first.flood(600);
  await first.reject(Buffer.of(0, 255));
  const before = await first.list();
  expect([before.total, before.rejections.length]).toEqual([1201, 1000]);
  await first.broker.stop();

  const second = await rejecting({ dataDir: first.dataDir });
  expect(await second.list()).toEqual(before);
  await second.reject('next');
  second.clock.advance(1000);
  const store = second.append.mock.contexts.at(-1);
  expect((await store.sizes('rejections')).get('rejections').count).toBe(1000);
  const crashed = temporaryFolder();
  cpSync(first.dataDir, crashed, { recursive: true });
  expect((await (await rejecting({ dataDir: crashed })).list()).total).toBe(1202);
});

test('of a flood only the last are written, and none pile up while the disk refuses writes', async () => {
  const { flood, clock, written, metrics } = await rejecting();
  const commit = vi.spyOn(SqliteDisk.prototype, 'commit').mockResolvedValue({ error: 'full', answers: [] });
  onTestFinished(() => commit.mockRestore());
  await flood(3000);
  expect(written()).toBe(0);
  for (let second = 0; second < 3; second++) {
    clock.advance(1000);
    await flood(500);
  }
  expect(await metrics()).toContain('store_failing 1');
  expect(written()).toBe(1000);
  commit.mockRestore();
  await expect.poll(() => (clock.advance(1000), written())).toBe(2000);
});
