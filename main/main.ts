/** The desktop app: the broker in a thread, and the console in windows. It takes the flags of `tocsin serve`. */
import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Command } from 'commander';
import { app, dialog } from 'electron';
import { messageOf } from '../sdk/api/index.ts';
import { defaultDataDir } from '../broker/index.ts';
import { brokerOptions, type BrokerFlags } from '../cli/flags.ts';
import { readBrokerFlags } from '../cli/settings.ts';
import { lockSession, openBridge } from './bridge.ts';
import { startBrokerThread } from './broker-handle.ts';
import { declareConsoleScheme, serveConsole } from './console-scheme.ts';
import { setMenu } from './menu.ts';
import { claimNotices } from './native-notice.ts';
import { showNotifications } from './notifications.ts';
import { Preferences } from './preferences.ts';
import { Target } from './target.ts';
import { stayInTray } from './tray.ts';
import { Windows } from './windows.ts';

const built = (name: string): string => join(import.meta.dirname, name);

async function fail(title: string, detail: string): Promise<void> {
  console.error(`${title}: ${detail}`);
  await app.whenReady();
  await dialog.showMessageBox({ type: 'error', title: 'Tocsin', message: title, detail, buttons: ['Quit'] });
  app.exit(1);
}

function readFlags(): BrokerFlags {
  // The command line also holds the app's folder and Chromium's own switches.
  const command = new Command().allowUnknownOption().allowExcessArguments().helpOption(false);
  for (const option of brokerOptions()) command.addOption(option);
  command.exitOverride().configureOutput({ outputError: () => undefined });
  return command.parse(process.argv.slice(1), { from: 'user' }).opts();
}

/** Electron allows one instance for each profile, so a profile inside the data folder gives one for each folder. */
function claim(dataDir: string): boolean {
  const profile = join(dataDir, 'window');
  try {
    mkdirSync(profile, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new Error(`The data folder cannot be used (${messageOf(error)}). Name another with --data.`, {
      cause: error,
    });
  }
  app.setPath('userData', profile);
  return app.requestSingleInstanceLock();
}

async function start(): Promise<void> {
  const flags = readFlags();
  const dataDir = resolve(flags.data ?? defaultDataDir());
  const options = { dataDir, ...readBrokerFlags(flags, built('console')) };
  if (!claim(dataDir)) {
    console.error('Tocsin is already open on this data folder.');
    return app.quit();
  }
  declareConsoleScheme();
  claimNotices();
  const crashed = (message: string): void => void fail('The broker has stopped', message);
  const [broker] = await Promise.all([startBrokerThread(built('broker-thread.js'), options, crashed), app.whenReady()]);
  app.once('will-quit', (event) => {
    event.preventDefault();
    void broker.stop().then(() => app.exit(0));
  });

  serveConsole(built('console'));
  const icon = built('console/icon.png');
  const preferences = new Preferences(join(app.getPath('userData'), 'preferences.json'));
  const target = new Target(broker, preferences);
  const windows = new Windows(preferences, { preload: built('preload.cjs'), icon });
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => windows.force(() => app.quit()));
  lockSession();
  openBridge(target);
  setMenu({ windows, target, preferences, dataDir });
  target.changed.listen(() => {
    setMenu({ windows, target, preferences, dataDir });
    // Nothing that a view holds of one broker may be shown as the other's.
    windows.force(() => windows.all.forEach((window) => window.reload()));
  });
  showNotifications(broker, target, windows);
  stayInTray(windows, preferences, icon);
  app.on('second-instance', () => void windows.show());
  windows.show();
}

start().catch((error: unknown) => fail('Tocsin cannot start', messageOf(error)));
