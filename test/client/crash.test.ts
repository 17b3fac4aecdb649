import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { startTocsin } from '../../bench/support/tocsin.js';
import { connect } from '../../client/node.ts';
import { temporaryFolder } from '../support/folder.ts';

test('events and matches arrive in order and once, though the publisher and the broker are killed', async () => {
  const [dataDir, store] = [temporaryFolder(), join(temporaryFolder(), 'outbox.db')];
  let broker = await startTocsin(dataDir);
  onTestFinished(() => broker.stop());
  const port = String(broker.ports.native);
  const url = `tcp://127.0.0.1:${port}`;
  const kept = '<event topic="count"/></repeat><notify mode="persistent-pull"/></subscription>';
  await broker.call('PUT', '/api/subscriptions/each', `<subscription><repeat times="1">${kept}`);
  const atPublisher = '<subscription at="publisher" clock="event" lateness="0s"><repeat times="3">';
  await broker.call('PUT', '/api/subscriptions/threes', atPublisher + kept);

  const stored = [];
  for (const run of [0, 1]) {
    const child = spawn(process.execPath, ['test/client/endless-publisher.js', url, store, String(run)], {
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    stored[run] = 0;
    createInterface(child.stdout).on('line', (line) => (stored[run] = Number(line)));
    await expect.poll(() => stored[run]).toBeGreaterThan(40);
    if (run === 1) {
      await broker.stop('SIGKILL');
      broker = await startTocsin(dataDir, ['--native', port]);
      await expect.poll(() => broker.call('GET', '/api/proxies')).toHaveLength(1);
    }
    child.kill('SIGKILL');
    await once(child, 'close');
  }

  const client = await connect({ url, store, publishes: ['count'] });
  onTestFinished(() => client.close());
  await client.flush();
  const pulled = async (id) => {
    const all = [];
    for (let some; (some = await client.pull(id, { max: 10_000, wait: 200 })).length;) all.push(...some);
    return all.flatMap(({ events }) => events.map(({ data }) => data));
  };
  const [each, threes] = await Promise.all([pulled('each'), pulled('threes')]);
  const counts = stored.map((_, run) => each.filter((data) => data.run === run).length);
  // One may have been stored just before the kill, and not yet printed.
  for (const [run, count] of counts.entries()) expect([0, 1]).toContain(count - stored[run]);
  expect(each).toEqual(counts.flatMap((length, run) => Array.from({ length }, (_, i) => ({ run, v: i + 1 }))));
  expect(threes).toEqual(each.slice(0, each.length - (each.length % 3)));
});
