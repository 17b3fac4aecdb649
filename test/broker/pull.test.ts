import { expect, onTestFinished, test } from 'vitest';
import { startTocsin } from '../../bench/support/tocsin.js';
import { testBroker } from '../support/broker.ts';
import { temporaryFolder } from '../support/folder.ts';

const TEXT = '<subscription durable="false"><event topic="t"/><notify mode="pull"/></subscription>';
const numbersOf = ({ matches }) => matches.map(({ events }) => events[0].data.n);
const range = (from: number, to: number) => Array.from({ length: to - from }, (_, i) => from + i);

test('pull matches outlive kill -9 until they are acknowledged, and leave their subscription as it is', async () => {
  const folder = temporaryFolder();
  let broker = await startTocsin(folder);
  onTestFinished(() => broker.stop('SIGKILL'));
  expect(await broker.call('PUT', '/api/subscriptions/s', TEXT)).toMatchObject({ durable: false });
  for (const n of range(0, 4)) await broker.call('POST', '/events/t', { n });
  const { matches } = await broker.call('POST', '/api/subscriptions/s/pull?max=2');
  await broker.call('POST', '/api/subscriptions/s/ack', { ids: [matches[0].id] });
  await broker.stop('SIGKILL');
  broker = await startTocsin(folder);
  await broker.call('POST', '/api/subscriptions/s/ack', { ids: [matches[1].id] });
  expect(numbersOf(await broker.call('POST', '/api/subscriptions/s/pull'))).toEqual([2, 3]);
});

test.for([5, 2500])(
  'a full pull queue of %i drops its oldest, also those from before a restart',
  async (maxMatches) => {
    const settings = { 'notifier.pull': { maxMatches } };
    const send = ({ request }, from, to) =>
      request(
        'POST',
        '/events/t',
        range(from, to)
          .map((n) => `{"n":${n}}\n`)
          .join(''),
        { 'content-type': 'application/x-ndjson' },
      );
    const first = await testBroker({ settings });
    await first.put('s', TEXT);
    await send(first, 0, maxMatches + 2);
    expect(await first.api.call('queues.list', {})).toMatchObject([{ size: maxMatches, dropped: 2 }]);
    await first.broker.stop();

    const second = await testBroker({ settings, dataDir: first.dataDir });
    await send(second, maxMatches + 2, maxMatches + 5);
    const pulled = [];
    for (let some; (some = numbersOf(await second.api.call('subscriptions.pull', { id: 's', max: 1000 }))).length;)
      pulled.push(...some);
    expect(pulled).toEqual(range(5, maxMatches + 5));
    expect(await second.api.call('queues.list', {})).toMatchObject([{ size: maxMatches, dropped: 3 }]);
  },
);
