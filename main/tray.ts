import { Menu, Notification, Tray, app, nativeImage } from 'electron';
import { showNativeNotice } from './native-notice.ts';
import type { Preferences } from './preferences.ts';
import type { Windows } from './windows.ts';

/** Keeps the broker running when the last window closes, with an icon that opens the console again or quits. */
export function stayInTray(windows: Windows, preferences: Preferences, icon: string): void {
  const size = process.platform === 'linux' ? 32 : 16;
  const tray = new Tray(nativeImage.createFromPath(icon).resize({ width: size, height: size }));
  tray.setToolTip('Tocsin is running');
  tray.setContextMenu(
    Menu.buildFromTemplate([
      { label: 'Open Tocsin', click: () => void windows.show() },
      { label: 'Alarms', click: () => void windows.show('alarms') },
      { label: 'Overview', click: () => void windows.show('overview') },
      { type: 'separator' },
      { label: 'Quit, and Stop the Broker', click: () => app.quit() },
    ]),
  );
  tray.on('click', () => void windows.show());
  // This listener also keeps the icon from being collected.
  app.on('will-quit', () => tray.destroy());
  app.on('activate', () => void windows.show());
  app.on('window-all-closed', () => {
    const { keepRunning, toldOfTray } = preferences.values;
    if (!keepRunning) return app.quit();
    if (toldOfTray) return;
    // Some desktops show no tray, and there it would go on unseen.
    const body = 'It goes on detecting. Its tray icon, or starting it again, opens the console.';
    preferences.set({ toldOfTray: true });
    showNativeNotice(new Notification({ title: 'Tocsin is still running', body }), () =>
      preferences.set({ toldOfTray: false }),
    );
  });
}
