import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planPartitions } from '../../broker/cluster/detection/plan.ts';
import { soon, testCluster } from '../support/cluster.ts';

const DOORS = Array.from({ length: 40 }, (_, door) => door);
const keysOf = async (node, id) => (await node.matches(id)).map(({ key }) => Number(key)).sort((a, b) => a - b);

async function withOpenDoors(context) {
  const { nodes } = await testCluster(context, 3);
  const publishAll = (topic) => Promise.all(DOORS.map((door) => nodes[door % 3].publish(topic, { door })));
  const state = () => nodes[2].api.call('subscriptions.state', { id: 'pair', keys: 100 });
  await nodes[1].put('pair', '[by door] open; close');
  await publishAll('open');
  await soon(state).toMatchObject({ keyCount: 40, counters: { events: 40 }, tree: { waitingCount: 40 } });
  return { nodes, publishAll, state };
}

test('what waits moves to one partition when another subscription reads the matches, and spreads again', async (context) => {
  const { nodes, publishAll, state } = await withOpenDoors(context);
  await nodes[2].put('ten', 'repeat(matches/pair) [times 10]');
  await publishAll('open');
  await publishAll('close');
  for (const node of nodes) await soon(() => keysOf(node, 'pair')).toEqual(DOORS);
  await soon(() => nodes[1].matches('ten')).toHaveLength(4);

  await nodes[0].api.call('subscriptions.delete', { id: 'ten' });
  await soon(state).toMatchObject({ keyCount: 40, counters: { events: 120, matches: 40 } });
  await publishAll('close');
  await soon(state).toMatchObject({ keyCount: 0, counters: { events: 160, matches: 80 } });
});

test('an edit and a lookup table hold from one place in the stream, and a node that leaves hands over', async (context) => {
  const { nodes, publishAll } = await withOpenDoors(context);
  const rows = DOORS.map((door) => [String(door), door < 10 ? 'yes' : 'no']);
  await nodes[1].api.call('tables.put', { name: 'doors', columns: ['door', 'watched'], rows });
  await nodes[2].put('pair', "[by door] open; close ==> Notify[Pull] [when lookup('doors', door, 'watched') = 'yes']");
  const leaving = nodes.splice(1, 1, nodes[0])[0];
  await leaving.broker.stop();
  await publishAll('close');
  await soon(() => keysOf(nodes[2], 'pair')).toEqual(DOORS.slice(0, 10));
  const { matches } = await nodes[2].api.call('subscriptions.pull', { id: 'pair', max: 100, wait: 5 });
  expect(matches).toHaveLength(10);
  const [{ id }] = matches[0].events;
  expect((await nodes[2].api.call('subscriptions.why', { id: 'pair', event: id })).steps.length).toBeGreaterThan(0);
});

test('a plan is even, and moves no more partitions than it must', () => {
  const nodes = fc.uniqueArray(fc.constantFrom(...'abcdef'), { minLength: 1 });
  const holders = fc.array(fc.constantFrom(...'abcdef', undefined), { minLength: 1, maxLength: 30 });
  fc.assert(
    fc.property(holders, nodes, (before, live) => {
      const plan = planPartitions(before, live);
      const share = (of, node) => of.filter((holder) => holder === node).length;
      const shares = live.map((node) => share(plan, node));
      expect(shares.reduce((sum, each) => sum + each)).toBe(before.length);
      expect(Math.max(...shares) - Math.min(...shares)).toBeLessThanOrEqual(1);
      const kept = plan.filter((holder, number) => holder === before[number]);
      for (const node of live) expect(share(kept, node)).toBe(Math.min(share(before, node), share(plan, node)));
      expect(planPartitions(plan, live)).toEqual(plan);
    }),
  );
});

test('a new state begins with the retained values, once for each key', async (context) => {
  const { nodes } = await testCluster(context, 2);
  const retain = (door) => nodes[1].api.call('events.publish', { topic: `door/${door}`, body: 'open', retained: true });
  await Promise.all(DOORS.map(retain));
  await soon(() => nodes[0].api.call('topics.list', {})).toHaveLength(DOORS.length);
  await nodes[1].put('open', "[by level(2)] state(door/+) [when value = 'open']");
  for (const node of nodes) await soon(() => keysOf(node, 'open')).toEqual(DOORS);
});
