import { expect, onTestFinished, test } from 'vitest';
import { startNatsCluster } from '../../bench/cluster/servers.js';
import { Nats, persist } from '../../broker/cluster/nats/nats.ts';
import { temporaryFolder } from '../support/folder.ts';
import { findProgram, needs } from '../support/needs.ts';

test('what a trim leaves is still there after the NATS servers have restarted', async (context) => {
  const program = findProgram('nats-server');
  needs(context, program, 'nats-server');
  const cluster = await startNatsCluster(program, temporaryFolder());
  onTestFinished(() => cluster.stop());
  const nats = await Nats.connect(cluster.address, 'test', console);
  onTestFinished(() => nats.close());
  const signal = AbortSignal.timeout(60_000);
  const store = (msgID) => persist(() => nats.store(nats.subject('kept.piece'), new Uint8Array(9), { msgID }), signal);
  await nats.provideStream('kept', '', signal);
  for (let number = 1; number <= 10; number++) await store(String(number));
  await nats.trim('kept', 4);
  await store('11');
  await Promise.all(cluster.servers.map((server) => server.kill()));
  await Promise.all(cluster.servers.map((server) => server.start()));
  await store('12');
  expect(await persist(() => nats.stateOf('kept'), signal)).toMatchObject({ first_seq: 4, last_seq: 12, messages: 9 });
});
