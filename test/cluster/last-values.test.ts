import { expect, onTestFinished, test, vi } from 'vitest';
import { Feed } from '../../broker/cluster/shipping/feed.ts';
import { News } from '../../broker/cluster/shipping/news.ts';
import { holdBack, holdBackReading, soon, testCluster } from '../support/cluster.ts';
import { connectMqtt } from '../support/mqtt.ts';

const LAST = { properties: { userProperties: { 'last-value': 'true' } } };

/** The reader has had `old` on each topic. The nodes tell each other nothing unasked, as between two of their rounds. */
async function clusterWithOldValues(context, topics) {
  const quiet = vi.spyOn(News.prototype, 'beat').mockReturnValue();
  onTestFinished(() => quiet.mockRestore());
  const { nodes } = await testCluster(context, 3, { cluster: { lease: 5000 } });
  const [, writer, reader] = nodes;
  for (const topic of topics) await reader.publish(topic, 'old');
  const client = await connectMqtt(reader.broker, { protocolVersion: 5 });
  const got = [];
  client.on('message', (topic, body, { retain }) => got.push([topic, String(body).slice(1, 4), retain]));
  /** With every other batch the reader is left out. It then reads as far as they go. */
  async function publishNew() {
    for (const topic of topics) await writer.publish(topic, 'new');
    await reader.publish('elsewhere');
  }
  return { writer, reader, client, got, publishNew };
}

const DOORS = ['door/1', 'door/2', 'door/3', 'door/4'];
const NEW = DOORS.map((topic) => [topic, 'new', true]);

test('a subscriber gets only the newest value of each topic, oldest first, and at that subscription alone', async (context) => {
  const { client, got, publishNew } = await clusterWithOldValues(context, DOORS);
  await publishNew();
  await client.subscribeAsync('+/+');
  await client.subscribeAsync('door/+', LAST);
  await soon(() => got.length).toBeGreaterThanOrEqual(DOORS.length);
  expect(got).toEqual(NEW);
});

test('no last value follows a newer live one, even one that is too large to be kept', async (context) => {
  const { reader, client, got, publishNew } = await clusterWithOldValues(context, DOORS);
  await publishNew();
  const release = holdBack(News.prototype, 'gather', (_news, filter) => filter === 'door/+');
  await client.subscribeAsync('door/+', LAST);
  const live = DOORS.slice(0, 2);
  for (const topic of live) await client.publishAsync(topic, `"now${'.'.repeat(70_000)}"`, { qos: 1 });
  // Forgetting a topic lets go of the large values at once.
  await reader.api.call('topics.forget', { topic: 'elsewhere' });
  release();
  await soon(() => got.length).toBeGreaterThanOrEqual(DOORS.length);
  expect(got).toEqual([...live.map((topic) => [topic, 'now', false]), ...NEW.slice(2)]);
});

test('last values wait for a node that has not yet read back what was published at it', async (context) => {
  const { writer, reader, client, got } = await clusterWithOldValues(context, DOORS);
  const release = await holdBackReading(writer);
  const sent = vi.spyOn(Feed.prototype, 'append');
  onTestFinished(() => sent.mockRestore());
  for (const [n, topic] of DOORS.entries()) {
    void writer.publish(topic, 'new');
    await soon(() => sent.mock.settledResults.filter(({ type }) => type === 'fulfilled').length).toBe(n + 1);
  }
  await reader.publish('elsewhere');
  await client.subscribeAsync('door/+', LAST);
  await reader.publish('elsewhere');
  release();
  await soon(() => got.length).toBeGreaterThanOrEqual(DOORS.length);
  expect(got).toEqual(NEW);
});

test('a subscriber whose node is behind gets what is still to come once, and in order', async (context) => {
  const { writer, reader } = await clusterWithOldValues(context, DOORS.slice(0, 2));
  const release = await holdBackReading(reader);
  for (const value of ['new', 'newer']) await writer.publish(DOORS[0], value);
  const [got, watching] = [[], new AbortController()];
  onTestFinished(() => watching.abort());
  const watcher = { item: ({ topic, data }) => got.push([topic, data]), end() {} };
  await reader.api.watch('events.watch', { topic: 'door/+', last: true }, watcher, watching.signal);
  await soon(() => got).toContainEqual([DOORS[1], 'old']);
  release();
  await writer.publish(DOORS[1], 'end');
  await soon(() => got.at(-1)).toEqual([DOORS[1], 'end']);
  expect(got.filter(([topic]) => topic === DOORS[0]).map(([, value]) => value)).toEqual(['new', 'newer']);
});
