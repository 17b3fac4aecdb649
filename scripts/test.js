// Sets up what the tests need, then runs Vitest and Playwright. `unit` or `e2e` runs one, and takes its arguments.
import { spawnSync } from 'node:child_process';
import { providePrograms } from './setup/programs.js';
import { runPlaywright } from './setup/windows.js';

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

function runVitest(args) {
  providePrograms(PEERS);
  const vitest = 'node_modules/vitest/vitest.mjs';
  return spawnSync(process.execPath, [vitest, 'run', ...args], { stdio: 'inherit' }).status ?? 1;
}

const SUITES = { unit: runVitest, e2e: runPlaywright };

const [only, ...args] = process.argv.slice(2);
if (only !== undefined && !Object.hasOwn(SUITES, only)) {
  console.error('Usage: npm test [-- unit|e2e [ARGUMENT...]]');
  process.exit(2);
}
const statuses = (only ? [SUITES[only]] : Object.values(SUITES)).map((suite) => suite(args));
process.exitCode = statuses.find((status) => status !== 0) ?? 0;
