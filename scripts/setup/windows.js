// What it takes to open the console's windows from a script: a browser, Electron and a display.
import { existsSync } from 'node:fs';
import { chromium } from '@playwright/test';
import { provideElectron } from './electron.js';
import { findProgram, isRoot, provideProgram, run } from './programs.js';

const PLAYWRIGHT = 'node_modules/@playwright/test/cli.js';
const DOWNLOAD_TIMEOUT = 180_000;

function playwrightsChromium() {
  const path = chromium.executablePath();
  if (!existsSync(path)) {
    console.error('Downloading Chromium...');
    const install = [PLAYWRIGHT, 'install', '--no-shell', ...(isRoot ? ['--with-deps'] : []), 'chromium'];
    run(process.execPath, install, { stdio: 'ignore', timeout: DOWNLOAD_TIMEOUT });
  }
  return existsSync(path) ? path : undefined;
}

/** The words to put before a command so that it has a display, or undefined if it cannot have one. */
function provideDisplay() {
  if (process.platform !== 'linux' || process.env.DISPLAY || process.env.WAYLAND_DISPLAY) return [];
  const xvfb = provideProgram('xvfb-run', ['xvfb', 'xauth']);
  return xvfb && [xvfb, '--auto-servernum', '--server-args=-screen 0 1920x1200x24'];
}

/** The command that runs Playwright. What could not be had is left out of its environment: see e2e/support. */
export function providePlaywright(args) {
  const browser = findProgram('chromium') ?? playwrightsChromium() ?? provideProgram('chromium', ['chromium']);
  const display = provideDisplay();
  const electron = display && provideElectron();
  if (!browser) console.error('No Chromium could be had. Install one, so that `chromium` is on the PATH.');
  if (!display) console.error('Electron needs a display, and there is none. Install xvfb and xauth.');
  else if (!electron) console.error('No Electron could be had. Run `npx install-electron` to see why.');
  const [program, ...rest] = [...(display ?? []), process.execPath, PLAYWRIGHT, 'test', ...args];
  return { program, args: rest, env: { ...process.env, TOCSIN_CHROMIUM: browser, TOCSIN_ELECTRON: electron } };
}
