import { spawn } from 'node:child_process';
import { once } from 'node:events';

/** Runs lines of shell, which stop at the first that fails. They have a process group of their own, so `stop` ends all that they began. */
export function startScript(lines, { cwd = undefined, env = {} } = {}) {
  const child = spawn('bash', ['--norc', '-e', '-o', 'pipefail', '-c', lines], {
    cwd,
    env: { PATH: process.env.PATH, ...env },
    detached: true,
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  let isClosed = false;
  const ended = once(child, 'close').then(([status]) => ((isClosed = true), { status, ...output }));
  async function stop() {
    try {
      if (!isClosed) process.kill(-child.pid);
    } catch (error) {
      // They have all ended this very moment.
      if (error.code !== 'ESRCH') throw error;
    }
    return ended;
  }
  return { output, ended, stop };
}
