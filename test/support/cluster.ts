import { expect, onTestFinished, vi, type TestContext } from 'vitest';
import { SHARDS, shardOf } from '../../broker/cluster/records.ts';
import { Unpacker } from '../../broker/cluster/unpacker.ts';
import { startNode } from '../../broker/start.ts';
import { freePorts } from '../../scripts/setup/ports.js';
import { testBroker } from './broker.ts';
import { temporaryFolder } from './folder.ts';
import { findProgram, needs } from './needs.ts';
import { startPeer } from './peer.ts';

const SOON = { timeout: 30_000, interval: 20 };

/** One real NATS server, which can be killed and started again with its data. */
export const startNats = (context: TestContext, ...args: string[]) => startNatsOn(temporaryFolder(), context, ...args);

export async function startNatsOn(store: string, context: TestContext, ...args: string[]) {
  const program = findProgram('nats-server');
  needs(context, program, 'nats-server');
  const [port] = await freePorts(1);
  const all = ['--jetstream', '--addr', '127.0.0.1', '--port', String(port), ...args];
  const start = () => startPeer(program, [...all, '--store_dir', store], { ready: /Server is ready/ });
  let server = await start();
  return {
    address: `nats://127.0.0.1:${port}`,
    kill: () => server.stop(),
    wipe: () => void (store = temporaryFolder()),
    restart: async () => void (server = await start()),
  };
}

/** A node in this process. Time is the stream's, so the node has the real clock. */
export async function testNode(address: string, { cluster = {}, ...options } = {}) {
  const log: string[] = [];
  const node = await testBroker({ log: ({ message }) => log.push(message), ...options }, (given) =>
    startNode({ ...given, clock: undefined, cluster: { address, lease: 2000, ...cluster } }, options.features),
  );
  onTestFinished(({ task }) => void (task.result?.state === 'fail' && console.error(log.join('\n'))));
  return { ...node, log };
}

/** The first is the steward. */
export async function testCluster(context: TestContext, size = 2, options = {}) {
  const nats = await startNats(context);
  const first = await testNode(nats.address, options);
  const others = await Promise.all(Array.from({ length: size - 1 }, () => testNode(nats.address, options)));
  await awaitEven([first, ...others]);
  return { nats, nodes: [first, ...others] };
}

export const soon = (read: () => unknown) => expect.poll(read, SOON);

/** Waits until one of these nodes has taken over as the steward, and all of them reach it. */
export async function awaitSteward(...nodes) {
  for (const { api } of nodes) await soon(() => api.call('tables.list', {}).then(() => true, String)).toBe(true);
}

/** Waits until these are the cluster's nodes, and each works on its share of the partitions and of the shards. */
export async function awaitEven(nodes) {
  for (const { api } of nodes)
    await soon(async () => {
      const { cluster } = await api.call('cluster.status', {});
      const isEven = (all, working) => {
        const held = cluster.nodes.map(({ id }) => all.filter(({ holder }) => holder === id).length);
        return Math.max(...held) - Math.min(...held) <= 1 && all.every(({ state }) => state === working);
      };
      const areAll = cluster.nodes.length === nodes.length;
      return areAll && isEven(cluster.partitions, 'detecting') && isEven(cluster.shards, 'serving');
    }).toBe(true);
}

/** One name for each shard, so that every move of a shard takes one along. */
export function namesInAllShards(prefix: string) {
  const names = Array.from({ length: 500 }, (_, number) => `${prefix}${number}`);
  return SHARDS.map((shard) => names.find((name) => shardOf(name) === shard)!);
}

/** Holds back the calls of a method for which `applies`, until the result is called. */
export function holdBack(prototype, name, applies = (..._args) => true) {
  let release;
  const [original, gate] = [prototype[name], new Promise((resolve) => (release = resolve))];
  const spy = vi.spyOn(prototype, name).mockImplementation(async function (...args) {
    if (applies(this, ...args)) await gate;
    return original.apply(this, args);
  });
  onTestFinished(() => (release(), spy.mockRestore()));
  return release;
}

/** Keeps one node from reading the stream, until the result is called. */
export async function holdBackReading({ api }) {
  const { self } = (await api.call('cluster.status', {})).cluster;
  return holdBack(Unpacker.prototype, 'open', (unpacker) => Object.values(unpacker.parcels).includes(self));
}
