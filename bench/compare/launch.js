// Runs a peer program in a scratch folder of its own.
import { spawn } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, mkdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Missing } from './missing.js';

const START_LIMIT_MS = 60_000;

/** Writes `files` into a new folder, runs `command` there, and waits for `ready` in what it prints. */
export async function launch({ name, install, files, command, args, ready }) {
  const folder = mkdtempSync(join(tmpdir(), 'tocsin-peer-'));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  const logPath = join(folder, 'output.log');
  const output = openSync(logPath, 'a');
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
  const child = spawn(command, args(folder), { cwd: folder, env, stdio: ['ignore', output, output] });
  closeSync(output);

  let ended;
  const exited = new Promise((done) => {
    child.once('error', (error) => done((ended = error.code)));
    child.once('exit', (status, signal) => done((ended = `it ended with ${signal ?? status}`)));
  });
  const remove = () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  const endWithUs = () => (child.kill('SIGKILL'), remove());
  process.on('exit', endWithUs);
  const stop = async () => {
    process.off('exit', endWithUs);
    if (!ended) child.kill('SIGKILL');
    await exited;
    remove();
  };

  const log = () => readFileSync(logPath, 'utf8');
  for (const deadline = Date.now() + START_LIMIT_MS; !ready.test(log()); await sleep(50)) {
    if (!ended && Date.now() < deadline) continue;
    const error =
      ended === 'ENOENT'
        ? new Missing(name, install)
        : new Error(`${name} did not start: ${ended ?? 'it took too long'}\n${log().slice(-2000)}`);
    await stop();
    throw error;
  }
  return { pid: child.pid, stop };
}
