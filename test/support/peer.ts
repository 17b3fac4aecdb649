import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished } from 'vitest';

/** Runs a program until the test ends. Once its output says `ready`, gives that and what ends it sooner. */
export async function startPeer(program, args, { ready, cwd = undefined }) {
  const child = spawn(program, args, { cwd });
  const ended = once(child, 'close');
  const stop = async (signal = 'SIGKILL') => void (child.kill(signal), await ended);
  onTestFinished(() => stop());
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (log += text));
  await expect.poll(() => log, { timeout: 90_000 }).toMatch(ready);
  return { log, stop, output: () => log };
}
