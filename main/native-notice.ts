import { Notification, app } from 'electron';

/** The `appId` of `electron-builder.yml`, which the installer writes into the Start menu's shortcut. */
const APP_ID = 'app.tocsin.console';

/** Windows shows a notice only from a program that gives the id of such a shortcut. Unpackaged, that is Electron's path. */
export function claimNotices(platform = process.platform): void {
  if (platform === 'win32') app.setAppUserModelId(app.isPackaged ? APP_ID : process.execPath);
}

/** `failed` is called if the system has no notices or refuses this one, as macOS does for an app that is not signed. */
export function showNativeNotice(notification: Notification, failed: () => void): void {
  function fail(reason: string): void {
    console.error(`A notice could not be shown: ${reason}`);
    failed();
  }
  if (Notification.isSupported()) notification.on('failed', (_event, reason) => fail(reason)).show();
  else fail('this desktop has no notification service.');
}
