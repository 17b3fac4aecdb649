/** A real cluster on loopback: NATS servers, and the built broker as its nodes. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@playwright/test';
import { freePorts } from '../../scripts/setup/ports.js';
import { findProgram } from '../../scripts/setup/programs.js';
import { httpOf } from './fixtures.ts';
import { serve } from './launch.ts';

export async function startCluster(names: string[], serverCount: number, ...flags: string[]) {
  const program = findProgram('nats-server');
  if (!program && process.env.CI) throw new Error('CI must provide nats-server');
  test.skip(!program, 'needs nats-server');
  const folder = mkdtempSync(join(tmpdir(), 'tocsin-'));
  const free = await freePorts(2 * serverCount);
  const ports = Array.from({ length: serverCount }, () => free.splice(0, 2));
  const urls = (which: number) => ports.map((pair) => `nats://127.0.0.1:${pair[which]}`).join(',');
  let log = '';
  const servers = ports.map(([port, routes], index) => {
    const name = `nats-${index + 1}`;
    const own = [
      '--jetstream',
      `--name=${name}`,
      `--store_dir=${join(folder, name)}`,
      '--addr=127.0.0.1',
      `--port=${port}`,
    ];
    const joint = ['--cluster_name=tocsin', `--cluster=nats://127.0.0.1:${routes}`, `--routes=${urls(1)}`];
    const child = spawn(program!, serverCount > 1 ? [...own, ...joint] : own);
    child.stderr.on('data', (text) => (log += text));
    const exited = once(child, 'exit');
    return { kill: async () => void (child.kill('SIGKILL'), await exited) };
  });
  const nodes: (Awaited<ReturnType<typeof serve>> & ReturnType<typeof httpOf>)[] = [];
  async function stop() {
    await Promise.all([...nodes, ...servers].map(({ kill }) => kill()));
    rmSync(folder, { recursive: true, force: true });
  }
  try {
    await expect.poll(() => log).toMatch(serverCount > 1 ? /metadata leader/ : /Server is ready/);
    for (const name of names) {
      const node = await serve(join(folder, name), 0, `--cluster=${urls(0)}`, `--node=${name}`, ...flags);
      nodes.push({ ...node, ...httpOf(join(folder, name)) });
    }
  } catch (error) {
    await stop();
    throw error;
  }
  return { servers, nodes, stop };
}
