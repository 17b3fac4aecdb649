// Renders packaging/icon.svg at the sizes that electron-builder takes. Run it after a change to that file.
import { readFileSync } from 'node:fs';
import { chromium } from '@playwright/test';
import { findProgram } from './setup/programs.js';

const browser = await chromium.launch({ executablePath: findProgram('chromium') });
const page = await browser.newPage();
await page.setContent(`<style>body { margin: 0 } svg { display: block }</style>${readFileSync('packaging/icon.svg')}`);
for (const size of [32, 48, 128, 256, 512, 1024]) {
  await page.setViewportSize({ width: size, height: size });
  await page.screenshot({ path: `packaging/icons/${size}x${size}.png`, omitBackground: true });
}
await browser.close();
