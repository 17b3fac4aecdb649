/** The client library as its users get it: from the packed package, in a project of their own. */
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from '@playwright/test';
import { build } from 'esbuild';
import { extract } from 'tar';
import { httpOf } from './support/fixtures.ts';
import { launchBrowser, serve } from './support/launch.ts';
import { tarball } from './support/tarball.ts';

const ROOT = resolve(import.meta.dirname, '..');
const project = mkdtempSync(join(tmpdir(), 'tocsin-user-'));
const run = async (file: string, args: string[]) => (await promisify(execFile)(file, args, { cwd: project })).stdout;

const PROGRAM = `import { connect, InputError } from 'tocsin/client';

export async function hottest(url: string): Promise<number | undefined> {
  const client = await connect({ url, publishes: ['oven/#'], store: 'outbox.db' });
  const hot = await client.events<{ value: number }>('oven/+', { when: 'value > 90' });
  // @ts-expect-error An event needs a topic.
  await client.publish({ data: 1 }).catch((error) => { if (!(error instanceof InputError)) throw error; });
  for (const value of [20, 95]) await client.publish({ topic: 'oven/temp', data: { value } });
  await client.drain();
  for await (const event of hot) return event.data?.value;
}`;

const pages = createServer((request, response) => {
  const isScript = request.url === '/page.js';
  response.setHeader('content-type', isScript ? 'text/javascript' : 'text/html');
  response.end(isScript ? readFileSync(join(project, 'page.js')) : '<script type="module" src="/page.js"></script>');
});
let [origin, url] = ['', ''];
let broker: Awaited<ReturnType<typeof serve>>;
let http: ReturnType<typeof httpOf>;

test.beforeAll(async () => {
  const installed = join(project, 'node_modules', 'tocsin');
  mkdirSync(installed, { recursive: true });
  await extract({ file: await tarball(), cwd: installed, strip: 1 });
  // What an install would fetch, and nothing else of the checkout's.
  for (const name of Object.keys(JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8')).dependencies)) {
    mkdirSync(dirname(join(project, 'node_modules', name)), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules', name), join(project, 'node_modules', name), 'junction');
  }
  writeFileSync(join(project, 'package.json'), '{"type":"module"}');

  await once(pages.listen(0, '127.0.0.1'), 'listening');
  origin = `http://127.0.0.1:${(pages.address() as { port: number }).port}`;
  const dataDir = join(project, 'data');
  broker = await serve(dataDir);
  http = httpOf(dataDir);
  await http.send('PUT', '/api/settings/protocol.native', JSON.stringify({ values: { origins: [origin] } }));
  url = `ws://127.0.0.1:${httpOf(dataDir).ports.native}`;
});

test.afterAll(async () => {
  pages.close();
  await broker?.stop();
  rmSync(project, { recursive: true, force: true, maxRetries: 5 });
});

test('a typed program in Node uses the packed client', async () => {
  writeFileSync(join(project, 'program.ts'), PROGRAM);
  const compiler = join(ROOT, 'node_modules/@typescript/native/bin/tsc');
  const flags = ['--strict', '--skipLibCheck', '--module', 'nodenext', '--target', 'es2022'];
  await run(process.execPath, [compiler, ...flags, 'program.ts']).catch(({ stdout }) => expect(stdout).toBe('clean'));
  const main = `console.log(await (await import('./program.js')).hottest('${url}'))`;
  writeFileSync(join(project, 'main.js'), main);
  expect(await run(process.execPath, ['main.js'])).toContain('95');
});

test('a page detects, stores what it publishes offline, and sends that after a reload', async () => {
  const stdin = { contents: "import { connect } from 'tocsin/client'; window.connect = connect;", resolveDir: project };
  await build({ stdin, bundle: true, format: 'esm', outfile: join(project, 'page.js') });
  await http.send('POST', '/api/services', JSON.stringify({ path: join(ROOT, 'examples/plugins/rising') }));
  await http.send('POST', '/api/services/operator.rising/start', '{}');
  await http.subscribe(
    'rise',
    `<subscription at="publisher" clock="event" lateness="0s">
      <rising of="v" times="2"><event topic="page/load"/></rising><notify mode="pull"/>
    </subscription>`,
  );
  const browser = await launchBrowser();
  try {
    const page = await browser.newPage();
    page.on('pageerror', (error) => expect.soft(error.stack).toBeUndefined());
    const options = { url, name: 'page', publishes: ['page/#'], store: 'outbox', acceptCode: true };
    await page.goto(origin);
    await page.evaluate(async (options) => {
      const client = await window.connect(options);
      client.connection.suspend();
      for (const v of [1, 2]) await client.publish({ topic: 'page/load', data: { v } });
      for (const v of [1, 2]) await client.publish({ topic: 'clicks', data: { v } });
    }, options);
    await page.reload();
    const seen = await page.evaluate(async (options) => {
      const consumer = await window.connect({ url: options.url, publishes: ['own'] });
      const clicks = await consumer.subscribe('repeat(clicks) [times 2]', { at: 'subscriber' });
      const client = await window.connect(options);
      await client.publish({ topic: 'page/load', data: { v: 3 } });
      await client.flush();
      const own = await consumer.events('own');
      await consumer.publish({ topic: 'own', data: { v: 'heard' } });
      const matches = [
        (await clicks.next()).value,
        ...(await client.pull('rise')),
        { events: [(await own.next()).value] },
      ];
      return matches.map(({ events }) => events.map(({ data }) => data.v).join());
    }, options);
    expect(seen).toEqual(['1,2', '1,2,3', 'heard']);
    expect(JSON.parse(await http.send('GET', '/api/proxies'))).toContainEqual(
      expect.objectContaining({ name: 'page', runtime: 'browser', sent: 2, spared: 3, matches: 1, waiting: 0 }),
    );
  } finally {
    await browser.close();
  }
});
