import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer as createHttpsServer } from 'node:https';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { PORTS } from '../cli/flags.ts';
import { button, openView, region } from './support/console.ts';
import { expect, httpOf, test } from './support/fixtures.ts';
import { desktopArgs, launchDesktop, program, serve } from './support/launch.ts';

test('keeps the page from Node, the network, new windows and other pages', async ({ page, product, http }) => {
  const app = product.app!;
  const preferences = await app.evaluate(({ BrowserWindow }) =>
    BrowserWindow.getAllWindows()[0].webContents.getLastWebPreferences(),
  );
  expect(preferences).toMatchObject({ sandbox: true, contextIsolation: true, nodeIntegration: false });
  expect(await page.evaluate(() => [typeof require, typeof process])).toEqual(['undefined', 'undefined']);

  // The test's own broker stands for the network: it answers this address for anyone else.
  const outside = `${http.origin}/healthz`;
  expect((await fetch(outside)).ok).toBe(true);
  const loaded = app.evaluate(({ session }, url) => session.defaultSession.fetch(url).then(({ ok }) => ok), outside);
  await expect(loaded).rejects.toThrow('ERR_BLOCKED_BY_CLIENT');
  expect(await page.evaluate((url) => window.open(url), outside)).toBeNull();
  expect(await page.evaluate(() => Notification.requestPermission())).toBe('denied');

  const prevented = await app.evaluate(({ BrowserWindow }, url) => {
    const { webContents } = BrowserWindow.getAllWindows()[0];
    void webContents.executeJavaScript(`location.href = ${JSON.stringify(url)}`);
    return new Promise((resolve) => webContents.once('will-navigate', (event) => resolve(event.defaultPrevented)));
  }, outside);
  expect(prevented).toBe(true);
});

test('shows a native notification that opens its match, when the window is not in use, and guards unsaved work', async ({
  page,
  product,
  http,
}) => {
  const app = product.app!;
  // A bare display has no notification service, so the test takes its place and clicks.
  await app.evaluate(({ BrowserWindow, Notification }) => {
    BrowserWindow.getAllWindows()[0].isFocused = () => false;
    Notification.isSupported = () => true;
    Notification.prototype.show = function () {
      this.emit('click');
    };
  });
  await http.subscribe(
    'bell',
    '<subscription><event topic="ring"/><notify><send to="desktop"/></notify></subscription>',
  );
  await http.publish('ring', { door: 'back' });
  await expect(page).toHaveURL(/#\/detection\/bell\/.+/);
  await expect(page.getByRole('region', { name: 'Matches' })).toContainText('"back"');

  await test.step('asks for attention when the system refuses a notification', async () => {
    await app.evaluate(({ BrowserWindow, Notification }) => {
      BrowserWindow.getAllWindows()[0].flashFrame = (flashes) => (globalThis.hasFlashed ||= flashes);
      Notification.prototype.show = function () {
        this.emit('failed', {}, 'Not allowed');
      };
    });
    // Again and again, since only one notification is shown in a second.
    const ring = () => http.publish('ring', { door: 'front' }).then(() => app.evaluate(() => globalThis.hasFlashed));
    await expect.poll(ring, { intervals: [600] }).toBe(true);
  });

  await test.step('asks before a reload drops an unsaved table', async () => {
    await openView(page, 'Tables');
    await button(page, 'New table').click();
    await page.getByLabel('Name', { exact: true }).fill('limits');
    await button(page, 'Create').click();
    // The app answers it. With no listener, Playwright would try to as well.
    page.on('dialog', () => undefined);
    const reloadAndAnswer = (answer: number) =>
      app.evaluate(
        ({ BrowserWindow, dialog }, chosen) =>
          new Promise((asked) => {
            dialog.showMessageBoxSync = () => (asked(undefined), chosen);
            BrowserWindow.getAllWindows()[0].reload();
          }),
        answer,
      );
    await reloadAndAnswer(0);
    await expect(region(page, 'Lookup tables')).toContainText('not saved');
    await reloadAndAnswer(1);
    await expect(page.getByText('There is no lookup table')).toBeVisible();
  });
});

test('opens once, runs on with no window, remembers its windows, and stops its broker on quit', async ({ dataDir }) => {
  const bounds = { x: 40, y: 60, width: 1100, height: 700 };
  let app = await launchDesktop(dataDir);
  const clickMenu = (menu: string, label: string) =>
    app.evaluate(
      ({ Menu }, [menu, label]) => {
        const { submenu } = Menu.getApplicationMenu()!.items.find((item) => item.label === menu)!;
        submenu!.items.find((item) => item.label === label)!.click();
      },
      [menu, label],
    );
  const places = () =>
    app.evaluate(({ BrowserWindow }) =>
      BrowserWindow.getAllWindows().map((window) => ({
        ...window.getBounds(),
        view: window.webContents.getURL().split('#/')[1],
      })),
    );
  try {
    const page = await app.firstWindow();
    await expect(page.getByRole('main', { name: 'Start' })).toBeVisible();
    await clickMenu('&View', 'Services');
    await clickMenu('&File', 'Publish an Event…');
    await expect(page.getByRole('dialog', { name: 'Publish an event' })).toBeVisible();
    await app.evaluate(({ BrowserWindow }, bounds) => BrowserWindow.getAllWindows()[0].setBounds(bounds), bounds);
    await expect.poll(places).toEqual([{ ...bounds, view: 'services' }]);
    await app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].close());
    await expect.poll(places).toEqual([]);
    await httpOf(dataDir).publish('still/here', {});

    const [status] = await once(spawn(program('electron'), desktopArgs(dataDir), { stdio: 'ignore' }), 'exit');
    expect(status).toBe(0);
    await expect.poll(places).toEqual([{ ...bounds, view: 'services' }]);
    await clickMenu('&File', 'New Window');
    await expect.poll(places).toContainEqual(expect.objectContaining({ view: 'start' }));
    await app.close();
    expect(existsSync(join(dataDir, 'broker.json'))).toBe(false);

    app = await launchDesktop(dataDir);
    await expect.poll(async () => (await places()).map(({ view }) => view).sort()).toEqual(['services', 'start']);
  } finally {
    await app.close();
  }
});

