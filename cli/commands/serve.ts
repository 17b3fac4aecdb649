import { channel } from 'node:diagnostics_channel';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { defaultDataDir, startBroker } from '../../broker/index.ts';
import { builtIn } from '../../meta-services/index.ts';
import type { BrokerFlags } from '../flags.ts';
import { EXIT, STOP_SIGNALS, print, say } from '../output.ts';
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

export async function run(flags: BrokerFlags & { json?: boolean }): Promise<void> {
  const signalled = untilSignal();
  const dataDir = resolve(flags.data ?? defaultDataDir());
  const chosen = readBrokerFlags(flags, fileURLToPath(import.meta.resolve('#dist/console')));
  const broker = await startBroker({
    dataDir,
    loaders: [builtIn],
    ...chosen,
    ownsProcess: true,
    // Without HTTP nobody could reach it.
    required: ['protocol.http', ...chosen.required],
    log: ({ level, service, message }) => say([level, service, message].filter(Boolean).join(': ')),
  });
  // For launch.ts, which keeps the code that has been compiled by now.
  channel('tocsin.ready').publish(undefined);
  const { ports, token } = broker;
  if (flags.json) await print([JSON.stringify({ ready: true, pid: process.pid, ports, token })]);
  else {
    say(`Tocsin is running, with its data in ${dataDir}. Ctrl-C stops it. The console is at:`);
    await print([`http://127.0.0.1:${ports.http}/#token=${token}`]);
  }
  // An admin may stop every listener, and then nothing else would keep the process alive.
  const alive = setInterval(() => {}, 2 ** 30);
  await signalled;
  await broker.stop();
  clearInterval(alive);
}
