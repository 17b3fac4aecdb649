// Real NATS servers that form a JetStream cluster on loopback.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePorts } from '../../scripts/setup/ports.js';

export async function waitFor(what, test, milliseconds = 60_000) {
  for (const giveUp = performance.now() + milliseconds; !(await test()); await sleep(20))
    if (performance.now() > giveUp) throw new Error(`Gave up waiting for ${what}.`);
}

function server(program, name, args) {
  let child;
  const endWithUs = () => child.kill('SIGKILL');
  const self = {
    name,
    log: '',
    get pid() {
      return child.pid;
    },
    async start() {
      self.log = '';
      child = spawn(program, ['--name', name, ...args], { stdio: ['ignore', 'ignore', 'pipe'] });
      child.stderr.on('data', (text) => (self.log += text));
      process.on('exit', endWithUs);
      await waitFor(`${name} to start`, () => self.log.includes('Server is ready'));
    },
    async kill() {
      process.off('exit', endWithUs);
      if (child.kill('SIGKILL')) await once(child, 'exit');
    },
  };
  return self;
}

/** `maxBytes` is each server's storage. */
export async function startNatsCluster(program, folder, { size = 3, maxBytes } = {}) {
  const configuration = join(folder, 'nats.conf');
  writeFileSync(configuration, `jetstream { ${maxBytes ? `max_file_store: ${maxBytes}` : ''} }`);
  const [clients, peers] = await freePorts(2 * size).then((ports) => [ports.slice(0, size), ports.slice(size)]);
  const urls = (ports) => ports.map((port) => `nats://127.0.0.1:${port}`);
  const servers = clients.map((port, n) =>
    server(program, `nats-${n}`, [
      ...[
        '--config',
        configuration,
        '--store_dir',
        join(folder, `nats-${n}`),
        '--addr',
        '127.0.0.1',
        '--port',
        String(port),
      ],
      ...['--cluster_name', 'bench', '--cluster', urls(peers)[n], '--routes', urls(peers).join()],
    ]),
  );
  await Promise.all(servers.map((each) => each.start()));
  return { servers, address: urls(clients).join(), stop: () => Promise.all(servers.map((each) => each.kill())) };
}
