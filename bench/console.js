// The console under load: npm run bench -- console [--laps N] [--stay SECONDS] [--rate N] [--topics N] [--no-flood] [--snapshots DIR]
// Made-up readings come over MQTT. First they flood the broker, with the console open and closed in turn. Then Chromium tours the views.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { chromium } from '@playwright/test';
import { generate } from 'mqtt-packet';
import { provideProgram } from '../scripts/setup/programs.js';
import { click, fill, find, recordTasks, takeTasks } from './support/page-tasks.js';
import { inScratchFolder, median, startTocsin } from './support/tocsin.js';

const { values: flags } = parseArgs({
  options: {
    laps: { type: 'string', default: '10' },
    stay: { type: 'string', default: '10' },
    rate: { type: 'string', default: '50000' },
    topics: { type: 'string', default: '10000' },
    'no-flood': { type: 'boolean' },
    snapshots: { type: 'string' },
  },
});
const [laps, stay, rate, topics] = [flags.laps, 1000 * flags.stay, flags.rate, flags.topics].map(Number);
const BATCH = 250;
const FLOOD = { rounds: 11, turn: 1500 };

/** Each topic's reading changes from lap to lap, and one in a thousand is too hot. */
const batches = Array.from({ length: (5 * topics) / BATCH }, (_batch, b) =>
  Buffer.concat(
    Array.from({ length: BATCH }, (_event, e) => {
      const n = b * BATCH + e;
      const payload = JSON.stringify({ machine: `m${n % topics}`, value: n % 997 ? 60 + (n % 29) : 95, unit: 'C' });
      return generate({
        cmd: 'publish',
        topic: `plant/line-${Math.floor((n % topics) / 100)}/m${n % topics}`,
        payload,
      });
    }),
  ),
);

/** Publishes at `load.rate`, or as fast as the broker reads, until `load.done`. */
async function publish(port, load) {
  const socket = connect(port, '127.0.0.1');
  socket.write(generate({ cmd: 'connect', clientId: 'bench', keepalive: 0 }));
  await once(socket, 'data');
  for (let [b, due] = [0, performance.now()]; !load.done; b++) {
    if (!socket.write(batches[b % batches.length])) await once(socket, 'drain');
    due = Math.max(due + (1000 * BATCH) / load.rate, performance.now() - 1000);
    if (due > performance.now() || b % 64 === 0) await sleep(Math.max(0, due - performance.now()));
  }
  socket.destroy();
}

const go = (page, name) => page.evaluate((hash) => void (globalThis.location.hash = hash), `#/${name}`);
const SEARCH = '.topics input';

