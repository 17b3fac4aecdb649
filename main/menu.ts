import { Menu, app, shell, type MenuItemConstructorOptions as Item } from 'electron';
import { VIEW_NAMES } from '../renderer/navigation/view-names.ts';
import type { Preferences } from './preferences.ts';
import type { Target } from './target.ts';
import type { Windows } from './windows.ts';

const SEPARATOR: Item = { type: 'separator' };

interface Parts {
  windows: Windows;
  target: Target;
  preferences: Preferences;
  dataDir: string;
}

export function setMenu({ windows, target, preferences, dataDir }: Parts): void {
  const isMac = process.platform === 'darwin';
  const command = (label: string, id: string, keys?: string): Item => ({
    label,
    accelerator: keys && `CommandOrControl+${keys}`,
    click: () => windows.command(id),
  });
  const views = VIEW_NAMES.map(({ name, title }, index) => ({
    label: title,
    accelerator: index < 9 ? `CommandOrControl+${index + 1}` : undefined,
    click: () => void windows.show(name),
  }));
  const file: Item[] = [
    command('New Pattern', 'new-pattern', 'N'),
    { label: 'New Window', accelerator: 'CommandOrControl+Shift+N', click: () => void windows.open() },
    command('Publish an Event…', 'publish', 'E'),
    SEPARATOR,
    command('Attach to a Remote Broker…', 'attach'),
    { label: 'Use This Computer’s Broker', enabled: target.origin !== undefined, click: () => target.detach() },
    SEPARATOR,
    { label: 'Open Data Folder', click: () => void shell.openPath(dataDir) },
    {
      label: 'Keep Running When the Windows Close',
      type: 'checkbox',
      checked: preferences.values.keepRunning,
      click: ({ checked }) => preferences.set({ keepRunning: checked }),
    },
    SEPARATOR,
    { role: 'close' },
    ...(isMac ? [] : [{ role: 'quit', accelerator: 'Control+Q' } as const]),
  ];
  const view: Item[] = [
    command('Search and Commands…', 'palette', 'K'),
    SEPARATOR,
    ...views,
    SEPARATOR,
    command('Switch Between Light and Dark', 'theme'),
    ...(['resetZoom', 'zoomIn', 'zoomOut', 'togglefullscreen'] as const).map((role) => ({ role })),
    SEPARATOR,
    { role: 'reload' },
    { role: 'toggleDevTools' },
  ];
  const help: Item[] = [{ label: 'Getting Started', click: () => void windows.show('start') }, { role: 'about' }];
  app.setAboutPanelOptions({ applicationName: 'Tocsin', applicationVersion: app.getVersion() });
  Menu.setApplicationMenu(
    Menu.buildFromTemplate([
      ...(isMac ? [{ role: 'appMenu' } as const] : []),
      { label: '&File', submenu: file },
      { role: 'editMenu' },
      { label: '&View', submenu: view },
      { role: 'windowMenu' },
      { role: 'help', submenu: help },
    ]),
  );
}
