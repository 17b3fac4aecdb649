import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { FREE_PORTS, folderWith, start } from './tocsin.ts';

const SPY = `
  const note = (name) => require('node:fs').writeFileSync(__dirname + '/' + name, Object.keys(require.cache).join('\\n'));
  if (require('node:worker_threads').isMainThread) {
    const { write } = process.stdout;
    process.stdout.write = (...line) => (note('ready'), write.apply(process.stdout, line));
    process.on('SIGTERM', () => note('end'));
  }`;

test.skipIf(process.platform === 'win32')(
  'a large package is loaded when it is needed, and none for a start',
  async () => {
    const folder = folderWith({ 'spy.cjs': SPY });
    const packagesAt = (name) =>
      readFileSync(join(folder, name), 'utf8')
        .split('\n')
        .flatMap((file) => (file.includes('/cli/packages/') ? basename(file, '.cjs') : []));
    const { child, output, ended } = start(['serve', '--json', ...FREE_PORTS, '--data', join(folder, 'data')], {
      env: { NODE_OPTIONS: `--require "${join(folder, 'spy.cjs')}"` },
    });
    await expect.poll(() => output.stdout).toContain('\n');
    expect(packagesAt('ready')).toEqual([]);

    const { ports, token } = JSON.parse(output.stdout);
    const { status } = await fetch(`http://127.0.0.1:${ports.http}/api/subscriptions/dear`, {
      method: 'PUT',
      headers: { authorization: `Bearer ${token}` },
      body: '<subscription id="dear"><event topic="orders" xpath="//price > 50"/></subscription>',
    });
    expect(status).toBe(201);
    child.kill();
    await ended;
    expect(packagesAt('end')).toContain('xpath');
  },
);
