import { expect, test } from 'vitest';
import { testBroker } from './support/broker.ts';

test('a pattern waits, fires, and is there after a restart', async () => {
  const { broker, api, put, publish, matches, dataDir } = await testBroker();
  await put('login', '[by ip] (auth/failed; auth/accepted) [within 1m]');
  await publish('auth/failed', { ip: '192.0.2.1' });
  const { tree } = await api.call('subscriptions.state', { id: 'login' });
  expect(tree.waitsFor).toEqual([{ key: '192.0.2.1', what: 'auth/accepted', deadline: '2026-01-05T00:01:00.000Z' }]);
  await publish('auth/accepted', { ip: '192.0.2.1' });
  expect(await matches('login')).toMatchObject([{ key: '192.0.2.1', topic: 'matches/login' }]);
  await broker.stop();

  const again = await testBroker({ dataDir });
  expect(await again.api.call('subscriptions.list', {})).toMatchObject([{ id: 'login', state: 'running' }]);
});
