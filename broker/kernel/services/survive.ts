import { createRequire } from 'node:module';
import { Worker, isMainThread } from 'node:worker_threads';
import type { PluginCopies } from './plugin-copies.ts';

const PULSE_EVERY = 500;

/** Those of the broker that runs now. A node of a cluster starts its broker anew within one process. */
interface Plugins {
  readonly copies: PluginCopies;
  /** True if the error came from a plug-in, which is then stopped. */
  blame(error: unknown): boolean;
  noteCulprit(stack: string): void;
}

let plugins: Plugins | undefined;

/** The inspector, by which the watchdog sees the stack, reaches only a process's main thread. */
function startWatchdog(folder: string): void {
  const pulse = new Int32Array(new SharedArrayBuffer(4));
  const file = createRequire(import.meta.url).resolve('#dist/watchdog-thread.js');
  new Worker(file, { workerData: { pulse, plugins: folder }, execArgv: [] }).on('error', () => undefined).unref();
  setInterval(() => Atomics.add(pulse, 0, 1), PULSE_EVERY).unref();
}

/**
 * Guards the whole process, so it is only for a program that owns one. An uncaught error from a plug-in fails that plug-in
 * and nothing else; any other goes to the handlers that were there before, or ends the process as usual. A plug-in that
 * hangs or ends the process is noted, to be left stopped at the next start.
 */
export function survivePlugins(current: Plugins): void {
  const isGuarded = plugins !== undefined;
  plugins = current;
  if (isGuarded) return;
  const others = process.listeners('uncaughtException');
  process.removeAllListeners('uncaughtException').on('uncaughtException', (error, origin) => {
    if (plugins!.blame(error)) return;
    if (!others.length) throw error;
    for (const handle of others) handle(error, origin);
  });
  process.on('exit', () => plugins!.noteCulprit(new Error().stack ?? ''));
  if (isMainThread) startWatchdog(current.copies.folder);
}
