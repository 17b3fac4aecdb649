import { expect, onTestFinished, test, vi } from 'vitest';
import { NodePipeline } from '../../broker/cluster/pipeline.ts';
import { Feed } from '../../broker/cluster/shipping/feed.ts';
import { awaitSteward, holdBackReading, soon, testCluster, testNode } from '../support/cluster.ts';

const PATIENT = { cluster: { lease: 5000 } };

const numbersAt = async ({ api }) =>
  (await api.call('events.list', { topic: 'secret/#' })).events.map(({ preview }) => JSON.parse(preview).n);

const topicsAt = async ({ api }) =>
  (await api.call('topics.list', { topic: 'secret/#' })).map(({ topic, count }) => [topic, count]);

function watch(prototype, name) {
  const spy = vi.spyOn(prototype, name);
  onTestFinished(() => spy.mockRestore());
  return spy.mock;
}

test.for([
  ['the steward', 0],
  ['another node', 1],
])('a topic stays forgotten though %s had not yet read its events', async ([, behind], context) => {
  const { nodes } = await testCluster(context, 2, PATIENT);
  const [slow, quick] = [nodes[behind], nodes[1 - behind]];
  const release = await holdBackReading(slow);
  for (const n of [1, 2, 3]) await quick.publish(`secret/${n}`, { n });
  const waits = watch(NodePipeline.prototype, 'read');
  let isDone = false;
  const forgetting = nodes[0].api.call('topics.forget', { topic: 'secret/#' }).finally(() => (isDone = true));
  // The steward may wait until it has read them, which is not to be told from outside.
  const isWaiting = () => waits.contexts.some((pipeline, at) => pipeline.settled < waits.calls[at][0]);
  await soon(() => isDone || (slow === nodes[0] && isWaiting())).toBe(true);
  release();
  await forgetting;
  await slow.publish('secret/3', { n: 4 });
  for (const node of nodes) await soon(() => numbersAt(node)).toEqual([4]);
  for (const node of nodes) expect(await topicsAt(node)).toEqual([['secret/3', 1]]);
});

test('a node that reads its own events back only after they were forgotten brings the topic back nowhere', async (context) => {
  const { nodes } = await testCluster(context, 2, PATIENT);
  const [steward, slow] = nodes;
  const release = await holdBackReading(slow);
  const sent = watch(Feed.prototype, 'append');
  const publishing = slow.publish('secret/1', { n: 1 });
  await soon(() => sent.settledResults.some(({ type }) => type === 'fulfilled')).toBe(true);
  await steward.api.call('topics.forget', { topic: 'secret/#' });
  release();
  await publishing;
  await slow.publish('secret/2', { n: 2 });
  for (const node of nodes) expect([await topicsAt(node), await numbersAt(node)]).toEqual([[['secret/2', 1]], [2]]);
});

test('a node that was down meanwhile has forgotten the topic too, though it has no other to learn from', async (context) => {
  const { nats, nodes } = await testCluster(context);
  await nodes[1].publish('secret/1', { n: 1 });
  await nodes[1].broker.stop();
  await nodes[0].api.call('topics.forget', { topic: 'secret/#' });
  await nodes[0].broker.stop();
  const back = await testNode(nats.address, { dataDir: nodes[1].dataDir });
  await awaitSteward(back);
  expect([await topicsAt(back), await numbersAt(back)]).toEqual([[], []]);
});
