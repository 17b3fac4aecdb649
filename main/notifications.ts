import { Notification, type BrowserWindow } from 'electron';
import { ApiClient, DESKTOP_TOPIC, readDesktopNotice, type DesktopNotice } from '../broker/api/index.ts';
import { escapeXmlText } from '../broker/language/index.ts';
import type { BrokerHandle } from './broker-handle.ts';
import { show } from './window.ts';

/** A storm of matches must not bury the desktop. The console lists them all. */
const LEAST_GAP = 1000;
const MAX_SHOWN = 5;

/** Shows what is sent to `desktop` as a native notification while the window is not the one in use. */
export async function showNotifications(broker: BrokerHandle, window: BrowserWindow): Promise<void> {
  // A notification that nothing refers to is collected, and then forgets its click handler.
  const shown: Notification[] = [];
  let last = -Infinity;

  function notify({ title, text, subscription, match }: DesktopNotice): void {
    if (window.isDestroyed() || window.isFocused() || performance.now() - last < LEAST_GAP) return;
    last = performance.now();
    // Linux desktops read the body as markup.
    const notification = new Notification({ title, body: process.platform === 'linux' ? escapeXmlText(text) : text });
    notification.on('click', () => show(window, 'detection', subscription, match));
    notification.show();
    if (shown.push(notification) > MAX_SHOWN) shown.shift()!.close();
  }

  const port = broker.connect();
  const api = new ApiClient((text) => port.postMessage(text));
  port.on('message', (text: string) => api.receive(text));
  await api.watch(
    'events.watch',
    { topic: DESKTOP_TOPIC },
    {
      item({ data }) {
        const notice = readDesktopNotice(data);
        if (notice) notify(notice);
      },
      end: () => port.close(),
    },
    new AbortController().signal,
  );
}
