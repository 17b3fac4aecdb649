import { BrowserWindow, ipcMain, nativeTheme, session, type WebFrameMain } from 'electron';
import type { BrokerHandle } from './broker-handle.ts';
import { CONNECT, SHOW, TOKEN } from './channels.ts';
import { CONSOLE_URL } from './console-scheme.ts';

const isConsole = (frame: WebFrameMain | null): boolean => frame?.url.startsWith(CONSOLE_URL) ?? false;

function lockSession(): void {
  const { defaultSession } = session;
  // The Copy buttons need this one. It reads nothing.
  const allowed = (permission: string): boolean => permission === 'clipboard-sanitized-write';
  defaultSession.setPermissionRequestHandler((_contents, permission, answer) => answer(allowed(permission)));
  defaultSession.setPermissionCheckHandler((_contents, permission) => allowed(permission));
  // The spell checker would download its dictionaries.
  defaultSession.setSpellCheckerEnabled(false);
  defaultSession.webRequest.onBeforeRequest(({ url }, answer) => {
    answer({ cancel: !url.startsWith(CONSOLE_URL) && !url.startsWith('devtools:') });
  });
}

/** Each load of the page brings a new port. Electron's ports cannot go to a thread, so texts are passed along. */
function carryApi(broker: BrokerHandle): void {
  ipcMain.on(CONNECT, ({ senderFrame, ports: [page] }) => {
    if (!page || !isConsole(senderFrame)) return;
    const thread = broker.connect();
    page.on('message', ({ data }) => thread.postMessage(data)).on('close', () => thread.close());
    thread.on('message', (text) => page.postMessage(text)).on('close', () => page.close());
    page.start();
  });
  ipcMain.handle(TOKEN, ({ senderFrame }) => (isConsole(senderFrame) ? broker.token : undefined));
}

export function openWindow(broker: BrokerHandle, preload: string): BrowserWindow {
  lockSession();
  carryApi(broker);
  const window = new BrowserWindow({
    title: 'Tocsin',
    width: 1360,
    height: 860,
    minWidth: 1000,
    minHeight: 620,
    autoHideMenuBar: true,
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#111318' : '#f6f7f9',
    webPreferences: { preload, sandbox: true, contextIsolation: true, nodeIntegration: false, spellcheck: false },
  });
  window.webContents.setWindowOpenHandler(() => ({ action: 'deny' }));
  window.webContents.on('will-navigate', (event) => {
    if (event.url.split('#')[0] !== CONSOLE_URL) event.preventDefault();
  });
  void window.loadURL(CONSOLE_URL);
  return window;
}

/** Brings the window to the front, at a view if one is named. */
export function show(window: BrowserWindow, ...route: string[]): void {
  if (window.isDestroyed()) return;
  if (window.isMinimized()) window.restore();
  window.focus();
  if (route.length) window.webContents.send(SHOW, `/${route.map(encodeURIComponent).join('/')}`);
}
