import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { PORTS } from '../../cli/flags.ts';
import { program } from '../../cli/program.ts';
import { temporaryFolder } from '../support/folder.ts';

const CLI = resolve('dist/cli.cjs');
/** Nothing of the user's may reach the command: not their broker, and not their display. */
const ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^TOCSIN_|DISPLAY$|^ELECTRON_/.test(name)),
);

/** Starts the built command. It is ended with the test. */
export function start(args, { cwd = undefined, env = {} } = {}) {
  const child = spawn(process.execPath, [CLI, ...args], { cwd, env: { ...ENV, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  const ended = once(child, 'close').then(([status]) => ({ status, ...output }));
  onTestFinished(async () => {
    child.kill();
    await ended;
  });
  return { child, output, ended };
}

export function tocsin(args, { input = '', ...options } = {}) {
  const { child, ended } = start(args, options);
  child.stdin.on('error', () => {}).end(input);
  return ended;
}

/**
 * The same in this process, for long lists of cases, where a start would take far longer than the work. The command
 * cannot read stdin, and a refusal rejects.
 */
export async function tocsinHere(args, { cwd }) {
  const [home, exitCode] = [process.cwd(), process.exitCode];
  const output = { stdout: '', stderr: '' };
  const spies = Object.keys(output).map((name) =>
    vi.spyOn(process[name], 'write').mockImplementation((text) => ((output[name] += text), true)),
  );
  process.chdir(cwd);
  process.exitCode = 0;
  try {
    await program.parseAsync(args, { from: 'user' });
    return { status: process.exitCode, ...output };
  } finally {
    process.exitCode = exitCode;
    process.chdir(home);
    for (const spy of spies) spy.mockRestore();
  }
}

export function folderWith(files) {
  const folder = temporaryFolder();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

export const jsonLines = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export const FREE_PORTS = Object.keys(PORTS).flatMap((name) => [`--${name}`, '0']);

export async function serve(data = temporaryFolder()) {
  const server = start(['serve', '--json', ...FREE_PORTS, '--data', data]);
  await expect.poll(() => server.output).toMatchObject({ stdout: expect.stringContaining('\n') });
  const ready = JSON.parse(server.output.stdout);
  const url = `http://127.0.0.1:${ready.ports.http}`;
  const call = (path, init?) => fetch(url + path, { ...init, headers: { authorization: `Bearer ${ready.token}` } });
  return { ...server, ready, data, url, call };
}

/** One line, so no stack trace, and no results. */
export function expectRefusal({ status, stdout, stderr }, wanted, message) {
  expect(stderr).toMatch(message);
  expect(stderr.trimEnd().split('\n')).toHaveLength(1);
  expect({ status, stdout }).toEqual({ status: wanted, stdout: '' });
}

/** The arguments of the first line of a page that runs this command. */
export function shown(page, command) {
  const [, line] = new RegExp(`^tocsin (${command}\\b[^#\\n]*)`, 'm').exec(readFileSync(`docs/${page}.md`, 'utf8'));
  return line.trim().split(' ');
}

export async function pullAll(call, id) {
  const all = [];
  for (;;) {
    const { matches } = await (await call(`/api/subscriptions/${id}/pull?max=1000`, { method: 'POST' })).json();
    if (!matches.length) return all;
    all.push(...matches);
    await call(`/api/subscriptions/${id}/ack`, {
      method: 'POST',
      body: JSON.stringify({ ids: matches.map((each) => each.id) }),
    });
  }
}
