import { expect, test } from 'vitest';
import { testBroker } from '../support/broker.ts';
import { probedBroker } from '../support/probe.ts';

test('the topic tree gives the rows that are open, a window at a time, by topic or by source', async () => {
  const { api, publish, request } = await testBroker();
  for (let n = 0; n < 70; n++) await publish(`plant/m${n}`, { n });
  await request('POST', '/events/plant', { own: true });
  const rows = async (input) => (await api.call('topics.tree', input)).rows.map(({ filter, open }) => [filter, open]);

  expect(await api.call('topics.tree', {})).toMatchObject({
    topicCount: 71,
    rows: [{ filter: 'plant/#', open: false, topicCount: 71, count: 71, preview: '{"own":true}' }],
  });
  expect(await rows({ opened: ['plant'], offset: 10, limit: 2 })).toEqual([
    ['plant/m9', undefined],
    ['plant/m10', undefined],
  ]);
  expect(await rows({ search: 'M69' })).toEqual([
    ['plant/#', true],
    ['plant/m69', undefined],
  ]);
  expect((await api.call('topics.tree', { bySource: true, search: 'http' })).rows).toMatchObject([
    { name: 'http:admin', filter: '#', source: 'http:admin' },
    { name: 'plant', filter: 'plant', source: 'http:admin' },
  ]);

  await publish('new', {});
  await api.call('accounts.put', { name: 'narrow', subscribe: ['plant/m1'] });
  expect(await rows({})).toEqual([
    ['new', undefined],
    ['plant/#', false],
  ]);
  const { token } = await api.call('tokens.create', { name: 'narrow' });
  const answer = await request('POST', '/api/topics/tree', {}, { authorization: `Bearer ${token}` });
  expect((await answer.json()).topicCount).toBe(1);
});

test('a summary, a series and a list cover a filter, until its topics are forgotten', async () => {
  const { api, publish } = await testBroker();
  for (let n = 0; n < 600; n++)
    await publish(`a/${n % 2}`, { n, kind: n % 3 ? 'x' : 'y', text: n === 599 ? 'long'.repeat(20) : '' });
  await publish('a/0', { n: 'none' });
  await publish('ab', { n: 1 });

  expect(await api.call('topics.summary', { topic: 'a/#' })).toMatchObject({
    topicCount: 2,
    count: 601,
    sources: ['console:admin'],
  });
  expect((await api.call('topics.list', { order: 'rate', limit: 2 })).map(({ topic }) => topic)).toEqual([
    'a/0',
    'a/1',
  ]);
  const { points } = await api.call('events.series', { topic: 'a/+', value: 'n * 2', by: 'kind', limit: 3 });
  expect(points.map(({ value, line }) => [value, line])).toEqual([
    [1194, 'y'],
    [1196, 'x'],
    [1198, 'x'],
  ]);
  await expect(api.call('events.series', { value: 'n *' })).rejects.toThrow('The value is wrong at column');
  expect((await api.call('events.list', { topic: 'a/#', when: 'n >= 0', limit: 1000 })).events).toHaveLength(600);
  const { events } = await api.call('events.list', { topic: 'a/1', limit: 2, bodies: 60 });
  expect(events.map(({ data }) => data?.n)).toEqual([597, undefined]);

  expect(await api.call('topics.forget', { topic: 'a/#' })).toEqual({ forgotten: 2 });
  await publish('a/1', { n: 'again' });
  expect((await api.call('events.list', {})).events.map(({ topic }) => topic)).toEqual(['ab', 'a/1']);
  expect((await api.call('topics.list', { topic: 'a/#' })).map(({ count }) => count)).toEqual([1]);
  await expect(api.call('events.get', { sequence: events[0].sequence })).rejects.toThrow('not in history');
});

test('the pulse has a rate for each second, and a busy subscription does not hide the matches of a quiet one', async () => {
  const { api, clock, put, publish } = await testBroker();
  await put('quiet', 'a');
  await put('busy', 'b');
  clock.advance(1000);
  await publish('a');
  for (let n = 0; n < 40; n++) await publish('b');
  clock.advance(1000);
  const { events, matches, recent } = await api.call('broker.pulse', {});
  expect([events, matches]).toEqual([[82], [41]]);
  expect(recent.map(({ subscription }) => subscription)).toEqual(['busy', 'busy', 'busy', 'quiet']);
});

test('a topic is simulated if any of its events are, and a branch only if all of its are', async () => {
  const { api, access, session } = await probedBroker();
  const simulator = access.openSession({ source: 'made-up', simulated: true });
  for (const topic of ['plant/mixed', 'plant/real']) await session.publish({ topic });
  for (const topic of ['plant/mixed', 'toy/only']) await simulator.publish({ topic });
  const labels = (list, key) => Object.fromEntries(list.map((each) => [each[key], each.simulated]));

  const topics = { 'plant/mixed': true, 'plant/real': false, 'toy/only': true };
  expect(labels(await api.call('topics.list', {}), 'topic')).toEqual(topics);
  expect((await api.call('topics.summary', { topic: 'plant/mixed' })).simulated).toBe(true);
  const { rows } = await api.call('topics.tree', {});
  expect(labels(rows, 'filter')).toEqual({ ...topics, 'plant/#': false, 'toy/#': true });
});

test('a published event keeps its bytes, headers and priority', async () => {
  const { api } = await testBroker();
  const event = { topic: 'raw', body: 'AP8=', bodyEncoding: 'base64', headers: { unit: 'C' }, priority: 7 };
  await api.call('events.publish', { ...event, contentType: 'application/octet-stream' });
  expect((await api.call('events.list', { bodies: 100 })).events).toMatchObject([event]);
  await expect(api.call('events.publish', { ...event, body: '{}' })).rejects.toThrow('not base64');
});
