// Sets up what the tests need, then runs Vitest and Playwright. `unit` or `e2e` runs one, and takes its arguments.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { providePrograms } from './setup/programs.js';
import { playwrightCommand } from './setup/windows.js';

/**
 * Peer programs that tests talk to, each with the Debian packages that bring it, as in
 * `mosquitto_pub: ['mosquitto-clients']`. A test asks for one with `needs()`, which skips it if the program is missing.
 */
const PEERS = {
  mosquitto: ['mosquitto'],
  mosquitto_pub: ['mosquitto-clients'],
  xmllint: ['libxml2-utils'],
  prlimit: ['util-linux'],
  curl: ['curl'],
  nc: ['netcat-openbsd'],
  openssl: ['openssl'],
  stomp: ['python3-stomp'],
  activemq: ['activemq'],
  bearerbox: ['kannel'],
  'nats-server': ['nats-server'],
  'systemd-analyze': ['systemd'],
};

function vitestCommand(args) {
  providePrograms(PEERS);
  return { command: [process.execPath, 'node_modules/vitest/vitest.mjs', 'run', ...args], env: process.env };
}

async function run({ command: [program, ...args], env }) {
  const [status] = await once(spawn(program, args, { stdio: 'inherit', env }), 'exit');
  return status ?? 1;
}

const SUITES = { unit: vitestCommand, e2e: playwrightCommand };

const [only, ...args] = process.argv.slice(2);
if (only !== undefined && !Object.hasOwn(SUITES, only)) {
  console.error('Usage: npm test [-- unit|e2e [ARGUMENT...]]');
  process.exit(2);
}
// Side by side, since each spends much of its time waiting. All is set up first, as apt runs only once at a time.
const commands = (only ? [SUITES[only]] : Object.values(SUITES)).map((suite) => suite(args));
const statuses = await Promise.all(commands.map(run));
process.exitCode = statuses.find((status) => status !== 0) ?? 0;