const VIEWS = {
  overview: (page) => go(page, 'overview'),
  'sources, all topics': async (page) => {
    await go(page, 'sources');
    await fill(page, SEARCH, 'm');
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

async function openConsole(browser, { ports, token }) {
  const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
  await recordTasks(page);
  await page.goto(`http://127.0.0.1:${ports.http}/#token=${token}`);
  await find(page, '.status-bar', 'Connected');
  return page;
}

async function renderersOf(browser) {
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send('SystemInfo.getProcessInfo');
  await session.detach();
  return processInfo.filter(({ type }) => type === 'renderer').map(({ id }) => id);
}

/** After a collection of garbage, which is the bench's own task and is not counted. Saves the heap as `snapshot`, if given. */
async function memoryOf(browser, page, snapshot) {
  const session = await page.context().newCDPSession(page);
  await session.send('HeapProfiler.collectGarbage');
  const { usedSize } = await session.send('Runtime.getHeapUsage');
  const { nodes } = await session.send('Memory.getDOMCounters');
  const residents = (await renderersOf(browser)).map((id) =>
    Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${id}/status`, 'latin1'))[1]),
  );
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
    residentMiB: Math.round(Math.max(...residents) / 1024),
  };
}

execFileSync(process.execPath, ['scripts/build.js', '--if-stale'], { stdio: 'inherit' });
await inScratchFolder(async (folder) => {
  const broker = await startTocsin(folder);
  const browser = await chromium.launch({ executablePath: provideProgram('chromium', ['chromium']) });
  const load = { rate, done: false };
  const published = async () =>
    (await broker.call('GET', '/api/metrics')).find(({ name }) => name === 'tocsin_events_total').samples[0].value;
  async function measure(milliseconds) {
    const [events, began] = [await published(), performance.now()];
    await sleep(milliseconds);
    const count = (await published()) - events;
    return { rate: (1000 * count) / (performance.now() - began) };
  }

  // The machine's speed drifts by more than the console costs, so the two states take short turns. A renderer that is
  // suspended asks nothing and draws nothing, like a closed one, and needs no time to load again.
  async function floodWith(flooded) {
    const flood = {};
    for (const [name, open] of Object.entries(VIEWS)) {
      await open(flooded);
      await sleep(1000);
      const [renderers, pairs] = [await renderersOf(browser), []];
      load.rate = Infinity;
      await sleep(1000);
      for (let round = 0; round < FLOOD.rounds; round++) {
        for (const id of renderers) process.kill(id, 'SIGSTOP');
        const closed = await measure(FLOOD.turn).finally(() => renderers.forEach((id) => process.kill(id, 'SIGCONT')));
        pairs.push({ closed: closed.rate, ratio: (await measure(FLOOD.turn)).rate / closed.rate });
      }
      load.rate = rate;
      flood[name] = {
        closedPerSecond: Math.round(median(pairs.map(({ closed }) => closed))),
        openOverClosed: Number(median(pairs.map(({ ratio }) => ratio)).toFixed(2)),
      };
    }
    console.log(`As many events as the broker takes. Medians of ${FLOOD.rounds} pairs of ${FLOOD.turn} ms.`);
    console.table(flood);
    await flooded.close();
  }

  // Lap 0 is short, and holds the first visits, which load each view's code.
  async function tourWith(page) {
    const [tour, longestRan, memory] = [{}, {}, {}];
    for (let lap = 0; lap <= laps; lap++) {
      for (const [name, open] of Object.entries(VIEWS)) {
        await open(page);
        await page.mouse.move(30, 20);
        const { rate } = await measure(lap ? stay : Math.min(stay, 2500));
        const own = (tour[name] ??= { firstVisitMs: 0, laterMs: 0, longTasks: 0, leastEventsPerSecond: Infinity });
        for (const { duration, ran } of await takeTasks(page)) {
          if (duration > Math.max(own.firstVisitMs, own.laterMs))
            longestRan[name] = `${duration} ms in lap ${lap}: ${ran}`;
          const column = lap ? 'laterMs' : 'firstVisitMs';
          own[column] = Math.max(own[column], duration);
          own.longTasks++;
        }
        own.leastEventsPerSecond = Math.min(own.leastEventsPerSecond, Math.round(rate));
      }
      const snapshot = flags.snapshots && [Math.ceil(laps / 2), laps].includes(lap);
      memory[`lap ${lap}`] = await memoryOf(
        browser,
        page,
        snapshot && join(flags.snapshots, `lap-${lap}.heapsnapshot`),
      );
      const longest = Math.max(...Object.values(tour).flatMap((own) => [own.firstVisitMs, own.laterMs]));
      console.error(`Lap ${lap}: ${longest ? `the longest task so far took ${longest} ms` : 'no long task so far'}.`);
    }
    console.log(`${rate} events a second over ${topics} topics. The browser reports only tasks over 50 ms.`);
    console.table(tour);
    for (const [name, ran] of Object.entries(longestRan)) console.log(`The longest on ${name}: ${ran}`);
    console.table(memory);
  }

  try {
    await broker.call(
      'PUT',
      '/api/subscriptions/too-hot',
      '[by machine] repeat(plant/line-1/+ [when value > 80]) [times 3] [within 1m]',
    );
    const publishing = publish(broker.ports.mqtt, load);
    await sleep(3000);

    if (!flags['no-flood']) await floodWith(await openConsole(browser, broker));
    await tourWith(await openConsole(browser, broker));
    load.done = true;
    await publishing;
  } finally {
    load.done = true;
    await browser.close();
    await broker.stop();
  }
});
