import { EventEmitter } from 'node:events';
import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { claimNotices, showNativeNotice } from '../../main/native-notice.ts';

// Only Windows and macOS have this id and this event, so Electron is simulated.
const electron = vi.hoisted(() => ({
  app: { isPackaged: true, setAppUserModelId: vi.fn() },
  Notification: { isSupported: vi.fn() },
}));
vi.mock('electron', () => electron);

test("on Windows the app gives the id of its installer's shortcut", () => {
  for (const platform of ['linux', 'win32']) claimNotices(platform);
  const [, appId] = /^appId: (.*)$/m.exec(readFileSync('electron-builder.yml', 'utf8'));
  expect(electron.app.setAppUserModelId.mock.calls).toEqual([[appId]]);
});

test.each([
  [true, undefined, 0],
  [true, 'Not allowed', 1],
  [false, undefined, 1],
])('a notice, with support %s and the error %s, fails %i times', (isSupported, error, times) => {
  const [logged, failed] = [vi.spyOn(console, 'error').mockReturnValue(), vi.fn()];
  onTestFinished(() => logged.mockRestore());
  electron.Notification.isSupported.mockReturnValue(isSupported);
  const notification = Object.assign(new EventEmitter(), {
    show: () => error && notification.emit('failed', {}, error),
  });
  showNativeNotice(notification, failed);
  expect([failed.mock.calls.length, logged.mock.calls.length]).toEqual([times, times]);
});
