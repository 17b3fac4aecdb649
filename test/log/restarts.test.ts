import { expect, test } from 'vitest';
import { restartRounds } from '../../bench/support/restart-rounds.js';
import { crashed, stopped, testBroker } from '../support/broker.ts';
import { temporaryFolder } from '../support/folder.ts';

const MINUTE = 60_000;

test('kills and restarts change no match, and no answer to why', async () => {
  const { kills, lost, expected, actual } = await restartRounds(temporaryFolder(), 3);
  expect(Object.keys(expected.matches).filter((id) => !expected.matches[id].length)).toEqual(['far']);
  expect([kills > 0, lost]).toEqual([true, 0]);
  expect(actual).toEqual(expected);
});

test.each([crashed, stopped])('one that is not durable invents no match beside one that is (%o)', async (restart) => {
  const first = await testBroker();
  await first.put('unpaid', '[durable false] [by order] (placed; !paid) [within 1m]');
  await first.put('all', 'placed');
  await first.publish('placed', { order: 1 });
  await first.publish('paid', { order: 1 });
  await first.publish('placed', { order: 2, id: 'second' });
  const { clock, matches, api } = await restart(first);
  clock.advance(2 * MINUTE);
  expect([(await matches('unpaid')).length, (await matches('all')).length]).toEqual([0, 2]);
  const { steps } = await api.call('subscriptions.why', { id: 'unpaid', event: 'second' });
  expect(steps.at(-1).text).toContain('lost at a restart');
});

test.each([crashed, stopped])('topics, sources, last values and recent matches stay (%o)', async (restart) => {
  const first = await testBroker();
  await first.api.call('history.put', { topic: 'secret', maxAge: '0s' });
  await first.put('s', 'plant/temp');
  await first.publish('plant/temp', { value: 1 });
  await first.publish('secret', { pin: 1234 });
  first.clock.advance(70_000);
  await first.publish('plant/temp', { value: 2 });
  await first.publish('plant/door', { open: true });
  const before = await first.matches('s');

  const { api, matches, publish } = await restart(first);
  const topics = await api.call('topics.list', {});
  expect(topics.map(({ topic, count }) => `${topic} ${count}`)).toEqual([
    'matches/s 2',
    'plant/door 1',
    'plant/temp 2',
    'secret 1',
  ]);
  expect(JSON.stringify(topics)).not.toContain('1234');
  expect((await api.call('sources.list', {})).map(({ id }) => id).sort()).toEqual(['console:admin', 'subscription:s']);
  const seen = [];
  const { signal } = new AbortController();
  await api.watch('events.watch', { topic: 'plant/#', last: true }, { item: ({ data }) => seen.push(data) }, signal);
  expect(seen).toEqual([{ value: 2 }, { open: true }]);

  const streamed = [];
  await api.watch(
    'subscriptions.stream',
    { id: 's', after: before[0].id },
    { item: (it) => streamed.push(it) },
    signal,
  );
  await publish('plant/temp', { value: 3 });
  await expect.poll(() => streamed.map(({ events }) => events[0].data.value)).toEqual([2, 3]);
  expect((await matches('s')).slice(0, 2)).toEqual(before);
});

test('a new subscription does not show the matches of one that had its id before', async () => {
  const first = await testBroker();
  await first.put('s', 'A');
  await first.publish('A');
  await first.api.call('subscriptions.delete', { id: 's' });
  await first.put('s', 'B');
  expect(await (await stopped(first)).matches('s')).toEqual([]);
});

test('what a subscription needs outlives a crash, though its topic keeps no history and the log is full', async () => {
  const limits = { historyAge: '0s', historyBytes: 1 };
  const first = await testBroker({ limits });
  await first.put('s', '[by k] (A; B) [within 1h]');
  for (let k = 0; k < 20; k++) await first.publish('A', { k });
  const { api, publish, matches } = await crashed(first, { limits });
  for (let k = 0; k < 20; k++) await publish('B', { k });
  expect(await matches('s')).toHaveLength(20);
  expect(await api.call('events.list', {})).toMatchObject({
    events: [],
    notes: expect.arrayContaining([expect.stringContaining('No history')]),
  });
});
