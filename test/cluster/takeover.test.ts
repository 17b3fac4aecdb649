import { expect, onTestFinished, test, vi } from 'vitest';
import { HeldLease } from '../../broker/cluster/lease.ts';
import { Member } from '../../broker/cluster/member.ts';
import { NatsTrunk } from '../../broker/cluster/nats/trunk.ts';
import { STEWARD, isShard } from '../../broker/cluster/records.ts';
import { Shard } from '../../broker/cluster/shards/shard.ts';
import { bodies, login } from '../stomp/client.ts';
import { awaitEven, holdBack, namesInAllShards, soon, startNats, testCluster, testNode } from '../support/cluster.ts';
import { connectMqtt } from '../support/mqtt.ts';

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

/** Keeps the others from learning that these leases are given up. `release` first waits for `count` refusals. */
function holdBackHandover(isHeld) {
  const refusals = vi.spyOn(NatsTrunk.prototype, 'refused');
  onTestFinished(() => refusals.mockRestore());
  const given = [];
  const release = holdBack(
    HeldLease.prototype,
    'write',
    ({ subject }, { holder }) => holder === null && isHeld(subject) && given.push(subject) > 0,
  );
  return {
    given,
    async release(count) {
      await soon(() => new Set(refusals.mock.contexts).size).toBeGreaterThanOrEqual(count);
      release();
    },
  };
}

test('a client that comes to a shard which has just left its node is served by the next', async (context) => {
  const { nats, nodes } = await testCluster(context, 1);
  const ids = namesInAllShards('van');
  const connectAll = () => Promise.all(ids.map((clientId) => connectMqtt(nodes[0].broker, { clientId, clean: false })));
  for (const client of await connectAll()) await client.subscribeAsync('t', { qos: 1 }).then(() => client.endAsync());
  await nodes[0].publish('t', 1);

  const handover = holdBackHandover(isShard);
  await testNode(nats.address);
  await soon(() => handover.given).toHaveLength(ids.length / 2);
  const [clients] = await Promise.all([connectAll(), handover.release(ids.length / 2)]);
  for (const { got } of clients) await soon(() => got).toEqual(['1']);
});

test('a call that comes to a steward which is stopping is answered by the next', async (context) => {
  const { nodes } = await testCluster(context, 2);
  const handover = holdBackHandover((subject) => subject === STEWARD);
  const stopped = nodes[0].broker.stop();
  await soon(() => handover.given).toHaveLength(1);
  const call = nodes[1].api.call('accounts.put', { name: 'press', password: 'a long one' });
  await Promise.all([call, handover.release(1), stopped]);
  expect(await nodes[1].api.call('accounts.list', {})).toContainEqual(expect.objectContaining({ name: 'press' }));
});
