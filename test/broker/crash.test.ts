import { execFileSync } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { crashRounds } from '../../bench/support/crash-rounds.js';
import { startTocsin } from '../../bench/support/tocsin.js';
import { temporaryFolder } from '../support/folder.ts';
import { findProgram, needs } from '../support/needs.ts';

test(
  'ten kills under load lose nothing that was acknowledged, and repeat nothing that was settled',
  { timeout: 300_000 },
  async () => {
    const { acrossCrash, ...ledgers } = await crashRounds(temporaryFolder(), 10);
    for (const ledger of Object.values(ledgers)) {
      expect(ledger).toMatchObject({ missing: [], repeats: [] });
      expect(ledger.promised).toBeGreaterThan(20);
    }
    expect(acrossCrash).toBeGreaterThan(0);
  },
);

test('while the disk refuses writes, so does the broker, and it recovers by itself', async (context) => {
  const prlimit = findProgram('prlimit');
  needs(context, prlimit, 'prlimit');
  const folder = temporaryFolder();
  let broker = await startTocsin(folder);
  onTestFinished(() => broker.stop('SIGKILL'));
  const limitFiles = (bytes) => execFileSync(prlimit, ['--pid', `${broker.pid}`, `--fsize=${bytes}:unlimited`]);
  const publish = (topic, n) =>
    broker.call('POST', `/events/${topic}`, { n }).then(
      () => 202,
      ({ status }) => status,
    );
  await broker.call('PUT', '/api/subscriptions/s', 'kept ==> Notify[Persistent-Pull]');
  expect(await publish('kept', 1)).toBe(202);

  limitFiles(0);
  expect([await publish('kept', 2), await publish('kept', 3), await publish('passing', 0)]).toEqual([503, 503, 202]);
  await expect(broker.call('PUT', '/api/subscriptions/t', 'A')).rejects.toThrow('The disk refuses writes');

  limitFiles('unlimited');
  await expect.poll(() => publish('kept', 4)).toBe(202);
  await broker.stop('SIGKILL');
  broker = await startTocsin(folder);
  const { matches } = await broker.call('POST', '/api/subscriptions/s/pull');
  // The second was under way when the disk failed. It was not acknowledged, but neither was it thrown away.
  expect(matches.map(({ events }) => events[0].data.n)).toEqual([1, 2, 4]);
});
