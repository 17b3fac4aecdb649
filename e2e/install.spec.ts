/** Tocsin as its users get it: from a tarball, from a git URL, and as the packaged desktop app. */
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { FuseV1Options, getCurrentFuseWire } from '@electron/fuses';
import { chromium, expect, test, type Page } from '@playwright/test';
import { PORTS } from '../cli/flags.ts';
import { openView, region } from './support/console.ts';
import { httpOf } from './support/fixtures.ts';
import { desktopArgs, launchBrowser, program } from './support/launch.ts';
import { tarball } from './support/tarball.ts';

test.skip(process.platform === 'win32', 'needs a POSIX system');

const ROOT = resolve(import.meta.dirname, '..');
/** Without what `npm test` has set, which would tell an inner npm that this checkout is its project. */
const ENV = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(?!config_(registry|cache|userconfig)$)|^(TOCSIN_|ELECTRON_|FORCE_COLOR)/.test(name),
  ),
);

function run(cwd: string, file: string, ...args: string[]) {
  return new Promise<string>((done, fail) =>
    execFile(file, args, { cwd, env: ENV }, (error, stdout) =>
      error ? fail(new Error(error.message + stdout)) : done(stdout),
    ),
  );
}

let scratch: string;
const children: ReturnType<typeof spawn>[] = [];

/** Starts a program, and gives the first line of that output which matches. */
async function start(file: string, args: string[], output: 'stdout' | 'stderr', ready: RegExp) {
  const child = spawn(file, args, { cwd: scratch, env: ENV });
  children.push(child);
  const exited = once(child, 'exit');
  let errors = '';
  child.stderr.on('data', (text) => (errors += text));
  for await (const line of createInterface(child[output])) {
    if (!ready.test(line)) continue;
    child[output].resume();
    return { line, stop: async () => (child.kill(), (await exited)[0]) };
  }
  throw new Error(`${file} did not start: ${errors}`);
}

async function install(name: string, source: string) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{"type":"module"}');
  await run(project, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', source);
  return project;
}

const fromTarball = async () => install('from a tarball', await tarball());

/** From a repository of the files as they are now, committed or not. */
async function fromGit() {
  const repository = join(scratch, 'tocsin.git');
  const git = (...args: string[]) => run(ROOT, 'git', `--git-dir=${repository}`, '--work-tree=.', ...args);
  await run(scratch, 'git', 'init', '--bare', repository);
  await git('add', '--all');
  await git('-c', 'user.name=test', '-c', 'user.email=test@example.org', 'commit', '--no-gpg-sign', '-m', 'All');
  return install('from git', `git+${pathToFileURL(repository)}`);
}

/** An install takes a while, so each begins with the first test and goes on beside the others. */
const installs = {} as Record<'a tarball' | 'git', Promise<string>>;

test.beforeAll(() => {
  scratch = mkdtempSync(join(tmpdir(), 'tocsin-install-'));
  Object.assign(installs, { git: fromGit(), 'a tarball': fromTarball() });
  void Promise.allSettled(Object.values(installs));
});

test.afterAll(async () => {
  test.setTimeout(600_000);
  for (const child of children.splice(0)) child.kill('SIGKILL');
  await Promise.allSettled(Object.values(installs));
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
});

/** The main job, with a pattern whose tag a plug-in brings, and a workbook, which a thread of its own reads. */
async function seeAMatch(page: Page, dataDir: string) {
  await expect(page.getByText('Connected', { exact: true })).toBeVisible();
  const http = httpOf(dataDir);
  await http.send('POST', '/api/services', JSON.stringify({ path: join(ROOT, 'examples/plugins/rising') }));
  await http.subscribe(
    'warming',
    '<subscription durable="true"><rising of="value" times="2"><event topic="oven"/></rising></subscription>',
  );
  await openView(page, 'Detection');
  await page.getByText('warming').first().click();
  for (const value of [1001, 1002, 1003]) await http.publish('oven', { value });
  await expect(region(page, 'Matches')).toContainText('1003');

  const base64 = readFileSync(join(ROOT, 'test/fixtures/plant.xlsx')).toString('base64');
  const { id } = JSON.parse(await http.send('POST', '/api/files', JSON.stringify({ name: 'plant.xlsx', base64 })));
  expect(await http.send('POST', `/api/files/${id}/table`, '{}')).toContain('São Paulo');
}

