import { BrowserWindow, Menu, app, dialog, nativeTheme, screen, type Rectangle } from 'electron';
import { COMMAND, SHOW } from './channels.ts';
import { CONSOLE_URL } from './console-scheme.ts';
import type { Place, Preferences } from './preferences.ts';

/** So much of a remembered window must be on some screen, or it would open where a screen used to be. */
const LEAST_IN_SIGHT = 100;

function isInSight({ x, y, width, height }: Rectangle): boolean {
  const shared = (a: number, aLength: number, b: number, bLength: number): number =>
    Math.min(a + aLength, b + bLength) - Math.max(a, b);
  return screen
    .getAllDisplays()
    .some(
      ({ workArea: area }) =>
        Math.min(shared(x, width, area.x, area.width), shared(y, height, area.y, area.height)) >= LEAST_IN_SIGHT,
    );
}

function placeOf(window: BrowserWindow): Place {
  const route = window.webContents.getURL().split('#')[1] ?? '';
  return { bounds: window.getNormalBounds(), maximized: window.isMaximized(), route };
}

function guard({ webContents }: BrowserWindow): void {
  webContents.setWindowOpenHandler(() => ({ action: 'deny' }));
  webContents.on('will-navigate', (event) => {
    if (event.url.split('#')[0] !== CONSOLE_URL) event.preventDefault();
  });
  webContents.on('context-menu', (_event, { isEditable, selectionText }) => {
    const roles = isEditable ? (['cut', 'copy', 'paste', 'selectAll'] as const) : (['copy'] as const);
    if (isEditable || selectionText) Menu.buildFromTemplate(roles.map((role) => ({ role }))).popup();
  });
}

function navigate({ webContents }: BrowserWindow, fragment: string): void {
  const send = (): void => webContents.send(SHOW, fragment);
  // A page that is being replaced would take it along.
  if (webContents.isLoading()) webContents.once('did-stop-loading', send);
  else send();
}

function mayDiscard(window: BrowserWindow): boolean {
  const question = { message: 'A lookup table has changes that are not saved.', buttons: ['Go back', 'Discard them'] };
  return dialog.showMessageBoxSync(window, { type: 'warning', title: 'Tocsin', cancelId: 0, ...question }) === 1;
}

/** The console's windows. They open where they were left, each on its view. */
export class Windows {
  private quitting = false;
  /** Those that are to be unloaded whatever they hold. */
  private readonly forced = new WeakSet<BrowserWindow>();

  constructor(
    private readonly preferences: Preferences,
    private readonly files: { preload: string; icon: string },
  ) {
    app.on('before-quit', () => {
      if (this.all.length && !this.quitting) this.remember(this.all);
      this.quitting = true;
    });
  }

  get all(): BrowserWindow[] {
    return BrowserWindow.getAllWindows().sort((a, b) => a.id - b.id);
  }

  open(place: Partial<Place> = {}): BrowserWindow {
    const window = new BrowserWindow({
      ...{ title: 'Tocsin', icon: this.files.icon, width: 1360, height: 860, minWidth: 1000, minHeight: 620 },
      ...(place.bounds && isInSight(place.bounds) && place.bounds),
      backgroundColor: nativeTheme.shouldUseDarkColors ? '#111318' : '#f6f7f9',
      webPreferences: {
        preload: this.files.preload,
        sandbox: true,
        contextIsolation: true,
        nodeIntegration: false,
        spellcheck: false,
      },
    });
    if (place.maximized) window.maximize();
    guard(window);
    // Left alone, Electron would keep a page with unsaved changes and say nothing.
    window.webContents.on('will-prevent-unload', (event) => {
      if (this.forced.has(window) || mayDiscard(window)) event.preventDefault();
      else this.quitting = false;
    });
    window.webContents.on('did-navigate', () => this.forced.delete(window));
    window.on('focus', () => window.flashFrame(false));
    window.on('close', () => {
      const others = this.all.filter((each) => each !== window);
      if (!this.quitting) this.remember(others.length ? others : [window]);
    });
    void window.loadURL(`${CONSOLE_URL}#${place.route ?? ''}`);
    return window;
  }

  /** Brings a window to the front, at a view if one is named. With none open, those that were come back. */
  show(...route: string[]): BrowserWindow {
    const fragment = route.length ? `/${route.map(encodeURIComponent).join('/')}` : undefined;
    const window = BrowserWindow.getFocusedWindow() ?? this.all[0];
    if (!window) {
      const [first, ...others] = this.preferences.values.windows;
      for (const place of others) this.open(place);
      return this.open({ ...first, route: fragment ?? first?.route });
    }
    if (window.isMinimized()) window.restore();
    window.focus();
    if (fragment) navigate(window, fragment);
    return window;
  }

  /** Does what closes or reloads the windows, without a question about unsaved changes. */
  force(unload: () => void): void {
    for (const window of this.all) this.forced.add(window);
    unload();
  }

  /** Runs one of the console's own commands. */
  command(id: string): void {
    this.show().webContents.send(COMMAND, id);
  }

  private remember(windows: BrowserWindow[]): void {
    this.preferences.set({ windows: windows.map(placeOf) });
  }
}
