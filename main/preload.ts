/** Runs in the window, sandboxed. It lets the page reach the broker's API and nothing else of the machine. */
import { contextBridge, ipcRenderer } from 'electron';
import { CONNECT, SHOW, TOKEN } from './channels.ts';

declare const window: {
  location: { hash: string };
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

contextBridge.exposeInMainWorld('desktop', { connectMessage: CONNECT, token: () => ipcRenderer.invoke(TOKEN) });
