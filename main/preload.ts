/** Runs in the window, sandboxed. It lets the page reach a broker's API, and ask the user for a path. */
import { contextBridge, ipcRenderer } from 'electron';
import { ATTACH, CHOOSE_PATH, COMMAND, CONNECT, DETACH, SHOW, TARGET } from './channels.ts';

declare const window: {
  location: { hash: string; origin: string };
  postMessage(message: unknown, origin: string): void;
  addEventListener(
    type: 'message',
    listener: (event: { source: unknown; data: unknown; ports: never[] }) => void,
  ): void;
};

// A port cannot cross the context bridge, so the page posts it to its own window.
window.addEventListener('message', ({ source, data, ports }) => {
  if (source === window && data === CONNECT) ipcRenderer.postMessage(CONNECT, null, [...ports]);
});

ipcRenderer.on(SHOW, (_event, route: string) => {
  window.location.hash = route;
});

ipcRenderer.on(COMMAND, (_event, id: string) => window.postMessage([COMMAND, id], window.location.origin));

contextBridge.exposeInMainWorld('desktop', {
  connectMessage: CONNECT,
  commandMessage: COMMAND,
  target: () => ipcRenderer.invoke(TARGET),
  attach: (address: string, signIn: unknown) => ipcRenderer.invoke(ATTACH, address, signIn),
  detach: () => ipcRenderer.invoke(DETACH),
  choosePath: (kind: string) => ipcRenderer.invoke(CHOOSE_PATH, kind),
});
