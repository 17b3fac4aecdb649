// Starts the built broker as a process of its own, on free loopback ports.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { PORTS } from '../../cli/flags.ts';

export function spawnTocsin(dataDir, flags = [], nodeFlags = []) {
  const ports = Object.keys(PORTS).flatMap((name) => [`--${name}`, '0']);
  const command = [...nodeFlags, 'dist/cli.cjs', 'serve', '--json', '--data', dataDir, ...ports, ...flags];
  const child = spawn(process.execPath, command, { stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  const endWithUs = () => child.kill('SIGKILL');
  process.on('exit', endWithUs);
  void exited.then(() => process.off('exit', endWithUs));
  return { child, exited, stop: (signal = 'SIGTERM') => (child.kill(signal), exited) };
}

/**
 * After a cancelled stream, `fetch` opens a spare connection. A request on it can cross the 408 with which the broker
 * closes one that has said nothing for a minute. It was not read, and RFC 9110 lets a client repeat it.
 */
export async function request(url, init) {
  const response = await fetch(url, init);
  return response.status === 408 ? fetch(url, init) : response;
}

export async function startTocsin(dataDir, flags, nodeFlags) {
  const began = performance.now();
  const started = spawnTocsin(dataDir, flags, nodeFlags);
  const [line] = await Promise.race([once(createInterface(started.child.stdout), 'line'), started.exited]);
  if (typeof line !== 'string') throw new Error(`Tocsin ended with status ${line} before it was ready.`);
  const { pid, ports, token } = JSON.parse(line);

  async function call(method, path, body) {
    const isJson = typeof body === 'object';
    const response = await request(`http://127.0.0.1:${ports.http}${path}`, {
      method,
      body: isJson ? JSON.stringify(body) : body,
      headers: { authorization: `Bearer ${token}`, ...(isJson && { 'content-type': 'application/json' }) },
    });
    const answer = await response.json();
    if (!response.ok) throw Object.assign(new Error(answer.detail), { status: response.status });
    return answer;
  }

  return { ...started, pid, ports, token, call, readyMs: performance.now() - began };
}

const statusMiB = (pid, field) =>
  Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'latin1'))[1]) / 1024;

/** The resident memory of a Linux process, and the most that it has had. */
export const residentMiB = (pid) => statusMiB(pid, 'VmRSS');
export const peakMiB = (pid) => statusMiB(pid, 'VmHWM');

/** Of all its threads. Linux counts in hundredths of a second. */
export function cpuSeconds(pid) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'latin1').split(') ')[1].split(' ').slice(11, 13);
  return (Number(user) + Number(system)) / 100;
}

/** From sockets and files alike. */
export const bytesRead = (pid) => Number(/rchar: (\d+)/.exec(readFileSync(`/proc/${pid}/io`, 'latin1'))[1]);

export async function inScratchFolder(work) {
  const folder = mkdtempSync(join(tmpdir(), 'tocsin-bench-'));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];
