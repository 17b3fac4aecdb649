/**
 * `cluster-1.tgz` is a cluster of the first format, as its release left it after the nodes `south` and then `north` were stopped:
 * their data folders, and that of a NATS 2.9 server. All that is in it is made up.
 */
import { join } from 'node:path';
import { extract } from 'tar';
import { expect, test } from 'vitest';
import { Nats } from '../../broker/cluster/nats/nats.ts';
import { bodies, login } from '../stomp/client.ts';
import { awaitEven, soon, startNatsOn, testNode } from '../support/cluster.ts';
import { temporaryFolder } from '../support/folder.ts';
import { connectMqtt } from '../support/mqtt.ts';

const DOORS = Array.from({ length: 40 }, (_, door) => door);

test('a cluster of the first format is upgraded whole', async (context) => {
  const cwd = temporaryFolder();
  await extract({ file: join(import.meta.dirname, 'cluster-1.tgz'), cwd });
  const { address } = await startNatsOn(join(cwd, 'nats'), context);
  const start = (name) => testNode(address, { dataDir: join(cwd, name) });
  await expect(start('south')).rejects.toThrow('Start the node that was stopped last');
  const nodes = [await start('north'), await start('south'), await start('new')];
  await awaitEven(nodes);
  const outsider = await Nats.connect(address, 'test', console);
  expect(JSON.parse(await outsider.descriptionOf('stream').finally(() => outsider.close())).format).toBe(2);

  // Every door was opened, and the first ten were closed. Their matches were not pulled.
  const { api, broker } = nodes[2];
  const get = (id) => api.call('subscriptions.get', { id });
  await soon(() => get('pair')).toMatchObject({
    state: 'running',
    keyCount: 30,
    counters: { events: 50, matches: 10 },
  });
  await Promise.all(DOORS.map((door) => nodes[door % 3].publish('close', { door })));
  const keys = [];
  await soon(async () => {
    const { matches } = await api.call('subscriptions.pull', { id: 'pair', max: 100 });
    return (keys.push(...matches.map(({ key }) => Number(key))), keys.sort((a, b) => a - b));
  }).toEqual(DOORS);
  await soon(() => get('all')).toMatchObject({ counters: { matches: 1 } });

  const queues = (await api.call('queues.list', {})).map(({ kind, size }) => [kind, size]);
  expect(queues.filter(([kind]) => /queue|persistent/.test(kind)).sort()).toEqual([
    ['persistent-pull', DOORS.length],
    ['queue', 1],
  ]);

  expect((await api.call('recipients.list', {})).items).toMatchObject([{ id: 'night-shift' }]);
  expect((await api.call('events.list', { topic: 'open', limit: 100 })).events).toHaveLength(DOORS.length);
  const press = await connectMqtt(broker, { username: 'press', password: 'a long one' });
  await press.subscribeAsync('price');
  await soon(() => press.got).toEqual(['7']);
  const consumer = await login(broker.ports.stomp, { login: 'press', passcode: 'a long one' });
  await consumer.subscribe('/queue/jobs');
  expect(bodies(await consumer.take(1))).toEqual(['job']);
});
