/** What a page may ask of the main process, and all else that it may not do. */
import { BrowserWindow, dialog, ipcMain, session, type IpcMainInvokeEvent, type WebFrameMain } from 'electron';
import { messageOf, type SignIn } from '../sdk/api/index.ts';
import { ATTACH, CHOOSE_PATH, CONNECT, DETACH, TARGET } from './channels.ts';
import { CONSOLE_URL } from './console-scheme.ts';
import type { Target } from './target.ts';

const isConsole = (frame: WebFrameMain | null): boolean => frame?.url.startsWith(CONSOLE_URL) ?? false;

export function lockSession(): void {
  const { defaultSession } = session;
  // The Copy buttons need this one. It reads nothing.
  const allowed = (permission: string): boolean => permission === 'clipboard-sanitized-write';
  defaultSession.setPermissionRequestHandler((_contents, permission, answer) => answer(allowed(permission)));
  defaultSession.setPermissionCheckHandler((_contents, permission) => allowed(permission));
  // The spell checker would download its dictionaries.
  defaultSession.setSpellCheckerEnabled(false);
  // An export is a blob that the page made.
  const own = [CONSOLE_URL, `blob:${CONSOLE_URL}`, 'devtools:'];
  defaultSession.webRequest.onBeforeRequest(({ url }, answer) => {
    answer({ cancel: !own.some((start) => url.startsWith(start)) });
  });
}

function answer<Given extends unknown[]>(
  channel: string,
  handler: (event: IpcMainInvokeEvent, ...given: Given) => unknown,
): void {
  ipcMain.handle(channel, (event, ...given) => isConsole(event.senderFrame) && handler(event, ...(given as Given)));
}

export function openBridge(target: Target): void {
  // Each load of the page brings a new port. Electron's ports cannot go to a thread, so texts are passed along.
  ipcMain.on(CONNECT, ({ senderFrame, ports: [page] }) => {
    if (!page || !isConsole(senderFrame)) return;
    const wire = target.open({ receive: (text) => page.postMessage(text), closed: () => page.close() });
    page.on('message', ({ data }) => wire.send(String(data))).on('close', () => wire.close());
    page.start();
  });
  answer(TARGET, () => target.describe());
  answer(ATTACH, (_event, address: string, signIn: SignIn) => target.attach(address, signIn).catch(messageOf));
  answer(DETACH, () => target.detach());
  answer(CHOOSE_PATH, async ({ sender }, kind: string) => {
    const properties = [kind === 'folder' ? 'openDirectory' : 'openFile'] as const;
    const { filePaths } = await dialog.showOpenDialog(BrowserWindow.fromWebContents(sender)!, {
      properties: [...properties],
    });
    return filePaths[0];
  });
}
