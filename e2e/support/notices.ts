import type { ElectronApplication } from '@playwright/test';
import type { Notification } from 'electron';

/** Takes the place of the notification service, which a bare display lacks, for a user who is busy elsewhere. */
export async function watchNotices(app: ElectronApplication) {
  const open = await app.evaluateHandle(({ BrowserWindow, Notification }) => {
    const notices = new Set<Notification>();
    const now = performance.now.bind(performance);
    let skipped = 0;
    performance.now = () => now() + skipped;
    for (const window of BrowserWindow.getAllWindows()) window.isFocused = () => false;
    Notification.isSupported = () => true;
    Notification.prototype.show = function () {
      notices.add(this);
      // The second in which no other is shown.
      skipped += 1000;
    };
    Notification.prototype.close = function () {
      notices.delete(this);
    };
    return notices;
  });
  return {
    shown: () => open.evaluate((all) => [...all].map(({ title, body }) => ({ title, body }))),
    emit: (index: number, event: 'click' | 'failed') =>
      open.evaluate((all, { index, event }) => void [...all][index].emit(event, {}, 'Not allowed'), { index, event }),
  };
}
