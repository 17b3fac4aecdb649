import { expect, onTestFinished, test, vi } from 'vitest';
import { Member } from '../../broker/cluster/member.ts';
import { Shard } from '../../broker/cluster/shards/shard.ts';
import { bodies, login } from '../stomp/client.ts';
import { awaitEven, namesInAllShards, soon, startNats, testNode } from '../support/cluster.ts';

const DOORS = Array.from({ length: 40 }, (_, door) => door);

test("a silent node's share is loaded ahead, and nothing has changed if it is heard again within its lease", async (context) => {
  const { address } = await startNats(context);
  const first = await testNode(address);
  const nodes = [first, await testNode(address, { cluster: { node: 'slow', lease: 6000 } })];
  await awaitEven(nodes);
  const publishAll = (topic) => Promise.all(DOORS.map((door) => first.publish(topic, { door })));
  const holders = async () => {
    const { partitions, shards } = (await first.api.call('cluster.status', {})).cluster;
    return [...partitions, ...shards].map(({ holder }) => holder);
  };
  await first.put('pair', '[by door] open; close');
  const client = await login(first.broker.ports.stomp);
  const queues = namesInAllShards('jobs-');
  for (const name of queues) await client.send(`/queue/${name}`, name, { persistent: true });
  const before = await holders();

  const { beat } = Member.prototype;
  const [loads, opens, closes] = ['load', 'open', 'close'].map((name) => vi.spyOn(Shard.prototype, name));
  vi.spyOn(Member.prototype, 'beat').mockImplementation(function (...args) {
    if (this.name !== 'slow' || loads.mock.settledResults.some(({ type }) => type === 'fulfilled'))
      beat.apply(this, args);
  });
  onTestFinished(() => vi.restoreAllMocks());
  await publishAll('open');
  await publishAll('close');
  await publishAll('open');
  await soon(() => closes.mock.calls.length).toBeGreaterThan(0);

  await publishAll('close');
  const state = () => first.api.call('subscriptions.state', { id: 'pair' });
  await soon(state).toMatchObject({ keyCount: 0, counters: { events: 160, matches: 80 } });
  await soon(() => first.matches('pair')).toHaveLength(80);
  for (const name of queues) await client.subscribe(`/queue/${name}`, { id: name });
  expect(bodies(await client.take(12)).sort()).toEqual(queues.toSorted());
  expect(await holders()).toEqual(before);
  expect(opens).not.toHaveBeenCalled();
});
