import { expect, test } from 'vitest';
import { testBroker } from '../support/broker.ts';

test('a half-finished match on a real broker survives a swap of the detector at each step', async () => {
  const { request, put, publish, matches, api } = await testBroker();
  const swap = async (name: string) =>
    expect((await request('PUT', '/api/services/active/detector', { id: `detector.${name}` })).status).toBe(200);
  await put('order', 'placed; paid [when amount = placed.amount]; shipped');
  await publish('placed', { id: 'p1', amount: 5 });
  await publish('placed', { id: 'p2', amount: 7 });
  await swap('tree');
  await publish('paid', { amount: 7 });
  const waiting = async () => (await api.call('subscriptions.state', { id: 'order' })).tree.waitingCount;
  await expect.poll(waiting).toBe(3);
  await swap('automaton');
  await publish('shipped');
  await expect
    .poll(async () => (await matches('order')).map(({ events }) => events.map(({ data }) => data.amount)))
    .toEqual([[7, 7, undefined]]);
});
