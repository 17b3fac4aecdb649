import { expect, onTestFinished, test } from 'vitest';
import { Nats } from '../../broker/cluster/nats/nats.ts';
import { soon, startNats } from '../support/cluster.ts';

test('a write fails as soon as the connection is lost, so that it can be tried again the moment that NATS is back', async (context) => {
  const server = await startNats(context);
  const nats = await Nats.connect(server.address, 'test', console);
  onTestFinished(() => nats.close());
  const store = () => nats.store('unanswered', new Uint8Array(9), { timeout: 600_000 }).catch(String);
  const listener = nats.connection.subscribe('unanswered');
  const underWay = store();
  await soon(() => listener.getReceived()).toBe(1);
  await server.kill();
  expect([await underWay, await store()]).toEqual(Array(2).fill('Error: the connection is lost'));
});
