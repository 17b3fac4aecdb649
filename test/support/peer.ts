import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished } from 'vitest';

/** Runs a program until the test ends. Gives its output once that says `ready`. */
export async function startPeer(program, args, { ready, cwd = undefined }) {
  const child = spawn(program, args, { cwd });
  const ended = once(child, 'close');
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await ended;
  });
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (log += text));
  await expect.poll(() => log, { timeout: 90_000 }).toMatch(ready);
  return log;
}
