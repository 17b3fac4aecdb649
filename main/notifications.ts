import { Notification } from 'electron';
import { ApiClient, DESKTOP_TOPIC, readDesktopNotice, type DesktopNotice } from '../sdk/api/index.ts';
import { escapeXmlText } from '../engine/language/index.ts';
import type { BrokerHandle } from './broker-handle.ts';
import { showNativeNotice } from './native-notice.ts';
import { openLocalWire, type Target, type Wire, type WireListener } from './target.ts';
import type { Windows } from './windows.ts';

/** A storm of matches must not bury the desktop. The console lists them all. */
const LEAST_GAP = 1000;
const MAX_SHOWN = 5;
const RETRY = 5000;

/** Watches a broker's notices, over a new wire whenever one closes. Gives what stops that. */
function follow(open: (listener: WireListener) => Wire, notify: (notice: DesktopNotice) => void): () => void {
  let [wire, timer, stopped] = [undefined as Wire | undefined, undefined as NodeJS.Timeout | undefined, false];
  function connect(): void {
    const api = new ApiClient((text) => wire!.send(text));
    const end = (): void => wire!.close();
    const closed = (): void => void (timer = stopped ? undefined : setTimeout(connect, RETRY));
    wire = open({ receive: (text) => api.receive(text), closed });
    const item = ({ data }: { data: Parameters<typeof readDesktopNotice>[0] }): void => {
      const notice = readDesktopNotice(data);
      if (notice) notify(notice);
    };
    api.watch('events.watch', { topic: DESKTOP_TOPIC }, { item, end }, new AbortController().signal).catch(end);
  }
  connect();
  return () => {
    stopped = true;
    clearTimeout(timer);
    wire!.close();
  };
}

/** Shows what is sent to `desktop`, here or on the attached broker, as a native notification unless a window shows it. */
export function showNotifications(own: BrokerHandle, target: Target, windows: Windows): void {
  // A notification that nothing refers to is collected, and then forgets its click handler.
  let shown: { notification: Notification; origin: string | undefined }[] = [];
  let last = -Infinity;

  function notify({ title, text, subscription, match }: DesktopNotice, origin: string | undefined): void {
    const isSeen = origin === target.origin && windows.all.some((window) => window.isFocused());
    if (isSeen || performance.now() - last < LEAST_GAP) return;
    last = performance.now();
    // Linux desktops read the body as markup.
    const notification = new Notification({ title, body: process.platform === 'linux' ? escapeXmlText(text) : text });
    const open = (): void => {
      if (origin === undefined) target.detach();
      windows.show('detection', subscription, match);
    };
    showNativeNotice(notification.on('click', open), () => {
      // An open console has the notice, and whoever is typing in it or elsewhere keeps their place.
      if (!windows.all.length) open();
      windows.all[0]?.flashFrame(true);
    });
    if (shown.push({ notification, origin }) > MAX_SHOWN) shown.shift()!.notification.close();
  }

  follow(
    (listener) => openLocalWire(own, listener),
    (notice) => notify(notice, undefined),
  );
  let stop: (() => void) | undefined;
  const followTarget = (): void => {
    const { origin } = target;
    stop?.();
    // Those of a broker that was left would lead to matches that the windows cannot show.
    const left = shown.filter((each) => each.origin !== undefined && each.origin !== origin);
    for (const { notification } of left) notification.close();
    shown = shown.filter((each) => !left.includes(each));
    stop = origin === undefined ? undefined : follow(target.open.bind(target), (notice) => notify(notice, origin));
  };
  target.changed.listen(followTarget);
  followTarget();
}
