// Opens the console in Chromium and visits its views. They need readings on plant/line-L/mN, and the subscription too-hot.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { chromium } from '@playwright/test';
import { provideProgram } from '../../scripts/setup/programs.js';
import { click, fill, find, recordTasks, takeTasks } from './page-tasks.js';
import { residentMiB } from './tocsin.js';

export const TOO_HOT = '[by machine] repeat(plant/line-1/+ [when value > 80]) [times 3] [within 1m]';

export const go = (page, name) => page.evaluate((hash) => void (globalThis.location.hash = hash), `#/${name}`);
const SEARCH = '.topics input';

export const VIEWS = {
  overview: (page) => go(page, 'overview'),
  'sources, all topics': async (page) => {
    await go(page, 'sources');
    await fill(page, SEARCH, '/m');
    await find(page, '.topic-row', 'plant/line-0/m0');
    await click(page, '.topic-row.all');
  },
  'sources, a chart': async (page) => {
    await go(page, 'sources');
    await fill(page, SEARCH, 'line-1/');
    await find(page, '.topic-row', 'plant/line-1/m100');
    await click(page, '.topic-row', 'plant/line-1');
    await click(page, '.chip', 'Chart value');
    await find(page, '.field-chart canvas');
  },
  detection: (page) => go(page, 'detection/too-hot'),
  composer: async (page) => {
    await go(page, 'detection/too-hot');
    await click(page, 'main button', 'Edit');
    await find(page, '.monaco-editor');
  },
  services: (page) => go(page, 'services'),
};

/** Builds the console first, which `npm run bench` leaves out. */
export function launchBrowser() {
  execFileSync(process.execPath, ['scripts/build.js', '--if-stale'], { stdio: 'inherit' });
  return chromium.launch({ executablePath: provideProgram('chromium', ['chromium']) });
}

export async function openConsole(browser, { ports, token }) {
  const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
  await recordTasks(page);
  await page.goto(`http://127.0.0.1:${ports.http}/#token=${token}`);
  await find(page, '.status-bar', 'Connected');
  return page;
}

export async function renderersOf(browser) {
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send('SystemInfo.getProcessInfo');
  await session.detach();
  return processInfo.filter(({ type }) => type === 'renderer').map(({ id }) => id);
}

/** After a collection of garbage, which is the bench's own task and is not counted. Saves the heap as `snapshot`, if given. */
export async function memoryOf(browser, page, snapshot) {
  const session = await page.context().newCDPSession(page);
  await session.send('HeapProfiler.collectGarbage');
  const { usedSize } = await session.send('Runtime.getHeapUsage');
  const { nodes } = await session.send('Memory.getDOMCounters');
  const residents = (await renderersOf(browser)).map(residentMiB);
  if (snapshot) {
    const chunks = [];
    session.on('HeapProfiler.addHeapSnapshotChunk', ({ chunk }) => chunks.push(chunk));
    await session.send('HeapProfiler.takeHeapSnapshot');
    writeFileSync(snapshot, chunks.join(''));
  }
  await session.detach();
  await takeTasks(page);
  return {
    heapMiB: Number((usedSize / 2 ** 20).toFixed(1)),
    nodes,
    residentMiB: Math.round(Math.max(...residents)),
  };
}
