import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startTocsin } from '../bench/support/tocsin.js';
import { SERVICE_KINDS, defineService } from '../sdk/internal.ts';
import { conform } from '../conformance/index.ts';
import rising from '../examples/plugins/rising/index.js';
import { builtIn } from '../meta-services/index.ts';
import { tocsin, tocsinHere } from './cli/tocsin.ts';
import { temporaryFolder } from './support/folder.ts';
import { needs } from './support/needs.ts';

const factories = await builtIn.load();
const manifest = (kind, more = {}) => ({
  kind,
  name: 'flawed',
  version: '1',
  summary: '',
  runtimes: ['node'],
  ...more,
});

test('a new package of every kind type-checks, passes its test, and loads into a broker', async (context) => {
  needs(context, existsSync('dist/types'), "the SDK's types: run npm run build");
  const cwd = temporaryFolder();
  mkdirSync(join(cwd, 'node_modules'));
  // What npm install would put there.
  symlinkSync(resolve('.'), join(cwd, 'node_modules/tocsin'));
  symlinkSync(resolve('node_modules/@types'), join(cwd, 'node_modules/@types'));
  for (const kind of SERVICE_KINDS)
    expect(await tocsinHere(['new-service', kind], { cwd })).toMatchObject({ status: 0 });
  const folders = SERVICE_KINDS.map((kind) => join(cwd, `my-${kind}`));
  const compile = (compiler, ...args) =>
    spawnSync(process.execPath, [resolve('node_modules', compiler, 'bin/tsc'), ...args], { cwd, encoding: 'utf8' });
  expect(compile('@typescript/native', '--build', ...folders)).toMatchObject({ stdout: '', status: 0 });
  // The TypeScript that a new package asks for is slow to start on each, so it checks them all as one.
  const together = { extends: join(folders[0], 'tsconfig.json'), include: ['my-*/src'] };
  writeFileSync(join(cwd, 'tsconfig.json'), JSON.stringify(together));
  expect(compile('typescript', '--noEmit', '--rootDir', '.')).toMatchObject({ stdout: '', status: 0 });
  writeFileSync(
    join(cwd, 'all.mjs'),
    folders.map((folder) => `import ${JSON.stringify(join(folder, 'lib/index.test.js'))};`).join('\n'),
  );
  expect(execFileSync(process.execPath, ['--test-reporter=tap', 'all.mjs'], { cwd, encoding: 'utf8' })).toContain(
    `# pass ${SERVICE_KINDS.length}`,
  );

  const broker = await startTocsin(temporaryFolder());
  onTestFinished(() => broker.stop());
  for (const path of folders) await broker.call('POST', '/api/services', { path });
  const loaded = (await broker.call('GET', '/api/services')).filter(({ name }) => name.startsWith('my-'));
  expect(loaded.map(({ kind, state }) => [kind, state])).toEqual(SERVICE_KINDS.map((kind) => [kind, 'running']));
  expect(await tocsin(['new-service', 'filter'], { cwd })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('is there already'),
  });
  expect(await tocsin(['new-service', 'filtre'], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Did you mean filter?'),
  });
}, 300_000);

test.each(['object', 'bdd', 'automaton', 'window', 'persistent-pull', 'accounts', 'simulator', 'rising'])(
  '%s conforms',
  async (name) => {
    await expect(
      conform([...factories, ...rising].find((factory) => factory.manifest.name === name)),
    ).resolves.toBeUndefined();
  },
);

const everyOther = {
  name: 'every-other',
  place: 'pattern',
  title: '',
  summary: '',
  attributes: [],
  children: { min: 1 },
};

function ruleWithOwnMemory() {
  let count = 0;
  return { longestDelay: 0, accept: (step, occurrence) => count++ % 2 && step.occur([occurrence]) };
}

test.each([
  ['A timer outlived', manifest('collector'), ({ clock }) => void clock.after(1000, () => {})],
  ['needs an InputError', manifest('adapter'), () => ({ fit: () => 0, read: ({ body }) => JSON.parse(String(body)) })],
  ['are wrong', manifest('filter'), () => ({ createIndex: () => ({ add() {}, remove() {}, match() {} }) })],
  ['are wrong', manifest('operator', { tags: [everyOther] }), () => ({ rule: ruleWithOwnMemory })],
  ['failed to send', manifest('channel'), () => ({ send: () => Promise.reject(new Error('no line')) })],
])('a flawed service is caught: %s (%#)', async (words, manifest, start) => {
  await expect(conform(defineService({ manifest, start }))).rejects.toThrow(words);
});
