import { expect, test } from 'vitest';
import { nativeBroker } from '../native/client.ts';
import { carried, numbers, site, soon } from './mesh-rig.ts';

test('an event that the far broker cannot read becomes a dead letter, and the rest of its batch arrives once', async () => {
  const hub = await site('hub');
  const door = await hub.door();
  const plant = await site('plant', { brokers: [{ url: door.url }] });
  const got = await hub.listen('t');
  await expect.poll(() => carried(plant)).toEqual(['out: t']);
  // As a later version might write it.
  door.rewrite = (bytes) => String(bytes).replaceAll('priority\\":7', 'priority\\":77');
  door.cut();
  await plant.send('t', [1], { priority: 9 });
  await plant.send('t', [2], { priority: 7 });
  await plant.send('t', [3, 4]);
  door.restore();
  await soon([plant], () => numbers(got)).toEqual([1, 3, 4]);
  await expect
    .poll(plant.peers)
    .toMatchObject([{ dropped: 1, waiting: 0, lastDrop: expect.stringContaining('priority') }]);
  const { kind, name } = (await plant.api.call('queues.list', {})).find((queue) => queue.name.startsWith('DLQ/'));
  expect((await plant.api.call('queues.browse', { kind, name })).events).toMatchObject([{ body: '{"n":2}' }]);
});

test('a new link, rule or account leaves the others connected, and an account that is taken out is not', async () => {
  const [hub, other, plant] = await Promise.all([site('hub'), site('other'), nativeBroker()]);
  const [door, token] = [await hub.door(), await hub.account('plant')];
  const put = (broker, values) => broker.api.call('settings.put', { id: 'link.tocsin', values });
  const peers = () => plant.api.call('links.list', {});
  await put(hub, { accounts: ['plant'] });
  await put(plant, { brokers: [{ url: door.url, token }] });
  await expect.poll(peers).toMatchObject([{ name: 'hub', state: 'up' }]);

  await put(hub, { accounts: ['plant', 'another'] });
  const brokers = [{ url: door.url, token }, { url: other.native }];
  for (const topic of ['old', 'new']) await put(plant, { brokers, rules: [{ name: 'up', topic, to: 'hub' }] });
  for (const topic of ['old', 'new']) await plant.publish(topic);
  await expect.poll(() => hub.api.call('topics.list', {})).toMatchObject([{ topic: 'new' }]);
  await expect.poll(peers).toMatchObject([{ state: 'up' }, { state: 'up' }]);
  expect(door.text.match(/"link-open"/g)).toHaveLength(1);

  await put(hub, { accounts: ['another'] });
  await expect.poll(peers).toMatchObject([{ state: 'down', error: expect.stringContaining('may not link') }, {}]);
});
