// Sets up what the tests need, then runs Vitest and Playwright. `unit` or `e2e` runs one, and takes its arguments.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { PEERS } from './setup/peers.js';
import { providePrograms } from './setup/programs.js';
import { providePlaywright } from './setup/windows.js';

function provideVitest(args) {
  providePrograms(PEERS);
  // These tests reach only loopback, and start Node hundreds of times. Reading the certificates would slow each start.
  const { NODE_EXTRA_CA_CERTS, ...env } = process.env;
  return { program: process.execPath, args: ['node_modules/vitest/vitest.mjs', 'run', ...args], env };
}

/** All but the first suite keep their output until their turn, so that the reports do not mix. */
function start({ program, args, env }, index) {
  const child = spawn(program, args, { env, stdio: index ? ['ignore', 'pipe', 'pipe'] : 'inherit' });
  const output = new PassThrough();
  for (const stream of [child.stdout, child.stderr]) stream?.on('data', (chunk) => output.write(chunk));
  return { output, closed: once(child, 'close') };
}

const SUITES = { unit: provideVitest, e2e: providePlaywright };

const [only, ...args] = process.argv.slice(2);
if (only !== undefined && !Object.hasOwn(SUITES, only)) {
  console.error('Usage: npm test [-- unit|e2e [ARGUMENT...]]');
  process.exit(2);
}
const commands = (only ? [SUITES[only]] : Object.values(SUITES)).map((provide) => provide(args));
// Side by side, since each spends much of its time waiting.
for (const { output, closed } of commands.map(start)) {
  output.pipe(process.stdout);
  const [status] = await closed;
  process.exitCode ||= status ?? 1;
}
