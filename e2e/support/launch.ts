/** Starts the built product as its users do: `tocsin serve` with a browser, or the desktop app. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { _electron, chromium, test } from '@playwright/test';
import { PORTS } from '../../cli/flags.ts';

const ROOT = resolve(import.meta.dirname, '../..');
/** Chromium's own sandbox cannot run as root. */
const AS_ROOT = process.getuid?.() === 0 ? ['--no-sandbox'] : [];

/** Skips the test if scripts/test.js could not provide the program. In CI nothing may be lacking, so there it fails. */
export function program(name: 'chromium' | 'electron') {
  const path = process.env[`TOCSIN_${name.toUpperCase()}`];
  if (!path && process.env.CI) throw new Error(`CI must provide ${name}`);
  test.skip(!path, `needs ${name}: run \`npm test -- e2e\``);
  return path!;
}

/** No test takes a well-known port, which a real broker on this computer may want. */
const portFlags = (http: number) => Object.keys(PORTS).map((name) => `--${name}=${name === 'http' ? http : 0}`);

export async function serve(dataDir: string, port = 0, ...flags: string[]) {
  const args = ['dist/cli.cjs', 'serve', '--data', dataDir, ...portFlags(port), '--json', ...flags];
  const child = spawn(process.execPath, args, { cwd: ROOT });
  const exited = once(child, 'exit');
  let errors = '';
  child.stderr.on('data', (text) => (errors += text));
  for await (const line of createInterface(child.stdout)) {
    const { ports, token } = JSON.parse(line);
    const stop = async () => {
      child.kill();
      await exited;
    };
    const kill = async () => void (child.kill('SIGKILL'), await exited);
    return { pid: child.pid!, port: ports.http as number, token: token as string, stop, kill };
  }
  throw new Error(`The broker did not start: ${errors}`);
}

export const launchBrowser = () => chromium.launch({ executablePath: program('chromium') });

export const desktopArgs = (dataDir: string, port = 0) => [ROOT, `--data=${dataDir}`, ...portFlags(port), ...AS_ROOT];

export const launchDesktop = (dataDir: string, flags: string[] = [], env: Record<string, string> = {}) =>
  _electron.launch({
    executablePath: program('electron'),
    args: ['--require', resolve(import.meta.dirname, 'watch-tray.cjs'), ...desktopArgs(dataDir), ...flags],
    env: { ...(process.env as typeof env), ...env },
  });
