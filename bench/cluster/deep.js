// How long a queue with many messages is out of reach when its node is killed.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { shardOf } from '../../broker/cluster/records.ts';
import { startTocsin } from '../support/tocsin.js';
import { startNatsCluster, waitFor } from './servers.js';

const [QUEUE, AT_ONCE] = ['jobs', 1000];

async function fill(port, count) {
  const socket = connect(port, '127.0.0.1');
  const ask = (frames) => (socket.write(frames), once(socket, 'data'));
  const send = (more = '') => `SEND\ndestination:/queue/${QUEUE}\n${more}\n${randomBytes(80).toString('hex')}\0`;
  await ask('CONNECT\naccept-version:1.2\nhost:localhost\n\n\0');
  for (let sent = 0; sent < count; sent += AT_ONCE)
    await ask(Array.from({ length: AT_ONCE - 1 }, () => send()).join('') + send('receipt:r\n'));
  socket.destroy();
}

/** In seconds, until another node has all its messages of 160 bytes. */
export async function takeoverOf(count, natsProgram, folder) {
  const nats = await startNatsCluster(natsProgram, folder);
  const nodes = new Map();
  try {
    for (const name of ['a', 'b'])
      nodes.set(name, await startTocsin(join(folder, name), ['--cluster', nats.address, '--node', name]));
    const { call, ports } = nodes.get('a');
    const isWhole = async (node) =>
      (await node.call('GET', '/api/queues').catch(() => [])).some(
        ({ name, size }) => name === QUEUE && size === count,
      );
    await fill(ports.stomp, count);
    await waitFor('the queue to fill', () => isWhole({ call }));
    const { cluster } = await call('GET', '/api/cluster');
    const { name } = cluster.nodes.find(({ id }) => id === cluster.shards[shardOf(QUEUE)].holder);
    const began = performance.now();
    await nodes.get(name).stop('SIGKILL');
    await waitFor('the queue to be back', () => isWhole(nodes.get(name === 'a' ? 'b' : 'a')), 300_000);
    return (performance.now() - began) / 1000;
  } finally {
    await Promise.all([...nodes.values()].map((node) => node.stop('SIGKILL')));
    await nats.stop();
  }
}
