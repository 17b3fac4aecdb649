import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import {
  VERSION,
  defaultDataDir,
  startBroker,
  startNode,
  type Broker,
  type BrokerOptions,
} from '../../broker/index.ts';
import { builtIn } from '../../meta-services/index.ts';
import type { BrokerFlags, ClusterFlags, LogFormat } from '../flags.ts';
import { isJournal, openLog } from '../log.ts';
import { EXIT, STOP_SIGNALS, UsageError, failures, print, say } from '../output.ts';
import { readBrokerFlags } from '../settings.ts';

/** A second signal within this many milliseconds is the same Ctrl-C, passed on by npm or another parent. */
const SIGNAL_ECHO = 1000;

function untilSignal(): Promise<void> {
  let first: number | undefined;
  return new Promise((done) => {
    const handle = (): void => {
      if (performance.now() - (first ??= performance.now()) > SIGNAL_ECHO) process.exit(EXIT.badInput);
      done();
    };
    for (const signal of STOP_SIGNALS) process.on(signal, handle);
  });
}

async function start(
  options: BrokerOptions,
  { cluster: address, node, lease, partitions }: ClusterFlags,
  stopped: Promise<void>,
): Promise<Broker> {
  if (address === undefined) {
    if ((node ?? lease ?? partitions) === undefined) return startBroker(options);
    throw new UsageError(
      '--node, --lease and --partitions are for a node of a cluster. Add --cluster nats://HOST:4222.',
    );
  }
  // Imported here, since a single broker has no use for it or for the NATS client.
  return startNode({ ...options, stopped, cluster: { address, node, lease, partitions } });
}

export async function run(
  flags: BrokerFlags & ClusterFlags & { json?: boolean; logFormat?: LogFormat },
): Promise<void> {
  const signalled = untilSignal();
  const log = openLog(flags.logFormat ?? 'text');
  // Then the output is collected and kept, so it tells of starts and stops, and never holds the token unasked.
  const isKept = flags.logFormat === 'json' || isJournal();
  const note = (message: string): void => void (isKept && log({ level: 'info', message }));
  if (isKept) failures.report = (message) => log({ level: 'error', message });
  const dataDir = resolve(flags.data ?? defaultDataDir());
  const chosen = readBrokerFlags(flags, fileURLToPath(import.meta.resolve('#dist/console')));
  const options: BrokerOptions = {
    dataDir,
    loaders: [builtIn],
    ...chosen,
    ownsProcess: true,
    // Without HTTP nobody could reach it.
    required: ['protocol.http', ...chosen.required],
    log,
  };
  const broker = await start(options, flags, signalled);
  const { ports, token } = broker;
  note(`Tocsin ${VERSION} is running, with its data in ${dataDir} and its console on port ${ports.http}.`);
  if (flags.json) await print([JSON.stringify({ ready: true, pid: process.pid, ports, token })]);
  else if (!isKept) {
    say(`Tocsin is running, with its data in ${dataDir}. Ctrl-C stops it. The console is at:`);
    await print([`http://127.0.0.1:${ports.http}/#token=${token}`]);
  }
  // An admin may stop every listener, and then nothing else would keep the process alive.
  const alive = setInterval(() => {}, 2 ** 30);
  await signalled;
  note('Stopping.');
  await broker.stop();
  note('Stopped.');
  clearInterval(alive);
}
