import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { STOP_SIGNALS, say } from './output.ts';

const DOWNLOAD_TIMEOUT = 10 * 60_000;
/** A failure within this many milliseconds means that no window ever opened. */
const START_TIME = 5000;

function hasDisplay(): boolean {
  const { DISPLAY, WAYLAND_DISPLAY, SSH_CONNECTION } = process.env;
  return process.platform === 'darwin' || process.platform === 'win32'
    ? !SSH_CONNECTION
    : !!(DISPLAY || WAYLAND_DISPLAY);
}

function findElectron(): { path: string } | { reason: string } {
  let entry: string;
  try {
    entry = createRequire(import.meta.url).resolve('electron');
  } catch {
    const folder = process.env.ELECTRON_OVERRIDE_DIST_PATH;
    const path = folder && join(folder, 'electron');
    return path && existsSync(path) ? { path } : { reason: 'Electron is not installed' };
  }
  const isFetched = process.env.ELECTRON_OVERRIDE_DIST_PATH || existsSync(join(dirname(entry), 'path.txt'));
  if (!isFetched) say('Downloading Electron. This happens once.');
  // Loading the package downloads the program if need be, and prints a stack trace if that fails. So another process does it.
  const { status, stdout } = spawnSync(process.execPath, ['-p', 'require(process.argv[1])', entry], {
    encoding: 'utf8',
    timeout: DOWNLOAD_TIMEOUT,
  });
  if (status !== 0) return { reason: 'Electron could not be downloaded' };
  const path = stdout.trim().split('\n').at(-1)!;
  return existsSync(path) ? { path } : { reason: `There is no Electron at ${path}` };
}

/** Runs the desktop app until it quits. Gives its exit status, or the reason why it could not open. */
export async function runDesktopApp(flags: string[]): Promise<{ status: number } | { reason: string }> {
  if (!hasDisplay()) return { reason: 'There is no display' };
  const electron = findElectron();
  if ('reason' in electron) return electron;
  const folder = dirname(dirname(fileURLToPath(import.meta.resolve('#dist/cli.cjs'))));
  // Chromium refuses to run as root with its sandbox on.
  const sandbox = process.getuid?.() === 0 ? ['--no-sandbox'] : [];
  // Editors built on Electron set this in their terminals, and it would make ours a plain Node.
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined };
  const child = spawn(electron.path, [folder, ...flags, ...sandbox], { stdio: 'inherit', env });
  const started = performance.now();
  let stopped = false;
  const stop = (signal: NodeJS.Signals): void => void (stopped = child.kill(signal));
  for (const signal of STOP_SIGNALS) process.on(signal, stop);
  try {
    const [status, signal] = (await once(child, 'exit')) as [number | null, string | null];
    if (stopped || status === 0) return { status: 0 };
    if (performance.now() - started > START_TIME) return { status: 1 };
    return { reason: `Electron could not open a window (${signal ?? `exit status ${status}`})` };
  } catch (error) {
    return { reason: `Electron could not start (${(error as Error).message})` };
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, stop);
  }
}
