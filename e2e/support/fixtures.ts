import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test as base, expect, type ElectronApplication, type Page } from '@playwright/test';
import { launchBrowser, launchDesktop, serve } from './launch.ts';

export { expect };

export const WINDOW = { width: 1280, height: 800 };
/** The least that the console is laid out for, but for the views that a phone shows. */
export const SMALL = { width: 1024, height: 700 };

/** Collects what a user must never meet: an uncaught error, a logged one, or a breach of the content security policy. */
function watchForFaults(page: Page) {
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.stack ?? error.message));
  page.on('console', (message) => {
    // The browser logs each connection that fails, which tests of a lost broker or a wrong token bring about.
    const refused = /ERR_CONNECTION_|status of 401|^WebSocket connection/.test(message.text());
    if (message.type() === 'error' && !refused) faults.push(message.text());
  });
  return faults;
}

// A violation that the page's own code catches is logged nowhere else.
const reportViolations = () =>
  document.addEventListener('securitypolicyviolation', ({ violatedDirective, blockedURI }) =>
    console.error(`Content security policy: ${violatedDirective} refused ${blockedURI}`),
  );

/** The broker behind the page, as a program outside reaches it. */
export function httpOf(dataDir: string) {
  const read = (name: string) => readFileSync(join(dataDir, name), 'utf8').trim();
  const { ports } = JSON.parse(read('broker.json'));
  const origin = `http://127.0.0.1:${ports.http}`;
  const token = read('token');
  async function send(method: string, path: string, body?: string, type = 'application/json') {
    const headers = { authorization: `Bearer ${token}`, 'content-type': type };
    const response = await fetch(origin + path, { method, headers, body });
    const text = await response.text();
    expect(response.ok, `${method} ${path}: ${text}`).toBe(true);
    return text;
  }
  return {
    origin,
    ports,
    token,
    send,
    publish: (topic: string, body: object | string) =>
      send('POST', `/events/${topic}`, typeof body === 'string' ? body : JSON.stringify(body)),
    subscribe: (id: string, xml: string) => send('PUT', `/api/subscriptions/${id}`, xml, 'application/xml'),
  };
}

interface Product {
  page: Page;
  /** One of these two, by project. */
  app?: ElectronApplication;
  server?: Awaited<ReturnType<typeof serve>>;
}

async function openDesktop(dataDir: string, flags: string[], closers: (() => Promise<void>)[]): Promise<Product> {
  const app = await launchDesktop(dataDir, flags);
  closers.push(() => app.close());
  return { app, page: await app.firstWindow() };
}

async function openBrowser(dataDir: string, flags: string[], closers: (() => Promise<void>)[]): Promise<Product> {
  const browser = await launchBrowser();
  closers.push(() => browser.close());
  const server = await serve(dataDir, 0, ...flags);
  closers.push(server.stop);
  const page = await (await browser.newContext({ viewport: WINDOW })).newPage();
  await page.goto(`http://127.0.0.1:${server.port}/#token=${server.token}`);
  return { server, page };
}

/** Each test has a broker of its own, and its console open in the project's kind of window. */
export const test = base.extend<{
  configuration: string | undefined;
  dataDir: string;
  product: Product;
  http: ReturnType<typeof httpOf>;
}>({
  /** The text of a configuration file, which is `tocsin.xml` in the data folder. */
  configuration: [undefined, { option: true }],

  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  async dataDir({}, use) {
    const folder = mkdtempSync(join(tmpdir(), 'tocsin-'));
    await use(folder);
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  },

  async product({ dataDir, configuration }, use, info) {
    const flags = configuration ? [`--config=${join(dataDir, 'tocsin.xml')}`] : [];
    if (configuration) writeFileSync(join(dataDir, 'tocsin.xml'), configuration);
    const closers: (() => Promise<void>)[] = [];
    try {
      const product = await (info.project.name === 'electron' ? openDesktop : openBrowser)(dataDir, flags, closers);
      const { page } = product;
      page.setDefaultTimeout(info.project.use.actionTimeout!);
      await expect(page.getByText('Connected', { exact: true })).toBeVisible();
      // Loaded again under watch, so that a fault in the first moments counts too.
      const faults = watchForFaults(page);
      await page.addInitScript(reportViolations);
      await page.reload();
      await use(product);
      if (info.status === 'failed') await page.screenshot({ path: info.outputPath('failure.png') });
      expect(faults).toEqual([]);
    } finally {
      for (const close of closers) await close();
    }
  },

  page: ({ product }, use) => use(product.page),
  http: ({ product: _started, dataDir }, use) => use(httpOf(dataDir)),
});