test('the packaged app has its fuses set, and does the main job', async () => {
  test.skip(process.platform !== 'linux', 'needs Linux');
  test.setTimeout(300_000);
  const electron = dirname(program('electron'));
  const version = readFileSync(join(electron, 'version'), 'utf8').trim().replace(/^v/, '');
  const settings = [`electronDist=${electron}`, `electronVersion=${version}`, `directories.output=${scratch}`];
  const builder = join(ROOT, 'node_modules/electron-builder/cli.js');
  await run(ROOT, process.execPath, builder, '--linux=dir', '--publish=never', ...settings.map((each) => `-c.${each}`));
  const unpacked = readdirSync(scratch).find((name) => name.endsWith('-unpacked'))!;
  const binary = join(scratch, unpacked, 'tocsin-desktop');

  const wire = await getCurrentFuseWire(binary);
  const fuses = Object.entries(FuseV1Options).filter(([, place]) => typeof place === 'number');
  expect(Object.fromEntries(fuses.map(([name, place]) => [name, String.fromCharCode(wire[place])]))).toMatchObject({
    RunAsNode: '0',
    EnableNodeOptionsEnvironmentVariable: '0',
    EnableNodeCliInspectArguments: '0',
    GrantFileProtocolExtraPrivileges: '0',
    OnlyLoadAppFromAsar: '1',
    EnableEmbeddedAsarIntegrityValidation: '1',
    EnableCookieEncryption: '1',
  });

  // With Node's inspector fused off, Playwright can reach only the window, as it would a browser's.
  const dataDir = join(scratch, 'desktop');
  const flags = [...desktopArgs(dataDir).slice(1), '--remote-debugging-port=0'];
  const app = await start(binary, flags, 'stderr', /^DevTools listening on /);
  const [context] = (await chromium.connectOverCDP(app.line.split(' ').at(-1)!)).contexts();
  const page = context.pages()[0] ?? (await context.waitForEvent('page'));
  await seeAMatch(page, dataDir);
  await page.screenshot({ path: test.info().outputPath('packaged.png') });
  const { origin } = httpOf(dataDir);
  expect(await (await fetch(origin)).text()).toContain('<title>Tocsin');
  expect(await app.stop()).toBe(0);
  expect(readdirSync(dataDir)).not.toContain('broker.json');
});

/** It must compile only if the types are real, and not `any`. */
const MISUSE = `import { startBroker, startNode } from 'tocsin';
import { connect } from 'tocsin/client';
import { conform } from 'tocsin/conformance';
import { defineService } from 'tocsin/sdk';
import * as node from 'tocsin/sdk/node';

// @ts-expect-error
await startBroker({ dataDir: '', limits: { maxEventBytes: 'many' } });
// @ts-expect-error
await startNode({ dataDir: '', cluster: {} });
// @ts-expect-error
await connect({ url: 1 });
// @ts-expect-error
await conform(defineService({ manifest: {} }));
// @ts-expect-error
node.nothing;
`;

for (const way of ['a tarball', 'git'] as const) {
  test(`installed from ${way}, it serves, backtests, and is a typed library`, async () => {
    test.setTimeout(600_000);
    const project = await installs[way];
    const { packages } = JSON.parse(readFileSync(join(project, 'package-lock.json'), 'utf8'));
    expect(Object.keys(packages).map((path) => path.replace('node_modules/', ''))).toEqual([
      ...['', '@photostructure/sqlite', 'node-addon-api', 'node-gyp-build', 'tocsin', 'zod'],
    ]);
    expect(readFileSync(join(project, 'node_modules/tocsin/dist/licenses.md'), 'utf8')).toMatch(
      /## ws .*\n\nCopyright/,
    );
    const tocsin = join(project, 'node_modules/.bin/tocsin');

    cpSync(join(ROOT, 'test/fixtures/plant.xlsx'), join(project, 'plant.xlsx'));
    const matches = await run(project, tocsin, 'backtest', 'plant/temp [when value > 90]', 'plant.xlsx');
    expect(JSON.parse(matches.split('\n')[0]).events).toMatchObject([{ id: 'e1', topic: 'plant/temp' }]);

    const dataDir = join(project, 'served');
    const ports = Object.keys(PORTS).map((name) => `--${name}=0`);
    const server = await start(tocsin, ['serve', `--data=${dataDir}`, ...ports], 'stdout', /^http:/);
    const browser = await launchBrowser();
    try {
      const page = await browser.newPage();
      await page.goto(server.line);
      await seeAMatch(page, dataDir);
    } finally {
      await browser.close();
    }
    expect(await server.stop()).toBe(0);

    const [, example] = /```ts\n([^]*?)```/.exec(readFileSync(join(ROOT, 'docs/reference/sdk.md'), 'utf8'))!;
    writeFileSync(join(project, 'example.ts'), example);
    writeFileSync(join(project, 'misuse.ts'), MISUSE);
    // The declarations are the same both ways, so each way tries them with another version of TypeScript.
    const compiler = join(ROOT, 'node_modules', way === 'git' ? '@typescript/native' : 'typescript', 'bin/tsc');
    const flags = ['--strict', '--module', 'nodenext', '--target', 'es2023', '--lib', 'es2023', '--types', 'node'];
    flags.push('--typeRoots', join(ROOT, 'node_modules/@types'));
    await run(project, process.execPath, compiler, ...flags, 'example.ts', 'misuse.ts');
    expect(await run(project, process.execPath, 'example.js')).toBe('97.5\n');
  });
}
