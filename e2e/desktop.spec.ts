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
import { watchNotices } from './support/notices.ts';

const BELL = '<subscription><event topic="ring"/><notify><send to="desktop"/></notify></subscription>';

/** A server on loopback, with a certificate of its own making. */
function startIntranet(folder: string) {
  const [cert, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=intranet -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-out', cert, '-keyout', key], { stdio: 'ignore' });
  const pems = { cert: readFileSync(cert), key: readFileSync(key) };
  const server = createHttpsServer(pems, (_request, response) => response.end('{"level":3}')).listen(0, '127.0.0.1');
  return { cert, server };
}

test('shows native notices and dialogs, and keeps the page to itself', async ({ page, product, http }) => {
  const app = product.app!;
  const notices = await watchNotices(app);

  await test.step('shows a notice that opens its match, when the window is not in use', async () => {
    await http.subscribe('bell', BELL);
    await http.publish('ring', { door: '<b>back' });
    const body = process.platform === 'linux' ? '&lt;b&gt;back' : '<b>back';
    await expect
      .poll(notices.shown)
      .toEqual([{ title: expect.stringContaining('bell'), body: expect.stringContaining(body) }]);
    await notices.emit(0, 'click');
    await expect(page).toHaveURL(/#\/detection\/bell\/.+/);
    await expect(region(page, 'Matches')).toContainText('"<b>back"');
  });

  await test.step('asks for attention when the system refuses a notice', async () => {
    await app.evaluate(({ BrowserWindow }) => {
      BrowserWindow.getAllWindows()[0].flashFrame = (flashes) => (globalThis.hasFlashed ||= flashes);
    });
    await http.publish('ring', { door: 'front' });
    await expect.poll(notices.shown).toHaveLength(2);
    await notices.emit(1, 'failed');
    expect(await app.evaluate(() => globalThis.hasFlashed)).toBe(true);
  });

  await test.step("takes a plug-in's path from the system's dialog, and keeps it when that is cancelled", async () => {
    await openView(page, 'Services');
    await button(page, 'Load a plug-in…').click();
    const path = page.getByRole('textbox', { name: 'Path' });
    const choose = async (label: string, ...filePaths: string[]) => {
      const dialog = await app.evaluateHandle(
        ({ dialog }, filePaths) => ({
          asked: new Promise((resolve) => {
            dialog.showOpenDialog = async (parent, options) => {
              resolve({ parent: parent.constructor.name, ...options });
              return { canceled: !filePaths.length, filePaths };
            };
          }),
        }),
        filePaths,
      );
      await button(page, label).click();
      return dialog.evaluate(({ asked }) => asked);
    };
    expect(await choose('A tarball…', '/made up/é.tgz')).toEqual({ parent: 'BrowserWindow', properties: ['openFile'] });
    await expect(path).toHaveValue('/made up/é.tgz');
    expect(await choose('Choose a folder…')).toEqual({ parent: 'BrowserWindow', properties: ['openDirectory'] });
    // Answers come in order, so the page has had the dialog's by now.
    await page.evaluate(() => window.desktop.target());
    await expect(path).toHaveValue('/made up/é.tgz');
    await choose('Choose a folder…', '/made up');
    await expect(path).toHaveValue('/made up');
    await button(page, 'Cancel').click();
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

  await test.step('keeps the page from Node, the network, new windows and other pages', async () => {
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
});

test('opens once, runs on in the tray, stops its broker on quit, and starts again as it was left or is told', async ({
  dataDir,
}) => {
  const intranet = startIntranet(dataDir);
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
  const clickTray = (label: string) =>
    app.evaluate((_, label) => globalThis.tray.menu.items.find((item) => item.label === label).click(), label);
  const closeWindow = async () => {
    await app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].close());
    await expect.poll(places).toEqual([]);
  };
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
    expect(await app.evaluate(() => globalThis.tray.toolTip)).toBe('Tocsin is running');
    for (const view of ['Alarms', 'Overview']) {
      await clickTray(view);
      await expect(page.getByRole('main', { name: view })).toBeVisible();
    }
    await clickMenu('&View', 'Services');
    await clickMenu('&File', 'Publish an Event…');
    await expect(page.getByRole('dialog', { name: 'Publish an event' })).toBeVisible();
    await app.evaluate(({ BrowserWindow }, bounds) => BrowserWindow.getAllWindows()[0].setBounds(bounds), bounds);
    await expect.poll(places).toEqual([{ ...bounds, view: 'services' }]);
    const notices = await watchNotices(app);
    await closeWindow();
    await expect.poll(notices.shown).toMatchObject([{ title: 'Tocsin is still running' }]);
    await httpOf(dataDir).publish('still/here', {});
    await clickTray('Open Tocsin');
    await expect.poll(places).toEqual([{ ...bounds, view: 'services' }]);
    await closeWindow();
    expect(await notices.shown(), 'it tells of the tray once').toHaveLength(1);

    const [status] = await once(spawn(program('electron'), desktopArgs(dataDir), { stdio: 'ignore' }), 'exit');
    expect(status).toBe(0);
    await expect.poll(places).toEqual([{ ...bounds, view: 'services' }]);
    await clickMenu('&File', 'New Window');
    await expect.poll(places).toContainEqual(expect.objectContaining({ view: 'start' }));
    await Promise.all([app.waitForEvent('close'), clickTray('Quit, and Stop the Broker')]);
    expect(existsSync(join(dataDir, 'broker.json'))).toBe(false);

    const flags = ['--set=limits.maxSubscriptions=1', '--set', 'limits.maxEventBytes=2000'];
    // Where Linux keeps its authorities.
    app = await launchDesktop(dataDir, flags, { SSL_CERT_FILE: intranet.cert });
    await expect.poll(async () => (await places()).map(({ view }) => view).sort()).toEqual(['services', 'start']);
    const http = httpOf(dataDir);

    await test.step('takes the port flags and the settings of serve', async () => {
      for (const [name, { usual }] of Object.entries(PORTS)) {
        expect(http.ports[name], name).toBeGreaterThan(0);
        expect(http.ports[name], name).not.toBe(usual);
      }
      await http.subscribe('one', 'a');
      await expect(http.subscribe('two', 'b')).rejects.toThrow('which is the limit');
      await expect(http.publish('big', { text: 'x'.repeat(3000) })).rejects.toThrow(/2,?000/);
    });

    if (process.platform !== 'linux') return;
    await test.step("trusts the computer's authorities", async () => {
      const polls = [{ url: `https://127.0.0.1:${(intranet.server.address() as AddressInfo).port}`, topic: 'tank' }];
      await http.send('PUT', '/api/settings/collector.poll', JSON.stringify({ values: { polls } }));
      await http.send('POST', '/api/services/collector.poll/start', '{}');
      await expect.poll(() => http.send('GET', '/api/events?topic=tank')).toContain('level');
    });
  } finally {
    intranet.server.close();
    await app.close();
  }
});

test('attaches to a remote broker, says when that is lost, and comes back to its own', async ({
  page,
  product,
  http,
  dataDir,
}) => {
  const notices = await watchNotices(product.app!);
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

    await remote.subscribe('far-bell', BELL);
    await remote.publish('ring', { door: 'far' });
    await expect.poll(notices.shown).toHaveLength(1);
    await notices.emit(0, 'click');
    await expect(region(page, 'Matches')).toContainText('"far"');

    await test.step('goes back for a notice of its own broker, and withdraws those of the other', async () => {
      await http.subscribe('bell', BELL);
      await http.publish('ring', { door: 'near' });
      await expect.poll(notices.shown).toHaveLength(2);
      await notices.emit(1, 'click');
      await expect(page).toHaveURL(/#\/detection\/bell\/.+/);
      await expect(region(page, 'Matches')).toContainText('"near"');
      expect(await notices.shown()).toMatchObject([{ body: expect.stringContaining('near') }]);
    });

    await openView(page, 'Sources');
    await page.evaluate(
      ([origin, token]) => void window.desktop.attach(origin, { token }),
      [remote.origin, remote.token],
    );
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
