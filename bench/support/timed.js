import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';

/** Of the children that have ended, with all their threads. Linux counts in hundredths of a second. */
function childrensCpuSeconds() {
  const [user, system] = readFileSync('/proc/self/stat', 'latin1').split(') ')[1].split(' ').slice(13, 15);
  return (Number(user) + Number(system)) / 100;
}

/** Runs a command from its start to its exit, with its output going to a file. */
export async function timed([command, ...args], outputFile) {
  const output = openSync(outputFile, 'w');
  const [began, cpuBefore] = [performance.now(), childrensCpuSeconds()];
  const child = spawn(command, args, { stdio: ['ignore', output, 'pipe'] });
  let complaints = '';
  child.stderr.on('data', (text) => (complaints += text));
  const [status] = await once(child, 'close');
  const [seconds, cpu] = [(performance.now() - began) / 1000, childrensCpuSeconds() - cpuBefore];
  closeSync(output);
  if (status !== 0) throw new Error(`${command} ended with status ${status}: ${complaints.slice(0, 2000)}`);
  return { seconds, cpu, lines: readFileSync(outputFile, 'utf8').trimEnd().split('\n') };
}