test('attaches to a remote broker, says when that is lost, and comes back to its own', async ({ page, dataDir }) => {
  const folder = join(dataDir, 'remote');
  const server = await serve(folder);
  try {
    const remote = httpOf(folder);
    await remote.send('PUT', '/api/accounts/on-call', '{"password": "made-up password"}');
    await remote.publish('far/away', {});
    await openView(page, 'Sources');
    await button(page, 'This computer').click();
    await page.getByLabel('Address').fill(`127.0.0.1:${server.port}`);
    await page.getByLabel('Name', { exact: true }).fill('on-call');
    await page.getByLabel('Password', { exact: true }).fill('wrong');
    await button(page, 'Attach').click();
    await expect(page.getByRole('alert')).toContainText('The name or the password is wrong');
    await page.getByLabel('Password', { exact: true }).fill('made-up password');
    await button(page, 'Attach').click();
    await expect(page.getByRole('treeitem', { name: 'far/away' })).toBeVisible();
  } finally {
    await server.stop();
  }
  await expect(page.getByRole('alert')).toContainText(`The connection to http://127.0.0.1:${server.port} is lost`);
  await button(page, 'Use this computer’s broker').click();
  await expect(button(page, 'This computer')).toBeVisible();
  await expect(page.getByRole('treeitem', { name: 'host/cpu' })).toBeVisible();
  await expect(page.getByRole('treeitem', { name: 'far/away' })).toBeHidden();
});

test('gives one clear message when its port is in use', async ({ dataDir }) => {
  const electron = program('electron');
  const holder = createServer().listen(0, '127.0.0.1');
  await once(holder, 'listening');
  const { port } = holder.address() as AddressInfo;
  const child = spawn(electron, desktopArgs(dataDir, port));
  const exited = once(child, 'exit');
  let errors = '';
  child.stderr.on('data', (text) => (errors += text));
  try {
    await expect.poll(() => errors).toMatch(new RegExp(`Tocsin cannot start: .*${port}.* in use`));
    expect(errors).not.toMatch(/^\s+at /m);
  } finally {
    // It is waiting for someone to close its dialog.
    child.kill('SIGKILL');
    await exited;
    holder.close();
  }
});

test("takes the port flags and the settings of serve, and trusts the computer's authorities", async ({ dataDir }) => {
  const [cert, key] = [join(dataDir, 'cert.pem'), join(dataDir, 'key.pem')];
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=intranet -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-out', cert, '-keyout', key], { stdio: 'ignore' });
  const pems = { cert: readFileSync(cert), key: readFileSync(key) };
  const intranet = createHttpsServer(pems, (_request, response) => response.end('{"level":3}')).listen(0, '127.0.0.1');
  const flags = ['--set=limits.maxSubscriptions=1', '--set', 'limits.maxEventBytes=2000'];
  // Where Linux keeps them.
  const app = await launchDesktop(dataDir, flags, { SSL_CERT_FILE: cert });
  try {
    await app.firstWindow();
    const http = httpOf(dataDir);
    for (const [name, { usual }] of Object.entries(PORTS)) {
      expect(http.ports[name], name).toBeGreaterThan(0);
      expect(http.ports[name], name).not.toBe(usual);
    }
    await http.subscribe('one', 'a');
    await expect(http.subscribe('two', 'b')).rejects.toThrow('which is the limit');
    await expect(http.publish('big', { text: 'x'.repeat(3000) })).rejects.toThrow(/2,?000/);
    if (process.platform !== 'linux') return;
    const polls = [{ url: `https://127.0.0.1:${(intranet.address() as AddressInfo).port}`, topic: 'tank' }];
    await http.send('PUT', '/api/settings/collector.poll', JSON.stringify({ values: { polls } }));
    await http.send('POST', '/api/services/collector.poll/start', '{}');
    await expect.poll(() => http.send('GET', '/api/events?topic=tank')).toContain('level');
  } finally {
    intranet.close();
    await app.close();
  }
});
