import { Menu, shell, type BrowserWindow, type MenuItemConstructorOptions } from 'electron';
import { show } from './window.ts';

const VIEWS = ['Sources', 'Composer', 'Detection', 'Delivery', 'Services'];

export function setMenu(window: BrowserWindow, dataDir: string): void {
  const isMac = process.platform === 'darwin';
  const views = VIEWS.map((label, index) => ({
    label,
    accelerator: `CommandOrControl+${index + 1}`,
    click: () => show(window, label.toLowerCase()),
  }));
  const template: MenuItemConstructorOptions[] = [
    ...(isMac ? [{ role: 'appMenu' } as const] : []),
    {
      label: '&File',
      submenu: [
        { label: 'Open Data Folder', click: () => void shell.openPath(dataDir) },
        { type: 'separator' },
        { role: isMac ? 'close' : 'quit' },
      ],
    },
    { role: 'editMenu' },
    {
      label: '&View',
      submenu: [
        ...views,
        { type: 'separator' },
        { role: 'resetZoom' },
        { role: 'zoomIn' },
        { role: 'zoomOut' },
        { role: 'togglefullscreen' },
        { type: 'separator' },
        { role: 'reload' },
        { role: 'toggleDevTools' },
      ],
    },
    { role: 'windowMenu' },
  ];
  Menu.setApplicationMenu(Menu.buildFromTemplate(template));
}
